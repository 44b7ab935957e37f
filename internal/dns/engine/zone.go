package engine

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/provider"
)

// firstRetry is the wait after a zone's first failure. It doubles up to the list interval.
const firstRetry = time.Second

// zone is the engine's dealings with the provider over one zone.
type zone struct {
	name, owner string
	provider    provider.Provider
	interval    time.Duration

	// view is nil from any failure until the next complete listing, and err then says why.
	view   *plan.Zone
	err    error
	limits provider.Limits

	listed, due time.Time
	backoff     time.Duration
}

// list replaces the view.
func (z *zone) list(ctx context.Context) {
	var sets []provider.RecordSet
	limits, err := z.provider.Limits(ctx, z.name)
	if err == nil {
		sets, err = z.provider.List(ctx, z.name)
	}
	if err != nil {
		z.fail(ctx, err)
		return
	}
	z.view, z.err, z.limits = plan.NewZone(z.name, z.owner, sets), nil, limits
	z.listed = time.Now()
	z.due = z.listed.Add(z.interval)
}

// doubt brings the next listing forward, though not so far that doubts could make listings continuous.
func (z *zone) doubt() {
	if soon := z.listed.Add(2 * firstRetry); z.view != nil && soon.Before(z.due) {
		z.due = soon
	}
}

func (z *zone) fail(ctx context.Context, err error) {
	if ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Zone is unavailable", "zone", z.name)
	}
	z.view, z.err = nil, err
	z.backoff = min(max(2*z.backoff, firstRetry), z.interval)
	z.due = time.Now().Add(z.backoff)
}

// write applies steps in batches, and returns those that the provider rejected,
// by record. It stops early if it has had to drop or replace the view.
//
// A conflict means that the view is stale, so the zone is listed again. If
// conflicts persist, set relist to false, and they are isolated like rejections.
func (z *zone) write(ctx context.Context, steps []plan.Step, relist bool) (rejected map[string]error) {
	rejected = map[string]error{}
	for len(steps) > 0 {
		n := z.batchSize(steps)
		switch err := z.isolate(ctx, steps[:n], relist, rejected); {
		case errors.Is(err, provider.ErrConflict):
			z.list(ctx)
			return rejected
		case err != nil:
			z.fail(ctx, err)
			return rejected
		}
		steps = steps[n:]
	}
	return rejected
}

// batchSize returns how many of the first steps fit in one batch: at least one.
func (z *zone) batchSize(steps []plan.Step) int {
	changes := 0
	for i, step := range steps {
		if changes += len(step.Changes); i > 0 && z.limits.MaxChanges > 0 && changes > z.limits.MaxChanges {
			return i
		}
	}
	return len(steps)
}

// isolate applies one batch. If that is rejected it tries each half, until every bad step stands alone.
func (z *zone) isolate(ctx context.Context, steps []plan.Step, relist bool, rejected map[string]error) error {
	var changes []provider.Change
	for _, step := range steps {
		changes = append(changes, step.Changes...)
	}
	err := z.provider.Apply(ctx, z.name, changes)
	divisible := errors.Is(err, provider.ErrRejected) || !relist && errors.Is(err, provider.ErrConflict)
	switch {
	case err == nil:
		z.view.Apply(changes)
		log.FromContext(ctx).Info("Changed zone", "zone", z.name, "records", len(steps), "first", steps[0].Record)
		return nil
	case !divisible:
		return err
	case len(steps) == 1:
		rejected[steps[0].Record] = err
		return nil
	}
	half := len(steps) / 2
	if err := z.isolate(ctx, steps[:half], relist, rejected); err != nil {
		return err
	}
	return z.isolate(ctx, steps[half:], relist, rejected)
}
