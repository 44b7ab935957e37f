package handshake

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"k8s.io/apimachinery/pkg/util/validation"
)

// maxReply bounds a whole reply, with its header.
const maxReply = 8 << 10

// What a hub can find wrong with a call. A failure reads the same each time, so it can stand in a status.
var (
	ErrSilent    = errors.New("no answer in " + patience.String())
	ErrNotSkein  = errors.New("what answers is not a Skein operator; correct or remove its records")
	ErrBadProof  = errors.New("its proof was not made for this connection, so it may be passing itself off as another cluster")
	errOtherPeer = errors.New("another key answers than the one that proved the token")
)

// Dialer opens connections, as a [net.Dialer] does.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Hub calls workers for one project.
type Hub struct {
	Key     ed25519.PrivateKey
	Project string
	Dialer  Dialer
}

// Identity is what a worker has shown of itself.
type Identity struct {
	// ID is that of the key which it holds.
	ID string
	// Name is the name that it asks for, and a DNS label.
	Name string
	// TokenKey is the public key of the token which it holds. Whether that token counts is for the caller to say.
	TokenKey string
	// Standing is only its word.
	Standing
}

// Ask finds out who is at an address. With an error, the identity has at most an ID.
func (h Hub) Ask(ctx context.Context, address netip.AddrPort) (Identity, error) {
	session, body, err := h.call(ctx, address, "", http.MethodGet, identityPath, nil)
	bare := Identity{ID: peerID(&session)}
	if err != nil {
		return bare, err
	}
	var c claim
	if json.Unmarshal(body, &c) != nil || len(c.TokenKey) != ed25519.PublicKeySize || len(validation.IsDNS1123Label(c.Name)) > 0 {
		return bare, ErrNotSkein
	}
	signed, err := challenge(&session, h.Project, c.Name)
	if err != nil || !ed25519.Verify(c.TokenKey, signed, c.Proof) {
		return bare, ErrBadProof
	}
	return Identity{ID: bare.ID, Name: c.Name, TokenKey: base64.StdEncoding.EncodeToString(c.TokenKey), Standing: c.Standing}, nil
}

// Deliver gives a credential to the worker with that ID, and to nobody else who may answer at the address.
// It is safe to repeat.
func (h Hub) Deliver(ctx context.Context, address netip.AddrPort, id string, credential Credential) error {
	if id == "" {
		return errOtherPeer
	}
	body, err := json.Marshal(credential)
	if err == nil {
		_, _, err = h.call(ctx, address, id, http.MethodPut, credentialPath, body)
	}
	return err
}

// call sends one request, and only to the key with that ID if there is one.
// It uses no [http.Client], which would follow redirects and proxies, and share connections.
func (h Hub) call(ctx context.Context, address netip.AddrPort, id, method, path string, body []byte) (session tls.ConnectionState, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, "https://worker"+path+"?project="+url.QueryEscape(h.Project), bytes.NewReader(body))
	if err != nil {
		return session, nil, err
	}
	conn, err := h.connect(ctx, address)
	if err != nil {
		return session, nil, err
	}
	defer conn.NetConn().Close()
	defer context.AfterFunc(ctx, func() { conn.NetConn().Close() })()

	session = conn.ConnectionState()
	if peer := peerID(&session); peer == "" {
		return session, nil, ErrNotSkein
	} else if peer != cmp.Or(id, peer) {
		return session, nil, errOtherPeer
	}
	status, reply, err := exchange(conn, req)
	switch {
	case err != nil:
		return session, nil, silentOr(ctx, ErrNotSkein)
	case status != http.StatusOK:
		return session, nil, cmp.Or(refusals[status], ErrNotSkein)
	}
	return session, reply, nil
}

func (h Hub) connect(ctx context.Context, address netip.AddrPort) (*tls.Conn, error) {
	raw, err := h.Dialer.DialContext(ctx, "tcp", address.String())
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		if failure.Timeout() {
			return nil, ErrSilent
		}
		err = failure.Err // without the addresses
	}
	if err != nil {
		return nil, silentOr(ctx, err)
	}
	conn := tls.Client(raw, &tls.Config{
		MinVersion:           tls.VersionTLS13,
		InsecureSkipVerify:   true, // skips the chain; the peer must still prove its key
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate(h.Key) },
	})
	if conn.HandshakeContext(ctx) != nil {
		raw.Close()
		return nil, silentOr(ctx, ErrNotSkein)
	}
	return conn, nil
}

func exchange(conn net.Conn, req *http.Request) (status int, body []byte, err error) {
	if err := req.Write(conn); err != nil {
		return 0, nil, err
	}
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxReply)), req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	return resp.StatusCode, body, err
}

// silentOr blames the clock for a failure that came when time ran out.
func silentOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrSilent
	}
	return err
}
