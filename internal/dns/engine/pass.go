package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
)

const (
	// maxConflicts is how often one pass lists a zone again for a conflict, before it blames the records.
	maxConflicts = 3
	// surveySize is how many records a pass over all of them looks at together.
	surveySize = 200
	// maxRejectionWait is the longest that a rejected record waits to be tried again, unless the service is so sparing that listings are rare too.
	maxRejectionWait = 15 * time.Minute
)

// pass settles the places that some changed records touch.
type pass struct {
	*keeper
	integration *v1alpha1.DNSIntegration
	routes      record.Routes
	began       time.Time

	entries map[string]*entry // nil for a record that does not exist
	places  map[place]bool
	// fresh holds the zones that this pass has listed, and has written no shared set in since.
	fresh     map[*zone]bool
	conflicts map[*zone]int
	// withheld holds the records whose deletes wait for the guard.
	withheld map[string]bool
	// rehearsal is set in a pass that only shows what it would do, and is told of each step.
	rehearsal func(*zone, plan.Step)
}

func newPass(k *keeper, in *v1alpha1.DNSIntegration, routes record.Routes) *pass {
	return &pass{
		keeper: k, integration: in, routes: routes, began: time.Now(),
		entries: map[string]*entry{}, places: map[place]bool{}, fresh: map[*zone]bool{}, conflicts: map[*zone]int{},
	}
}

// run writes until no step is left that may be taken now.
func (p *pass) run(ctx context.Context, dirty []string, everything bool) error {
	for _, name := range dirty {
		p.addRecord(ctx, name)
	}
	for at := range p.guarded {
		p.addPlace(ctx, at)
	}
	for _, z := range p.zones {
		if !p.began.Before(z.resume) {
			for name := range z.backlog {
				p.addPlace(ctx, place{z.name, name})
			}
			clear(z.backlog)
		}
	}
	for busy, first := true, true; busy; first = false {
		if everything {
			p.addEverything(ctx)
		}
		busy, everything = false, false
		planned := p.screen(p.decide())
		for _, z := range p.watchedFirst() {
			steps := planned[z]
			if len(steps) == 0 {
				continue
			}
			if !first && p.watchIsDue() || p.mustWait(z, steps) {
				for _, step := range steps {
					z.backlog[step.Key.Name] = true
				}
				continue
			}
			stale, err := p.write(ctx, z, steps)
			if err != nil {
				return err
			}
			if busy = true; stale {
				z.ask(ctx)
				p.fresh[z] = z.await(ctx, p.patienceWith(z))
				everything = everything || p.fresh[z] // a new listing bears on every record
			}
		}
	}
	return ctx.Err()
}

// mustWait reports whether a zone cannot take its steps now.
func (p *pass) mustWait(z *zone, steps []plan.Step) bool {
	lastChange := p.lastChange
	if slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Urgent }) {
		lastChange = time.Time{}
	}
	return z.asked != nil || z.paused(z.limits, lastChange, time.Now())
}

// addEverything reads every record anew, and every place where there is a marker. It takes them
// a few at a time, and at once concludes those that need no step, so that a large zone takes little memory.
func (p *pass) addEverything(ctx context.Context) {
	names := p.records.ListKeys()
	for name, e := range p.entries {
		if e == nil {
			names = append(names, name)
		}
	}
	for _, z := range p.zones {
		if z.view != nil {
			for name := range z.view.AllHolders() {
				if _, exists, _ := p.records.GetByKey(name); !exists {
					names = append(names, name)
				}
			}
		}
	}
	p.entries, p.places = map[string]*entry{}, map[place]bool{}
	for some := range slices.Chunk(names, surveySize) {
		survey := *p
		survey.entries, survey.places = map[string]*entry{}, map[place]bool{}
		for _, name := range some {
			survey.addRecord(ctx, name)
		}
		if len(survey.decide()) == 0 && p.rehearsal == nil {
			survey.conclude()
		} else {
			maps.Copy(p.entries, survey.entries)
			maps.Copy(p.places, survey.places)
		}
	}
}

