package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/provider"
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
	for busy := true; busy; {
		if everything {
			p.addEverything(ctx)
		}
		busy, everything = false, false
		for z, steps := range p.screen(p.decide()) {
			if z.paused(z.limits, p.lastChange, time.Now()) {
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
				z.list(ctx)
				p.fresh[z], everything = true, true // a new listing bears on every record
			}
		}
	}
	return ctx.Err()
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
		snapshot.Zone, snapshot.Name, snapshot.Claims = z.view, at.name, snapshot.Claims[:0]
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
	case e.unfit != nil && e.unfit.Reason == reasonInvalid:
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
// An integration that finds the set held may be waiting for this one, which shares its zone.
func (p *pass) servedElsewhere(e *entry) bool {
	others := p.routes.Find(&e.Spec).Integrations
	return !e.DeletionTimestamp.IsZero() || len(others) > 0 && !slices.ContainsFunc(others, func(name string) bool {
		cond := status.Current(e.DNSRecord, name)
		return cond == nil || cond.Status != metav1.ConditionTrue && cond.Reason != plan.ReasonHeld
	})
}

// rejection says why the provider would not take a record's steps, until it is time to try again.
func (p *pass) rejection(name string) error {
	if n := p.noted(name, p.entries[name]); n != nil && p.began.Before(n.retry) {
		return n.rejection
	}
	return nil
}

// screen takes out the steps that the policy forbids or the guard holds, and sorts the rest.
func (p *pass) screen(steps map[*zone][]plan.Step) map[*zone][]plan.Step {
	if p.integration.Spec.Policy == v1alpha1.DNSPolicyObserve {
		clear(steps)
	}
	var deletes []string
	for _, batch := range steps {
		for _, step := range batch {
			if id, counts := p.deleteID(step); counts {
				deletes = append(deletes, id)
			}
		}
	}
	if blind := p.anyUnavailable(); len(deletes) > 0 || !blind {
		p.guard.admit(p.integration, deletes, time.Now())
	}
	p.guarded, p.withheld = map[place]bool{}, map[string]bool{}
	for z, batch := range steps {
		steps[z] = slices.DeleteFunc(batch, func(step plan.Step) bool {
			id, counts := p.deleteID(step)
			if counts && !p.guard.admitted[id] {
				p.guarded[place{z.name, step.Key.Name}], p.withheld[step.Record] = true, true
				return true
			}
			return false
		})
		slices.SortFunc(steps[z], func(a, b plan.Step) int { return cmp.Compare(a.Record, b.Record) })
		if len(steps[z]) == 0 {
			delete(steps, z)
		}
	}
	return steps
}

func (p *pass) anyUnavailable() bool {
	for _, z := range p.zones {
		if z.view == nil {
			return true
		}
	}
	return false
}

// deleteID names a step for the guard, if it counts. An ACME challenge does not: while one
// stays, it hides its parent from a wildcard.
func (p *pass) deleteID(step plan.Step) (id string, counts bool) {
	e := p.entries[step.Record]
	if !step.Deletes || e == nil || strings.HasPrefix(step.Key.Name, "_acme-challenge.") {
		return "", false
	}
	return fmt.Sprint(e.UID, e.Generation, step.Key), true
}

// write applies a zone's steps, unless it finds that the view must be replaced first.
func (p *pass) write(ctx context.Context, z *zone, steps []plan.Step) (stale bool, err error) {
	var deletes, blind, shared bool
	for _, step := range steps {
		shared = shared || step.Shared
		blind = blind || step.Shrinks || step.Shared && !z.limits.Conditional
		for _, change := range step.Changes {
			deletes, blind = deletes || change.New == nil, blind || change.Old == nil && !z.limits.Conditional
			p.recallRemoteInfo(step.Record, change.Old)
		}
	}
	if blind && !p.fresh[z] && p.rehearsal == nil {
		return true, nil
	}
	if deletes {
		if err := p.confirm(ctx, p.integration); err != nil {
			return false, err
		}
	}
	w := writer{zone: z, blameConflicts: p.conflicts[z] >= maxConflicts, rejected: map[string]error{}}
	if stale = w.write(ctx, steps); stale {
		p.conflicts[z]++
	}
	if shared {
		p.fresh[z] = false
		z.doubt() // another owner may have written at the same time
	}
	for name, err := range w.rejected {
		n := p.note(name, p.entries[name])
		n.wait = min(max(2*n.wait, z.interval/2), max(maxRejectionWait, 12*z.limits.ListInterval))
		n.rejection, n.retry = err, time.Now().Add(n.wait)
	}
	for _, step := range w.written {
		p.noteWritten(z, step)
	}
	return stale, nil
}

// recallRemoteInfo gives a record's set the remote info in its status, if the provider stages that and does not list it.
func (p *pass) recallRemoteInfo(name string, set *provider.RecordSet) {
	if e := p.entries[name]; e != nil && set != nil && set.RemoteInfo == nil {
		set.RemoteInfo = p.rememberedInfo(e, plan.KeyOf(*set))
	}
}

func (p *pass) noteWritten(z *zone, step plan.Step) {
	if id, counts := p.deleteID(step); counts {
		delete(p.guard.admitted, id)
	}
	e := p.entries[step.Record]
	if n := p.noted(step.Record, e); n != nil {
		n.rejection, n.wait = nil, 0
	}
	for _, change := range step.Changes {
		if change.New != nil && plan.KeyOf(*change.New) == step.Key && change.Staged.Condition != nil {
			n := p.note(step.Record, e)
			n.staged, n.stagedAt = change.Staged.Condition, time.Now()
		}
	}
	if p.rehearsal != nil {
		p.rehearsal(z, step)
	}
}
