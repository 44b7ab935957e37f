package engine

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/provider/rfc2136"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/provider"
)

// counting counts a real provider's calls. The engine as a whole is tested with its operator, in package dns.
type counting struct {
	provider.Provider
	applies int
}

func (c *counting) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	c.applies++
	return c.Provider.Apply(ctx, zone, changes)
}

func listedZone(t *testing.T) (*bindtest.Server, *zone, *counting) {
	bind := bindtest.Start(t)
	p, err := rfc2136.New(func(name string) string { return bind.Env()[name] })
	testenv.Must(t, err)
	calls := &counting{Provider: p}
	z := &zone{name: bindtest.Zone, owner: "east", provider: calls, interval: time.Minute}
	z.list(t.Context())
	testenv.Must(t, z.err)
	return bind, z, calls
}

// creates returns the steps that create an address at each label.
func creates(z *zone, labels ...string) []plan.Step {
	var steps []plan.Step
	for _, label := range labels {
		set := provider.RecordSet{Name: label + "." + z.name, Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
		decision := plan.Decide(plan.Snapshot{
			Zone:     z.view,
			Name:     set.Name,
			Claims:   []plan.Claim{{Record: label, Set: set, Saved: true}},
			Standing: func(string) plan.Standing { return plan.Moving },
		})
		if decision.Step != nil {
			steps = append(steps, *decision.Step)
		}
	}
	return steps
}

func TestOneRejectedRecordFailsAlone(t *testing.T) {
	bind, z, calls := listedZone(t)
	labels := make([]string, 300)
	for i := range labels {
		labels[i] = fmt.Sprint("n", i)
	}
	labels[150] = "under_score"
	rejected := z.write(t.Context(), creates(z, labels...), true)
	if len(rejected) != 1 || !errors.Is(rejected["under_score"], provider.ErrRejected) {
		t.Errorf("rejected %v", rejected)
	}
	const batches, halvings = 3, 7
	if calls.applies > batches+2*halvings {
		t.Errorf("took %d calls", calls.applies)
	}
	bind.Must(t, "n151.example.test", "A", "192.0.2.1")
	if z.list(t.Context()); len(creates(z, labels...)) != 1 {
		t.Error("after a new listing, more than the rejected record is left to write")
	}
}

func TestStaleViewOverwritesNothing(t *testing.T) {
	bind, z, _ := listedZone(t)
	steps := creates(z, "taken", "free")
	bind.Set(t, "taken.example.test", "A", "192.0.2.99")

	if rejected := z.write(t.Context(), steps, true); len(rejected) != 0 || len(creates(z, "taken")) != 0 {
		t.Errorf("a conflict did not bring a new listing: rejected %v", rejected)
	}
	if rejected := z.write(t.Context(), steps, false); len(rejected) != 1 || rejected["taken"] == nil {
		t.Errorf("a lasting conflict was not isolated: rejected %v", rejected)
	}
	bind.Must(t, "taken.example.test", "A", "192.0.2.99")
	bind.Must(t, "free.example.test", "A", "192.0.2.1")
}

func TestFailureDropsTheView(t *testing.T) {
	bind, z, _ := listedZone(t)
	bind.Stop()
	if rejected := z.write(t.Context(), creates(z, "www"), true); len(rejected) != 0 || z.view != nil || z.backoff != firstRetry {
		t.Errorf("after a failed write: rejected %v, view %v, backoff %v", rejected, z.view, z.backoff)
	}
	if z.list(t.Context()); z.view != nil || z.err == nil || z.backoff != 2*firstRetry {
		t.Errorf("after a failed listing: view %v, error %v, backoff %v", z.view, z.err, z.backoff)
	}
}
