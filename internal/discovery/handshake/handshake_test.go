package handshake

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/token"
)

// memory is a worker's Store.
type memory struct {
	key   ed25519.PrivateKey
	token token.Token

	mu       sync.Mutex
	standing Standing
}

func (m *memory) Key(context.Context) (ed25519.PrivateKey, error) { return m.key, nil }
func (m *memory) Token(context.Context) (token.Token, error)      { return m.token, nil }

func (m *memory) Standing(context.Context, token.Token) (Standing, error) { return m.now(), nil }

func (m *memory) Join(_ context.Context, _ token.Token, c Credential) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.standing = Standing{Held: c.Membership(), Spent: true}
	return nil
}

func (m *memory) now() Standing {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.standing
}

func newKey() ed25519.PrivateKey         { return token.New("").Key }
func idOf(key ed25519.PrivateKey) string { return token.KeyID(key.Public().(ed25519.PublicKey)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) (net.Listener, netip.AddrPort) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener, netip.MustParseAddrPort(listener.Addr().String())
}

// pair returns a hub, and a worker called north that holds a token of its project.
func pair(t *testing.T, standing Standing) (Hub, *memory, netip.AddrPort) {
	hub := Hub{Key: newKey(), Project: "demo", Dialer: &net.Dialer{}}
	store := &memory{key: newKey(), token: token.New("demo"), standing: standing}
	store.token.HubKey = idOf(hub.Key)
	listener, address := listen(t)
	go func() { _ = Worker{Name: "north", Store: store}.Serve(t.Context(), listener) }() // until the test ends
	return hub, store, address
}

func credential(project, cluster, hubID string) Credential {
	return Credential{v1alpha1.CredentialProject: []byte(project), v1alpha1.CredentialCluster: []byte(cluster), v1alpha1.CredentialHubID: []byte(hubID)}
}

func strangerTLS(t *testing.T) *tls.Config {
	own, err := certificate(newKey())
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{*own}, SessionTicketsDisabled: true}
}

// stranger serves a handler under a key of its own.
func stranger(t *testing.T, handler http.HandlerFunc) netip.AddrPort {
	listener, address := listen(t)
	listener = tls.NewListener(listener, strangerTLS(t))
	go func() { _ = http.Serve(listener, handler) }() // until the test ends
	return address
}

func TestJoining(t *testing.T) {
	hub, store, address := pair(t, Standing{})
	who, err := hub.Ask(t.Context(), address)
	if want := (Identity{ID: idOf(store.key), Name: "north", TokenKey: store.token.PublicKey()}); err != nil || who != want {
		t.Fatalf("Ask = %+v, %v; want %+v", who, err, want)
	}
	for range 2 {
		must(t, hub.Deliver(t.Context(), address, who.ID, credential("demo", "north", "1")))
	}
	if who, err = hub.Ask(t.Context(), address); err != nil || who.Held != (Membership{"demo", "north", "1"}) {
		t.Errorf("afterwards, Ask = %+v, %v", who, err)
	}
}

func TestAWorkerRefuses(t *testing.T) {
	for _, tc := range []struct {
		name             string
		standing         Standing
		wrongKey         bool
		project, cluster string
		ask, deliver     error
	}{
		{"a wrong hub", Standing{}, true, "demo", "north", ErrWrongHub, ErrWrongHub},
		{"another project of its hub", Standing{}, false, "other", "north", ErrOtherProject, ErrOtherProject},
		{"another cluster's credential", Standing{}, false, "demo", "south", nil, ErrWorkerFailed},
		{"a second credential", Standing{Held: Membership{"demo", "north", "0"}}, false, "demo", "north", nil, ErrNotFree},
		{"to use a token twice", Standing{Spent: true}, false, "demo", "north", nil, ErrNotFree},
	} {
		t.Run(tc.name, func(t *testing.T) {
			hub, store, address := pair(t, tc.standing)
			if hub.Project = tc.project; tc.wrongKey {
				hub.Key = newKey()
			}
			if _, err := hub.Ask(t.Context(), address); !errors.Is(err, tc.ask) {
				t.Errorf("Ask: %v, want %v", err, tc.ask)
			}
			if err := hub.Deliver(t.Context(), address, idOf(store.key), credential(tc.project, tc.cluster, "1")); !errors.Is(err, tc.deliver) {
				t.Errorf("Deliver: %v, want %v", err, tc.deliver)
			}
			if got := store.now(); got != tc.standing {
				t.Errorf("the worker's standing became %+v", got)
			}
		})
	}
}

