package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/provider"
)

// shortWait is the longest that a write waits for its turn in place. For longer, the zone is paused and the others go on.
const shortWait = 2 * time.Second

// errBudget marks a wait that the engine chose, to keep within the service's rates.
var errBudget = errors.New("the write budget is spent")

// writer applies steps to one zone, in as few calls as its limits allow.
type writer struct {
	*zone
	// blameConflicts has a conflict isolated like a rejection. It is for one that a new listing did not cure.
	blameConflicts bool

	// full is the rejection of a step that went past the zone's quota. Finding each further one would take two calls.
	full error

	written  []plan.Step
	rejected map[string]error // by record
}

// write applies steps until they are done, or the zone is paused or unavailable. It reports whether it found the view stale.
func (w *writer) write(ctx context.Context, steps []plan.Step) (stale bool) {
	for len(steps) > 0 {
		n := batchSize(steps, w.limits)
		err := w.isolate(ctx, steps[:n])
		_, throttled := errors.AsType[*provider.ThrottledError](err)
		switch {
		case throttled:
			w.resume, w.throttled = w.retryAt(err), true
			if !errors.Is(err, errBudget) && w.due.Before(w.resume) {
				w.due = w.resume // the service wants no listing either
			}
			return false
		case errors.Is(err, provider.ErrConflict):
			return true
		case err != nil:
			w.fail(ctx, err)
			return false
		}
		steps = steps[n:]
	}
	return false
}

// batchSize returns how many of the first steps fit in one batch: at least one.
func batchSize(steps []plan.Step, limits provider.Limits) int {
	over := func(n, limit int) bool { return limit > 0 && n > limit }
	var changes, values, bytes int
	for i, step := range steps {
		changes += len(step.Changes)
		for _, change := range step.Changes {
			for _, set := range []*provider.RecordSet{change.Old, change.New} {
				if set == nil {
					continue
				}
				for _, value := range set.Values {
					values, bytes = values+1, bytes+len(value)
				}
			}
		}
		if i > 0 && (over(changes, limits.MaxChanges) || over(values, limits.MaxBatchValues) || over(bytes, limits.MaxBatchBytes)) {
			return i
		}
	}
	return len(steps)
}

// isolate applies one batch. If that is rejected, it goes on without the steps
// that the provider blames, or else tries each half until every bad step stands alone.
func (w *writer) isolate(ctx context.Context, steps []plan.Step) error {
	if w.full != nil {
		steps = slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool {
			sets, _ := growth(step.Changes)
			if sets > 0 {
				w.rejected[step.Record] = w.full
			}
			return sets > 0
		})
	}
	if len(steps) == 0 {
		return nil
	}
	err := w.apply(ctx, steps)
	switch {
	case err == nil:
		w.written = append(w.written, steps...)
		log.FromContext(ctx).V(1).Info("Changed zone", "zone", w.name, "records", len(steps), "first", steps[0].Record)
		return nil
	case !w.isRejection(err):
		return err
	}
	innocent := slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool {
		i := slices.IndexFunc(step.Changes, func(change provider.Change) bool { return change.Staged.Rejection != "" })
		if i >= 0 {
			w.rejected[step.Record] = fmt.Errorf("%w: %s", provider.ErrRejected, step.Changes[i].Staged.Rejection)
		}
		return i >= 0
	})
	switch {
	case len(innocent) < len(steps):
		return w.isolate(ctx, innocent)
	case len(steps) == 1:
		if w.rejected[steps[0].Record] = err; w.overflows(steps[0]) {
			w.full = fmt.Errorf("%w: the zone is full, and each record takes two places; remove some, or raise its quota at the service", provider.ErrRejected)
		}
		return nil
	}
	half := len(steps) / 2
	if err := w.isolate(ctx, steps[:half]); err != nil {
		return err
	}
	return w.isolate(ctx, steps[half:])
}

// overflows reports whether a step is the one that takes the zone past its stated quota. A zone that is past it already has a higher one.
func (w *writer) overflows(step plan.Step) bool {
	crosses := func(have, more, limit int) bool { return limit > 0 && have <= limit && have+more > limit }
	sets, values := w.view.Size()
	moreSets, moreValues := growth(step.Changes)
	return moreValues <= moreSets && (crosses(sets, moreSets, w.limits.MaxSets) || crosses(values, moreValues, w.limits.MaxRecords))
}

// growth returns how many sets and values some changes add to a zone.
func growth(changes []provider.Change) (sets, values int) {
	for _, change := range changes {
		if change.Old != nil {
			sets, values = sets-1, values-len(change.Old.Values)
		}
		if change.New != nil {
			sets, values = sets+1, values+len(change.New.Values)
		}
	}
	return sets, values
}

func (w *writer) isRejection(err error) bool {
	return errors.Is(err, provider.ErrRejected) || w.blameConflicts && errors.Is(err, provider.ErrConflict)
}

// apply makes all of the steps' changes, or if they are rejected, none.
func (w *writer) apply(ctx context.Context, steps []plan.Step) error {
	var changes []provider.Change
	for _, step := range steps {
		for i := range step.Changes {
			step.Changes[i].Staged = new(provider.Staged)
		}
		changes = append(changes, step.Changes...)
	}
	if w.limits.MaxChanges != 1 {
		return w.call(ctx, changes, 1)
	}
	for i := range changes {
		if err := w.call(ctx, changes[i:i+1], len(changes)-i); w.isRejection(err) {
			return cmp.Or(w.undo(ctx, changes[:i]), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// undo takes back a step's first changes, so that a rejected CNAME does not cost a name the address that made way for it.
func (w *writer) undo(ctx context.Context, changes []provider.Change) error {
	for _, change := range slices.Backward(changes) {
		back := provider.Change{Old: w.view.Set(plan.KeyOf(*change.Set())), New: change.Old, Staged: new(provider.Staged)}
		if err := w.call(ctx, []provider.Change{back}, 0); err != nil {
			return fmt.Errorf("put back %s: %w", plan.KeyOf(*change.Set()), err)
		}
	}
	return nil
}

// call makes one call of Apply, once the budget has room for so many.
func (w *writer) call(ctx context.Context, changes []provider.Change, room int) error {
	if wait := time.Until(w.roomAt(w.limits.Writes, room)); wait > shortWait {
		return errors.Join(errBudget, &provider.ThrottledError{RetryAfter: wait})
	} else if wait > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
	err := w.provider.Apply(ctx, w.name, changes)
	w.spend(w.limits.Writes, time.Now()) // the service counted it no later than this
	if err == nil {
		w.view.Apply(changes)
	}
	return err
}
