package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/provider"
)

// maxAlike is how many steps in a row are rejected in the same words before the rest are only sampled.
const maxAlike = 20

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
	if w.alike >= maxAlike && len(steps) > 1 {
		return w.sample(ctx, steps)
	}
	err := w.apply(ctx, steps)
	switch {
	case err == nil:
		w.written, w.alike = append(w.written, steps...), 0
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
		if w.alike++; err.Error() != w.lastWords {
			w.alike, w.lastWords = 1, err.Error()
		}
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

// sample tries one step at random. If that is rejected like the last ones, so are the others, for now:
// the cause is likely a credential that may not write, and a search would take two calls for each.
func (w *writer) sample(ctx context.Context, steps []plan.Step) error {
	i := rand.IntN(len(steps))
	if err := w.isolate(ctx, steps[i:i+1]); err != nil {
		return err
	}
	others := slices.Concat(steps[:i], steps[i+1:])
	if w.alike < maxAlike {
		return w.isolate(ctx, others)
	}
	err := fmt.Errorf("not tried yet, after many others failed alike: %w", w.rejected[steps[i].Record])
	for _, step := range others {
		w.rejected[step.Record] = err
	}
	return nil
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
