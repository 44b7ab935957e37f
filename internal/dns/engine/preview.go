package engine

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/provider"
)

// overlay returns the store as it would be with some records applied, and every finalizer saved.
func overlay(stored toolscache.Store, applied []v1alpha1.DNSRecord, integration string) toolscache.Indexer {
	records := toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, indexers)
	add := func(rec v1alpha1.DNSRecord) {
		if rec.DeletionTimestamp.IsZero() {
			rec.Finalizers = []string{status.Finalizer(integration)}
		}
		_ = records.Add(&rec) // every DNSRecord has a key
	}
	for _, obj := range stored.List() {
		add(*obj.(*v1alpha1.DNSRecord))
	}
	now := metav1.Now()
	for _, rec := range applied {
		rec.CreationTimestamp, rec.DeletionTimestamp, rec.UID, rec.Status = now, nil, "new", v1alpha1.DNSRecordStatus{TargetsFrom: rec.Status.TargetsFrom}
		if obj, exists, _ := stored.Get(&rec); exists {
			rec.CreationTimestamp = obj.(*v1alpha1.DNSRecord).CreationTimestamp
		}
		add(rec)
	}
	return records
}

// rehearse runs the real pass, on fresh listings, with a provider that writes nothing.
func rehearse(ctx context.Context, in *v1alpha1.DNSIntegration, routes record.Routes, records toolscache.Indexer, opts Options) (preview.Reply, error) {
	reply := preview.Reply{Integration: in.Name, Observing: in.Spec.Policy == v1alpha1.DNSPolicyObserve}
	limit := in.Spec.MaxDeletes
	in = in.DeepCopy()
	if in.Spec.MaxDeletes = nil; reply.Observing {
		in.Spec.Policy = v1alpha1.DNSPolicySync
	}
	opts.Probe = nil
	p := newPass(newKeeper(in, records, opts), in, routes)
	stages := map[*zone]*rehearsal{}
	for _, z := range p.zones {
		z.list(ctx)
		stages[z] = newRehearsal(z)
	}
	deletes, touched := 0, map[string]bool{}
	p.rehearsal = func(z *zone, step plan.Step) {
		touched[step.Record] = true
		stages[z].describe(step)
		if _, counts := p.deleteID(step); counts {
			deletes++
		}
	}
	if err := p.run(ctx, nil, true); err != nil {
		return reply, err
	}
	reply.DeletesHeld = limit != nil && deletes > int(*limit)

	for _, name := range slices.Sorted(maps.Keys(p.entries)) {
		e := p.entries[name]
		if e == nil || e.place == (place{}) {
			continue
		}
		stage := stages[p.zones[e.place.zone]]
		if v := p.judge(e); v.state == blocked || e.unfit != nil {
			stage.Refused = append(stage.Refused, preview.Refusal{Record: name, Reason: v.why.Reason, Message: v.why.Message})
		} else if !touched[name] {
			stage.Unchanged++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.zones)) {
		reply.Zones = append(reply.Zones, stages[p.zones[name]].result())
	}
	return reply, nil
}

// rehearsal stands in for one zone's provider, and counts what it would be sent.
type rehearsal struct {
	preview.Zone
	provider.Provider
	zone *zone
}

func newRehearsal(z *zone) *rehearsal {
	r := &rehearsal{Zone: preview.Zone{Name: z.name}, Provider: z.provider, zone: z}
	if z.view != nil {
		sets, values := z.view.Size()
		r.Quota = preview.Quota{
			Sets:    preview.Usage{Before: sets, Peak: sets, After: sets, Limit: z.limits.MaxSets},
			Records: preview.Usage{Before: values, Peak: values, After: values, Limit: z.limits.MaxRecords},
			Rates:   z.limits.Writes,
		}
	}
	z.provider, z.limits.Writes = r, nil
	return r
}

func (r *rehearsal) Normalize(ctx context.Context, zone string, set provider.RecordSet) (provider.RecordSet, error) {
	return normalize(ctx, r.Provider, zone, set)
}

func normalize(ctx context.Context, p provider.Provider, zone string, set provider.RecordSet) (provider.RecordSet, error) {
	if normalizer, ok := p.(provider.Normalizer); ok {
		return normalizer.Normalize(ctx, zone, set)
	}
	return set, nil
}

func (r *rehearsal) Apply(_ context.Context, _ string, changes []provider.Change) error {
	sets, records := &r.Quota.Sets, &r.Quota.Records
	moreSets, moreValues := growth(changes)
	sets.After, records.After = sets.After+moreSets, records.After+moreValues
	sets.Peak, records.Peak = max(sets.Peak, sets.After), max(records.Peak, records.After)
	r.Quota.Writes++
	return nil
}

// describe adds a step's changes of users' sets, once the view has them.
func (r *rehearsal) describe(step plan.Step) {
	adopts := false
	for _, change := range step.Changes {
		described := preview.Change{Action: preview.Update, Record: step.Record, Old: change.Old, New: change.New}
		switch set := change.Set(); {
		case record.Within(set.Name, record.MarkerLabel+"."+r.Name):
			adopts = adopts || change.Old == nil
			continue
		case step.Retires:
			continue
		case change.New == nil:
			described.Action = preview.Delete
		case change.Old == nil:
			described.Action = preview.Create
		case adopts && !step.Shared:
			described.Action = preview.Adopt
		}
		adopts = adopts && plan.KeyOf(*change.Set()) != step.Key
		r.Changes = append(r.Changes, described)
	}
	if set := r.zone.view.Set(step.Key); adopts {
		r.Changes = append(r.Changes, preview.Change{Action: preview.Adopt, Record: step.Record, Old: set, New: set})
	}
}

func (r *rehearsal) result() preview.Zone {
	if r.zone.view == nil {
		return preview.Zone{Name: r.Name, Problem: r.zone.err.Error()}
	}
	r.Unclaimed = r.zone.view.Unclaimed()
	r.Quota.Duration = leastTime(r.Quota.Rates, r.Quota.Writes)
	return r.Zone
}
