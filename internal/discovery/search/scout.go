package search

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/browse"
	"github.com/skein-project/skein/internal/discovery/handshake"
)

// settle gathers the news of many targets into one pass, and so into one write.
const settle = 100 * time.Millisecond

// errand is what a scout is sent to do. A change to any of it takes a new scout.
type errand struct {
	domain, dnsAddress string
	interval           time.Duration
	project, hubID     string
}

// scout browses one domain at an interval, and keeps a caller on each target. Callers share
// no queue, so none can delay another; their number is bounded because that of the targets is.
type scout struct {
	errand
	hub handshake.Hub
	// secrets reads credentials.
	secrets client.Reader
	// notify asks for a pass.
	notify func()
	stop   context.CancelFunc

	// mu guards what follows, and the state of the callers.
	mu        sync.Mutex
	callers   map[string]*caller
	browsed   bool
	dnsErr    error
	notifying bool
}

func (s *scout) run(ctx context.Context) {
	for pause := backoff(s.interval); ; {
		targets, err := browse.Browse(ctx, s.dnsAddress, s.domain)
		if ctx.Err() != nil {
			return
		}
		s.follow(ctx, targets, err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause(err != nil)):
		}
	}
}

// follow makes the callers match what a browse found. If it failed, they go on as they were.
func (s *scout) follow(ctx context.Context, targets []browse.Target, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed()
	if s.browsed, s.dnsErr = true, err; err != nil {
		return
	}
	next := make(map[string]*caller, len(targets))
	for _, target := range targets {
		c := s.callers[target.Name]
		if c == nil || !slices.Equal(c.addresses, target.Addresses) {
			c = s.startCaller(ctx, target)
		}
		c.seen.badRecords = target.Err
		next[target.Name] = c
	}
	for name, c := range s.callers {
		if next[name] != c {
			c.stop()
		}
	}
	s.callers = next
}

// changed asks for a pass soon. The caller holds mu.
func (s *scout) changed() {
	if s.notifying {
		return
	}
	s.notifying = true
	time.AfterFunc(settle, func() {
		s.mu.Lock()
		s.notifying = false
		s.mu.Unlock()
		s.notify()
	})
}

// findings are what a scout knows.
type findings struct {
	// browsed is false until the first browse has ended.
	browsed bool
	// dnsErr is that of the last browse.
	dnsErr error
	// sightings are sorted by target.
	sightings []sighting
}

func (s *scout) findings() findings {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := findings{browsed: s.browsed, dnsErr: s.dnsErr}
	for _, name := range slices.Sorted(maps.Keys(s.callers)) {
		f.sightings = append(f.sightings, s.callers[name].seen)
	}
	return f
}

// setOwed says which workers, by ID, are to be given the credential of which Cluster. No others are.
func (s *scout) setOwed(owed map[string]*v1alpha1.Cluster) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.callers {
		before := c.owed
		if c.owed = owed[c.seen.ID]; c.owed != nil && (before == nil || before.UID != c.owed.UID) {
			select {
			case c.wake <- struct{}{}:
			default:
			}
		}
	}
}

// backoff returns a function that gives the pause after each try: the interval, but less after
// the first few failures in a row, since a Service often answers a moment after DNS names it.
func backoff(interval time.Duration) func(failed bool) time.Duration {
	next := time.Second
	return func(failed bool) time.Duration {
		if !failed {
			next = time.Second
			return interval
		}
		pause := min(next, interval)
		next = 2 * pause
		return pause
	}
}
