package graph

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/internal/gateway/htpasswd"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// The keys that are read, besides those of a TLS Secret.
const (
	AuthoritiesKey = "ca.crt"
	usersKey       = "auth"
)

// SecretKeys are all that the graph reads of a Secret.
var SecretKeys = []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, AuthoritiesKey, usersKey}

// use is what a Secret or ConfigMap is wanted for. A proxy gets only that much of it.
type use string

const (
	useCertificate use = "certificate"
	useAuthorities use = "authorities"
	useUsers       use = "users"
)

type secret struct {
	use use
	Ref
}

func (s secret) key() string {
	return routing.SecretKey(string(s.use), s.Kind, s.Namespace, s.Name.Name)
}

func keysOf(secrets []secret) (keys []string) {
	for _, s := range secrets {
		keys = append(keys, s.key())
	}
	return keys
}

// material is the data of a Secret or ConfigMap. It is parsed once for each use, and only if something uses it.
type material struct {
	data   map[string][]byte
	parsed map[use]parsed
}

type parsed struct {
	value *routing.Secret
	err   error
}

func (g *Graph) parse(s secret) parsed {
	m := g.materials[s.Ref]
	if m == nil {
		return parsed{err: fmt.Errorf("%s does not exist; create it, or correct the name", s.Ref)}
	}
	p, ok := m.parsed[s.use]
	if !ok {
		if p.value, p.err = m.parse(s.use); p.err != nil {
			p.err = fmt.Errorf("%s: %w", s.Ref, p.err)
		}
		if m.parsed == nil {
			m.parsed = map[use]parsed{}
		}
		m.parsed[s.use] = p
	}
	return p
}

// check says why a secret cannot be used. Its errors quote nothing of the data.
func (g *Graph) check(reader Ref, s secret) error {
	g.read(reader, s.Ref)
	return g.parse(s).err
}

// secretEntry returns a secret's value in a table, if it has one. Only a certificate outlives its
// Secret: to delete an authority or a password is to stop trusting it.
func (g *Graph) secretEntry(s secret) (routing.Entry, bool) {
	p := g.parse(s)
	if p.err != nil && s.use == useCertificate {
		return routing.Entry{Secret: &routing.Secret{Keep: true}}, true
	}
	return routing.Entry{Secret: p.value}, p.err == nil
}

func (m *material) parse(u use) (*routing.Secret, error) {
	text := func(key string) []byte { return bytes.TrimPrefix(m.data[key], []byte("\ufeff")) }
	switch u {
	case useCertificate:
		return parseKeyPair(text(corev1.TLSCertKey), text(corev1.TLSPrivateKeyKey))
	case useAuthorities:
		return parseAuthorities(text(AuthoritiesKey))
	default:
		users, err := htpasswd.Parse(text(usersKey))
		if err != nil {
			return nil, fmt.Errorf("the key %s: %w", usersKey, err)
		}
		return &routing.Secret{Users: users}, nil
	}
}

// parseKeyPair writes the pair anew, so that nginx is given nothing that Go did not understand.
func parseKeyPair(certificate, key []byte) (*routing.Secret, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	var der []byte
	if err == nil {
		der, err = x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	}
	if err != nil {
		return nil, errors.New("the keys tls.crt and tls.key do not hold a certificate and its private key, in PEM; put them there")
	}
	return &routing.Secret{Certificate: encodePEM("CERTIFICATE", pair.Certificate...), Key: encodePEM("PRIVATE KEY", der)}, nil
}

func parseAuthorities(text []byte) (*routing.Secret, error) {
	var certificates [][]byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			certificates = append(certificates, block.Bytes)
		}
	}
	if len(certificates) == 0 {
		return nil, errors.New("the key " + AuthoritiesKey + " holds no certificate in PEM; put the authority's there")
	}
	return &routing.Secret{Authorities: encodePEM("CERTIFICATE", certificates...)}, nil
}

func encodePEM(kind string, blocks ...[]byte) string {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: block})...)
	}
	return string(text)
}
