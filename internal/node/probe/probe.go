// Package probe finds out which other routers this one can reach, how fast, and
// with how large a packet.
//
// A probe is an ICMP echo inside a tunnel. The far kernel answers it, by the same
// lane, so a peer whose agent is restarting does not look dead, and firewalls on
// the way see only WireGuard.
//
// Read path.go and mtu.go first, which decide; probe.go and socket.go send and receive.
package probe

import (
	"context"
	"maps"
	"net/netip"
	"sync"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/router"
)

const (
	// round is the least time between probes. A path that is probed in every round is silent
	// within five of a cut, and so before TCP's second retransmission, which comes after 600 ms.
	round = 100 * time.Millisecond
	// lateness is how far past its time a round may end on a machine that is not overloaded.
	lateness = 30 * time.Millisecond
)

// State is what to probe.
type State struct {
	// Source is the router's own address.
	Source  netip.Addr
	Targets map[netip.Addr]Target
}

// Target is one lane to one cluster.
type Target struct {
	// Cluster groups targets: while one is overdue, all are probed in every round.
	Cluster string
	Lane    v1alpha1.Lane
	// Pace is the number of rounds between probes that are answered.
	Pace int
	// Keys stands for the tunnels on the way. When it changes, the path must prove itself again.
	Keys string
}

// Tally counts a path's probes since the prober started.
type Tally struct {
	Target
	Sent, Answered uint64
	// Waited is the sum of the round trips.
	Waited time.Duration
	// Verdicts counts the times that the path died or came back.
	Verdicts uint64
}

type probed struct {
	tracker
	Tally
}

// Prober probes from one router.
type Prober struct {
	socket  *socket
	mtu     int
	changed func()

	mu     sync.Mutex
	source netip.Addr
	paths  map[netip.Addr]*probed
}

// New returns a prober for tunnels of some MTU. It starts from what an earlier
// one knew, and calls changed, which must not block, when a path changes.
func New(ns router.Namespace, mtu int, known map[netip.Addr]Findings, changed func()) (p *Prober, err error) {
	p = &Prober{mtu: mtu, changed: changed, paths: map[netip.Addr]*probed{}}
	for address, findings := range known {
		p.add(address).Findings = findings
	}
	p.socket, err = openSocket(ns)
	return p, err
}

func (p *Prober) add(address netip.Addr) *probed {
	if p.paths[address] == nil {
		p.paths[address] = &probed{tracker: tracker{sizer: sizer{limit: p.mtu}}}
	}
	return p.paths[address]
}

// Set says what to probe from the next round on.
func (p *Prober) Set(want State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.source = want.Source
	maps.DeleteFunc(p.paths, func(address netip.Addr, _ *probed) bool {
		_, wanted := want.Targets[address]
		return !wanted
	})
	for address, target := range want.Targets {
		path := p.add(address)
		if path.Keys != target.Keys && path.Keys != "" && path.Verdict == Alive {
			path.Verdict = ""
			p.changed()
		}
		path.Target, path.pace, path.rest = target, target.Pace, min(path.rest, target.Pace)
	}
}

// Paths returns what is known of each target.
func (p *Prober) Paths() map[netip.Addr]Path {
	p.mu.Lock()
	defer p.mu.Unlock()
	paths := make(map[netip.Addr]Path, len(p.paths))
	for address, path := range p.paths {
		paths[address] = path.Path
	}
	return paths
}

// Tallies returns the counts of each target.
func (p *Prober) Tallies() map[netip.Addr]Tally {
	p.mu.Lock()
	defer p.mu.Unlock()
	tallies := make(map[netip.Addr]Tally, len(p.paths))
	for address, path := range p.paths {
		if path.Pace > 0 { // or else it is only remembered
			tallies[address] = path.Tally
		}
	}
	return tallies
}

// Start probes until ctx ends, and then closes the prober.
func (p *Prober) Start(ctx context.Context) error {
	defer p.socket.close()
	for ctx.Err() == nil {
		sent := p.send()
		end := time.Now().Add(round)
		if err := p.socket.listen(end, p.hear); err != nil {
			return err
		}
		p.judge(sent, time.Since(end) > lateness)
	}
	return nil
}

// send begins a round, and returns the paths that are in it.
func (p *Prober) send() (sent []*probed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.source.IsValid() {
		return nil
	}
	doubted := map[string]bool{}
	for _, path := range p.paths {
		if path.Signs.Overdue && path.Verdict == Alive {
			doubted[path.Cluster] = true
		}
	}
	for address, path := range p.paths {
		for _, size := range path.begin(doubted[path.Cluster]) {
			if p.socket.send(p.source, address, path.Lane, size); size == smallest {
				path.Sent++
			}
		}
		sent = append(sent, path)
	}
	return sent
}

func (p *Prober) hear(a answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := p.paths[a.from]
	if path == nil {
		return
	}
	if a.size == smallest {
		path.Answered++
		path.Waited += a.roundTrip
	}
	p.update(path, func() { path.hear(a.size, a.draining, a.roundTrip) })
}

func (p *Prober) judge(sent []*probed, late bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range sent {
		p.update(path, func() { path.end(late) })
	}
}

func (p *Prober) update(path *probed, step func()) {
	before := path.Path
	if step(); path.Path != before {
		p.changed()
	}
	if path.Verdict != before.Verdict && before.Verdict != "" {
		path.Verdicts++
	}
}
