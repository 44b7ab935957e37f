package proxy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/relay"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// retryPause is the least time between two starts of nginx, and the time before a failed change is tried again.
const retryPause = time.Second

// portion is how many entries are decoded at once. It bounds the memory that a whole table takes on its way, here and in nginx.
const portion = 500

// supervisor keeps an nginx running, and both it and the relay holding the table.
type supervisor struct {
	config nginx.Config
	grace  time.Duration
	table  *table
	relay  *relay.Relay
	log    logr.Logger

	// process is nil between two of them.
	process atomic.Pointer[nginx.Process]
	// ready is whether nginx and the relay have been filled, and listen.
	ready atomic.Bool
	// reports holds the latest report, until it is taken.
	reports chan routing.Report
	last    routing.Report
}

// run returns once ctx has ended and all has drained. It fails only if nginx
// has never started; later, exiting would lose the table.
func (s *supervisor) run(ctx context.Context) error {
	var draining sync.WaitGroup
	defer draining.Wait()
	drainRelay := sync.OnceFunc(func() { draining.Go(func() { s.relay.Drain(s.grace) }) })
	defer drainRelay()
	for first := true; ctx.Err() == nil; first = false {
		earliest := time.After(retryPause)
		p, err := nginx.Start(ctx, s.config)
		if err == nil {
			if err = s.feed(ctx, p); err == nil {
				drainRelay()
				p.Stop(s.grace)
			}
		} else if first && ctx.Err() == nil {
			return err
		}
		s.ready.Store(false)
		if ctx.Err() == nil {
			s.report(s.last.Holds, err)
		}
		select {
		case <-earliest:
		case <-ctx.Done():
		}
	}
	return nil
}

// feed keeps one nginx up to date until it exits, which is an error, or ctx ends.
func (s *supervisor) feed(ctx context.Context, p *nginx.Process) error {
	s.process.Store(p)
	defer s.process.Store(nil)
	s.table.oweAll()
	for {
		var retry <-chan time.Time
		if b, ok := s.table.take(); ok {
			if err := s.give(ctx, p, b); err == nil {
				s.ready.Store(true)
				s.report(b.gateway.Version, nil)
			} else if ctx.Err() == nil {
				s.report(s.last.Holds, err)
				retry = time.After(retryPause)
			}
		}
		select {
		case <-s.table.changed:
		case <-retry:
		case <-p.Done():
			return p.Err()
		case <-ctx.Done():
			return nil
		}
	}
}

// give stores a batch and only then opens its ports, so that no port serves a part of its routes.
func (s *supervisor) give(ctx context.Context, p *nginx.Process, b batch) error {
	if err := s.store(ctx, p, b); err != nil {
		return err
	}
	// In this order, a port can move either way between the two.
	s.relay.Release(b.gateway)
	return errors.Join(p.Configure(ctx, b.gateway), s.relay.Listen(b.gateway))
}

// store deletes only once all else is in, since the old routes serve until then. What it leaves undone is owed again.
func (s *supervisor) store(ctx context.Context, p *nginx.Process, b batch) error {
	if !s.ready.Load() { // no old route serves yet
		if err := s.remove(ctx, p, b.remove); err != nil {
			s.table.owe(slices.AppendSeq(b.remove, maps.Keys(b.put))...)
			return err
		}
		b.remove = nil
	}
	left, err := s.put(ctx, p, b, slices.Collect(maps.Keys(b.put)))
	if err == nil && len(left) > 0 && len(b.remove) > 0 {
		left, err = s.makeRoom(ctx, p, b, left)
	}
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("nginx's %d MiB for routes and endpoints are full; raise the NginxProxy's tableMemoryMiB, or delete some routes", s.config.MemoryMiB)
	}
	if err == nil {
		err = s.remove(ctx, p, b.remove)
	}
	if err != nil {
		s.table.owe(append(left, b.remove...)...)
	}
	return err
}

// put returns the keys that nginx did not take, with an error too.
// The relay gets each entry first, so that no errand names a key that it lacks.
func (s *supervisor) put(ctx context.Context, p *nginx.Process, b batch, keys []string) (left []string, err error) {
	routing.SortForStore(keys)
	if len(keys) > portion {
		defer debug.FreeOSMemory() // an idle proxy would hold the garbage for minutes
	}
	for part := range slices.Chunk(keys, portion) {
		// As within a portion, only leaves go on after a refusal.
		if i := slices.IndexFunc(part, func(key string) bool { return !routing.IsLeaf(key) }); i >= 0 && len(left) > 0 {
			part, left = part[:i], append(left, part[i:]...)
		}
		entries, err := b.decode(part)
		if err != nil {
			return keys, err
		}
		s.relay.Put(entries)
		refused, err := p.Store(ctx, entries, nil)
		if err != nil {
			return keys, err
		}
		left = append(left, refused...)
	}
	return left, nil
}

// remove takes keys from nginx, and then from the relay.
func (s *supervisor) remove(ctx context.Context, p *nginx.Process, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	if _, err := p.Store(ctx, nil, keys); err != nil {
		return err
	}
	s.relay.Remove(keys)
	return nil
}

// report logs and publishes the state of the proxy, if it has changed.
func (s *supervisor) report(holds routing.Version, problem error) {
	report := routing.Report{Holds: holds}
	if problem != nil {
		report.Problem = fmt.Sprintf("%.500s", problem)
	}
	if report == s.last {
		return
	}
	s.last = report
	if problem != nil {
		s.log.Error(problem, "The proxy lacks the latest routes; trying again")
	} else {
		s.log.Info("The proxy holds the routes", "generation", holds.Generation)
	}
	select {
	case <-s.reports:
	default:
	}
	s.reports <- report
}
