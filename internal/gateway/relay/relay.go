// Package relay is the Go half of a Gateway's proxy. It does what nginx cannot do as data:
// it listens for TCP, UDP and TLS routes (ports.go), and takes the requests that nginx hands it with an errand (hop.go).
//
// A connection or a request looks at the table once, when it starts, so no change ends it. Every guard fails closed.
//
// Read this file first, and then table.go.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// Config is what a relay needs besides the table.
type Config struct {
	// Dir is nginx's, and has the sockets between the two.
	Dir string
	// Address is the IPv4 address to listen on.
	Address netip.Addr
	// AccessLog gets a line of JSON for each connection.
	AccessLog io.Writer
	Log       logr.Logger
}

// Relay is a running relay. WriteMetrics is safe beside the other methods, which are for one goroutine.
type Relay struct {
	config Config
	// ctx ends with Close, and every connection with it.
	ctx    context.Context
	cancel context.CancelFunc

	table   table
	gateway atomic.Pointer[routing.Gateway]
	health  health

	sockets map[socket]io.Closer
	// streams counts the sockets' loops, and their connections.
	streams sync.WaitGroup
	ledger  ledger

	hop       *http.Server
	pools     pools
	passwords *passwords
	mirrors   chan struct{}
	warnings  *rate.Limiter
}

// Start opens [routing.RelaySocket], and no port.
func Start(config Config) (*Relay, error) {
	path := filepath.Join(config.Dir, routing.RelaySocket)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove the last relay's socket: %w", err)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, fmt.Errorf("listen for nginx: %w", err)
	}
	// Under root, nginx's workers run as nobody. As for nginx's own sockets, the directory says who may connect.
	if err := os.Chmod(path, 0o666); err != nil {
		_ = listener.Close()
		return nil, fmt.Errorf("open the socket to nginx: %w", err)
	}
	r := &Relay{
		config:    config,
		table:     table{entries: map[string]*entry{}},
		sockets:   map[socket]io.Closer{},
		ledger:    ledger{log: config.AccessLog, routes: map[string]*tally{}},
		pools:     pools{byKey: map[poolKey]*pool{}},
		passwords: newPasswords(),
		mirrors:   make(chan struct{}, maxMirrors),
		warnings:  rate.NewLimiter(1, 10),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.health.ctx = r.ctx
	r.gateway.Store(&routing.Gateway{Settings: &routing.Settings{}})
	// The server has no timeouts: its only client is nginx, which has its own.
	r.hop = &http.Server{
		Handler:     http.HandlerFunc(r.serveErrand),
		Protocols:   new(http.Protocols),
		BaseContext: func(net.Listener) context.Context { return r.ctx },
		ErrorLog:    slog.NewLogLogger(logr.ToSlogHandler(config.Log), slog.LevelInfo),
	}
	r.hop.Protocols.SetHTTP1(true)
	r.hop.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = r.hop.Serve(listener) }() // it outlasts any error but Close
	return r, nil
}

// Drain closes the ports, and gives their connections up to grace to finish. Errands are still served.
func (r *Relay) Drain(grace time.Duration) {
	r.Release(routing.Gateway{Settings: &routing.Settings{}})
	done := make(chan struct{})
	go func() {
		r.streams.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(grace):
	}
}

// Close ends everything at once.
func (r *Relay) Close() {
	r.cancel()
	r.Drain(time.Second)
	_ = r.hop.Close()
	r.pools.dropAll()
}

func (r *Relay) settings() *routing.Settings { return r.gateway.Load().Settings }

// warn logs a failure that traffic can repeat, so only a few each second.
func (r *Relay) warn(err error, message string, keysAndValues ...any) {
	if r.warnings.Allow() {
		r.config.Log.Error(err, message, keysAndValues...)
	}
}
