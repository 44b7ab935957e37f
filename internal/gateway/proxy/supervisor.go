package proxy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// retryPause is the least time between two starts of nginx, and the time before a failed change is tried again.
const retryPause = time.Second

// supervisor keeps an nginx running, and holding the table.
type supervisor struct {
	config nginx.Config
	grace  time.Duration
	table  *table
	log    logr.Logger

	// ready is whether nginx has been filled and listens.
	ready atomic.Bool
	// reports holds the latest report, until it is taken.
	reports chan routing.Report
	last    routing.Report
}

// run returns once ctx has ended and nginx has drained. It fails only if nginx
// has never started; later, exiting would lose the table.
func (s *supervisor) run(ctx context.Context) error {
	for first := true; ctx.Err() == nil; first = false {
		earliest := time.After(retryPause)
		p, err := nginx.Start(ctx, s.config)
		if err == nil {
			err = s.feed(ctx, p)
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

// feed keeps one nginx up to date until it exits, or ctx ends and it has drained.
func (s *supervisor) feed(ctx context.Context, p *nginx.Process) error {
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
			p.Stop(s.grace)
			return nil
		}
	}
}

// give stores a batch and only then opens its ports, so that a new port never answers 404 for want of its routes.
func (s *supervisor) give(ctx context.Context, p *nginx.Process, b batch) error {
	var refused []string
	if len(b.put)+len(b.remove) > 0 {
		var err error
		if refused, err = p.Store(ctx, b.put, b.remove); err != nil {
			s.table.owe(slices.AppendSeq(b.remove, maps.Keys(b.put))...)
			return err
		}
		s.table.owe(refused...)
	}
	if err := p.Listen(ctx, b.gateway.Ports); err != nil {
		return err
	}
	if len(refused) > 0 {
		if s.last.Holds.UID != "" {
			s.ready.Store(true) // refilled after a crash: as good as it was before
		}
		return fmt.Errorf("nginx's %d MiB for routes and endpoints are full; move some routes to another Gateway", s.config.MemoryMiB)
	}
	return nil
}

// report logs and publishes the state of nginx, if it has changed.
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
		s.log.Error(problem, "nginx lacks the latest routes; trying again")
	} else {
		s.log.Info("nginx holds the routes", "generation", holds.Generation)
	}
	select {
	case <-s.reports:
	default:
	}
	s.reports <- report
}
