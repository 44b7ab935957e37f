package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/provider"
)

// maxRelists is how often one pass lists a zone again for a conflict, before it blames the records.
const maxRelists = 3

// place is a name in a zone: the unit that package plan decides on.
type place struct{ zone, name string }

// entry is a DNSRecord as one pass sees it.
type entry struct {
	*v1alpha1.DNSRecord
	// place is where the record wants a set. It is zero if the record is being deleted, or goes to other integrations.
	place place
	claim plan.Claim
	// invalid says why the spec gives no claim, and refusal why the claim was not granted.
	invalid error
	refusal *plan.Refusal
}

// pass settles the places that some changed records touch. It reads each record once, so it sees one version of each.
type pass struct {
	*syncer
	// generation is the integration's when the pass began.
	generation int64

	entries map[string]*entry // nil for a record that does not exist
	places  map[place]bool
	// rejected holds the records whose steps the provider would not take. The next listing tries them again.
	rejected map[string]error
	relists  map[*zone]int
}

func newPass(s *syncer, generation int64) *pass {
	return &pass{
		syncer:     s,
		generation: generation,
		entries:    map[string]*entry{},
		places:     map[place]bool{},
		rejected:   map[string]error{},
		relists:    map[*zone]int{},
	}
}

// run writes until there is no step left, and returns a verdict for each record that it looked at.
func (p *pass) run(ctx context.Context, dirty map[string]bool, everything bool) (map[string]*verdict, error) {
	for name := range dirty {
		if err := p.addRecord(ctx, name); err != nil {
			return nil, err
		}
	}
	for wrote := true; wrote; {
		if everything {
			if err := p.addEverything(ctx); err != nil {
				return nil, err
			}
		}
		everything, wrote = false, false
		for z, steps := range p.decide() {
			if err := p.confirm(ctx, steps); err != nil {
				return nil, err
			}
			view := z.view
			maps.Copy(p.rejected, z.write(ctx, steps, p.relists[z] < maxRelists))
			if z.view != view { // a new listing bears on every record
				p.relists[z]++
				everything = true
			}
			wrote = true
		}
	}
	verdicts := make(map[string]*verdict, len(p.entries))
	for name, e := range p.entries {
		verdicts[name] = p.judge(e)
	}
	return verdicts, nil
}

