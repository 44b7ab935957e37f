package relay

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// helloPatience is the time for all that comes before the payload: a PROXY header, and a TLS handshake.
const helloPatience = 10 * time.Second

// serveTCP serves a connection to a TCP or TLS port.
func (r *Relay) serveTCP(raw *net.TCPConn, port int32) {
	defer raw.Close()
	defer context.AfterFunc(r.ctx, func() { _ = raw.Close() })()
	gw := r.gateway.Load()
	v := &visit{Protocol: routing.TCP, Port: port, start: time.Now(), peer: raw.RemoteAddr().(*net.TCPAddr).AddrPort()}
	if slices.ContainsFunc(gw.Ports, func(p routing.Port) bool { return p.Number == port && p.Protocol == routing.TLS }) {
		v.Protocol = routing.TLS
	}
	_ = raw.SetDeadline(v.start.Add(helloPatience)) // if it is closed, so says the next read

	var conn halfCloser = raw
	if from := gw.Settings.ClientAddress; from != nil && from.ProxyProtocol {
		buffered := bufio.NewReaderSize(raw, maxProxyLine)
		client, err := readProxyHeader(buffered)
		if err != nil {
			r.record(v, badHandshake)
			return
		}
		if client.IsValid() && within(from.Trusted, v.peer.Addr()) {
			v.peer = client
		}
		conn = readFrom{raw, buffered}
	}
	if v.Protocol == routing.TLS {
		r.serveTLS(conn, v)
		return
	}
	r.record(v, r.carry(conn, v, r.table.stream(routing.TCP, port, routing.AnyHost, ""), nil))
}

// carry joins a client to one of a route's endpoints. With a configuration, it ends TLS first.
func (r *Relay) carry(client halfCloser, v *visit, stream *routing.Stream, terminate *tls.Config) outcome {
	key, refusal := r.admit(v, stream)
	if key == "" {
		return refusal
	}
	backend := r.table.backend(key)
	var originate *tls.Config
	if terminate != nil {
		secure := tls.Server(client, terminate)
		if secure.Handshake() != nil {
			return badHandshake
		}
		defer secure.Close()
		client = secure
		var err error
		if originate, err = r.table.trustOf(backend).config(); err != nil {
			r.warn(err, "Cannot speak TLS to a backend", "backend", key)
			return unreachable
		}
	}
	_ = client.SetDeadline(time.Time{})

	var tried []routing.Endpoint
	for range min(len(backend.Endpoints), maxTries) {
		endpoint := r.health.choose(backend, "tcp", tried)
		tried, v.Endpoint = append(tried, endpoint), addressOf(endpoint).String()
		server, err := r.connect(backend, endpoint, originate)
		if err != nil {
			r.warn(err, "Cannot connect to a backend", "backend", key)
			continue
		}
		v.Received, v.Sent = splice(r.ctx, client, server)
		return served
	}
	return unreachable
}

func (r *Relay) connect(backend *entry, endpoint routing.Endpoint, config *tls.Config) (halfCloser, error) {
	conn, err := r.health.dial(backend, endpoint, connectTimeout)
	if err != nil || config == nil {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(r.ctx, helloPatience)
	defer cancel()
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}

// admit returns the key of the backend for a client, or else why it gets none.
func (r *Relay) admit(v *visit, stream *routing.Stream) (string, outcome) {
	if stream == nil {
		return "", noRoute
	}
	v.Route = stream.Route
	r.begin(v)
	for _, a := range stream.Access {
		if client := v.peer.Addr(); within(a.Deny, client) || len(a.Allow) > 0 && !within(a.Allow, client) {
			return "", denied
		}
	}
	return byWeight(stream.Backends), noBackend
}

func within(prefixes []netip.Prefix, address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) })
}
