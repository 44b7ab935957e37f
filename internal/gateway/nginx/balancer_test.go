package nginx

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

func TestSessions(t *testing.T) {
	r := startRig(t)
	a, b := r.endpoint("a"), r.endpoint("b")
	rule := routing.Rule{
		Backends: append(r.backendOf("pair", nil, a, b), r.backend("c")...),
		Session:  &routing.Session{Name: "my-Session", Lifetime: 60000, Permanent: true},
	}
	r.serve("/", rule)
	first := r.get("/", "Reply-Set-Cookie: own=1")
	expect(t, "the backend's own cookie", first.Reply.Get("Set-Cookie"), "own=1")
	cookie, err := http.ParseSetCookie(first.Reply.Values("Set-Cookie")[1])
	testenv.Must(t, err)
	expect(t, "attributes", strings.TrimPrefix(cookie.Raw, "my-Session="+cookie.Value), "; Path=/; HttpOnly; SameSite=Lax; Max-Age=60")
	for range 10 {
		got := r.get("/", "Cookie: x=1; my-Session="+cookie.Value)
		expect(t, "endpoint and new cookie", got.Name+got.Reply.Get("Set-Cookie"), first.Name)
	}

	r.serve("/other", routing.Rule{Backends: r.backend("other"), Session: rule.Session})
	foreign, err := http.ParseSetCookie(r.get("/other").Reply.Get("Set-Cookie"))
	testenv.Must(t, err)
	token, _, _ := strings.Cut(cookie.Value, ".")
	for _, value := range []string{token + ".1000", token, foreign.Value, fmt.Sprintf("%s:%d", a.Address, a.Port), hostile} {
		if got := r.get("/", "Cookie: my-Session="+value); got.Name == "other" || got.Reply.Get("Set-Cookie") == "" {
			t.Errorf("%q led to %s with cookie %q, want a new session", value, got.Name, got.Reply.Get("Set-Cookie"))
		}
	}
}

func TestASessionLeavesADeadEndpoint(t *testing.T) {
	r := startRig(t)
	dying := httptest.NewServer(echoing("dying"))
	defer dying.Close()
	r.serve("/", routing.Rule{Backends: r.backendOf("web", nil, endpointAt(dying.Listener.Addr())), Session: &routing.Session{Name: "S", Header: true}})
	old := r.get("/").Reply.Get("S")
	r.backendOf("web", nil, endpointAt(dying.Listener.Addr()), r.endpoint("alive"))
	expect(t, "while it lives", r.get("/", "S: "+old).Name, "dying")
	dying.Close()
	if got := r.get("/", "S: "+old); got.Name != "alive" || got.Reply.Get("S") == "" || got.Reply.Get("S") == old {
		t.Errorf("went to %s with session %q, want a new one at alive", got.Name, got.Reply.Get("S"))
	}
}

func TestHashMovesFewKeys(t *testing.T) {
	r := startRig(t)
	a, b, c := r.endpoint("a"), r.endpoint("b"), r.endpoint("c")
	owners := func(endpoints ...routing.Endpoint) (names []string) {
		r.serve("/", routing.Rule{Backends: r.backendOf("web", &routing.Upstream{Method: routing.Hash, HashKey: routing.Template{{Variable: "arg_k"}}}, endpoints...)})
		for key := range 150 {
			names = append(names, r.get(fmt.Sprint("/?k=", key)).Name)
		}
		return names
	}
	before, after := owners(a, b, c), owners(b, a)
	for key := range before {
		if before[key] != "c" && before[key] != after[key] {
			t.Errorf("key %d moved from %s to %s", key, before[key], after[key])
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		if n := strings.Count(strings.Join(before, ""), name); n < 20 {
			t.Errorf("%s has %d of 150 keys", name, n)
		}
	}
	expect(t, "with no key", r.tally(4), map[string]int{"a": 2, "b": 2})
}

func TestRandomAndLeastBusy(t *testing.T) {
	r := startRig(t)
	holder := make(chan string, 1)
	holding := func(name string) routing.Endpoint {
		return r.handle(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/hold" {
				holder <- name
				<-req.Context().Done()
			}
			echoing(name)(w, req)
		}))
	}
	a, b := holding("a"), holding("b")
	r.serve("/", routing.Rule{Backends: r.backendOf("web", &routing.Upstream{Method: routing.Random}, a, b)})
	expect(t, "endpoints at random", len(r.tally(40)), 2)

	r.backendOf("web", &routing.Upstream{Method: routing.LeastBusy}, a, b)
	conn, err := net.Dial("tcp", r.address())
	testenv.Must(t, err)
	fmt.Fprint(conn, "GET /hold HTTP/1.1\r\nHost: a\r\n\r\n")
	busy := <-holder
	expect(t, "requests to the busy one", r.tally(20)[busy], 0)
	conn.Close()
	testenv.Await(t, func() error {
		if r.tally(10)[busy] == 0 {
			return errors.New("the endpoint still counts as busy")
		}
		return nil
	})
}

func TestAChangeLeavesOtherEntriesDecoded(t *testing.T) {
	r := startRig(t)
	r.serve("/", routing.Rule{Backends: r.backendOf("web", nil, r.endpoint("a"), r.endpoint("b"))})
	last := ""
	for i := range 20 { // the turn is kept in the decoded entry, and a new one starts at random
		r.serve(fmt.Sprint("/", i), routing.Rule{})
		got := r.get("/").Name
		if got == last {
			t.Fatalf("%s had two turns in a row", got)
		}
		last = got
	}
}