// addEverything adds every record, and every place where there is a marker.
func (p *pass) addEverything(ctx context.Context) error {
	var records v1alpha1.DNSRecordList
	if err := p.client.List(ctx, &records, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list DNSRecords: %w", err)
	}
	for i := range records.Items {
		if err := p.addRecord(ctx, nameOf(&records.Items[i])); err != nil {
			return err
		}
	}
	for _, z := range p.zones {
		if z.view == nil {
			continue
		}
		for _, name := range z.view.MarkedNames() {
			if err := p.addPlace(ctx, place{z.name, name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// addRecord adds a record and the places that it wants, holds, or last wanted, where others may be waiting behind it.
func (p *pass) addRecord(ctx context.Context, name string) error {
	if _, ok := p.entries[name]; ok {
		return nil
	}
	p.entries[name] = nil
	last, _ := p.verdict(name)
	places := []place{last.place}
	rec := &v1alpha1.DNSRecord{}
	if err := p.client.Get(ctx, keyOf(name), rec, client.UnsafeDisableDeepCopy); err == nil {
		e := p.newEntry(rec)
		p.entries[name] = e
		places = append(places, e.place)
	} else if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read DNSRecord %s: %w", name, err)
	}
	for _, set := range p.held(name) {
		places = append(places, place{set.Zone, set.Name})
	}
	for _, at := range places {
		if err := p.addPlace(ctx, at); err != nil {
			return err
		}
	}
	return nil
}

// addPlace adds a place and the records that want, or hold, a set there.
func (p *pass) addPlace(ctx context.Context, at place) error {
	z := p.zones[at.zone]
	if z == nil || z.view == nil || p.places[at] {
		return nil
	}
	p.places[at] = true
	var records v1alpha1.DNSRecordList
	if err := p.client.List(ctx, &records, client.MatchingFields{byFQDN: at.name}, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list DNSRecords for %s: %w", at.name, err)
	}
	names := z.view.Holders(at.name)
	for i := range records.Items {
		names = append(names, nameOf(&records.Items[i]))
	}
	for _, name := range names {
		if err := p.addRecord(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) newEntry(rec *v1alpha1.DNSRecord) *entry {
	e := &entry{DNSRecord: rec, claim: plan.Claim{
		Record:  nameOf(rec),
		Created: rec.CreationTimestamp.Time,
		Saved:   slices.Contains(rec.Finalizers, status.Finalizer(p.Integration)),
	}}
	if route := p.routes.Find(&rec.Spec); rec.DeletionTimestamp.IsZero() && slices.Contains(route.Integrations, p.Integration) {
		e.place = place{route.Zone, record.FQDN(&rec.Spec)}
		e.claim.Set, e.invalid = record.Set(&rec.Spec, route.Zone)
		e.claim.Set.TTL = max(e.claim.Set.TTL, p.zones[route.Zone].limits.MinTTL)
	}
	return e
}

// decide returns the next step of every place that has one, and notes refusals in the entries.
func (p *pass) decide() map[*zone][]plan.Step {
	claims := map[place][]plan.Claim{}
	for name, e := range p.entries {
		if e != nil && e.invalid == nil && p.rejected[name] == nil {
			claims[e.place] = append(claims[e.place], e.claim)
		}
	}
	steps := map[*zone][]plan.Step{}
	for at := range p.places {
		z := p.zones[at.zone]
		if z.view == nil {
			continue
		}
		decision := plan.Decide(plan.Snapshot{Zone: z.view, Name: at.name, Claims: claims[at], Standing: p.standing})
		for _, claim := range claims[at] {
			p.entries[claim.Record].refusal = decision.Refused[claim.Record]
		}
		if decision.Step != nil {
			steps[z] = append(steps[z], *decision.Step)
		}
	}
	for _, batch := range steps {
		slices.SortFunc(batch, func(a, b plan.Step) int { return cmp.Compare(a.Record, b.Record) })
	}
	return steps
}

func (p *pass) standing(name string) plan.Standing {
	e := p.entries[name]
	switch {
	case p.rejected[name] != nil:
		return plan.Stuck
	case e == nil || !e.claim.Saved:
		return plan.Absent
	case e.invalid != nil:
		return plan.Stuck
	case e.place == place{}:
		return plan.Leaving
	}
	if view := p.zones[e.place.zone].view; view != nil && view.Serves(e.claim) {
		return plan.Leaving
	}
	return plan.Moving
}

// confirm asks the API server, before any delete, whether the integration is
// still as it was. Deleting one must leave its records in place, yet it makes
// sources delete their DNSRecords, and that news may reach the cache first.
func (p *pass) confirm(ctx context.Context, steps []plan.Step) error {
	deletes := func(step plan.Step) bool {
		return slices.ContainsFunc(step.Changes, func(change provider.Change) bool { return change.New == nil })
	}
	if !slices.ContainsFunc(steps, deletes) {
		return nil
	}
	var integration v1alpha1.DNSIntegration
	if err := p.live.Get(ctx, client.ObjectKey{Name: p.Integration}, &integration); err != nil {
		return fmt.Errorf("read DNSIntegration %s before a delete: %w", p.Integration, err)
	}
	if !p.serves(&integration) || integration.Generation != p.generation {
		return errors.New("the DNSIntegration changed during the pass, so deletes wait for the next")
	}
	return nil
}

// nameOf returns a record's namespace/name, and keyOf undoes it.
func nameOf(rec *v1alpha1.DNSRecord) string { return rec.Namespace + "/" + rec.Name }

func keyOf(name string) client.ObjectKey {
	namespace, name, _ := strings.Cut(name, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}
