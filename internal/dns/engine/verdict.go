package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
)

const (
	reasonUnavailable = "ZoneUnavailable"
	reasonRejected    = "Rejected"
)

// state is where a record stands with this integration.
type state int

const (
	blocked  state = iota // it cannot be served, or cannot be removed
	unknown               // its zone cannot be read
	unsaved               // it will be written as soon as it has the finalizer
	served                // the zone holds it
	released              // it wants nothing here, and holds nothing
)

// verdict is what a pass found about one generation of a record.
type verdict struct {
	uid        types.UID
	generation int64
	place      place
	state      state
	// problem explains the states blocked and unknown.
	problem   kube.Waiting
	published []v1alpha1.DNSPublishedSet
}

func (v verdict) equal(w verdict) bool {
	return v.uid == w.uid && v.generation == w.generation && v.place == w.place &&
		v.state == w.state && v.problem == w.problem && slices.Equal(v.published, w.published)
}

// held returns the sets that the markers of all listed zones give to a record.
func (p *pass) held(name string) []v1alpha1.DNSPublishedSet {
	var sets []v1alpha1.DNSPublishedSet
	for _, z := range p.zones {
		if z.view == nil {
			continue
		}
		for _, key := range z.view.Held(name) {
			sets = append(sets, v1alpha1.DNSPublishedSet{Integration: p.Integration, Zone: z.name, Name: key.Name, RecordType: key.Type})
		}
	}
	return sets
}

// judge returns the verdict on a record once its places are settled, or nil if it does not exist.
func (p *pass) judge(e *entry) *verdict {
	if e == nil {
		return nil
	}
	v := &verdict{uid: e.UID, generation: e.Generation, place: e.place, published: p.held(e.claim.Record)}
	// Where a zone cannot be read, the status remembers what the record holds there.
	var unreadable error
	for _, set := range e.Status.Published {
		if z := p.zones[set.Zone]; set.Integration == p.Integration && z != nil && z.view == nil {
			v.published, unreadable = append(v.published, set), z.err
		}
	}
	status.SortPublished(v.published)
	if e.place == (place{}) {
		p.judgeLeaving(e, v, unreadable)
		return v
	}

	z := p.zones[e.place.zone]
	switch rejection := p.rejected[e.claim.Record]; {
	case e.invalid != nil:
		v.problem = *kube.Waitf("Invalid", "%v", e.invalid)
	case z.view == nil:
		v.state, v.problem = unknown, *kube.Waitf(reasonUnavailable, "%v", z.err)
	case rejection != nil:
		v.problem = *kube.Waitf(reasonRejected, "%v", rejection)
	case e.refusal != nil:
		v.problem = kube.Waiting{Reason: e.refusal.Reason, Message: e.refusal.Message}
		if last, _ := p.verdict(e.claim.Record); last.uid != e.UID || last.generation != e.Generation {
			z.doubt() // what is in the way may have gone since the last listing
		}
	case !e.claim.Saved:
		v.state = unsaved
	default:
		v.state = served
	}
	return v
}

// judgeLeaving completes the verdict on a record that wants nothing of this integration.
func (p *pass) judgeLeaving(e *entry, v *verdict, unreadable error) {
	// A pod that stopped between writing a set and writing the status left only the spec to say where.
	if z := p.zones[p.routes.Find(&e.Spec).Zone]; z != nil && z.view == nil {
		unreadable = z.err
	}
	const stuck = "cannot remove the record: %v. To leave it in the zone instead, remove the finalizer %s"
	switch rejection, finalizer := p.rejected[e.claim.Record], status.Finalizer(p.Integration); {
	case !e.claim.Saved:
		v.state = released
	case unreadable != nil:
		v.problem = *kube.Waitf(reasonUnavailable, stuck, unreadable, finalizer)
	case rejection != nil:
		v.problem = *kube.Waitf(reasonRejected, stuck, rejection, finalizer)
	case len(v.published) > 0:
		v.problem = *kube.Waitf("HandingOver", "waiting for another DNSRecord to take over %s", v.published[0].Name)
	default:
		v.state = released
	}
}
