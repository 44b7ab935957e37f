package nginx

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

// behindBalancer lets a test name its client in X-Forwarded-For.
var behindBalancer = with(routing.Settings{ClientAddress: &routing.ClientAddress{Trusted: prefixes("127.0.0.0/8", "10.0.0.0/8"), Recursive: true}})

func TestAccess(t *testing.T) {
	r := startRig(t, behindBalancer)
	r.serve("/", routing.Rule{Backends: r.backend("web"), Policy: &routing.Policy{Access: []routing.Access{
		{Allow: prefixes("192.0.2.0/25", "2001:db8::/33"), Deny: prefixes("192.0.2.7/32")},
		{Deny: prefixes("2001:db8::bad/128", "::ffff:192.0.2.8/127")},
	}}})
	r.serve("/four", routing.Rule{Backends: r.backend("web"), Policy: &routing.Policy{Access: []routing.Access{{Allow: prefixes("0.0.0.0/0")}}}})
	for client, want := range map[string]string{
		"192.0.2.127": "web", "192.0.2.128": "403", "192.0.2.7": "403", "192.0.2.9": "403", "::ffff:192.0.2.1": "web", "::ffff:192.0.2.7": "403",
		"2001:db8:7fff::1": "web", "2001:db8:8000::1": "403", "2001:db8::bad": "403", hostile: "403",
	} {
		expect(t, client, r.get("/", "X-Forwarded-For: "+client).Name, want)
	}
	expect(t, "IPv4 in all of IPv4", r.get("/four").Name, "web")
	expect(t, "IPv6 in all of IPv4", r.get("/four", "X-Forwarded-For: ::2").Name, "403")
}

func TestForwardedHeaders(t *testing.T) {
	const hops = "192.0.2.1, [2001:db8::1]:80, 10.0.0.1:80"
	for _, tc := range []struct {
		name                string
		address             routing.ClientAddress
		client, hops, proto string
	}{
		{"a stranger is not believed", routing.ClientAddress{Trusted: prefixes("10.0.0.0/8")}, "127.0.0.1", "127.0.0.1", "http"},
		{"the last hop is the client", routing.ClientAddress{Trusted: prefixes("127.0.0.1/32", "10.0.0.0/8")}, "10.0.0.1", hops + ", 127.0.0.1", "https"},
		{"or the last that is not trusted", routing.ClientAddress{Trusted: prefixes("127.0.0.1/32", "10.0.0.0/8"), Recursive: true}, "2001:db8::1", hops + ", 127.0.0.1", "https"},
		{"a PROXY header vouches for no other", routing.ClientAddress{Trusted: prefixes("127.0.0.1/32"), ProxyProtocol: true}, "192.0.2.5", "192.0.2.5", "http"},
		{"a stranger's PROXY header is not believed", routing.ClientAddress{Trusted: prefixes("10.0.0.0/8"), ProxyProtocol: true}, "127.0.0.1", "127.0.0.1", "http"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := startRig(t, with(routing.Settings{ClientAddress: &tc.address}))
			r.serveAll(r.to("web"))
			request := "GET / HTTP/1.1\r\nHost: a\r\nX-Forwarded-Proto: https\r\nX-Forwarded-For: " + hops + "\r\n\r\n"
			if tc.address.ProxyProtocol {
				request = "PROXY TCP4 192.0.2.5 192.0.2.6 1000 80\r\n" + request
			}
			got, err := r.exchange(request)
			testenv.Must(t, err)
			expectHeaders(t, got.Header, map[string]string{"X-Real-IP": tc.client, "X-Forwarded-For": tc.hops, "X-Forwarded-Proto": tc.proto})
		})
	}
}

func TestRateLimits(t *testing.T) {
	r := startRig(t, behindBalancer)
	backends := r.backend("web")
	serve := func(prefix string, limits ...routing.Limit) {
		r.serve(prefix, routing.Rule{Backends: backends, Policy: &routing.Policy{Limits: limits}})
	}
	byClient := routing.Limit{ID: "client", Key: routing.Template{{Variable: "remote_addr"}}, PerMinute: 1, Burst: 2, Prompt: 2, Status: 429}
	byUser := routing.Limit{ID: "user", Key: routing.Template{{Variable: "http_user"}}, PerMinute: 1, Status: 503}
	serve("/", byClient)
	serve("/both", byClient, byUser)
	expect(t, "a burst", r.tally(5), map[string]int{"web": 3, "429": 2})
	expect(t, "another rule with the same limit", r.get("/both").Name, "429")
	var got []string
	for _, user := range []string{"User: a", "User: a", "User: a", "", "", ""} {
		got = append(got, r.get("/both", "X-Forwarded-For: 192.0.2.1", user).Name)
	}
	expect(t, "refused requests and empty keys are not counted", got, []string{"web", "503", "503", "web", "web", "429"})

	byClient.DryRun = true
	serve("/", byClient)
	expect(t, "a dry run", r.tally(2), map[string]int{"web": 2})
	// Without the delay, the second would be more than the burst ahead.
	serve("/", routing.Limit{ID: "delay", Key: byClient.Key, PerMinute: 1200, Burst: 1, Status: 429})
	expect(t, "delayed requests", r.tally(5), map[string]int{"web": 5})
	serve("/", routing.Limit{ID: "drain", Key: byClient.Key, PerMinute: 600, Status: 429})
	r.get("/")
	testenv.Await(t, func() error {
		if got := r.get("/").Name; got != "web" {
			return fmt.Errorf("got %s, want the bucket to drain", got)
		}
		return nil
	})
}

func TestAHeldRequestIsRoutedAgain(t *testing.T) {
	for want, access := range map[string][]routing.Access{"new": nil, "403": {{Deny: prefixes("127.0.0.0/8")}}} {
		t.Run(want, func(t *testing.T) {
			r := startRig(t)
			old, next := r.backend("old"), r.backend("new")
			key := routing.Template{{Text: "all"}}
			// The second limit has room for just two requests, so counting one again would refuse it.
			limits := []routing.Limit{
				{ID: "hold", Key: key, PerMinute: 40, Burst: 1, Status: 429},
				{ID: "count", Key: key, PerMinute: 1, Burst: 1, Prompt: 1, Status: 429},
			}
			r.serve("/", routing.Rule{Backends: old, Policy: &routing.Policy{Limits: limits}})
			expect(t, "the first", r.get("/").Name, "old")
			answers := make(chan map[string]int, 2)
			for range 2 {
				go func() { answers <- r.tally(1) }()
			}
			expect(t, "one is refused, so the other is held", <-answers, map[string]int{"429": 1})
			r.serve("/", routing.Rule{Backends: next, Policy: &routing.Policy{Limits: limits, Access: access}})
			r.put(nil, old[0].Key)
			expect(t, "the held one", <-answers, map[string]int{want: 1})
		})
	}
}

func TestReadTimeout(t *testing.T) {
	r := startRig(t)
	silent := r.handle(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }))
	r.serve("/", routing.Rule{Backends: r.backendOf("silent", nil, silent), Policy: &routing.Policy{Timeouts: routing.Timeouts{Read: 50}}})
	expect(t, "answer", r.get("/").Name, "504")
}
