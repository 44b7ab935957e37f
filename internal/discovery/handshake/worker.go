package handshake

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/go-logr/logr"

	"github.com/skein-project/skein/internal/discovery/token"
)

const (
	maxConnections = 256
	maxCredential  = 512 << 10 // room for a large bundle of authorities
)

// Store is where a worker keeps what it knows. Any stranger can cause calls of Key and Token, so they must be cheap.
type Store interface {
	Key(ctx context.Context) (ed25519.PrivateKey, error)
	Token(ctx context.Context) (token.Token, error)
	Standing(ctx context.Context, t token.Token) (Standing, error)
	// Join saves a credential and spends the token. It never replaces one, but returns [ErrNotFree].
	Join(ctx context.Context, t token.Token, c Credential) error
}

// Worker answers the hub that its token pins.
type Worker struct {
	// Name is the name that it asks for.
	Name  string
	Store Store
}

// Serve answers calls until ctx ends.
func (w Worker) Serve(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle("GET "+identityPath, w.forHub(w.prove))
	mux.Handle("PUT "+credentialPath, w.forHub(w.join))
	server := &http.Server{
		Handler:        mux,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ReadTimeout:    patience,
		WriteTimeout:   patience,
		MaxHeaderBytes: 4 << 10,
		ConnState:      new(crowd).track,
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo), // or a stranger could fill the log
	}
	server.SetKeepAlivesEnabled(false)
	defer context.AfterFunc(ctx, func() { server.Close() })()
	err := server.Serve(tls.NewListener(listener, &tls.Config{
		MinVersion:             tls.VersionTLS13,
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			key, err := w.Store.Key(hello.Context())
			if err != nil {
				return nil, err
			}
			return certificate(key)
		},
	}))
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// forHub lets only the pinned hub reach a handler, and only on behalf of the token's project.
func (w Worker) forHub(handle func(http.ResponseWriter, *http.Request, token.Token) error) http.HandlerFunc {
	return func(out http.ResponseWriter, req *http.Request) {
		req.Body = http.MaxBytesReader(out, req.Body, maxCredential)
		t, err := w.Store.Token(req.Context())
		switch {
		case err != nil:
		case peerID(req.TLS) != t.HubKey:
			err = ErrWrongHub
		case req.URL.Query().Get("project") != t.Project:
			err = ErrOtherProject
		default:
			if err = handle(out, req, t); err != nil {
				logr.FromContextOrDiscard(req.Context()).Error(err, "Could not do what the hub asked", "path", req.URL.Path)
			}
		}
		if err != nil {
			out.WriteHeader(statusOf(err))
		}
	}
}

func statusOf(err error) int {
	for status, refusal := range refusals {
		if errors.Is(err, refusal) {
			return status
		}
	}
	return http.StatusServiceUnavailable
}

func (w Worker) prove(out http.ResponseWriter, req *http.Request, t token.Token) error {
	standing, err := w.Store.Standing(req.Context(), t)
	if err != nil {
		return err
	}
	signed, err := challenge(req.TLS, t.Project, w.Name)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(claim{Standing: standing, Name: w.Name, TokenKey: t.Key.Public().(ed25519.PublicKey), Proof: ed25519.Sign(t.Key, signed)})
}

func (w Worker) join(_ http.ResponseWriter, req *http.Request, t token.Token) error {
	var credential Credential
	if err := json.NewDecoder(req.Body).Decode(&credential); err != nil {
		return fmt.Errorf("read the credential: %w", err)
	}
	offered := credential.Membership()
	if offered.Project != t.Project || offered.Cluster != w.Name {
		return fmt.Errorf("the credential is for cluster %q of project %q, and not for %s of %s", offered.Cluster, offered.Project, w.Name, t.Project)
	}
	switch standing, err := w.Store.Standing(req.Context(), t); {
	case err != nil:
		return err
	case standing.Held == offered:
		return nil
	case !standing.Free():
		return ErrNotFree
	}
	return w.Store.Join(req.Context(), t, credential)
}

// crowd bounds a server's connections by dropping the oldest. Were the newest to wait instead, idle strangers could shut the hub out.
type crowd struct {
	mu   sync.Mutex
	open []net.Conn
}

func (c *crowd) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch state {
	case http.StateNew:
		if c.open = append(c.open, conn); len(c.open) > maxConnections {
			c.open[0].(*tls.Conn).NetConn().Close() // closing the TLS connection would write, which can block
			c.open = slices.Delete(c.open, 0, 1)
		}
	case http.StateClosed:
		c.open = slices.DeleteFunc(c.open, func(other net.Conn) bool { return other == conn })
	}
}
