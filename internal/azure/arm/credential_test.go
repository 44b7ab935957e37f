package arm

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/skein-project/skein/api/v1alpha1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSecrets(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	cert := must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key))))
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw}))
	keyPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
	modern, legacy := must(pkcs12.Modern2023.Encode(key, cert, nil, "hunter2")), must(pkcs12.LegacyDES.Encode(key, cert, nil, ""))

	for _, tc := range []struct {
		name           string
		secret         *corev1.Secret
		sends, refused string
	}{
		{"a secret", secretWith(keySecret, "hunter2\n", keySubscription, strings.ToUpper(subscription)), "client_secret", ""},
		{"PEM", secretWith(keyCertificate, strings.ReplaceAll(keyPEM+certPEM, "\n", "\r\n"), keyPassword, "unused"), "client_assertion", ""},
		{"PKCS#12", secretWith(keyCertificate, string(modern), keyPassword, "hunter2\n"), "client_assertion", ""},
		{"older PKCS#12 in base64", secretWith(keyCertificate, base64.StdEncoding.EncodeToString(legacy)), "client_assertion", ""},
		{"no Secret", nil, "", "the Secret azure does not exist"},
		{"no credential", secretWith(), "", "has neither"},
		{"no tenant", secretWith(keySecret, "hunter2", keyTenant, " "), "", keyTenant},
		{"a bad tenant", secretWith(keySecret, "hunter2", keyTenant, "a/b"), "", keyTenant},
		{"two credentials", secretWith(keySecret, "hunter2", keyCertificate, certPEM), "", "remove one"},
		{"another subscription", secretWith(keySecret, "hunter2", keySubscription, tenant), "", keySubscription},
		{"a wrong password", secretWith(keyCertificate, string(modern), keyPassword, "hunter22"), "", "the password is wrong"},
		{"no key", secretWith(keyCertificate, certPEM), "", "no private key"},
		{"an encrypted key", secretWith(keyCertificate, certPEM+strings.ReplaceAll(keyPEM, "PRIVATE", "ENCRYPTED PRIVATE")), "", "decrypt it"},
		{"no certificate", secretWith(keyCertificate, "hunter2"), "", "neither PEM nor"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := serve(t, answer(200, `{}`))
			c, err := NewClient(s.account(), tc.secret, "", &Budgets{})
			if tc.refused != "" {
				if e := mustFail(t, err); !strings.Contains(e.Message, tc.refused) || strings.Contains(e.Message, "hunter2") {
					t.Errorf("got %q, want it to say %q", e, tc.refused)
				}
				return
			}
			if err := must(c, err).Check(t.Context()); err != nil {
				t.Fatal(err)
			}
			requests, signIns := s.seen()
			if form := signIns[0]; !form.Has(tc.sends) || !strings.Contains(form.Get("scope"), s.URL+"/.default") || requests[0].Header.Get("Authorization") != "Bearer t1" {
				t.Errorf("signed in with %v, and sent %v", form, requests[0].Header)
			}
		})
	}
}

func TestWorkloadIdentity(t *testing.T) {
	s, file := serve(t, answer(200, `{}`)), filepath.Join(t.TempDir(), "token")
	account := s.account()
	account.Spec.SecretRef, account.Spec.WorkloadIdentity = nil, &v1alpha1.AzureWorkloadIdentity{TenantID: tenant, ClientID: application}
	if _, err := NewClient(account, nil, "", &Budgets{}); outcome(err) != "final InvalidCredential" {
		t.Errorf("no file named: got %v", err)
	}
	if err := mustClient(t, account, nil, file, &Budgets{}).Check(t.Context()); !strings.Contains(mustFail(t, err).Message, "no such file") {
		t.Errorf("no file: got %v", err)
	}
	if err := os.WriteFile(file, []byte("projected"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := mustClient(t, account, nil, file, &Budgets{}).Check(t.Context())
	if _, signIns := s.seen(); err != nil || signIns[0].Get("client_assertion") != "projected" {
		t.Errorf("got %v after %v", err, signIns)
	}
}

func TestManagedIdentity(t *testing.T) {
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"access_token":"node:%s","expires_on":"%d","token_type":"Bearer"}`, r.FormValue("client_id"), time.Now().Add(time.Hour).Unix())
	}))
	defer node.Close()
	t.Setenv("IDENTITY_ENDPOINT", node.URL) // with both set, azidentity asks nobody else
	t.Setenv("IDENTITY_HEADER", "x")
	for _, id := range []v1alpha1.AzureGUID{"", application} {
		s := serve(t, answer(200, `{}`))
		account := s.account()
		account.Spec.SecretRef, account.Spec.ManagedIdentity = nil, &v1alpha1.AzureManagedIdentity{ClientID: id}
		err := mustClient(t, account, nil, "", &Budgets{}).Check(t.Context())
		if requests, _ := s.seen(); err != nil || requests[0].Header.Get("Authorization") != "Bearer node:"+string(id) {
			t.Errorf("identity %q: got %v after %v", id, err, requests)
		}
	}
}

func TestAWrongSecretIsTriedOnce(t *testing.T) {
	s := serve(t, answer(200, `{}`))
	c := mustClient(t, s.account(), secretWith(keySecret, "wrong"), "", &Budgets{})
	for range 5 {
		_, err := c.Delete(t.Context(), thing, version)
		if outcome(err) != "final SignInFailed" || !strings.Contains(err.Error(), "(AADSTS7000215: the secret is wrong)") {
			t.Fatalf("got %v", err)
		}
	}
	if requests, signIns := s.seen(); len(requests) != 0 || len(signIns) != 1 {
		t.Errorf("got %d requests and %d sign-ins", len(requests), len(signIns))
	}
}

func TestARefusedTokenIsReplacedOnce(t *testing.T) {
	s := serve(t, refusal(401, "ExpiredAuthenticationToken", "WWW-Authenticate", `Bearer error="invalid_token"`))
	c := s.client(t)
	for range 4 {
		if err := c.Check(t.Context()); outcome(err) != "final ExpiredAuthenticationToken" {
			t.Fatalf("got %v", err)
		}
	}
	if requests, signIns := s.seen(); requests[1].Header.Get("Authorization") != "Bearer t2" || len(signIns) != 2 {
		t.Errorf("sent %v, and signed in %d times", requests[1].Header, len(signIns))
	}
}
