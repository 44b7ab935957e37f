package nginx

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/websocket"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

type table = map[string]routing.Entry

// hostile would break out of nginx.conf, of Lua or of a format, if any of them read it.
const hostile = `"';$host ${x} {} ]] \ -- %s`

// rig is a real nginx with one worker, one port and a listener for any host.
type rig struct {
	*Process
	t       *testing.T
	port    int32
	gateway routing.Gateway
}

// startRig serves HTTP, unless an edit of the Gateway says otherwise.
func startRig(t *testing.T, edits ...func(*routing.Gateway)) *rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "nginx") //nolint:usetesting // a test's name could make a socket's too long
	testenv.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	testenv.Must(t, os.Chmod(dir, 0o755)) // the workers of root's nginx are another user's
	log, err := os.Create(filepath.Join(dir, "access.log"))
	testenv.Must(t, err)
	defer log.Close()
	p, err := Start(t.Context(), Config{
		Binary:    testenv.Tool(t, "nginx"),
		Modules:   filepath.Join(testenv.CacheDir(t), "roots/image/usr/lib/nginx/modules"),
		Dir:       dir,
		Address:   netip.MustParseAddr("127.0.0.1"),
		Workers:   1,
		MemoryMiB: 1,
		AccessLog: log,
	})
	testenv.Must(t, err)
	t.Cleanup(func() { p.Stop(0) })
	r := &rig{Process: p, t: t, port: freePort(t)}
	r.gateway = routing.Gateway{Ports: []routing.Port{{Number: r.port, Protocol: routing.HTTP}}, Settings: &routing.Settings{}}
	for _, edit := range edits {
		edit(&r.gateway)
	}
	r.put(table{routing.ListenerKey(r.port, "*"): {Listener: &routing.Listener{Protocol: routing.HTTP}}})
	r.configure()
	return r
}

func with(settings routing.Settings) func(*routing.Gateway) {
	return func(gw *routing.Gateway) { gw.Settings = &settings }
}

func (r *rig) configure() {
	r.t.Helper()
	testenv.Must(r.t, r.Configure(r.t.Context(), r.gateway))
}

// addPort causes a reload.
func (r *rig) addPort() {
	r.t.Helper()
	r.gateway.Ports = append(r.gateway.Ports, routing.Port{Number: freePort(r.t), Protocol: routing.HTTP})
	r.configure()
}

func freePort(t *testing.T) int32 {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer l.Close()
	return int32(l.Addr().(*net.TCPAddr).Port)
}

func (r *rig) address() string { return fmt.Sprint("127.0.0.1:", r.port) }

func (r *rig) site(listener, host string) routing.Site {
	return routing.Site{Port: r.port, Listener: listener, Host: host}
}

func (r *rig) put(entries table, remove ...string) {
	r.t.Helper()
	if refused, err := r.Store(r.t.Context(), entries, remove); err != nil || len(refused) > 0 {
		r.t.Fatalf("store: refused %v, error %v", refused, err)
	}
}

func (r *rig) serveAll(entry routing.Entry) {
	r.t.Helper()
	site := r.site("*", "*")
	r.put(table{site.Key(): {}, site.PrefixKey("/"): entry})
}

// echo is a backend's answer. For an answer of nginx's own, Name is the status.
type echo struct {
	Name, URI, Host, Peer string
	Header                http.Header
	Reply                 http.Header `json:"-"`
}

// serve gives a rule a prefix, on any host.
func (r *rig) serve(prefix string, rule routing.Rule) {
	r.t.Helper()
	site := r.site("*", "*")
	r.put(table{site.Key(): {}, site.PrefixKey(prefix): {Matches: []routing.Match{{Rule: &rule}}}})
}

