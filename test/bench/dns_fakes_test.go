//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/engine"
	"github.com/skein-project/skein/internal/dns/provider/azuredns/azurednstest"
	"github.com/skein-project/skein/internal/dns/provider/cloudflare/cloudflaretest"
	"github.com/skein-project/skein/internal/dns/provider/desec/desectest"
	"github.com/skein-project/skein/internal/dns/provider/gcore/gcoretest"
	"github.com/skein-project/skein/internal/dns/provider/route53/route53test"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/provider"
)

// fake is what the fakes of all DNS services offer.
type fake interface {
	Open(testing.TB) provider.Provider
	Calls() int
	SetSpeed(float64)
}

// batch is a service's documented bounds on one call. Zero is none.
type batch struct{ values, bytes int }

// haste is how much faster time passes at a service with no batches, where the writes would take ten minutes.
const haste = 60

// benchFakes counts the calls that a burst of new records costs at each service.
func benchFakes(t *testing.T, results *table) {
	d := startDNS(t)
	for _, service := range []struct {
		name  string
		start func(t *testing.T, zone string) fake
		batch batch
	}{
		{"aws", func(t *testing.T, zone string) fake { return route53test.Start(t, zone) }, batch{1000, 32000}},
		{"azure", func(t *testing.T, zone string) fake { return azurednstest.Start(t, zone) }, batch{values: 1}},
		{"cloudflare", func(t *testing.T, zone string) fake { return cloudflaretest.Start(t, zone) }, batch{values: 3500}},
		{"desec", func(t *testing.T, zone string) fake { return desectest.Start(t, zone) }, batch{}},
		{"gcore", func(t *testing.T, zone string) fake { return gcoretest.Start(t, zone) }, batch{values: 1}},
	} {
		t.Run(service.name, func(t *testing.T) {
			zone := service.name + ".test"
			server := service.start(t, zone)
			p := &hurried{Provider: server.Open(t), speed: 1}
			if service.batch.values == 1 {
				p.speed = haste
			}
			server.SetSpeed(float64(p.speed))
			in := d.addIntegration(t, service.name, zone, nil)
			done := make(chan error, 1)
			go func() {
				done <- engine.Run(t.Context(), d.Config, engine.Options{Integration: in.Name, Revision: in.Status.Revision, Provider: p, ListInterval: 30 * time.Second})
			}()
			t.Cleanup(func() { testenv.Must(t, <-done) })
			d.AwaitReason(t, in, "Ready")

			before := server.Calls()
			d.createAll(t, zone, 0, burstSize)
			calls := server.Calls() - before
			fewest := service.batch.fewest(p.written)
			results.note(service.name+": baseline, the fewest calls for 1,000 records and their markers", float64(fewest), "calls")
			results.judge(fmt.Sprint(service.name, ": calls, listings included"), float64(calls), "calls", atMost(2*float64(fewest)))
		})
	}
}

// fewest returns a bound below the number of calls in which some values can be written.
func (b batch) fewest(values []string) int {
	bytes := 0
	for _, value := range values {
		bytes += len(value)
	}
	calls := func(n, limit int) int {
		if limit == 0 {
			return 1
		}
		return (n + limit - 1) / limit
	}
	return max(calls(len(values), b.values), calls(bytes, b.bytes))
}

// hurried is a provider whose rates keep up with a fake that runs fast. It notes the values that it has written.
type hurried struct {
	provider.Provider
	speed   time.Duration
	written []string
}

func (h *hurried) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	limits, err := h.Provider.Limits(ctx, zone)
	limits.Writes = slices.Clone(limits.Writes)
	for i := range limits.Writes {
		limits.Writes[i].Per /= h.speed
	}
	return limits, err
}

func (h *hurried) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	err := h.Provider.Apply(ctx, zone, changes)
	for _, change := range changes {
		if err == nil && change.New != nil {
			h.written = append(h.written, change.New.Values...)
		}
	}
	return err
}

func (h *hurried) Normalize(ctx context.Context, zone string, set provider.RecordSet) (provider.RecordSet, error) {
	if normalizer, ok := h.Provider.(provider.Normalizer); ok {
		return normalizer.Normalize(ctx, zone, set)
	}
	return set, nil
}
