// Package handshake is both ends of a hub's calls to a worker that it found in DNS. It calls no cluster.
//
// Each call is one HTTP request on a connection of its own, in TLS 1.3. Both ends show a
// self-signed certificate, of which only the key counts.
//
//	GET /v1/identity?project=P    who the worker is, with a proof that it holds a join token
//	PUT /v1/credential?project=P  the Secret that joins it
//
// The worker says and takes nothing unless the caller has the key that its token pins. Its proof
// signs a value that only the two ends of that connection know, so it is worthless on any other.
// The hub gives a credential only to the key that came with the proof.
package handshake

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/token"
)

const (
	// Port is where a worker's operator listens.
	Port = 7948

	identityPath   = "/v1/identity"
	credentialPath = "/v1/credential"

	// patience is how long either end gives a whole call.
	patience = 5 * time.Second
)

// The ways in which a worker refuses a call. It sends only a status code, so no words of a stranger's reach the hub.
var (
	ErrWrongHub     = errors.New("its token was made by another hub, or before this hub's key changed; give it a token from this hub")
	ErrOtherProject = errors.New("its token is for another project; give it one of this project's, if it should join")
	ErrNotFree      = errors.New("it has joined a hub already, or has used up its token")
	ErrWorkerFailed = errors.New("its operator could not do its part; see its Announcement and its log")
)

var refusals = map[int]error{
	http.StatusForbidden:          ErrWrongHub,
	http.StatusMisdirectedRequest: ErrOtherProject,
	http.StatusConflict:           ErrNotFree,
	http.StatusServiceUnavailable: ErrWorkerFailed,
}

// Credential is the data of the Secret that joins a worker.
type Credential map[string][]byte

// Membership returns the place that a credential is for.
func (c Credential) Membership() Membership {
	return Membership{Project: string(c[v1alpha1.CredentialProject]), Cluster: string(c[v1alpha1.CredentialCluster]), HubID: string(c[v1alpha1.CredentialHubID])}
}

// Membership is a worker's place on a hub. The zero value is none.
type Membership struct {
	Project string `json:"project"`
	Cluster string `json:"cluster"`
	HubID   string `json:"hubID"`
}

// Standing says whether a worker is free to join.
type Standing struct {
	// Held is what the worker has a credential for.
	Held Membership `json:"held,omitzero"`
	// Spent says that it has joined with its token before.
	Spent bool `json:"spent,omitempty"`
}

// Free reports whether the worker would take a credential.
func (s Standing) Free() bool { return s == Standing{} }

// claim is the reply to a request for identityPath.
type claim struct {
	Standing
	Name     string            `json:"name"`
	TokenKey ed25519.PublicKey `json:"tokenKey"`
	Proof    []byte            `json:"proof"`
}

// challenge returns what a token's key signs. It differs on every connection (RFC 8446, section 7.5).
func challenge(session *tls.ConnectionState, project, name string) ([]byte, error) {
	const label = "EXPORTER-skein-join-v1"
	secret, err := session.ExportKeyingMaterial(label, nil, 32)
	return fmt.Appendf(nil, "%s %x %q %q", label, secret, project, name), err
}

// peerID returns the ID of the key that the other end has proved, or "" if that is no cluster's.
func peerID(session *tls.ConnectionState) string {
	if len(session.PeerCertificates) > 0 {
		if key, ok := session.PeerCertificates[0].PublicKey.(ed25519.PublicKey); ok {
			return token.KeyID(key)
		}
	}
	return ""
}

// certificate wraps a key for TLS. It has no names or dates, because neither end reads them.
func certificate(key ed25519.PrivateKey) (*tls.Certificate, error) {
	template := &x509.Certificate{}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