// echoing answers with an echo, and with a header NAME for each Reply-NAME of the request.
func echoing(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/ws" {
			websocket.Handler(func(ws *websocket.Conn) { _, _ = io.Copy(ws, ws) }).ServeHTTP(w, req)
			return
		}
		for key, values := range req.Header {
			if reply, ok := strings.CutPrefix(key, "Reply-"); ok {
				w.Header()[reply] = values
			}
		}
		_, _ = io.Copy(io.Discard, req.Body)
		_ = json.NewEncoder(w).Encode(echo{Name: name, URI: req.RequestURI, Host: req.Host, Peer: req.RemoteAddr, Header: req.Header})
	}
}

func endpointAt(addr net.Addr) routing.Endpoint {
	address := netip.MustParseAddrPort(addr.String())
	return routing.Endpoint{Address: address.Addr(), Port: int32(address.Port())}
}

func (r *rig) listen(network, address string) net.Listener {
	r.t.Helper()
	listener, err := net.Listen(network, address)
	testenv.Must(r.t, err)
	r.t.Cleanup(func() { listener.Close() })
	return listener
}

// run serves HTTP/1.1 and h2c.
func (r *rig) run(listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	r.t.Cleanup(func() { server.Close() })
}

func (r *rig) handle(handler http.Handler) routing.Endpoint {
	listener := r.listen("tcp", "127.0.0.1:0")
	r.run(listener, handler)
	return endpointAt(listener.Addr())
}

func (r *rig) endpoint(name string) routing.Endpoint { return r.handle(echoing(name)) }

func (r *rig) backendOf(name string, upstream *routing.Upstream, endpoints ...routing.Endpoint) []routing.Backend {
	key := routing.BackendKey("Service", "shop", name, 80, false)
	r.put(table{key: {Endpoints: endpoints, Upstream: upstream}})
	return []routing.Backend{{Key: key, Weight: 1}}
}

func (r *rig) backend(name string) []routing.Backend { return r.backendOf(name, nil, r.endpoint(name)) }

func (r *rig) to(name string) routing.Entry {
	return routing.Entry{Matches: []routing.Match{{Rule: &routing.Rule{Backends: r.backend(name)}}}}
}

// send writes a request by hand, since net/http would tidy it.
func (r *rig) send(t *testing.T, line, host, header string) echo {
	t.Helper()
	got, err := r.exchange(strings.TrimSpace(fmt.Sprintf("%s HTTP/1.1\r\nHost: %s\r\n%s", line, host, header)) + "\r\n\r\n")
	testenv.Must(t, err)
	return got
}

func (r *rig) get(target string, headers ...string) echo {
	r.t.Helper()
	return r.send(r.t, "GET "+target, "shop.test", strings.Join(headers, "\r\n"))
}

func (r *rig) exchange(request string) (echo, error) {
	conn, err := net.Dial("tcp", r.address())
	if err != nil {
		return echo{}, err
	}
	return exchangeOn(conn, request)
}

func exchangeOn(conn net.Conn, request string) (echo, error) {
	defer conn.Close()
	if _, err := io.WriteString(conn, request); err != nil {
		return echo{}, err
	}
	return echoOf(http.ReadResponse(bufio.NewReader(conn), nil))
}

func echoOf(resp *http.Response, err error) (echo, error) {
	if err != nil {
		return echo{}, err
	}
	defer resp.Body.Close()
	got := echo{Name: fmt.Sprint(resp.StatusCode), Reply: resp.Header}
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode == http.StatusOK && resp.Header.Get("Content-Encoding") == "" {
		err = json.Unmarshal(body, &got)
	}
	return got, err
}

// tally counts who answers n requests.
func (r *rig) tally(n int) map[string]int {
	counts := map[string]int{}
	for range n {
		got, err := r.exchange("GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n")
		if err != nil {
			got.Name = err.Error()
		}
		counts[got.Name]++
	}
	return counts
}

// h2c returns a client that speaks HTTP/2 with no TLS.
func (r *rig) h2c() *http.Client {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	r.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectHeaders compares those that are named. An empty value stands for none.
func expectHeaders(t *testing.T, got http.Header, want map[string]string) {
	t.Helper()
	for name, value := range want {
		expect(t, name, strings.Join(got.Values(name), ","), value)
	}
}

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}