// conclude gives its verdict on every record of the pass.
func (p *pass) conclude() {
	for name, e := range p.entries {
		p.store(name, p.judge(e))
	}
}

// addRecord adds a record and the places that it wants, holds, or last wanted, where others may be waiting behind it.
func (p *pass) addRecord(ctx context.Context, name string) {
	if _, ok := p.entries[name]; ok {
		return
	}
	p.entries[name] = nil
	if obj, exists, _ := p.records.GetByKey(name); exists { // a store in memory cannot fail
		p.entries[name] = p.newEntry(ctx, name, obj.(*v1alpha1.DNSRecord))
		p.addPlace(ctx, p.entries[name].place)
	}
	p.addPlace(ctx, p.verdict(name).place)
	for _, set := range p.held(name) {
		p.addPlace(ctx, place{set.Zone, set.Name})
	}
}

// addPlace adds a place and the records that want, or hold, a set there.
func (p *pass) addPlace(ctx context.Context, at place) {
	z := p.zones[at.zone]
	if z == nil || z.view == nil || p.places[at] {
		return
	}
	p.places[at] = true
	for _, name := range append(wanting(p.records, at.name), z.view.Holders(at.name)...) {
		p.addRecord(ctx, name)
	}
}

// decide returns the next steps of every place, and notes refusals in the entries.
func (p *pass) decide() map[*zone][]plan.Step {
	claimants := make(map[place][]*entry, len(p.places))
	for name, e := range p.entries {
		if e != nil && e.unfit == nil && p.rejection(name) == nil {
			claimants[e.place] = append(claimants[e.place], e)
		}
	}
	steps := map[*zone][]plan.Step{}
	snapshot := plan.Snapshot{Standing: p.standing, UpsertOnly: p.integration.Spec.Policy == v1alpha1.DNSPolicyUpsertOnly}
	for at := range p.places {
		z := p.zones[at.zone]
		if z.view == nil {
			continue
		}
		snapshot.Zone, snapshot.Stances, snapshot.Name, snapshot.Claims = z.view, z.stances, at.name, snapshot.Claims[:0]
		for _, e := range claimants[at] {
			snapshot.Claims = append(snapshot.Claims, e.claim)
		}
		decision := plan.Decide(snapshot)
		for _, e := range claimants[at] {
			e.refusal = decision.Refused[e.claim.Record]
		}
		if len(decision.Steps) > 0 {
			steps[z] = append(steps[z], decision.Steps...)
		}
	}
	return steps
}

func (p *pass) standing(name string) plan.Standing {
	e := p.entries[name]
	switch {
	case p.rejection(name) != nil:
		return plan.Stuck
	case p.integration.Emptying():
		return plan.Leaving
	case e == nil || !e.claim.Saved:
		return plan.Absent
	case e.unfit != nil && e.unfit.Reason != reasonNotAllowed:
		return plan.Stuck
	case e.unfit != nil:
		return plan.Moving
	case e.place == place{} && p.servedElsewhere(e):
		return plan.Leaving
	}
	if z := p.zones[e.place.zone]; z != nil && z.view != nil && z.view.Serves(e.claim) {
		return plan.Leaving
	}
	return plan.Moving
}

// servedElsewhere reports whether a record that wants nothing here can do without what it has here.
// An integration that finds the set held by this very owner shares its zone, and is waiting for it.
func (p *pass) servedElsewhere(e *entry) bool {
	others := p.routes.Find(&e.Spec).Integrations
	return !e.DeletionTimestamp.IsZero() || len(others) > 0 && !slices.ContainsFunc(others, func(name string) bool {
		cond := status.Current(e.DNSRecord, name)
		return cond == nil || cond.Status != metav1.ConditionTrue && !plan.HeldBy(cond.Message, p.integration.Status.OwnerID)
	})
}

// rejection says why the provider would not take a record's steps, until it is time to try again.
func (p *pass) rejection(name string) error {
	if n := p.noted(name, p.entries[name]); n != nil && p.began.Before(n.retry) {
		return n.rejection
	}
	return nil
}
