// Package probe finds out which other routers this one can reach, and with how
// large a packet.
//
// A probe is an ICMP echo inside a tunnel. The far kernel answers it, so a peer
// whose agent is restarting does not look dead, and firewalls on the way see
// only WireGuard.
//
// Read path.go first, which decides; probe.go sends and receives.
package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/node/router"
)

const (
	// round is the time between probes. A path is dead three to four rounds after it is cut.
	round = 800 * time.Millisecond
	// lateness is how far past its time a round may end on a machine that is not overloaded.
	lateness = 100 * time.Millisecond
	// inboxBytes holds the answers to a survey of many paths at once.
	inboxBytes = 8 << 20
)

// State is what to probe.
type State struct {
	// Source is the router's own address.
	Source  netip.Addr
	Targets []netip.Addr
}

// Prober probes from one router.
type Prober struct {
	socket int
	// id marks this prober's echoes.
	id      int
	mtu     int
	changed func()

	mu     sync.Mutex
	source netip.Addr
	paths  map[netip.Addr]*tracker
}

// New returns a prober for tunnels of some MTU. It starts from what an earlier
// one knew, and calls changed, which must not block, when a path changes or first falls silent.
func New(ns router.Namespace, mtu int, known map[netip.Addr]Path, changed func()) (*Prober, error) {
	p := &Prober{id: rand.N(1 << 16), mtu: mtu, changed: changed, paths: map[netip.Addr]*tracker{}}
	for target, path := range known {
		p.paths[target] = &tracker{Path: path, limit: mtu}
	}
	err := ns.Do(func() (err error) {
		p.socket, err = unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.IPPROTO_ICMP)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the socket for probes: %w", err)
	}
	err = errors.Join(
		// Never fragment, and pay no heed to the route's MTU, or a path could not be seen to grow.
		unix.SetsockoptInt(p.socket, unix.IPPROTO_IP, unix.IP_MTU_DISCOVER, unix.IP_PMTUDISC_PROBE),
		unix.SetsockoptInt(p.socket, unix.SOL_RAW, unix.ICMP_FILTER, ^(1<<ipv4.ICMPTypeEchoReply)),
	)
	if err == nil && unix.SetsockoptInt(p.socket, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, inboxBytes) != nil {
		err = unix.SetsockoptInt(p.socket, unix.SOL_SOCKET, unix.SO_RCVBUF, inboxBytes) // as much as a user namespace may have
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up the socket for probes: %w", err), unix.Close(p.socket))
	}
	return p, nil
}

// Set says what to probe from the next round on.
func (p *Prober) Set(want State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.source = want.Source
	maps.DeleteFunc(p.paths, func(target netip.Addr, _ *tracker) bool { return !slices.Contains(want.Targets, target) })
	for _, target := range want.Targets {
		if p.paths[target] == nil {
			p.paths[target] = &tracker{limit: p.mtu}
		}
	}
}

// Paths returns what is known of each target.
func (p *Prober) Paths() map[netip.Addr]Path {
	p.mu.Lock()
	defer p.mu.Unlock()
	paths := map[netip.Addr]Path{}
	for target, t := range p.paths {
		paths[target] = t.Path
	}
	return paths
}

// Start probes until ctx ends, and then closes the prober.
func (p *Prober) Start(ctx context.Context) error {
	defer unix.Close(p.socket)
	buf := make([]byte, 1<<16)
	for ctx.Err() == nil {
		sent := p.send()
		end := time.Now().Add(round)
		for over := false; !over; {
			wait := max(0, time.Until(end))
			over = wait == 0 // so the last look comes after the end, however late that is
			_, err := unix.Poll([]unix.PollFd{{Fd: int32(p.socket), Events: unix.POLLIN}}, int((wait + time.Millisecond - 1).Milliseconds()))
			if err != nil && !errors.Is(err, unix.EINTR) {
				return fmt.Errorf("wait for answers to probes: %w", err)
			}
			p.receive(buf)
		}
		p.judge(sent, time.Since(end) > lateness)
	}
	return nil
}

// send begins a round, and returns the paths that are in it.
func (p *Prober) send() (sent []*tracker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.source.IsValid() {
		return nil
	}
	from := unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: p.source.As4()})
	for target, t := range p.paths {
		for _, size := range t.begin() {
			echo := icmp.Message{Type: ipv4.ICMPTypeEcho, Body: &icmp.Echo{ID: p.id, Data: make([]byte, size-smallest)}}
			if packet, err := echo.Marshal(nil); err == nil {
				// A probe that cannot leave is as good as lost.
				_ = unix.Sendmsg(p.socket, packet, from, &unix.SockaddrInet4{Addr: target.As4()}, 0)
			}
		}
		sent = append(sent, t)
	}
	return sent
}

// receive takes every answer that has arrived.
func (p *Prober) receive(buf []byte) {
	for {
		size, err := unix.Read(p.socket, buf)
		if err != nil {
			return
		}
		header, err := ipv4.ParseHeader(buf[:size])
		if err != nil {
			continue
		}
		message, err := icmp.ParseMessage(unix.IPPROTO_ICMP, buf[header.Len:size])
		if err != nil {
			continue
		}
		if echo, ok := message.Body.(*icmp.Echo); ok && echo.ID == p.id {
			p.hear(netip.AddrFrom4([4]byte(header.Src.To4())), size)
		}
	}
}

func (p *Prober) hear(from netip.Addr, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t := p.paths[from]; t != nil {
		before := t.Path
		if t.hear(size); t.Path != before {
			p.changed()
		}
	}
}

func (p *Prober) judge(sent []*tracker, late bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range sent {
		before := *t
		// The first silence may mean that this node's own tunnel has restarted, and needs its keys.
		if t.end(late); t.Path != before.Path || before.doubt == 0 && t.doubt > 0 {
			p.changed()
		}
	}
}
