package engine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/probe"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// keeper is all that the engine knows between passes. It reads DNSRecords from a
// store, named by namespace/name, and knows of no API server.
type keeper struct {
	records toolscache.Indexer
	// confirm is asked before any delete whether the integration is still as it was.
	confirm func(context.Context, *v1alpha1.DNSIntegration) error
	// decided is told of each verdict that differs from the last.
	decided func(name string, v verdict)

	zones map[string]*zone
	// routes and generation are those of the last complete pass.
	routes     record.Routes
	generation int64
	lastChange time.Time
	guard      guard
	// guarded are the places where deletes wait for the guard.
	guarded map[place]bool
	notes   map[string]*note

	mu       sync.Mutex
	verdicts map[string]*verdict
}

// note is what the provider has said about one version of a record.
type note struct {
	version

	// rejection stands until retry. The wait grows, since finding a bad record can take many calls.
	rejection error
	retry     time.Time
	wait      time.Duration

	staged   *provider.Condition
	stagedAt time.Time

	// normal is what Normalize made of wanted.
	wanted, normal *provider.RecordSet
}

func newKeeper(in *v1alpha1.DNSIntegration, records toolscache.Indexer, opts Options) *keeper {
	k := &keeper{
		records:  records,
		confirm:  func(context.Context, *v1alpha1.DNSIntegration) error { return nil },
		zones:    map[string]*zone{},
		guard:    newGuard(in),
		notes:    map[string]*note{},
		verdicts: map[string]*verdict{},
	}
	owner := plan.Owner{ID: in.Status.OwnerID}
	if from := in.Spec.AdoptFrom; from != nil {
		owner.Predecessor = plan.ExternalDNS{
			Owner: strings.TrimSpace(from.ExternalDNSOwner), Cipher: opts.MarkerCipher,
			Prefix: strings.ToLower(from.TXTPrefix), Suffix: strings.ToLower(from.TXTSuffix), WildcardReplacement: from.TXTWildcardReplacement,
		}
	}
	for _, name := range record.Zones(in) {
		k.zones[name] = &zone{name: name, owner: owner, provider: opts.Provider, interval: opts.ListInterval, backlog: map[string]bool{}}
		if opts.Probe != nil {
			k.zones[name].prober = probe.New(opts.Probe)
		}
	}
	return k
}

// settle lists the zones that are due and runs one pass.
func (k *keeper) settle(ctx context.Context, in *v1alpha1.DNSIntegration, routes record.Routes, dirty []string) error {
	p := newPass(k, in, routes)
	if len(dirty) > 0 {
		k.lastChange = time.Now()
	}
	everything := in.Generation != k.generation || !maps.EqualFunc(routes, k.routes, slices.Equal)
	for _, z := range k.zones {
		if !time.Now().Before(z.due) {
			z.ask(ctx)
		}
	}
	for _, z := range k.watchedFirst() {
		if z.asked != nil && z.await(ctx, k.patienceWith(z)) {
			everything, p.fresh[z] = true, true
		}
	}

	k.generation = 0 // if this pass fails, the next covers every record
	if err := p.run(ctx, dirty, everything); err != nil {
		return err
	}
	k.generation, k.routes = in.Generation, routes
	for _, z := range k.zones {
		if z.err == nil && !z.throttled {
			z.backoff = 0
		}
		if len(z.backlog) == 0 {
			z.gatheringSince = time.Time{}
		}
	}
	p.conclude()
	return nil
}

// idle returns how long the keeper has nothing to do, if no record changes.
func (k *keeper) idle() time.Duration {
	wait := time.Hour
	for _, z := range k.zones {
		wait = min(wait, time.Until(z.nextPass()))
	}
	return wait
}

// verdict returns the last verdict on a record, or an empty one.
func (k *keeper) verdict(name string) verdict {
	k.mu.Lock()
	defer k.mu.Unlock()
	if v := k.verdicts[name]; v != nil {
		return *v
	}
	return verdict{}
}

// store keeps a verdict, and announces it if it is news. A nil one is for a record that does not exist.
func (k *keeper) store(name string, v *verdict) {
	news := v != nil && !v.equal(k.verdict(name))
	k.mu.Lock()
	if v != nil {
		k.verdicts[name] = v // even an equal one, since the last may keep strings of an old view alive
	} else {
		delete(k.verdicts, name)
	}
	k.mu.Unlock()
	if news {
		k.decided(name, *v)
	}
	// A note that outlives its record is kept only to hold back a rejected clean-up.
	if n := k.notes[name]; v == nil && n != nil && (n.uid != "" || n.rejection == nil) {
		delete(k.notes, name)
	}
}

// report says whether the zones work, and what waits for a person.
func (k *keeper) report(in *v1alpha1.DNSIntegration) v1alpha1.DNSProviderReport {
	const maxProblems = 5
	report := v1alpha1.DNSProviderReport{HeldDeletes: int32(k.guard.held), Approval: k.guard.approval, Emptied: in.Emptying()}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(k.zones)) {
		z := k.zones[name]
		if z.err != nil && len(problems) < maxProblems && !slices.Contains(problems, z.err.Error()) {
			problems = append(problems, z.err.Error())
		}
		report.Emptied = report.Emptied && z.view != nil && !z.view.Marked()
	}
	if in.Emptying() && !report.Emptied && len(problems) == 0 {
		for _, name := range slices.Sorted(maps.Keys(k.notes)) {
			if err := k.notes[name].rejection; err != nil && len(problems) < maxProblems {
				problems = append(problems, "cannot remove the set of DNSRecord "+name+": "+err.Error())
			}
		}
	}
	report.Problem = strings.Join(problems, ". Also, ")
	return report
}
