package relay

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// maxServerName is the longest name in DNS. It bounds the lookups that a client can cause.
const maxServerName = 253

// serveTLS gives a connection to the listener that its server name picks.
func (r *Relay) serveTLS(conn halfCloser, v *visit) {
	name, conn, ok := peekServerName(conn)
	if !ok || len(name) > maxServerName {
		r.record(v, badHandshake)
		return
	}
	v.ServerName = name
	listener, hostname := r.table.listener(v.Port, name)
	if listener == nil {
		r.record(v, noRoute)
		return
	}
	if listener.Protocol == routing.HTTPS {
		if err := r.handOver(conn, v); err != nil {
			r.warn(err, "Cannot hand a connection to nginx", "port", v.Port)
		}
		return
	}
	var terminate *tls.Config
	if !listener.Passthrough {
		// A configuration lasts for one connection, so nothing could open its tickets.
		terminate = &tls.Config{MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
		for _, key := range listener.Certificates {
			if certificate, err := r.table.certificate(key); err == nil {
				terminate.Certificates = append(terminate.Certificates, certificate)
			}
		}
	}
	r.record(v, r.carry(conn, v, r.table.stream(routing.TLS, v.Port, hostname, name), terminate))
}

// handOver leaves a connection to nginx, which logs and counts its requests.
func (r *Relay) handOver(conn halfCloser, v *visit) error {
	path := filepath.Join(r.config.Dir, routing.HandoverSocket(v.Port))
	nginx, err := net.DialTimeout("unix", path, connectTimeout)
	if err != nil {
		return err
	}
	defer nginx.Close()
	if _, err := io.WriteString(nginx, proxyLine(v.peer, conn.LocalAddr().(*net.TCPAddr).AddrPort())); err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Time{})
	splice(r.ctx, conn, nginx)
	return nil
}

// peekServerName reads a ClientHello, and returns a connection that has it still to be read.
func peekServerName(conn halfCloser) (name string, unread halfCloser, ok bool) {
	var hello bytes.Buffer
	_ = tls.Server(mute{readFrom{conn, io.TeeReader(conn, &hello)}}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			name, ok = strings.ToLower(info.ServerName), true
			return nil, errors.ErrUnsupported // ends the handshake
		},
	}).Handshake()
	return name, readFrom{conn, io.MultiReader(&hello, conn)}, ok
}

// mute keeps the alert of an abandoned handshake from the client.
type mute struct{ net.Conn }

func (mute) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }
