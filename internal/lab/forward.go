//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"time"

	"github.com/vishvananda/netns"
)

// Forward joins each connection that listener accepts to target, a host and
// port in the lab, until ctx ends or the lab goes down. It closes the listener.
// A connection that cannot be made is reported to failed.
func (l *Lab) Forward(ctx context.Context, listener net.Listener, target string, failed func(error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		if l.awaitDown(ctx, 500*time.Millisecond) == nil {
			cancel(ErrDown)
		}
	}()
	for {
		near, err := listener.Accept()
		switch {
		case errors.Is(context.Cause(ctx), ErrDown):
			return ErrDown
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
		go func() {
			defer near.Close()
			far, err := l.dial(ctx, "tcp", target)
			if err != nil {
				failed(err)
				return
			}
			defer far.Close()
			var wg sync.WaitGroup
			wg.Go(func() { relay(near, far) })
			wg.Go(func() { relay(far, near) })
			wg.Wait()
		}()
	}
}

// relay copies one direction, and passes its end on while the other stays open.
func relay(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if tcp, ok := to.(*net.TCPConn); ok && err == nil {
		_ = tcp.CloseWrite() // the peer may have gone
		return
	}
	to.Close()
}

// CheckRunning returns ErrDown unless the lab is running.
func (l *Lab) CheckRunning() error {
	_, err := l.supervisorPID()
	return err
}

// dial connects to a host in the lab from a process that is outside it.
func (l *Lab) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if _, err := netip.ParseAddr(host); err != nil {
		bind := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return l.dialAddress(ctx, network, netip.AddrPortFrom(resolver, 53).String())
		}}
		addrs, err := bind.LookupNetIP(ctx, "ip4", host+".")
		if err != nil {
			return nil, fmt.Errorf("the lab's DNS has no address for %s; see `skein lab exec -- dig %[1]s`", host)
		}
		host = addrs[0].Unmap().String()
	}
	return l.dialAddress(ctx, network, net.JoinHostPort(host, port))
}

// dialAddress takes a literal address, for which Go makes the socket on the
// calling thread. A socket stays in the namespace where it was made.
func (l *Lab) dialAddress(ctx context.Context, network, address string) (net.Conn, error) {
	runtime.LockOSThread()
	home, err := netns.Get()
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	defer func() {
		if netns.Set(home) == nil { // or else the thread must never run another goroutine
			runtime.UnlockOSThread()
		}
		home.Close()
	}()
	if err := l.enterNetwork(); err != nil {
		return nil, err
	}
	return (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
}
