package relay

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// trust is a BackendTLSPolicy with its secrets looked up. A missing one is nil.
type trust struct {
	policy      *routing.UpstreamTLS
	authorities []*routing.Secret
	identity    *routing.Secret
}

func (t *table) trustOf(backend *entry) trust {
	if backend.Upstream == nil || backend.Upstream.TLS == nil {
		return trust{}
	}
	policy := backend.Upstream.TLS
	found := trust{policy: policy, identity: t.secret(policy.Certificate)}
	for _, key := range policy.Authorities {
		found.authorities = append(found.authorities, t.secret(key))
	}
	return found
}

// config returns nil for a backend without TLS.
func (t trust) config() (*tls.Config, error) {
	if t.policy == nil {
		return nil, nil
	}
	roots := x509.NewCertPool()
	if t.policy.System {
		var err error
		if roots, err = x509.SystemCertPool(); err != nil {
			return nil, fmt.Errorf("read the image's authorities: %w", err)
		}
	}
	for _, s := range t.authorities {
		if s != nil {
			roots.AppendCertsFromPEM([]byte(s.Authorities))
		}
	}
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
		ServerName: t.policy.ServerName,
		// crypto/tls can only look for the server name, so verify does all of its checks instead.
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return t.verify(state.PeerCertificates, roots) },
	}
	if t.policy.Certificate != "" {
		if t.identity == nil || t.identity.Certificate == "" {
			return nil, fmt.Errorf("%s is missing or broken; the Gateway's status says why", t.policy.Certificate)
		}
		pair, err := tls.X509KeyPair([]byte(t.identity.Certificate), []byte(t.identity.Key))
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", t.policy.Certificate, err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

// verify checks a server's chain, which crypto/tls has seen not to be empty.
func (t trust) verify(chain []*x509.Certificate, roots *x509.CertPool) error {
	leaf, options := chain[0], x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return err
	}
	if len(t.policy.DNSNames)+len(t.policy.URIs) == 0 {
		return leaf.VerifyHostname(t.policy.ServerName)
	}
	if slices.ContainsFunc(t.policy.DNSNames, func(name string) bool { return leaf.VerifyHostname(name) == nil }) ||
		slices.ContainsFunc(leaf.URIs, func(uri *url.URL) bool { return slices.Contains(t.policy.URIs, uri.String()) }) {
		return nil
	}
	return fmt.Errorf("the certificate is for %v and %v, and for none of the BackendTLSPolicy's subjectAltNames", leaf.DNSNames, leaf.URIs)
}
