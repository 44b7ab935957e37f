package relay

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
)

func echo(w http.ResponseWriter, req *http.Request) {
	text, _ := io.ReadAll(req.Body)
	_, _ = w.Write(text)
}

func hang(_ http.ResponseWriter, req *http.Request) {
	_, _ = io.Copy(io.Discard, req.Body)
	<-req.Context().Done()
}

func TestRequestGoesOnAsSent(t *testing.T) {
	r := startRig(t)
	endpoint := serveHTTP(t, nil, func(w http.ResponseWriter, req *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header().Set(routing.EndpointHeader, "forged")
		fmt.Fprint(w, req.ProtoMajor, " ", req.Host, " ", strings.TrimPrefix(req.RequestURI, "http://Shop.test:81"), " ", req.Header)
	})
	for _, major := range []int{1, 2} {
		e := r.errand(&routing.Upstream{HTTP2: major == 2}, endpoint)
		for _, uri := range []string{"/", "/a%2fb%41/../c?x=1;y=%zz&", "/a?", `/{"é"|}%2F`, "//a%2Fb", "//{a}%2Fb?c"} {
			conn := r.dialHop()
			fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: Shop.test:81\r\nX-Forwarded-For: 192.0.2.7\r\nConnection: upgrade\r\nUpgrade: h2c\r\n%s: %s\r\n\r\n", uri, routing.ErrandHeader, must(json.Marshal(e)))
			resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
			testenv.Must(t, err)
			got := string(must(io.ReadAll(resp.Body)))
			resp.Body.Close()
			if want := fmt.Sprintf("%d Shop.test:81 %s map[X-Forwarded-For:[192.0.2.7]]", major, uri); got != want {
				t.Errorf("the backend saw %s, want %s", got, want)
			}
			if resp.Header.Get(routing.EndpointHeader) != e.Endpoint || resp.Header["Content-Type"] != nil {
				t.Errorf("the response has %v, want the endpoint and no guessed type", resp.Header)
			}
		}
	}
}

func TestStreamsBothWays(t *testing.T) {
	r := startRig(t)
	e := r.errand(nil, serveHTTP(t, nil, func(w http.ResponseWriter, req *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = flushing{w}.Write(nil)
		_, _ = io.Copy(flushing{w}, req.Body)
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "7")
	}))
	e.Attempts = &routing.Attempts{Retry: &routing.Retry{Times: 1}}
	for _, e.GRPC = range []bool{false, true} {
		source, upload := io.Pipe()
		resp := r.open(e, source)
		in := bufio.NewReader(resp.Body)
		for _, line := range []string{"one\n", "two\n"} {
			must(io.WriteString(upload, line))
			if got := must(in.ReadString('\n')); got != line {
				t.Errorf("got %q, want %q", got, line)
			}
		}
		upload.Close()
		if must(io.ReadAll(in)); resp.Trailer.Get("Grpc-Status") != "7" {
			t.Errorf("the trailers are %v", resp.Trailer)
		}
		resp.Body.Close()
	}
}

func TestWebSocket(t *testing.T) {
	r := startRig(t)
	e := r.errand(nil, serveHTTP(t, nil, func(w http.ResponseWriter, req *http.Request) {
		conn, in, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", req.Header.Get("Upgrade"))
		_, _ = io.Copy(conn, in)
	}))
	resp := r.open(e, nil, "Connection", "upgrade", "Upgrade", "websocket")
	defer resp.Body.Close()
	r.Remove([]string{e.Backend})
	must(io.WriteString(resp.Body.(io.Writer), "hi\n"))
	if got := must(bufio.NewReader(resp.Body).ReadString('\n')); got != "hi\n" || resp.Header.Get("Upgrade") != "websocket" {
		t.Errorf("got %q after %v", got, resp.Header)
	}
}

