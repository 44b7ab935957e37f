package arm

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/skein-project/skein/api/v1alpha1"
)

// The keys of an account's Secret.
const (
	keySubscription = "AZURE_SUBSCRIPTION_ID"
	keyTenant       = "AZURE_TENANT_ID"
	keyClient       = "AZURE_CLIENT_ID"
	keySecret       = "AZURE_CLIENT_SECRET"
	keyCertificate  = "AZURE_CLIENT_CERTIFICATE"
	keyPassword     = "AZURE_CLIENT_CERTIFICATE_PASSWORD"
)

const (
	signInTimeout = 30 * time.Second
	// signInRest is how long a failed sign-in answers for the next ones, so that a wrong secret is not tried once for each resource.
	signInRest = 2 * time.Second
)

// signer signs in the one way that the account names. There is no chain to
// fall down: a wrong secret must not end in using the node's identity.
type signer struct {
	build  func() (azcore.TokenCredential, error)
	advice string
	renew  rate.Sometimes

	mu         sync.Mutex
	credential azcore.TokenCredential
	failure    string
	failedAt   time.Time
}

func newSigner(spec *v1alpha1.AzureAccountSpec, secret *corev1.Secret, tokenFile string, where cloud) (s *signer, err error) {
	s = &signer{renew: rate.Sometimes{Interval: time.Minute}}
	options := azcore.ClientOptions{
		Cloud:     azcloud.Configuration{ActiveDirectoryAuthorityHost: where.authority.String()},
		Transport: where.httpClient(http.ProxyFromEnvironment),
		Retry:     noRetries,
	}
	// Instance discovery is off throughout: it would ask the public cloud about the authority that the administrator has named.
	switch ref, workload, managed := spec.SecretRef, spec.WorkloadIdentity, spec.ManagedIdentity; {
	case ref != nil && workload == nil && managed == nil:
		if err := s.useSecret(secret, guid(spec.SubscriptionID), options); err != nil {
			return nil, fmt.Errorf("the Secret %s %w", ref.Name, err)
		}
	case workload != nil && ref == nil && managed == nil:
		if tokenFile == "" {
			return nil, errors.New("the operator has no token file for a workload identity; mount one, or use secretRef")
		}
		identity := azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: true,
			TenantID: guid(workload.TenantID), ClientID: guid(workload.ClientID), TokenFilePath: tokenFile,
		}
		s.advice = "check workloadIdentity, the token in " + tokenFile + ", and that the identity has a federated credential for the operator's ServiceAccount"
		s.build = func() (azcore.TokenCredential, error) { return azidentity.NewWorkloadIdentityCredential(&identity) }
	case managed != nil && ref == nil && workload == nil:
		identity := azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		identity.Transport = where.httpClient(nil) // the node answers in the clear, and a proxy would answer as itself
		if id := guid(managed.ClientID); id != "" {
			identity.ID = azidentity.ClientID(id)
		}
		s.advice = "check that the operator's node has a managed identity, and that managedIdentity.clientID names it if it is user-assigned"
		s.build = func() (azcore.TokenCredential, error) { return azidentity.NewManagedIdentityCredential(&identity) }
	default:
		return nil, errors.New("set exactly one of secretRef, workloadIdentity and managedIdentity")
	}
	if s.credential, err = s.build(); err != nil {
		return nil, fmt.Errorf("%w; %s", err, s.advice)
	}
	return s, nil
}