// The relay is lent even the hub's key, without which the worker would tell it nothing.
func TestARelayedProofIsWorthless(t *testing.T) {
	hub, _, north := pair(t, Standing{})
	relay := stranger(t, func(out http.ResponseWriter, req *http.Request) {
		_, genuine, err := hub.call(req.Context(), north, "", http.MethodGet, identityPath, nil)
		if err == nil {
			_, err = out.Write(genuine)
		}
		if err != nil {
			t.Error(err)
		}
	})
	if who, err := hub.Ask(t.Context(), relay); !errors.Is(err, ErrBadProof) || who.TokenKey != "" {
		t.Errorf("Ask = %+v, %v; want %v", who, err, ErrBadProof)
	}
}

func TestACredentialGoesOnlyToTheKeyThatWasProved(t *testing.T) {
	hub, store, _ := pair(t, Standing{})
	usurper := stranger(t, func(http.ResponseWriter, *http.Request) { t.Error("the hub sent a request") })
	for _, id := range []string{idOf(store.key), ""} {
		if err := hub.Deliver(t.Context(), usurper, id, credential("demo", "north", "1")); !errors.Is(err, errOtherPeer) {
			t.Errorf("Deliver to %q: %v, want %v", id, err, errOtherPeer)
		}
	}
}

// pipe is a Dialer that leads to a function.
type pipe func(net.Conn)

func (p pipe) DialContext(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		p(far)
	}()
	return near, nil
}

func TestBadReplies(t *testing.T) {
	const ok, key = "HTTP/1.1 200 OK\r\n\r\n", `"tokenKey":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="`
	for _, tc := range []struct {
		name, first, forever string
		pause                time.Duration
		want                 error
	}{
		{"a slow body", ok, " ", time.Second, ErrSilent},
		{"a slow header", "HTTP/1.1 200 OK\r\n", "A: b\r\n", time.Second, ErrSilent},
		{"an endless body", ok, "[[[[[[[[", 0, ErrNotSkein},
		{"an endless header", "HTTP/1.1 200 OK\r\n", "A: b\r\n", 0, ErrNotSkein},
		{"a redirect", "HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n", "", 0, ErrNotSkein},
		{"a short key", ok + `{"name":"north","tokenKey":"AAAA"}`, "", 0, ErrNotSkein},
		{"a name that is no label", ok + `{"name":"../north",` + key + `}`, "", 0, ErrNotSkein},
		{"no proof", ok + `{"name":"north",` + key + `}`, "", 0, ErrBadProof},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := strangerTLS(t)
				hub := Hub{Key: newKey(), Project: "demo", Dialer: pipe(func(raw net.Conn) {
					conn := tls.Server(raw, config)
					_, err := conn.Read(make([]byte, 4096))
					for text := tc.first; err == nil && text != ""; text = tc.forever {
						_, err = io.Copy(conn, bytes.NewBufferString(text))
						time.Sleep(tc.pause)
					}
				})}
				if _, err := hub.Ask(t.Context(), netip.AddrPort{}); !errors.Is(err, tc.want) {
					t.Errorf("Ask: %v, want %v", err, tc.want)
				}
				time.Sleep(patience) // on the bubble's clock, for the stranger to notice
			})
		})
	}
}

func TestIdleStrangersDoNotShutTheHubOut(t *testing.T) {
	hub, _, address := pair(t, Standing{})
	for range 2 * maxConnections {
		conn, err := net.Dial("tcp", address.String())
		must(t, err)
		t.Cleanup(func() { conn.Close() })
	}
	_, err := hub.Ask(t.Context(), address)
	must(t, err)
}

func TestACrowdDropsItsOldest(t *testing.T) {
	var c crowd
	oldest, far := net.Pipe()
	c.track(tls.Server(oldest, nil), http.StateNew)
	for range maxConnections {
		conn, _ := net.Pipe()
		c.track(tls.Server(conn, nil), http.StateNew)
	}
	if err := far.SetDeadline(time.Time{}); !errors.Is(err, io.ErrClosedPipe) || len(c.open) != maxConnections {
		t.Errorf("%d are open, and the oldest says %v", len(c.open), err)
	}
}