func TestBackendTLS(t *testing.T) {
	r := startRig(t)
	server, own := newIdentity("web.test"), newIdentity("gateway.test")
	r.put("secret ca", server.entry())
	r.put("secret own", own.entry())
	endpoint := serveHTTP(t, server.server(), func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, req.ProtoMajor, " ", req.TLS.ServerName, " ", len(req.TLS.PeerCertificates))
	})
	const bad = "502 Bad Gateway"
	ca := []string{"secret gone", "secret ca"}
	// One key throughout, so that a connection kept from an earlier case would show.
	e := r.errand(nil, endpoint)
	for _, tc := range []struct {
		name   string
		policy routing.UpstreamTLS
		grpc   bool
		want   string
	}{
		{"the server name is checked", routing.UpstreamTLS{ServerName: "web.test", Authorities: ca}, false, "200 1 web.test 0"},
		{"gRPC has its own connection", routing.UpstreamTLS{ServerName: "web.test", Authorities: ca}, true, "200 2 web.test 0"},
		{"another name fails", routing.UpstreamTLS{ServerName: "x.test", Authorities: ca}, false, bad},
		{"a SAN replaces it", routing.UpstreamTLS{ServerName: "x.test", DNSNames: []string{"y.test", "web.test"}, Authorities: ca}, false, "200 1 x.test 0"},
		{"even when it is wrong", routing.UpstreamTLS{ServerName: "web.test", DNSNames: []string{"y.test"}, Authorities: ca}, false, bad},
		{"a URI does too", routing.UpstreamTLS{ServerName: "x.test", URIs: []string{"spiffe://web.test/app"}, Authorities: ca}, false, "200 1 x.test 0"},
		{"a wrong URI fails", routing.UpstreamTLS{ServerName: "web.test", URIs: []string{"spiffe://web.test/"}, Authorities: ca}, false, bad},
		{"no authority trusts nobody", routing.UpstreamTLS{ServerName: "web.test"}, false, bad},
		{"the system's do not know it", routing.UpstreamTLS{ServerName: "web.test", System: true}, false, bad},
		{"a missing identity fails", routing.UpstreamTLS{ServerName: "web.test", Authorities: ca, Certificate: "secret gone"}, false, bad},
		{"the Gateway shows its own", routing.UpstreamTLS{ServerName: "web.test", Authorities: ca, Certificate: "secret own"}, false, "200 1 web.test 1"},
	} {
		t.Log(tc.name)
		r.put(e.Backend, routing.Entry{Endpoints: []routing.Endpoint{endpoint}, Upstream: &routing.Upstream{TLS: &tc.policy}})
		e.GRPC = tc.grpc
		r.expect(tc.want, e, nil)
	}
	r.put("secret ca", own.entry())
	r.expect(bad, e, nil)
}

func TestRetries(t *testing.T) {
	r := startRig(t)
	large := strings.Repeat("x", 2*maxKept)
	retry := &routing.Retry{Times: 2, Codes: []int{500}, Backoff: 1}
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			_, _ = io.Copy(io.Discard, req.Body)
			w.WriteHeader(code)
		}
	}
	abort := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for _, tc := range []struct {
		name     string
		attempts routing.Attempts
		fail     http.HandlerFunc
		failures int32
		body     io.Reader
		want     string
		calls    int32
	}{
		{"a listed code is retried, with the body", routing.Attempts{Retry: retry}, status(500), 2, unsized("hi"), "200 hi", 3},
		{"the last answer stands", routing.Attempts{Retry: retry}, status(500), 9, nil, "500 ", 3},
		{"another code is not retried", routing.Attempts{Retry: retry}, status(503), 9, nil, "503 ", 1},
		{"nor is a large body", routing.Attempts{Retry: retry}, status(500), 1, unsized(large), "500 ", 1},
		{"which streams all the same", routing.Attempts{Retry: retry}, nil, 0, strings.NewReader(large), "200 " + large, 1},
		{"a break is retried", routing.Attempts{Retry: retry}, abort, 1, strings.NewReader("hi"), "200 hi", 2},
		{"but only if the rule says so", routing.Attempts{}, abort, 1, nil, "502 Bad Gateway", 1},
		{"a slow attempt is retried", routing.Attempts{Each: 500, Retry: retry}, hang, 1, unsized("hi"), "200 hi", 2},
	} {
		t.Log(tc.name)
		var calls atomic.Int32
		e := r.errand(nil, serveHTTP(t, nil, func(w http.ResponseWriter, req *http.Request) {
			if calls.Add(1) <= tc.failures {
				tc.fail(w, req)
			} else {
				echo(w, req)
			}
		}))
		e.Attempts = &tc.attempts
		if r.expect(tc.want, e, tc.body); calls.Load() != tc.calls {
			t.Errorf("the backend had %d calls, want %d", calls.Load(), tc.calls)
		}
	}
}