// useSecret's errors continue a sentence about the Secret.
func (s *signer) useSecret(secret *corev1.Secret, subscription string, options azcore.ClientOptions) error {
	if secret == nil {
		return errors.New("does not exist; create it in skein-system")
	}
	get := func(key string) string {
		return strings.TrimSpace(strings.TrimPrefix(string(secret.Data[key]), "\ufeff"))
	}
	tenant, client, password := get(keyTenant), get(keyClient), get(keySecret)
	switch named := guid(get(keySubscription)); {
	case named != "" && named != subscription:
		return fmt.Errorf("has an %s that is not the account's subscriptionID; correct one of them, or remove the key", keySubscription)
	case tenant == "" || client == "":
		return fmt.Errorf("is incomplete; give it both %s and %s", keyTenant, keyClient)
	case password != "" && get(keyCertificate) != "":
		return fmt.Errorf("has both %s and %s; remove one", keySecret, keyCertificate)
	case password != "":
		s.advice = fmt.Sprintf("check %s, %s and %s in the account's Secret", keyTenant, keyClient, keySecret)
		s.build = func() (azcore.TokenCredential, error) {
			return azidentity.NewClientSecretCredential(tenant, client, password,
				&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
		}
	case get(keyCertificate) != "":
		chain, key, err := parseCertificate(secret.Data[keyCertificate], string(secret.Data[keyPassword]))
		if err != nil {
			return fmt.Errorf("has an %s that cannot be used: %w", keyCertificate, err)
		}
		s.advice = fmt.Sprintf("check %s, %s and %s in the account's Secret", keyTenant, keyClient, keyCertificate)
		s.build = func() (azcore.TokenCredential, error) {
			return azidentity.NewClientCertificateCredential(tenant, client, chain, key,
				&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
		}
	default:
		return fmt.Errorf("has neither %s nor %s; add one, or use workloadIdentity or managedIdentity in place of secretRef", keySecret, keyCertificate)
	}
	return nil
}

// parseCertificate reads PEM, or PKCS#12 as it is or in base64, which is how Key Vault gives it.
func parseCertificate(data []byte, password string) ([]*x509.Certificate, crypto.PrivateKey, error) {
	if bytes.Contains(data, []byte("-----BEGIN ")) {
		if bytes.Contains(data, []byte("ENCRYPTED PRIVATE KEY")) || bytes.Contains(data, []byte("4,ENCRYPTED")) {
			return nil, nil, errors.New("its PEM key is encrypted; decrypt it, or convert it with openssl pkcs12 -export")
		}
		chain, key, err := azidentity.ParseCertificates(bytes.TrimPrefix(data, []byte("\ufeff")), nil)
		if err != nil {
			return nil, nil, fmt.Errorf("%w; put the certificate and its RSA key in it", err)
		}
		return chain, key, nil
	}
	if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(string(data))); err == nil {
		data = decoded
	}
	// azidentity's own reader does not know the ciphers that OpenSSL 3 uses by default.
	key, leaf, issuers, err := pkcs12.DecodeChain(data, password)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		key, leaf, issuers, err = pkcs12.DecodeChain(data, strings.TrimSpace(password))
	}
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, nil, fmt.Errorf("the password is wrong; correct %s", keyPassword)
	}
	if err != nil {
		return nil, nil, errors.New("it is neither PEM nor PKCS#12 with a certificate and its key")
	}
	return append(issuers, leaf), key, nil // azidentity picks the one that fits the key
}

// GetToken implements [azcore.TokenCredential].
func (s *signer) GetToken(ctx context.Context, options policy.TokenRequestOptions) (token azcore.AccessToken, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.failedAt) >= signInRest {
		limited, cancel := context.WithTimeout(ctx, signInTimeout)
		defer cancel()
		if token, err = s.credential.GetToken(limited, options); err == nil || ctx.Err() != nil {
			return token, err
		}
		s.failure, s.failedAt = signInCause(err), time.Now()
	}
	return token, &Error{Code: "SignInFailed", Message: fmt.Sprintf("cannot sign in to Azure (%s); %s", s.failure, s.advice), Final: true}
}

// forget drops a token that Azure has refused, which azidentity would offer again until it expires.
func (s *signer) forget() {
	s.renew.Do(func() {
		if fresh, err := s.build(); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.credential = fresh
		}
	})
}

var entraCode = regexp.MustCompile(`AADSTS\d+`)

// entraCodes explains the commonest refusals. Entra's own text may quote the credential.
var entraCodes = map[string]string{
	"AADSTS7000215": ": the secret is wrong",
	"AADSTS7000222": ": the secret has expired",
	"AADSTS700016":  ": the tenant has no such application",
	"AADSTS700027":  ": the certificate is not valid for the application",
	"AADSTS90002":   ": there is no such tenant",
}

// signInCause leaves out the times and trace IDs that azidentity's errors hold.
func signInCause(err error) string {
	if code := entraCode.FindString(err.Error()); code != "" {
		return code + entraCodes[code]
	}
	if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failed.RawResponse != nil {
		return fmt.Sprint("HTTP ", failed.RawResponse.StatusCode)
	}
	// The cause has been flattened into text, whose first line ends with it.
	line, _, _ := strings.Cut(err.Error(), "\n")
	return cmp.Or(stable(line[strings.LastIndex(line, ": ")+1:]), "no reason given")
}
