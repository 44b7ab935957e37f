package relay

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// The defaults of [routing.Timeouts], besides connectTimeout.
const (
	readTimeout = time.Hour
	sendTimeout = time.Minute
)

var (
	errNoEndpoint = errors.New("the backend has no ready endpoint")
	idempotent    = []string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPut, http.MethodDelete}
)

// call is a request to a backend: a client's, a mirror's or an authorizer's.
type call struct {
	backend string
	// first, if set, is the endpoint to try first.
	first string
	grpc  bool

	// uri is the path and the query, and is sent byte for byte.
	method, host, uri string
	header            http.Header
	body              *body
	// upgrade is the protocol that the client wants to switch to.
	upgrade string

	timeouts routing.Timeouts
	each     time.Duration
	retry    *routing.Retry
}

// attempt is how one try of a call went.
type attempt struct {
	response *http.Response
	err      error
	// connected is false if the endpoint has surely seen nothing.
	connected bool
	// end frees all that the attempt holds. Closing the response's body does so too.
	end func()
}

// send makes a call, as often as it may, and returns the last answer and the endpoint that gave it.
func (r *Relay) send(ctx context.Context, c call) (*http.Response, string, error) {
	backend := r.table.backend(c.backend)
	if len(backend.Endpoints) == 0 {
		return nil, "", errNoEndpoint
	}
	upstream := cmp.Or(backend.Upstream, &routing.Upstream{})
	key := poolKey{c.backend, c.grpc || upstream.HTTP2}
	p, err := r.pools.get(key, terms{r.table.trustOf(backend), *cmp.Or(upstream.KeepAlive, &routing.KeepAlive{})})
	if err != nil {
		return nil, "", err
	}
	if key.http2 {
		c.upgrade = ""
	}

	retry, spare := *cmp.Or(c.retry, &routing.Retry{}), min(len(backend.Endpoints), maxTries)-1
	var tried []routing.Endpoint
	for endpoint := r.firstEndpoint(backend, c.first); ; endpoint = r.health.choose(backend, "tcp", tried) {
		tried = append(tried, endpoint)
		a := r.try(ctx, c, p, backend, endpoint)
		var again bool
		var pause time.Duration
		switch broke := a.err != nil && !errors.Is(a.err, errTimeout); {
		case ctx.Err() != nil:
		case broke && spare > 0 && (!a.connected || c.retry == nil && slices.Contains(idempotent, c.method)):
			// This is the failover that nginx gives every rule.
			spare, again = spare-1, true
		case retry.Times > 0 && (a.err != nil || slices.Contains(retry.Codes, a.response.StatusCode)):
			retry.Times, again, pause = retry.Times-1, true, retry.Backoff.Duration()
		}
		if !again || !c.body.rewind(a.end) {
			return a.response, addressOf(endpoint).String(), a.err
		}
		if a.response != nil {
			_ = a.response.Body.Close()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, addressOf(endpoint).String(), context.Cause(ctx)
		}
	}
}

// firstEndpoint takes nginx's choice, unless that has left or been ejected.
func (r *Relay) firstEndpoint(backend *entry, choice string) routing.Endpoint {
	if address, err := netip.ParseAddrPort(choice); err == nil && !r.health.isEjected(target{"tcp", address}) {
		if i := slices.IndexFunc(backend.Endpoints, func(e routing.Endpoint) bool { return addressOf(e) == address }); i >= 0 {
			return backend.Endpoints[i]
		}
	}
	return r.health.choose(backend, "tcp", nil)
}

func (r *Relay) try(ctx context.Context, c call, p *pool, backend *entry, endpoint routing.Endpoint) attempt {
	ctx, cancel := context.WithCancelCause(ctx)
	whole := newWatchdog(c.each, cancel)
	reading := newWatchdog(cmp.Or(c.timeouts.Read.Duration(), readTimeout), cancel)
	sending := newWatchdog(cmp.Or(c.timeouts.Send.Duration(), sendTimeout), cancel)
	stop := func() {
		whole.stop()
		reading.stop()
		sending.stop()
	}
	a := attempt{end: func() {
		cancel(nil)
		stop()
	}}

	req := c.request(p.terms.trust.policy != nil, endpoint)
	var answered atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			// net/http calls this before it writes the headers, and heeds this one in HTTP/2 as well.
			if a.connected = true; p.isLast(info.Conn) && c.upgrade == "" {
				req.Header.Set("Connection", "close")
			}
		},
		WroteRequest: func(httptrace.WroteRequestInfo) {
			if !answered.Load() {
				reading.start()
			}
		},
	})
	ctx = context.WithValue(ctx, dialKey{}, dialFunc(func() (*net.TCPConn, error) {
		return r.health.dial(backend, endpoint, cmp.Or(c.timeouts.Connect.Duration(), connectTimeout))
	}))
	req.Body = c.body.open(ctx, sending)

	whole.start()
	a.response, a.err = p.RoundTrip(req.WithContext(ctx)) //nolint:bodyclose // send or its caller does
	answered.Store(true)
	reading.stop()
	switch {
	case a.err != nil:
		a.err = cmp.Or(context.Cause(ctx), a.err)
		a.end()
	case a.response.StatusCode == http.StatusSwitchingProtocols:
		stop()
	default:
		a.response.Body = watched{a.response.Body, reading, a.end}
	}
	return a
}

// request has no body yet.
func (c call) request(secure bool, endpoint routing.Endpoint) *http.Request {
	to := &url.URL{Scheme: "http", Host: addressOf(endpoint).String()}
	if secure {
		to.Scheme = "https"
	}
	// net/url escapes a Path in its own way. It leaves Opaque alone, but takes two slashes at its start for a host.
	to.Opaque, to.RawQuery, to.ForceQuery = strings.Cut(c.uri, "?")
	if raw := to.Opaque; strings.HasPrefix(raw, "//") {
		to.Path, _ = url.PathUnescape(raw) // if it fails, the paths differ below
		if to.Opaque, to.RawPath = "", raw; to.EscapedPath() != raw {
			to.Opaque = "//" + c.host + raw
		}
	}
	header := c.header.Clone()
	if _, ok := header["User-Agent"]; !ok {
		header.Set("User-Agent", "") // or net/http would send its own
	}
	if c.upgrade != "" {
		header.Set("Connection", "Upgrade")
		header.Set("Upgrade", c.upgrade)
	}
	return &http.Request{Method: c.method, URL: to, Host: c.host, Header: header, ContentLength: c.body.length}
}
