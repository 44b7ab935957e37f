package relay

import (
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
	"k8s.io/utils/lru"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	// flowTimeout ends a flow that has been silent both ways.
	flowTimeout = time.Minute
	// maxFlows is for each socket. One more ends the flow whose client has been silent for longest.
	maxFlows    = 2048
	maxDatagram = 64 << 10
)

var datagrams = sync.Pool{New: func() any { return new([maxDatagram]byte) }}

// flow is one client's datagrams, and the socket that takes them to one endpoint.
type flow struct {
	*net.UDPConn
	key      string
	endpoint routing.Endpoint
	// backend is the last version that was seen to have the endpoint.
	backend  *entry
	received atomic.Int64
	ended    atomic.Bool
}

// serveUDP forwards datagrams until conn is closed, and then ends its flows.
func (r *Relay) serveUDP(conn *net.UDPConn, s socket) {
	flows := lru.NewWithEvictionFunc(maxFlows, func(_ lru.Key, f any) { _ = f.(*flow).Close() })
	defer flows.Clear()
	datagram, control := make([]byte, maxDatagram), make([]byte, 128)
	for {
		n, controlSize, _, client, err := conn.ReadMsgUDPAddrPort(datagram, control)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			r.warn(err, "Cannot read a datagram", "port", s.port)
			continue
		}
		if known, ok := flows.Get(client); ok && r.pass(known.(*flow), datagram[:n]) {
			continue
		}
		flows.Remove(client)
		v := &visit{Protocol: routing.UDP, Port: s.port, start: time.Now(), peer: client}
		f, refusal := r.openFlow(v)
		if f == nil {
			r.record(v, refusal)
			continue
		}
		flows.Add(client, f)
		r.pass(f, datagram[:n])
		source := replySource(control[:controlSize], s.ipv6)
		r.streams.Go(func() { r.record(v, r.answer(f, v, conn, source)) })
	}
}

func (r *Relay) openFlow(v *visit) (*flow, outcome) {
	key, refusal := r.admit(v, r.table.stream(routing.UDP, v.Port, routing.AnyHost, ""))
	if key == "" {
		return nil, refusal
	}
	backend := r.table.backend(key)
	if len(backend.Endpoints) == 0 {
		return nil, unreachable
	}
	endpoint := r.health.choose(backend, "udp", nil)
	v.Endpoint = addressOf(endpoint).String()
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(addressOf(endpoint)))
	if err != nil {
		r.warn(err, "Cannot open a flow to a backend", "backend", key)
		return nil, unreachable
	}
	return &flow{UDPConn: conn, key: key, endpoint: endpoint, backend: backend}, served
}

// pass sends a datagram on, and reports false if the flow is over. UDP has no close,
// so a flow must end when its endpoint leaves, or a steady client would never move.
func (r *Relay) pass(f *flow, datagram []byte) bool {
	if backend := r.table.backend(f.key); backend != f.backend {
		if !slices.Contains(backend.Endpoints, f.endpoint) {
			return false
		}
		f.backend = backend
	}
	if f.ended.Load() {
		return false
	}
	_ = f.SetReadDeadline(time.Now().Add(flowTimeout)) // if it is closed, so says the write
	n, err := f.Write(datagram)
	f.received.Add(int64(n))
	r.noteRefusal(f, err)
	return err == nil
}

// answer passes an endpoint's datagrams to the client until the flow ends.
func (r *Relay) answer(f *flow, v *visit, conn *net.UDPConn, source []byte) outcome {
	raw, err := f.SyscallConn()
	for err == nil {
		var readErr error
		// Reading by hand lets a waiting flow hold no buffer.
		err = raw.Read(func(fd uintptr) bool {
			datagram := datagrams.Get().(*[maxDatagram]byte)
			defer datagrams.Put(datagram)
			var n int
			if n, readErr = syscall.Read(int(fd), datagram[:]); readErr == nil {
				n, _, _ = conn.WriteMsgUDPAddrPort(datagram[:n], source, v.peer) // a datagram may be lost
				v.Sent += int64(n)
			}
			return !errors.Is(readErr, syscall.EAGAIN)
		})
		if err == nil {
			err = readErr
			_ = f.SetReadDeadline(time.Now().Add(flowTimeout))
		}
	}
	refused := r.noteRefusal(f, err)
	f.ended.Store(true)
	_ = f.Close()
	if v.Received = f.received.Load(); refused {
		return unreachable
	}
	return served
}

// noteRefusal ejects a flow's endpoint if an error comes of ICMP's word that nothing is there.
func (r *Relay) noteRefusal(f *flow, err error) bool {
	refused := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EHOSTUNREACH)
	if refused {
		r.health.eject(target{"udp", addressOf(f.endpoint)})
	}
	return refused
}

// askForDestinations has each datagram say where it was sent. A pod can have several addresses, and a reply must come from that one.
func askForDestinations(conn *net.UDPConn, v6 bool) error {
	if v6 {
		return ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)
	}
	return ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
}

// replySource turns a datagram's control message into that of its replies. Without one, the kernel chooses.
func replySource(control []byte, v6 bool) []byte {
	if v6 {
		var got ipv6.ControlMessage
		_ = got.Parse(control)
		return (&ipv6.ControlMessage{Src: got.Dst}).Marshal()
	}
	var got ipv4.ControlMessage
	_ = got.Parse(control)
	return (&ipv4.ControlMessage{Src: got.Dst}).Marshal()
}
