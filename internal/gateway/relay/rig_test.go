package relay

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

// patience ends a test that would hang.
const patience = 20 * time.Second

// rig is a relay on loopback. It plays nginx.
type rig struct {
	*Relay
	t        *testing.T
	logged   lockedBuffer
	backends int
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func startRig(t *testing.T) *rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "relay") //nolint:usetesting // a test's name is too long for the path of a unix socket
	testenv.Must(t, err)
	r := &rig{t: t}
	r.Relay, err = Start(Config{Dir: dir, Address: netip.MustParseAddr("127.0.0.1"), AccessLog: &r.logged, Log: logr.Discard()})
	testenv.Must(t, err)
	t.Cleanup(func() {
		r.Close()
		testenv.Must(t, os.RemoveAll(dir))
	})
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) put(key string, e routing.Entry) { r.Put(map[string]routing.Entry{key: e}) }

func (r *rig) backend(upstream *routing.Upstream, endpoints ...routing.Endpoint) string {
	r.backends++
	key := fmt.Sprint("backend ", r.backends)
	r.put(key, routing.Entry{Endpoints: endpoints, Upstream: upstream})
	return key
}

func (r *rig) awaitLog(want string) {
	r.t.Helper()
	testenv.Await(r.t, func() error {
		r.logged.Lock()
		defer r.logged.Unlock()
		if !strings.Contains(r.logged.text.String(), want) {
			return fmt.Errorf("the log lacks %s:\n%s", want, &r.logged.text)
		}
		return nil
	})
}

func endpointAt(address net.Addr) routing.Endpoint {
	at := netip.MustParseAddrPort(address.String())
	return routing.Endpoint{Address: at.Addr(), Port: int32(at.Port())}
}

// vacant returns an endpoint that has just closed.
func vacant() routing.Endpoint {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return endpointAt(l.Addr())
}

// serveHTTP starts a backend that takes HTTP/1.1 and HTTP/2.
func serveHTTP(t *testing.T, config *tls.Config, handler http.HandlerFunc) routing.Endpoint {
	s := httptest.NewUnstartedServer(handler)
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetHTTP2(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	if s.TLS = config; config != nil {
		config.NextProtos = []string{"h2", "http/1.1"}
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return endpointAt(s.Listener.Addr())
}

func (r *rig) errand(upstream *routing.Upstream, endpoints ...routing.Endpoint) routing.Errand {
	return routing.Errand{
		Backend: r.backend(upstream, endpoints...), Endpoint: addressOf(endpoints[0]).String(),
		Client: "192.0.2.7", Scheme: "https", Host: "shop.test", URI: "/cart?a=1",
	}
}

func (r *rig) dialHop() net.Conn {
	conn := must(net.Dial("unix", filepath.Join(r.config.Dir, routing.RelaySocket)))
	testenv.Must(r.t, conn.SetDeadline(time.Now().Add(patience)))
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

// open POSTs a body, with headers in pairs.
func (r *rig) open(e routing.Errand, body io.Reader, header ...string) *http.Response {
	r.t.Helper()
	req := must(http.NewRequestWithContext(r.t.Context(), http.MethodPost, "http://shop.test"+e.URI, body))
	req.Header.Set(routing.ErrandHeader, string(must(json.Marshal(e))))
	for i := 0; i < len(header); i += 2 {
		req.Header.Add(header[i], header[i+1])
	}
	transport := &http.Transport{Protocols: new(http.Protocols), DialContext: func(context.Context, string, string) (net.Conn, error) { return r.dialHop(), nil }}
	transport.Protocols.SetHTTP1(!e.GRPC)
	transport.Protocols.SetUnencryptedHTTP2(e.GRPC)
	resp, err := transport.RoundTrip(req)
	testenv.Must(r.t, err)
	return resp
}

// expect checks a response's status and body, joined by a space, and returns its headers.
func (r *rig) expect(want string, e routing.Errand, body io.Reader, header ...string) http.Header {
	r.t.Helper()
	resp := r.open(e, body, header...)
	defer resp.Body.Close()
	if got := fmt.Sprintf("%d %s", resp.StatusCode, bytes.TrimSpace(must(io.ReadAll(resp.Body)))); got != want {
		r.t.Errorf("the answer is %.200q, want %.200q", got, want)
	}
	return resp.Header
}

// unsized is a body of unknown length.
func unsized(text string) io.Reader { return io.MultiReader(strings.NewReader(text)) }

// identity is a certificate that is its own authority.
type identity struct {
	routing.Secret
	pair tls.Certificate
}

func newIdentity(name string) identity {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		DNSNames: []string{name}, URIs: []*url.URL{{Scheme: "spiffe", Host: name, Path: "/app"}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = name
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	return identity{
		routing.Secret{Certificate: string(certificate), Key: string(key), Authorities: string(certificate)},
		must(tls.X509KeyPair(certificate, key)),
	}
}

func (i identity) entry() routing.Entry { return routing.Entry{Secret: &i.Secret} }

func (i identity) server() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{i.pair}, ClientAuth: tls.RequestClientCert}
}

func (i identity) client(name string) *tls.Config {
	config := &tls.Config{ServerName: name, RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(i.pair.Leaf)
	return config
}
