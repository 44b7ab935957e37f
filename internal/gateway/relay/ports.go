package relay

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	// handoverPatience is how long nginx's old workers may take to let go of a port.
	handoverPatience = 3 * time.Second
	// socketPause is the time before a failed call on a socket is made again.
	socketPause = 20 * time.Millisecond
)

// socket is one that the relay listens on. TCP and TLS have the same, so a port goes from one to the other without closing.
type socket struct {
	port      int32
	udp, ipv6 bool
}

func socketsOf(gw routing.Gateway) (sockets []socket) {
	for _, p := range gw.Ports {
		if !forNginx(p) {
			sockets = append(sockets, socket{p.Number, p.Protocol == routing.UDP, false})
			if gw.Settings.IPv6 {
				sockets = append(sockets, socket{p.Number, p.Protocol == routing.UDP, true})
			}
		}
	}
	return sockets
}

func forNginx(p routing.Port) bool { return p.Protocol == routing.HTTP || p.Protocol == routing.HTTPS }

// Release closes the ports that gw does not give the relay, so that nginx can open them. Their TCP connections stay.
func (r *Relay) Release(gw routing.Gateway) {
	want := socketsOf(gw)
	for s, listener := range r.sockets {
		if !slices.Contains(want, s) {
			_ = listener.Close()
			delete(r.sockets, s)
		}
	}
}

// Listen takes gw's settings, which are not nil, and opens every port of it that it can. Call it once nginx has been given gw.
func (r *Relay) Listen(gw routing.Gateway) error {
	before := r.gateway.Swap(&gw)
	deadline := time.Now().Add(handoverPatience)
	var errs []error
	for _, s := range socketsOf(gw) {
		if r.sockets[s] != nil {
			continue
		}
		fromNginx := slices.ContainsFunc(before.Ports, func(p routing.Port) bool { return p.Number == s.port && forNginx(p) })
		listener, err := r.open(s)
		for fromNginx && errors.Is(err, syscall.EADDRINUSE) && time.Now().Before(deadline) {
			time.Sleep(socketPause)
			listener, err = r.open(s)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("open port %d: %w", s.port, err))
			continue
		}
		r.sockets[s] = listener
	}
	return errors.Join(errs...)
}

func (r *Relay) open(s socket) (io.Closer, error) {
	address, family := r.config.Address, "4"
	if s.ipv6 {
		address, family = netip.IPv6Unspecified(), "6"
		if r.config.Address.IsLoopback() {
			address = netip.IPv6Loopback()
		}
	}
	at := netip.AddrPortFrom(address, uint16(s.port))
	if s.udp {
		conn, err := net.ListenUDP("udp"+family, net.UDPAddrFromAddrPort(at))
		if err != nil {
			return nil, err
		}
		if err := askForDestinations(conn, s.ipv6); err != nil {
			_ = conn.Close()
			return nil, err
		}
		r.streams.Go(func() { r.serveUDP(conn, s) })
		return conn, nil
	}
	listener, err := net.ListenTCP("tcp"+family, net.TCPAddrFromAddrPort(at))
	if err != nil {
		return nil, err
	}
	r.streams.Go(func() { r.accept(listener, s.port) })
	return listener, nil
}

func (r *Relay) accept(listener *net.TCPListener, port int32) {
	for {
		switch conn, err := listener.AcceptTCP(); {
		case err == nil:
			r.streams.Go(func() { r.serveTCP(conn, port) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			r.warn(err, "Cannot accept a connection", "port", port)
			time.Sleep(socketPause)
		}
	}
}
