package node

import (
	"context"
	"maps"
	"net/netip"
	"sync"

	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/router"
)

// pilot keeps the routes on the lanes that work. It runs apart from the agent's
// passes, which may be waiting for the runtime, the disk or nft.
type pilot struct {
	router *router.Router
	prober *probe.Prober
	// alerts has a value when probes have shown something new, and wake asks for a pass.
	alerts chan struct{}
	wake   func()

	mu sync.Mutex
	// snap is that of the last pass, with the latest paths. It is nil before the first.
	snap   *snapshot
	lanes  lanePlans
	course course
	// switches counts the changes of lane to each cluster.
	switches map[string]uint64
}

func newPilot(r *router.Router, mtu int, known map[netip.Addr]probe.Findings, wake func()) (p *pilot, err error) {
	p = &pilot{router: r, alerts: make(chan struct{}, 1), wake: wake, switches: map[string]uint64{}}
	p.prober, err = probe.New(r.Namespace(), mtu, known, func() {
		select {
		case p.alerts <- struct{}{}:
		default:
		}
	})
	return p, err
}

// set steers by a new snapshot, and returns the course.
func (p *pilot) set(s snapshot, lanes lanePlans) (course, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snap, p.lanes = &s, lanes
	p.look()
	maps.DeleteFunc(p.switches, func(cluster string, _ uint64) bool {
		_, known := p.course[cluster]
		return !known
	})
	return p.course, p.router.Steer(routes(s, lanes, p.course))
}

// look takes the latest paths, and reports whether the course has changed.
func (p *pilot) look() (turned bool) {
	p.snap.paths = p.prober.Paths()
	next := steer(*p.snap, p.course)
	for cluster, lane := range p.course {
		if now, known := next[cluster]; known && now != lane {
			turned = true
			p.switches[cluster]++
		}
	}
	p.course = next
	return turned
}

// Start follows the probes until ctx ends.
func (p *pilot) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.alerts:
			p.react()
		}
	}
}

func (p *pilot) react() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.snap == nil {
		return
	}
	before := p.snap.paths
	turned := p.look()
	if turned {
		_ = p.router.Steer(routes(*p.snap, p.lanes, p.course)) // the pass that follows tries again, and reports
	}
	// Silence may mean that this node's own tunnel has restarted, and needs its keys.
	same := func(a, b probe.Path) bool {
		a.RoundTrip = b.RoundTrip // it is only reported, and can wait for the next pass by the clock
		return a.Findings == b.Findings && a.Signs.Silent == b.Signs.Silent
	}
	if turned || !maps.EqualFunc(before, p.snap.paths, same) {
		p.wake()
	}
}

// state returns the last snapshot, if any, with the course and the switches.
func (p *pilot) state() (s snapshot, chosen course, switches map[string]uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.snap != nil {
		s = *p.snap
	}
	return s, p.course, maps.Clone(p.switches)
}
