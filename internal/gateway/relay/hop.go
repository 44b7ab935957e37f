package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// ownHeaders belong to one connection, or to nginx and the relay.
var ownHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", routing.ErrandHeader, routing.EndpointHeader,
}

// exchange is a request from nginx.
type exchange struct {
	routing.Errand
	call
	w   http.ResponseWriter
	req *http.Request
	// added are the headers that an authorizer wants in the response.
	added http.Header
}

// serveErrand checks a request, mirrors it, and passes it to its backend.
func (r *Relay) serveErrand(w http.ResponseWriter, req *http.Request) {
	x, err := newExchange(w, req)
	if err != nil {
		r.warn(err, "Cannot read nginx's errand")
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	defer cancel(nil)
	deadline := newWatchdog(x.Attempts.Deadline.Duration(), cancel)
	deadline.start()
	defer deadline.stop()

	if x.MaxBodyBytes > 0 && req.ContentLength > x.MaxBodyBytes {
		x.refuse(&refusal{status: http.StatusRequestEntityTooLarge})
		return
	}
	for _, auth := range x.Auth {
		if no := r.authorize(ctx, x, auth); no != nil {
			x.refuse(no)
			return
		}
	}
	r.mirror(ctx, x)
	if x.Endpoint == "" {
		x.refuse(&refusal{status: http.StatusServiceUnavailable})
		return
	}
	resp, endpoint, err := r.send(ctx, x.call)
	if err != nil {
		x.refuse(r.failure(ctx, x, x.Backend, err, http.StatusBadGateway))
		return
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusSwitchingProtocols {
		deadline.stop() // the request is over, and what follows is not HTTP
		x.switchProtocols(r.ctx, resp, endpoint)
		return
	}
	x.respond(resp, endpoint)
}

func newExchange(w http.ResponseWriter, req *http.Request) (*exchange, error) {
	x := &exchange{w: w, req: req, added: http.Header{}}
	if err := json.Unmarshal([]byte(req.Header.Get(routing.ErrandHeader)), &x.Errand); err != nil {
		return nil, err
	}
	x.Attempts = cmp.Or(x.Attempts, &routing.Attempts{})
	source, keep := req.Body, 0
	if x.MaxBodyBytes > 0 {
		source = http.MaxBytesReader(nil, source, x.MaxBodyBytes)
	}
	if x.Attempts.Retry != nil || len(x.Mirrors) > 0 {
		keep = maxKept
	}
	x.call = call{
		backend: x.Backend, first: x.Endpoint, grpc: x.GRPC,
		method: req.Method, host: req.Host, uri: req.RequestURI,
		header: endToEnd(req.Header), body: newBody(source, req.ContentLength, keep),
		timeouts: x.Timeouts, each: x.Attempts.Each.Duration(), retry: x.Attempts.Retry,
	}
	if x.GRPC || httpguts.HeaderValuesContainsToken(req.Header["Te"], "trailers") {
		x.header.Set("Te", "trailers")
	}
	// After a switch to h2c, a client could send requests that no rule has seen.
	if upgrade := req.Header["Upgrade"]; httpguts.HeaderValuesContainsToken(req.Header["Connection"], "upgrade") && !httpguts.HeaderValuesContainsToken(upgrade, "h2c") {
		x.upgrade = req.Header.Get("Upgrade")
	}
	return x, http.NewResponseController(w).EnableFullDuplex()
}

// endToEnd returns the headers that go on to the next hop.
func endToEnd(header http.Header) http.Header {
	next := header.Clone()
	for name := range strings.SplitSeq(strings.Join(header["Connection"], ","), ",") {
		next.Del(strings.TrimSpace(name))
	}
	for _, name := range ownHeaders {
		next.Del(name)
	}
	return next
}

// refusal is an answer that no backend of the rule gave.
type refusal struct {
	status int
	header http.Header
	body   []byte
}

// failure is the answer to an error. It has the given status, unless the client or a timeout is to blame.
func (r *Relay) failure(ctx context.Context, x *exchange, backend string, err error, status int) *refusal {
	upload := x.body.state()
	_, tooLarge := errors.AsType[*http.MaxBytesError](upload)
	switch {
	case tooLarge || errors.Is(err, errNotKept):
		return &refusal{status: http.StatusRequestEntityTooLarge}
	case upload != nil && !errors.Is(upload, io.EOF) || x.req.Context().Err() != nil:
		return &refusal{status: http.StatusBadRequest}
	case errors.Is(err, errTimeout) || errors.Is(context.Cause(ctx), errTimeout):
		status = http.StatusGatewayTimeout
	case errors.Is(err, errNoEndpoint):
		status = http.StatusServiceUnavailable
	}
	r.warn(err, "A request to a backend failed", "backend", backend)
	return &refusal{status: status}
}

func (x *exchange) refuse(no *refusal) {
	if no.header == nil {
		no.header = http.Header{}
	}
	if no.header.Del("Content-Length"); len(no.body) == 0 {
		no.header.Del("Content-Encoding")
		no.header.Set("Content-Type", "text/plain; charset=utf-8")
		no.body = []byte(http.StatusText(no.status) + "\n")
	}
	x.setHeader(no.header)
	x.w.WriteHeader(no.status)
	_, _ = x.w.Write(no.body) // nginx may have left
}

func (x *exchange) setHeader(from http.Header) {
	header := x.w.Header()
	header["Content-Type"] = nil // or net/http would guess one
	maps.Copy(header, endToEnd(from))
	for name, values := range endToEnd(x.added) {
		header[name] = append(header[name], values...)
	}
	if x.req.ProtoMajor == 1 && !errors.Is(x.body.state(), io.EOF) {
		header.Set("Connection", "close") // the rest of the body must not be taken for a request
	}
}

// respond streams a response. One that breaks off is aborted, so that it does not look whole.
func (x *exchange) respond(resp *http.Response, endpoint string) {
	x.setHeader(resp.Header)
	x.w.Header().Set(routing.EndpointHeader, endpoint)
	x.w.WriteHeader(resp.StatusCode)
	out := flushing{x.w}
	// An empty response is not flushed: gRPC wants one that has only trailers in a single frame.
	if resp.ContentLength != 0 {
		_, _ = out.Write(nil) // if it fails, so does the next
	}
	if _, err := copyAll(out, resp.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
	for name, values := range resp.Trailer {
		x.w.Header()[http.TrailerPrefix+name] = values
	}
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (n int, err error) {
	if len(p) > 0 {
		n, err = f.w.Write(p)
	}
	return n, cmp.Or(err, http.NewResponseController(f.w).Flush())
}

// switchProtocols joins nginx to the backend, for a WebSocket or the like.
func (x *exchange) switchProtocols(ctx context.Context, resp *http.Response, endpoint string) {
	server, ok := resp.Body.(io.ReadWriteCloser)
	if !ok || x.upgrade == "" {
		x.refuse(&refusal{status: http.StatusBadGateway})
		return
	}
	conn, buffered, err := http.NewResponseController(x.w).Hijack()
	if err != nil {
		x.refuse(&refusal{status: http.StatusBadGateway})
		return
	}
	defer conn.Close()
	x.setHeader(resp.Header)
	header := x.w.Header()
	header.Set("Connection", "Upgrade")
	header.Set("Upgrade", resp.Header.Get("Upgrade"))
	header.Set(routing.EndpointHeader, endpoint)
	// A bufio.Writer keeps its first error for Flush.
	_, _ = buffered.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = header.Write(buffered)
	_, _ = buffered.WriteString("\r\n")
	if buffered.Flush() == nil {
		splice(ctx, readFrom{conn.(halfCloser), buffered}, server)
	}
}
