//go:build bench && linux

package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/testenv"
)

const (
	// streamPace is the time between numbered packets.
	streamPace = time.Millisecond
	// lastWait is how long the last packets may take to come back.
	lastWait = time.Second
	// stallLimit is how long an open connection may stall before it counts as broken.
	stallLimit = 10 * time.Second
)

// harm is what an application noticed.
type harm struct {
	sent, lost int
	// gap is the longest time in which no numbered packet came back.
	gap time.Duration
	// stall is the longest round trip on the open TCP connection, and broken is 1 if that failed.
	stall  time.Duration
	broken float64
}

// observe runs a numbered UDP stream and an open TCP connection while something happens. The server echoes both.
func (r *tunnelRig) observe(t *testing.T, happen func()) (h harm) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	near, far := r.connectUDP(t)
	defer near.Close()
	defer far.Close()
	held, heldFar := r.connectTCP(t)
	defer held.Close()
	defer heldFar.Close()
	go echoPackets(far)
	go func() { _, _ = io.Copy(heldFar, heldFar) }() // the client sees any failure

	var (
		running  sync.WaitGroup
		received int
		err      error
	)
	running.Go(func() { h.sent = sendNumbers(ctx, near) })
	running.Go(func() { received, h.gap = receiveNumbers(ctx, near) })
	running.Go(func() { h.stall, err = converse(ctx, held) })
	happen()
	stop()
	testenv.Must(t, near.SetReadDeadline(time.Now().Add(lastWait)))
	running.Wait()
	if h.lost = h.sent - received; err != nil {
		t.Logf("the open connection failed: %v", err)
		h.broken = 1
	}
	t.Logf("%+v", h)
	return h
}

// sendNumbers keeps its pace on average: after a late start it catches up.
func sendNumbers(ctx context.Context, conn net.Conn) (sent int) {
	began := time.Now()
	for tick := time.Tick(streamPace); ctx.Err() == nil; <-tick {
		for ; sent < int(time.Since(began)/streamPace); sent++ {
			_, _ = conn.Write(binary.BigEndian.AppendUint32(nil, uint32(sent))) // a packet that is refused is lost
		}
	}
	return sent
}

// receiveNumbers counts distinct numbers until the socket's deadline. Silence at the end is a gap too.
func receiveNumbers(ctx context.Context, conn net.Conn) (received int, gap time.Duration) {
	seen, packet, last := map[[4]byte]bool{}, [4]byte{}, time.Now()
	for {
		_, err := conn.Read(packet[:])
		switch {
		case err == nil:
			seen[packet] = true
			gap, last = max(gap, time.Since(last)), time.Now()
		case ctx.Err() != nil && !errors.As(err, new(unix.Errno)): // an Errno only reports an ICMP error
			return len(seen), max(gap, time.Since(last)-lastWait)
		}
	}
}

func echoPackets(conn *net.UDPConn) {
	for packet := make([]byte, 4); ; {
		_, from, err := conn.ReadFromUDPAddrPort(packet)
		if err != nil {
			return
		}
		_, _ = conn.WriteToUDPAddrPort(packet, from) // the client counts it as lost
	}
}

// converse sends a byte every 10 ms, and returns the longest wait for its echo.
func converse(ctx context.Context, conn net.Conn) (stall time.Duration, err error) {
	word := []byte{0}
	for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil && err == nil; <-tick {
		began := time.Now()
		_, err = conn.Write(word)
		if err = errors.Join(err, conn.SetReadDeadline(began.Add(stallLimit))); err == nil {
			_, err = conn.Read(word)
		}
		stall = max(stall, time.Since(began))
	}
	return stall, err
}

// load sends over one TCP connection, as fast as the tunnels allow, until stop.
func (r *tunnelRig) load(t *testing.T) (stop func()) {
	near, far := r.connectTCP(t)
	go func() {
		for chunk := make([]byte, 128<<10); ; {
			if _, err := near.Write(chunk); err != nil {
				return
			}
		}
	}()
	go func() {
		for chunk := make([]byte, 128<<10); ; {
			if _, err := far.Read(chunk); err != nil {
				return
			}
		}
	}()
	return func() { testenv.Must(t, errors.Join(near.Close(), far.Close())) }
}

func (r *tunnelRig) connectTCP(t *testing.T) (near, far net.Conn) {
	listener := opened(t, r.server.netns, func() (net.Listener, error) {
		return net.Listen("tcp", netip.AddrPortFrom(r.server.address, 0).String())
	})
	defer listener.Close()
	near = opened(t, r.client.netns, func() (net.Conn, error) { return net.DialTimeout("tcp", listener.Addr().String(), stallLimit) })
	far, err := listener.Accept()
	testenv.Must(t, err)
	return near, far
}

// connectUDP returns sockets with room for some seconds of packets, so that a slow reader loses none.
func (r *tunnelRig) connectUDP(t *testing.T) (near, far *net.UDPConn) {
	far = opened(t, r.server.netns, func() (*net.UDPConn, error) {
		return net.ListenUDP("udp", &net.UDPAddr{IP: r.server.address.AsSlice()})
	})
	near = opened(t, r.client.netns, func() (*net.UDPConn, error) { return net.DialUDP("udp", nil, far.LocalAddr().(*net.UDPAddr)) })
	for _, conn := range []*net.UDPConn{near, far} {
		raw, err := conn.SyscallConn()
		testenv.Must(t, err)
		testenv.Must(t, raw.Control(func(fd uintptr) {
			testenv.Must(t, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 8<<20))
		}))
	}
	return near, far
}
