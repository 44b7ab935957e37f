package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/provider"
)

// place is a name in a zone: the unit that package plan decides on.
type place struct{ zone, name string }

// entry is a DNSRecord as one pass sees it.
type entry struct {
	*v1alpha1.DNSRecord
	// place is where the record wants a set. It is zero if the record is being deleted, or goes to other integrations.
	place place
	claim plan.Claim
	// unused are the properties that the provider does not read.
	unused []string
	// unfit says why the record makes no claim, and refusal why its claim was not granted.
	unfit   *kube.Waiting
	refusal *plan.Refusal
}

func (p *pass) newEntry(ctx context.Context, name string, rec *v1alpha1.DNSRecord) *entry {
	e := &entry{DNSRecord: rec, claim: plan.Claim{
		Record:  name,
		Created: rec.CreationTimestamp.Time,
		Saved:   slices.Contains(rec.Finalizers, status.Finalizer(p.integration.Name)),
	}}
	route := p.routes.Find(&rec.Spec)
	if !rec.DeletionTimestamp.IsZero() || !slices.Contains(route.Integrations, p.integration.Name) {
		return e
	}
	e.place = place{route.Zone, record.FQDN(&rec.Spec)}
	allowed, mayAdopt := record.Granted(p.integration.Spec.Allow, rec.Namespace, e.place.name)
	if strings.EqualFold(rec.Spec.RecordType, "NS") { // a delegation takes every name below it too
		below, _ := record.Granted(p.integration.Spec.Allow, rec.Namespace, "*."+e.place.name)
		if allowed && !below {
			e.unfit = kube.Waitf(reasonNotAllowed, "an NS record delegates all names below it; an administrator can grant *.%s in the DNSIntegration's spec.allow", e.place.name)
			return e
		}
	}
	e.claim.Adopt = rec.Spec.Adopt && mayAdopt
	if rec.Spec.Shared {
		e.claim.Shared, e.claim.Failover = rec.Namespace, rec.Spec.Failover.DeepCopy()
	}
	if f := e.claim.Failover; f != nil {
		if p.zones[route.Zone].expect(); f.Port != 0 {
			f.Protocol = cmp.Or(f.Protocol, v1alpha1.DNSProbeTCP)
		}
	}
	found, problem := status.FoundTargets(rec)
	if !allowed {
		e.unfit = kube.Waitf(reasonNotAllowed, "the namespace %s may not have %s; an administrator can grant it in the DNSIntegration's spec.allow", rec.Namespace, e.place.name)
	} else if problem != nil {
		e.unfit = problem
	} else if err := p.makeSet(ctx, e, found, p.zones[route.Zone]); err != nil {
		e.unfit = kube.Waitf(status.ReasonInvalid, "%v", err)
	}
	return e
}

// makeSet completes an entry's claim with the set that it asks for, as the provider would list it.
func (p *pass) makeSet(ctx context.Context, e *entry, found []string, z *zone) error {
	spec := e.Spec
	spec.Targets = append(slices.Clip(spec.Targets), found...)
	set, err := record.Set(&spec, z.name)
	if err != nil || z.view == nil {
		return err
	}
	if inherited := z.view.Inherited(e.claim.Record, plan.KeyOf(set), e.claim.Adopt); len(inherited) > 0 && !e.Spec.Shared {
		e.claim.Kept = maps.Clone(inherited)
		for own := range set.Properties {
			maps.DeleteFunc(e.claim.Kept, func(name, _ string) bool { return strings.EqualFold(name, own) })
		}
		set.Properties = maps.Clone(e.claim.Kept)
		maps.Copy(set.Properties, e.Spec.Properties)
	}
	if set, e.unused, err = record.Fit(set, z.limits); err != nil {
		return err
	}
	if have := z.view.Set(plan.KeyOf(set)); z.limits.OptionalTTL && e.Spec.TTL == nil && have != nil && have.TTL == 0 {
		set.TTL = 0
	}
	e.claim.Set = set
	normalizer, ok := z.provider.(provider.Normalizer)
	if !ok {
		return nil
	}
	n := p.note(e.claim.Record, e)
	if n.wanted == nil || plan.KeyOf(*n.wanted) != plan.KeyOf(set) || !record.Matches(*n.wanted, set) {
		normal, err := normalizer.Normalize(ctx, z.name, set)
		switch {
		case errors.Is(err, provider.ErrRejected):
			return err
		case err != nil:
			z.fail(ctx, err)
			return nil
		case plan.KeyOf(normal) != plan.KeyOf(set):
			return errors.New("the provider would keep this record as " + plan.KeyOf(normal).String() + "; write it that way")
		}
		if n.wanted, n.normal = &set, &set; !record.Matches(normal, set) {
			n.normal = &normal
		}
	}
	e.claim.Set = *n.normal
	return nil
}

// note returns the note on a record's present version. The entry is nil if there is no record.
func (k *keeper) note(name string, e *entry) *note {
	n := k.noted(name, e)
	if n == nil {
		if n = new(note); e != nil {
			n.version = versionOf(e.DNSRecord)
		}
		k.notes[name] = n
	}
	return n
}

// noted is like note, but returns nil rather than make one.
func (k *keeper) noted(name string, e *entry) *note {
	if n := k.notes[name]; n != nil && (e == nil && n.uid == "" || e != nil && n.is(versionOf(e.DNSRecord))) {
		return n
	}
	return nil
}