func TestFailover(t *testing.T) {
	r := startRig(t)
	live := serveHTTP(t, nil, echo)
	e := r.errand(nil, vacant(), live)
	if got := r.expect("200 hi", e, unsized("hi")).Get(routing.EndpointHeader); got != addressOf(live).String() {
		t.Errorf("nginx is told of %s, want the endpoint that answered", got)
	}
	r.expect("502 Bad Gateway", r.errand(nil, vacant()), nil)
	e.Endpoint = ""
	r.expect("503 Service Unavailable", e, nil)
}

func TestTimeouts(t *testing.T) {
	r := startRig(t)
	const late = "504 Gateway Timeout"
	e := r.errand(nil, serveHTTP(t, nil, hang))
	for _, e.Attempts = range []*routing.Attempts{{Deadline: 20}, {Each: 20}, {Deadline: 50, Each: 10, Retry: &routing.Retry{Times: 1, Backoff: 1e6}}} {
		r.expect(late, e, nil)
		stalled, upload := io.Pipe()
		r.expect(late, e, stalled)
		upload.Close()
	}
	e.Attempts, e.Timeouts.Read = nil, 20
	r.expect(late, e, nil)

	e = r.errand(nil, serveHTTP(t, nil, func(w http.ResponseWriter, req *http.Request) {
		_, _ = flushing{w}.Write([]byte("half"))
		hang(w, req)
	}))
	e.Timeouts.Read = 500
	resp := r.open(e, nil)
	defer resp.Body.Close()
	if text, err := io.ReadAll(resp.Body); err == nil {
		t.Errorf("a response that stalled after %q looks whole", text)
	}
}

func TestBodyLimit(t *testing.T) {
	r := startRig(t)
	e := r.errand(nil, serveHTTP(t, nil, echo))
	e.MaxBodyBytes = 4
	r.expect("200 four", e, unsized("four"))
	r.expect("413 Request Entity Too Large", e, unsized("fifty"))
	r.expect("413 Request Entity Too Large", e, strings.NewReader("fifty"))
}

func TestKeepAlive(t *testing.T) {
	r := startRig(t)
	for _, http2 := range []bool{false, true} {
		for keepAlive, want := range map[routing.KeepAlive]int{{}: 1, {Requests: 2}: 3, {Connections: -1}: 6} {
			peers := make(chan string, 6)
			e := r.errand(&routing.Upstream{HTTP2: http2, KeepAlive: &keepAlive}, serveHTTP(t, nil, func(_ http.ResponseWriter, req *http.Request) { peers <- req.RemoteAddr }))
			seen := map[string]bool{}
			for range 6 {
				r.expect("200 ", e, nil)
				seen[<-peers] = true
			}
			if len(seen) != want {
				t.Errorf("%+v with HTTP/2 %t took %d connections, want %d", keepAlive, http2, len(seen), want)
			}
		}
	}
}

func TestMirrors(t *testing.T) {
	r := startRig(t)
	copies := make(chan string, 10)
	watcher := r.backend(nil, serveHTTP(t, nil, func(_ http.ResponseWriter, req *http.Request) {
		copies <- fmt.Sprintf("%s%s %.9s", req.Host, req.RequestURI, must(io.ReadAll(req.Body)))
	}))
	e := r.errand(nil, serveHTTP(t, nil, echo))
	e.Mirrors = []routing.Mirror{
		{Backend: r.backend(nil, serveHTTP(t, nil, hang)), Share: 1}, {Backend: r.backend(nil, vacant()), Share: 1},
		{Backend: "backend gone", Share: 1}, {Backend: watcher, Share: 0}, {Backend: watcher, Share: 1},
	}
	large := strings.Repeat("x", 2*maxKept)
	r.expect("200 "+large, e, unsized(large))
	r.expect("200 hi", e, unsized("hi"))
	if got := <-copies; got != "shop.test/cart?a=1 hi" || len(copies) > 0 {
		t.Errorf("the mirror got %q and %d more, want only the small request", got, len(copies))
	}
	r.Close() // or the hanging mirror would wait for its timeout
}
