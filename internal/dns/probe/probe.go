// Package probe finds out whether the addresses in shared sets answer. Many
// names lead to one gateway, so each address is probed once, however many sets have it.
package probe

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein-project/skein/internal/dns/plan"
)

const (
	// period is the time between probes, and the longest that one takes.
	period = 2 * time.Second
	// failures is how many probes in a row must fail before a target is down.
	failures = 2
	// Detection is the longest that a target can be silent before it is down.
	Detection = (failures + 1) * period
)

// Check probes a target once. [Dial] is the real one.
type Check func(context.Context, plan.Target) error

// Prober keeps probing some targets. It is not safe for concurrent use.
type Prober struct {
	check   Check
	targets map[plan.Target]*watcher
}

type watcher struct {
	stop  context.CancelFunc
	reach atomic.Int32
}

// New returns a prober with no targets.
func New(check Check) *Prober { return &Prober{check: check, targets: map[plan.Target]*watcher{}} }

// Set replaces the targets. New ones are probed until they are left out, or ctx ends.
func (p *Prober) Set(ctx context.Context, targets map[plan.Target]bool) {
	for target, w := range p.targets {
		if !targets[target] {
			w.stop()
			delete(p.targets, target)
		}
	}
	for target := range targets {
		if p.targets[target] == nil {
			ctx, stop := context.WithCancel(ctx)
			w := &watcher{stop: stop}
			w.reach.Store(int32(plan.Unknown))
			p.targets[target] = w
			go w.run(ctx, p.check, target)
		}
	}
}

// Reach returns what the probes of a target have shown.
func (p *Prober) Reach(target plan.Target) plan.Reach {
	if w := p.targets[target]; w != nil {
		return plan.Reach(w.reach.Load())
	}
	return plan.Unknown
}

func (w *watcher) run(ctx context.Context, check Check, target plan.Target) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for failed := 0; ; {
		attempt, cancel := context.WithTimeout(ctx, period)
		err := check(attempt, target)
		cancel()
		if failed++; err == nil {
			failed = 0
			w.reach.Store(int32(plan.Up))
		} else if failed >= failures {
			w.reach.Store(int32(plan.Down))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Any probes some targets once, all together, and returns one that answers.
func Any(ctx context.Context, check Check, targets []plan.Target) (plan.Target, bool) {
	ctx, cancel := context.WithTimeout(ctx, period)
	defer cancel()
	var (
		answered atomic.Pointer[plan.Target]
		probes   sync.WaitGroup
	)
	asked := map[plan.Target]bool{}
	for _, target := range targets {
		if !asked[target] {
			asked[target] = true
			probes.Go(func() {
				if check(ctx, target) == nil {
					answered.Store(&target)
					cancel()
				}
			})
		}
	}
	if probes.Wait(); answered.Load() == nil {
		return plan.Target{}, false
	}
	return *answered.Load(), true
}
