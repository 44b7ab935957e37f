package proxy

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/testr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/internal/wire"
)

type entries = map[string]routing.Entry

// rig is a proxy with a real nginx, and an operator that serves whatever table the test sets.
type rig struct {
	t          *testing.T
	table      wire.Table[routing.Entry]
	generation int64
	report     atomic.Pointer[routing.Report]
	// connections counts those to the operator.
	connections atomic.Int32
	health      int32
	// dir is nginx's.
	dir string
	// stop begins the proxy's end, and wait returns after it.
	stop, wait func()
}

func startRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t}
	mux := http.NewServeMux()
	mux.HandleFunc(routing.TablePath("shop", "edge"), func(w http.ResponseWriter, req *http.Request) { r.table.Serve(w, req, nil) })
	mux.HandleFunc(routing.ReportPath("shop", "edge"), func(_ http.ResponseWriter, req *http.Request) {
		var report routing.Report
		if text, err := io.ReadAll(req.Body); err == nil && json.Unmarshal(text, &report) == nil {
			r.report.Store(&report)
			<-req.Context().Done()
		}
	})
	secret, pair := newCertificate(routing.OperatorHost)
	operator := httptest.NewUnstartedServer(mux)
	operator.TLS, operator.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{pair}}, true
	operator.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	operator.StartTLS()
	t.Cleanup(operator.Close)

	dir := must(os.MkdirTemp("", "pod"))  //nolint:usetesting // a test's name is too long for the path of a unix socket
	testenv.Must(t, os.Chmod(dir, 0o711)) // under root, nginx's workers run as nobody
	opts := Options{
		Gateway:     types.NamespacedName{Namespace: "shop", Name: "edge"},
		Operator:    operator.Listener.Addr().String(),
		Certificate: []byte(secret.Certificate),
		TokenFile:   filepath.Join(dir, "token"),
		Health:      must(net.Listen("tcp", "127.0.0.1:0")),
		Grace:       20 * time.Second,
		Log:         testr.New(t),
		Nginx: nginx.Config{
			Binary:    testenv.Tool(t, "nginx"),
			Modules:   filepath.Join(testenv.CacheDir(t), "roots/image/usr/lib/nginx/modules"),
			Dir:       dir,
			Address:   netip.MustParseAddr("127.0.0.1"),
			Workers:   1,
			MemoryMiB: 8,
		},
	}
	r.health, r.dir = portOf(opts.Health), dir
	testenv.Must(t, os.WriteFile(opts.TokenFile, []byte("token"), 0o600))
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- Run(ctx, opts) }()
	r.stop, r.wait = stop, sync.OnceFunc(func() { testenv.Must(t, errors.Join(<-done, os.RemoveAll(dir))) })
	t.Cleanup(r.wait)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCertificate(name string) (*routing.Secret, tls.Certificate) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = name
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	return &routing.Secret{Certificate: string(certificate), Key: string(key)}, must(tls.X509KeyPair(certificate, key))
}

func portOf(l net.Listener) int32 { return int32(l.Addr().(*net.TCPAddr).Port) }

func freePort() int32 {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return portOf(l)
}

func backendAt(l net.Listener) routing.Entry {
	return routing.Entry{Endpoints: []routing.Endpoint{{Address: netip.MustParseAddr("127.0.0.1"), Port: portOf(l)}}}
}

// serve starts a backend that takes HTTP/1.1 and h2c.
func (r *rig) serve(handler http.HandlerFunc) routing.Entry {
	s := httptest.NewUnstartedServer(handler)
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Start()
	r.t.Cleanup(s.Close)
	return backendAt(s.Listener)
}

// send gives the proxy a new generation of the Gateway.
func (r *rig) send(put entries, ports ...routing.Port) {
	r.generation++
	put[routing.GatewayKey] = routing.Entry{Gateway: &routing.Gateway{
		Version: routing.Version{UID: "edge", Generation: r.generation}, Ports: ports, Settings: &routing.Settings{DisableAccessLog: true},
	}}
	r.table.Change(put)
}

// set sends, and waits until the proxy holds it.
func (r *rig) set(put entries, ports ...routing.Port) {
	r.t.Helper()
	r.send(put, ports...)
	r.awaitReport(r.generation, "")
}

func (r *rig) awaitReport(generation int64, problem string) {
	r.t.Helper()
	testenv.Await(r.t, func() error {
		if got := r.report.Load(); got == nil || got.Holds.Generation != generation || !strings.Contains(got.Problem, problem) {
			return fmt.Errorf("the report is %+v, want generation %d and the problem %q", got, generation, problem)
		}
		return nil
	})
}

// fetch makes a request on a new connection to a port, whatever the URL's host.
func fetch(port int32, req *http.Request) (*http.Response, error) {
	transport := &http.Transport{
		DisableKeepAlives: true,
		Protocols:         new(http.Protocols),
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, // tests look at the certificate themselves
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, fmt.Sprint("127.0.0.1:", port))
		},
	}
	grpc := req.Header.Get("Content-Type") == "application/grpc"
	transport.Protocols.SetHTTP1(!grpc)
	transport.Protocols.SetUnencryptedHTTP2(grpc)
	return transport.RoundTrip(req)
}

// get returns the status and the body, joined by a space, or else the error.
func get(port int32, url string) string {
	resp, err := fetch(port, must(http.NewRequest(http.MethodGet, url, nil)))
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, text)
}

// expect checks that an answer has some text.
func (r *rig) expect(port int32, url, want string) {
	r.t.Helper()
	if got := get(port, url); !strings.Contains(got, want) {
		r.t.Errorf("%s gives %q, want %q", url, got, want)
	}
}

// httpRoute adds a listener, and a rule for all of its requests.
func httpRoute(put entries, port int32, hostname string, listener routing.Listener, rule routing.Rule) entries {
	site := routing.Site{Port: port, Listener: hostname, Host: hostname}
	rule.Route = "HTTPRoute/shop/web"
	put[routing.ListenerKey(port, hostname)] = routing.Entry{Listener: &listener}
	put[site.Key()] = routing.Entry{}
	put[site.PrefixKey("/")] = routing.Entry{Matches: []routing.Match{{Rule: &rule}}}
	return put
}

func streamRoute(put entries, protocol routing.Protocol, port int32, hostname, backend string) entries {
	site := routing.Site{Port: port, Listener: hostname, Host: hostname}
	put[site.StreamKey(protocol)] = routing.Entry{Stream: &routing.Stream{Route: "TCPRoute/shop/db", Backends: to(backend)}}
	return put
}

func to(backend string) []routing.Backend { return []routing.Backend{{Key: backend, Weight: 1}} }
