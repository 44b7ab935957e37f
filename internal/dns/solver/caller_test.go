package solver_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/skein-project/skein/internal/dns/solver/solvertest"
	"github.com/skein-project/skein/internal/lab/pki"
	"github.com/skein-project/skein/internal/testenv"
)

const certManager = "system:serviceaccount:cert-manager:cert-manager"

// harmless succeeds and changes nothing.
var harmless = request{fqdn: "_acme-challenge.example.test.", key: "never presented"}.payload("CleanUp")

// direct calls the solver itself, and not through the API server.
type direct struct {
	http.Client
	url string
}

// dial returns a client with that certificate, or none if it is the zero value.
func (r rig) dial(t *testing.T, pair pki.Pair) *direct {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "skein-solver.skein-system.svc"}
	config.RootCAs.AppendCertsFromPEM(r.servingSecret(t).Data[corev1.TLSCertKey])
	if pair.Cert != nil {
		certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
		testenv.Must(t, err)
		config.Certificates = []tls.Certificate{certificate}
	}
	d := &direct{Client: http.Client{Transport: &http.Transport{TLSClientConfig: config}}, url: "https://" + r.Options.Address.String() + path}
	t.Cleanup(d.CloseIdleConnections)
	return d
}

// gets says how the answer to a call for a user differs from a status code and some text.
func (d *direct) gets(t *testing.T, code int, text, body, user string, groups ...string) error {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, d.url, strings.NewReader(body))
	testenv.Must(t, err)
	req.Header = http.Header{"X-Remote-User": {user}, "X-Remote-Group": groups}
	resp, err := d.Do(req)
	testenv.Must(t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	if resp.StatusCode != code || !strings.Contains(string(got), text) {
		return fmt.Errorf("got %d %s, want %d and %q", resp.StatusCode, got, code, text)
	}
	return err
}

func issue(t *testing.T, ca *pki.Authority, name string) pki.Pair {
	pair, err := ca.Issue(pki.Identity{User: name})
	testenv.Must(t, err)
	return pair
}

func newAuthority(t *testing.T) *pki.Authority {
	ca, err := pki.NewAuthority("front-proxy-ca")
	testenv.Must(t, err)
	return ca
}

func (r rig) testCallers(t *testing.T) {
	proxy := issue(t, r.ProxyCA, solvertest.ProxyName)
	present := request{fqdn: "_acme-challenge.example.test.", key: "refused"}.payload("Present")
	for _, tc := range []struct {
		name string
		pair pki.Pair
		user string
		code int
		text string
	}{
		{"no certificate", pki.Pair{}, certManager, http.StatusUnauthorized, "no client certificate"},
		{"another authority's", issue(t, newAuthority(t), solvertest.ProxyName), certManager, http.StatusUnauthorized, "not the front proxy's"},
		{"a cluster administrator's", pki.Pair{Cert: r.Config.CertData, Key: r.Config.KeyData}, certManager, http.StatusUnauthorized, "not the front proxy's"},
		{"a name that is not allowed", issue(t, r.ProxyCA, "other"), certManager, http.StatusUnauthorized, "requestheader-allowed-names"},
		{"no user", proxy, "", http.StatusUnauthorized, "named no user"},
		{"a user with no rights", proxy, "system:serviceaccount:default:cert-manager", http.StatusForbidden, "solver.certManager"},
	} {
		t.Run(tc.name, func(t *testing.T) { testenv.Must(t, r.dial(t, tc.pair).gets(t, tc.code, tc.text, present, tc.user)) })
	}
	r.awaitChallenges(t, 0)

	r.MustCreate(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: testenv.Named("", "issuers"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "skein-solver-caller"},
		Subjects:   []rbacv1.Subject{{Kind: "Group", Name: "issuers"}},
	})
	d := r.dial(t, proxy)
	testenv.Must(t, d.gets(t, http.StatusCreated, `"success":true`, harmless, certManager))
	testenv.Await(t, func() error {
		return d.gets(t, http.StatusCreated, `"success":true`, harmless, "ada", "staff", "issuers")
	})
}

func (r rig) testRotation(t *testing.T) {
	const authorities = "requestheader-client-ca-file"
	next := newAuthority(t)
	old, fresh := r.dial(t, issue(t, r.ProxyCA, solvertest.ProxyName)), r.dial(t, issue(t, next, solvertest.ProxyName))
	testenv.Must(t, old.gets(t, http.StatusCreated, "", harmless, certManager))
	testenv.Must(t, fresh.gets(t, http.StatusUnauthorized, "", harmless, certManager))

	// This API server puts its own authority back whenever it is missing, so only the other can be withdrawn.
	published := &corev1.ConfigMap{ObjectMeta: testenv.Named("kube-system", "extension-apiserver-authentication")}
	r.AwaitObject(t, published, func() bool { return true })
	r.MustEdit(t, published, func() { published.Data[authorities] += string(next.Cert) })
	testenv.Await(t, func() error { return fresh.gets(t, http.StatusCreated, "", harmless, certManager) })
	testenv.Must(t, old.gets(t, http.StatusCreated, "", harmless, certManager))

	r.MustEdit(t, published, func() { published.Data[authorities] = string(r.ProxyCA.Cert) })
	testenv.Await(t, func() error { return fresh.gets(t, http.StatusUnauthorized, "", harmless, certManager) })
}
