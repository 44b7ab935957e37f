package nginx

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

// relay stands in for package relay.
func (r *rig) relay(handler http.Handler) {
	socket := filepath.Join(r.config.Dir, routing.RelaySocket)
	r.run(r.listen("unix", socket), handler)
	testenv.Must(r.t, os.Chmod(socket, 0o666))
}

func errandIn(t *testing.T, header string) (errand routing.Errand) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(header))
	decoder.DisallowUnknownFields()
	testenv.Must(t, decoder.Decode(&errand))
	return errand
}

func TestErrand(t *testing.T) {
	r := startRig(t)
	r.relay(echoing("relay"))
	six := routing.Endpoint{Address: netip.IPv6Loopback(), Port: 81}
	backends := r.backendOf("web", nil, six)
	auth := []routing.Auth{{Basic: &routing.BasicAuth{Realm: hostile + "\r\né", Users: "secret u"}}, {External: &routing.ExternalAuth{Backend: "b", RequestHeaders: []string{"a"}}}}
	want := routing.Errand{
		Backend: backends[0].Key, Endpoint: "[::1]:81", Auth: auth, Mirrors: []routing.Mirror{{Backend: "m", Share: 0.25}},
		Attempts: &routing.Attempts{Deadline: 9000, Retry: &routing.Retry{Times: 2, Codes: []int{503}}},
		Timeouts: routing.Timeouts{Read: 5}, MaxBodyBytes: 1 << 40, Client: "127.0.0.1", Scheme: "http", Host: "shop.test", URI: "/a%2Fb?q=%22",
	}
	backends[0].Filters = &routing.Filters{Auth: auth[1:], Mirrors: want.Mirrors}
	r.serve("/", routing.Rule{
		Backends: backends, Attempts: want.Attempts, Session: &routing.Session{Name: "S", Header: true},
		Policy:  &routing.Policy{Timeouts: want.Timeouts, MaxBodyBytes: want.MaxBodyBytes},
		Filters: &routing.Filters{Auth: auth[:1], Rewrite: &routing.Rewrite{Host: "inner.test", Path: "/x"}},
	})
	got := r.get(want.URI, `Skein-Errand: {"backend":"forged"}`, "Reply-Skein-Endpoint: [::1]:81")
	expect(t, "errands", len(got.Header.Values(routing.ErrandHeader)), 1)
	expect(t, "errand", errandIn(t, got.Header.Get(routing.ErrandHeader)), want)
	expect(t, "request", got.Host+got.URI, "inner.test/x?q=%22")
	expect(t, "the endpoint, to a client", got.Reply.Get(routing.EndpointHeader), "")

	session := got.Reply.Get("S")
	r.backendOf("web", nil, routing.Endpoint{Address: six.Address, Port: 82}, six)
	for range 2 {
		expect(t, "a session's endpoint", errandIn(t, r.get("/", "S: "+session).Header.Get(routing.ErrandHeader)).Endpoint, "[::1]:81")
	}
	r.backendOf("web", nil)
	expect(t, "with no endpoint", errandIn(t, r.get("/").Header.Get(routing.ErrandHeader)).Endpoint, "")
}

func TestWhatNeedsTheRelay(t *testing.T) {
	r := startRig(t)
	r.relay(echoing("relay"))
	web := r.endpoint("web")
	for want, upstreams := range map[string][]routing.Upstream{
		"relay": {{HTTP2: true}, {TLS: &routing.UpstreamTLS{}}, {KeepAlive: &routing.KeepAlive{}}},
		"web":   {{}, {Method: routing.Random}},
	} {
		for _, upstream := range upstreams {
			r.serve("/", routing.Rule{Backends: r.backendOf("web", &upstream, web)})
			expect(t, fmt.Sprintf("%+v", upstream), r.get("/").Name, want)
		}
	}

	r.serve("/", routing.Rule{Backends: r.backend("web"), Policy: &routing.Policy{MaxBodyBytes: 4}})
	for _, client := range []*http.Client{http.DefaultClient, r.h2c()} {
		for want, body := range map[string]io.Reader{"web": strings.NewReader("1234"), "413": strings.NewReader("12345"), "relay": io.MultiReader(strings.NewReader("1"))} {
			got, err := echoOf(client.Post("http://"+r.address(), "text/plain", body))
			testenv.Must(t, err)
			expect(t, "a body under a limit", got.Name, want)
		}
		got, err := echoOf(client.Get("http://" + r.address()))
		testenv.Must(t, err)
		expect(t, "no body under a limit", got.Name, "web")
	}

	r.serve("/", routing.Rule{Backends: r.backendOf("size", nil, r.handle(http.HandlerFunc(counting))), Policy: &routing.Policy{MaxBodyBytes: 4}})
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+r.address(), io.MultiReader(strings.NewReader("too large")))
	testenv.Must(t, err)
	got, err := echoOf(r.h2c().Do(req))
	testenv.Must(t, err)
	expect(t, "the bytes of a GET's body that pass the limit", got.Name, "0")
}

func TestTheRelaysFailuresAreFinal(t *testing.T) {
	r := startRig(t)
	var calls atomic.Int32
	r.relay(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	backends := r.backendOf("web", nil, r.endpoint("a"), r.endpoint("b"))
	r.serve("/", routing.Rule{Backends: backends, Attempts: &routing.Attempts{}})
	expect(t, "answers", r.tally(3), map[string]int{"502": 3})
	expect(t, "calls", calls.Load(), 3)
	r.serve("/", routing.Rule{Backends: backends})
	expect(t, "afterwards", r.tally(4), map[string]int{"a": 2, "b": 2})
}

func TestWebSocketThroughTheRelay(t *testing.T) {
	r := startRig(t)
	r.relay(echoing("relay"))
	r.serve("/", routing.Rule{Backends: r.backendOf("none", nil), Attempts: &routing.Attempts{}})
	ws, err := websocket.Dial("ws://"+r.address()+"/ws", "", "http://shop.test")
	testenv.Must(t, err)
	defer ws.Close()
	var got string
	testenv.Must(t, websocket.Message.Send(ws, "hello"))
	testenv.Must(t, websocket.Message.Receive(ws, &got))
	expect(t, "echo", got, "hello")
}
