package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// The defaults of [routing.KeepAlive]. The first is for each endpoint.
const (
	idleConnections = 64
	idleTimeout     = time.Minute
)

// maxResponseHeaders is above all that nginx could be set to take.
const maxResponseHeaders = 1 << 20

// pools holds the connections to backends. Two backends share none, nor do two protocols.
type pools struct {
	mu    sync.Mutex
	byKey map[poolKey]*pool
}

type poolKey struct {
	backend string
	http2   bool
}

// pool is the connections that were made on the same terms.
type pool struct {
	*http.Transport
	terms terms
}

type terms struct {
	trust     trust
	keepAlive routing.KeepAlive
}

// dialKey holds, in a request's context, the function that connects to its endpoint.
type dialKey struct{}

type dialFunc func() (*net.TCPConn, error)

// pooled is a connection with its age.
type pooled struct {
	*net.TCPConn
	opened   time.Time
	requests atomic.Int32
}

// get returns a backend's pool. If the terms have changed, that is a new one, and no request meets an old connection.
func (p *pools) get(key poolKey, t terms) (*pool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.byKey[key]; old != nil {
		if reflect.DeepEqual(old.terms, t) {
			return old, nil
		}
		old.CloseIdleConnections()
		delete(p.byKey, key)
	}
	config, err := t.trust.config()
	if err != nil {
		return nil, err
	}
	protocols := new(http.Protocols)
	protocols.SetHTTP1(!key.http2)
	protocols.SetHTTP2(key.http2 && config != nil)
	protocols.SetUnencryptedHTTP2(key.http2 && config == nil)
	p.byKey[key] = &pool{terms: t, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := ctx.Value(dialKey{}).(dialFunc)()
			if err != nil {
				return nil, err
			}
			if key.http2 {
				limitSilence(conn)
			}
			return &pooled{TCPConn: conn, opened: time.Now()}, nil
		},
		Protocols:              protocols,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    helloPatience,
		DisableCompression:     true,
		DisableKeepAlives:      t.keepAlive.Connections < 0,
		MaxIdleConns:           max(int(t.keepAlive.Connections), 0),
		MaxIdleConnsPerHost:    cmp.Or(int(t.keepAlive.Connections), idleConnections),
		IdleConnTimeout:        cmp.Or(t.keepAlive.Timeout.Duration(), idleTimeout),
		MaxResponseHeaderBytes: maxResponseHeaders,
	}}
	return p.byKey[key], nil
}

func (p *pools) drop(backend string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range []poolKey{{backend, false}, {backend, true}} {
		if old := p.byKey[key]; old != nil {
			old.CloseIdleConnections()
			delete(p.byKey, key)
		}
	}
}

func (p *pools) dropAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, old := range p.byKey {
		old.CloseIdleConnections()
	}
	clear(p.byKey)
}

// isLast counts a request on a connection, and reports whether it should be the last.
func (p *pool) isLast(conn net.Conn) bool {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	c, ok := conn.(*pooled)
	limit := p.terms.keepAlive
	return ok && (limit.Requests > 0 && c.requests.Add(1) >= limit.Requests || limit.Time > 0 && time.Since(c.opened) >= limit.Time.Duration())
}
