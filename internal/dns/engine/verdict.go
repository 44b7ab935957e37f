package engine

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
)

const (
	reasonNotAllowed  = "NotAllowed"
	reasonUnavailable = "ZoneUnavailable"
	reasonRejected    = "Rejected"
	reasonThrottled   = "Throttled"
	reasonObserved    = "Observed"
	reasonSetFull     = "SetFull"
)

// state is where a record stands with this integration.
type state int32

const (
	pending  state = iota // it is about to be written or removed, and its status can wait for that
	blocked               // it cannot be served, or cannot be removed
	unknown               // its zone cannot be read
	unsaved               // it will be written as soon as it has the finalizer
	served                // the zone holds it
	released              // it wants nothing here, and nothing more will be removed for it
)

// version is one wish of a record: a generation, and what its ConfigMaps held.
type version struct {
	uid        types.UID
	generation int64
	found      *v1alpha1.DNSFoundTargets
}

func versionOf(rec *v1alpha1.DNSRecord) version {
	return version{rec.UID, rec.Generation, rec.Status.TargetsFrom}
}

func (v version) is(w version) bool {
	return v.uid == w.uid && v.generation == w.generation && (v.found == w.found || reflect.DeepEqual(v.found, w.found))
}

// verdict is what a pass found about one version of a record.
type verdict struct {
	version
	place place
	state state
	// holders counts the record's finalizers.
	holders int32
	// why explains the states blocked and unknown, and the state served if there is more to say than that.
	why        *kube.Waiting
	published  []v1alpha1.DNSPublishedSet
	remoteInfo map[string]string
	owners     []v1alpha1.DNSSetOwner
}

func (v verdict) equal(w verdict) bool {
	return v.is(w.version) && v.place == w.place && v.state == w.state &&
		(v.why == w.why || v.why != nil && w.why != nil && *v.why == *w.why) &&
		slices.Equal(v.published, w.published) && maps.Equal(v.remoteInfo, w.remoteInfo) && reflect.DeepEqual(v.owners, w.owners)
}

// shownBy reports whether a record is served, or is no business of this integration, and its status says just that.
func (v verdict) shownBy(rec *v1alpha1.DNSRecord, integration string) bool {
	if v.state == released {
		return !slices.Contains(status.Holders(rec), integration) && !slices.Contains(status.Reporters(rec), integration)
	}
	cond := status.Current(rec, integration)
	others := func(set v1alpha1.DNSPublishedSet) bool { return set.Integration != integration }
	return v.state == served && v.why == nil && v.owners == nil && cond != nil && cond.Reason == "Ready" && kube.NotReady(rec) == "" &&
		slices.Equal(slices.DeleteFunc(slices.Clone(rec.Status.Published), others), v.published) && maps.Equal(rec.Status.RemoteInfo[integration], v.remoteInfo)
}

// held returns the sets that the markers of all listed zones give to a record.
func (p *pass) held(name string) []v1alpha1.DNSPublishedSet {
	var sets []v1alpha1.DNSPublishedSet
	for _, z := range p.zones {
		if z.view == nil {
			continue
		}
		for _, key := range z.view.Held(name) {
			sets = append(sets, v1alpha1.DNSPublishedSet{Integration: p.integration.Name, Zone: z.name, Name: key.Name, RecordType: key.Type, SetIdentifier: key.SetID})
		}
	}
	return sets
}

// rememberedInfo returns the remote info that was last reported for a record, if it held a set then.
func (p *pass) rememberedInfo(e *entry, key plan.Key) map[string]string {
	published, info := e.Status.Published, e.Status.RemoteInfo[p.integration.Name]
	if last := p.verdict(e.claim.Record); last.uid == e.UID {
		published, info = last.published, last.remoteInfo
	}
	for _, set := range published {
		if set.Integration == p.integration.Name && key == (plan.Key{Name: set.Name, Type: set.RecordType, SetID: set.SetIdentifier}) {
			return info
		}
	}
	return nil
}

// judge returns the verdict on a record once its places are settled, or nil if it does not exist.
func (p *pass) judge(e *entry) *verdict {
	if e == nil {
		return nil
	}
	v := &verdict{version: versionOf(e.DNSRecord), place: e.place, holders: int32(len(e.Finalizers)), published: p.held(e.claim.Record)}
	// Where a zone cannot be read, the status remembers what the record holds there.
	var unreadable error
	for _, set := range e.Status.Published {
		if z := p.zones[set.Zone]; set.Integration == p.integration.Name && z != nil && z.view == nil {
			v.published, unreadable = append(v.published, set), z.err
		}
	}
	if status.SortPublished(v.published); slices.Equal(v.published, e.Status.Published) {
		v.published = e.Status.Published // one copy is enough
	}
	for _, held := range v.published {
		key := plan.Key{Name: held.Name, Type: held.RecordType, SetID: held.SetIdentifier}
		if v.remoteInfo != nil && key != plan.KeyOf(e.claim.Set) {
			continue // of two sets, the status describes the one that is wanted
		}
		v.remoteInfo = p.rememberedInfo(e, key)
		if view := p.zones[held.Zone].view; view != nil {
			if set := view.Set(key); set != nil && set.RemoteInfo != nil {
				v.remoteInfo = set.RemoteInfo
			}
		}
	}
	if e.place == (place{}) {
		v.state, v.why = p.judgeLeaving(e, v.published, unreadable)
	} else {
		z := p.zones[e.place.zone]
		v.owners = z.owners(e, p.integration.Name)
		if v.state, v.why = p.judgeWanting(e, z); v.holders < p.verdict(e.claim.Record).holders {
			z.doubt() // an integration that has let go of the record may have done so in this very zone
		}
	}
	return v
}

func (p *pass) judgeWanting(e *entry, z *zone) (state, *kube.Waiting) {
	switch rejection := p.rejection(e.claim.Record); {
	case e.unfit != nil && e.unfit.Reason == status.ReasonPending:
		return pending, e.unfit
	case e.unfit != nil:
		return blocked, e.unfit
	case z.view == nil:
		return unknown, kube.Waitf(reasonUnavailable, "%v", z.err)
	case p.integration.Spec.Policy == v1alpha1.DNSPolicyObserve:
		return observe(e, z)
	case rejection != nil:
		return blocked, kube.Waitf(reasonRejected, "%v", rejection)
	case e.refusal != nil:
		if !p.verdict(e.claim.Record).is(versionOf(e.DNSRecord)) {
			z.doubt() // what is in the way may have gone since the last listing
		}
		if e.refusal.Reason == plan.ReasonNotOwned && e.Spec.Adopt {
			return blocked, kube.Waitf(plan.ReasonNotOwned, "%s exists and has no ownership marker, and the namespace %s may not adopt it; "+
				"an administrator can grant that with adopt in the DNSIntegration's spec.allow", plan.KeyOf(e.claim.Set), e.Namespace)
		}
		return blocked, &kube.Waiting{Reason: e.refusal.Reason, Message: e.refusal.Message}
	case !e.claim.Saved:
		return unsaved, nil
	case !z.view.Serves(e.claim):
		return waitingFor(z)
	}
	return p.judgeServed(e, z)
}

var reasonPattern = regexp.MustCompile(`^[A-Za-z]\w{0,63}$`)

func (p *pass) judgeServed(e *entry, z *zone) (state, *kube.Waiting) {
	if z.view.Crowded(e.claim) {
		return blocked, kube.Waitf(reasonSetFull, "this provider takes %d values in a set, and %s has that many already; "+
			"remove some, use another name, or raise the limit if the service has a setting for it", z.limits.MaxValues, plan.KeyOf(e.claim.Set))
	}
	if e.claim.Failover != nil {
		if state, why := z.judgeFailover(e); why != nil {
			return state, why
		}
	}
	if n := p.noted(e.claim.Record, e); n != nil && n.staged != nil && (n.staged.Ready || !z.listed.After(n.stagedAt)) {
		why := kube.Waitf(n.staged.Reason, "%.1000s", n.staged.Message)
		if !reasonPattern.MatchString(why.Reason) { // the API server would refuse the whole status
			why.Reason = "Staged"
		}
		if n.staged.Ready {
			return served, why
		}
		return blocked, why
	}
	if len(e.unused) > 0 {
		return served, kube.Waitf("PropertiesUnused", "the zone holds the record, but this provider has no use for the properties %.500s", strings.Join(e.unused, ", "))
	}
	return served, nil
}

// observe compares a record with its zone.
func observe(e *entry, z *zone) (state, *kube.Waiting) {
	const policy = "the policy Observe writes nothing"
	var would string
	if e.refusal != nil {
		would = "; under Sync it would be refused: " + e.refusal.Message
	}
	have := z.view.Set(plan.KeyOf(e.claim.Set))
	switch {
	case have == nil:
		return blocked, kube.Waitf(reasonObserved, "the zone lacks the record, and %s%s", policy, would)
	case record.Matches(*have, e.claim.Set), z.view.Serves(e.claim):
		return served, kube.Waitf(reasonObserved, "the zone has the record as it is asked for, and %s%s", policy, would)
	}
	return blocked, kube.Waitf(reasonObserved, "the zone has other values, another TTL or other properties, and %s%s; `skein dns plan` shows the difference", policy, would)
}

func waitingFor(z *zone) (state, *kube.Waiting) {
	if z.throttled {
		return blocked, kube.Waitf(reasonThrottled, "the zone %s has used up the writes that the DNS service allows for now; the change follows when it allows more", z.name)
	}
	return pending, nil
}

// judgeLeaving is the verdict on a record that wants nothing of this integration.
func (p *pass) judgeLeaving(e *entry, published []v1alpha1.DNSPublishedSet, unreadable error) (state, *kube.Waiting) {
	// A pod that stopped between writing a set and writing the status left only the spec to say where.
	if z := p.zones[p.routes.Find(&e.Spec).Zone]; z != nil && z.view == nil {
		unreadable = z.err
	}
	const stuck = "cannot remove the record: %v. To leave it in the zone instead, remove the finalizer %s"
	policy, finalizer := p.integration.Spec.Policy, status.Finalizer(p.integration.Name)
	switch rejection := p.rejection(e.claim.Record); {
	case !e.claim.Saved, policy == v1alpha1.DNSPolicyUpsertOnly, policy == v1alpha1.DNSPolicyObserve:
		return released, nil
	case unreadable != nil:
		return blocked, kube.Waitf(reasonUnavailable, stuck, unreadable, finalizer)
	case rejection != nil:
		return blocked, kube.Waitf(reasonRejected, stuck, rejection, finalizer)
	case len(published) == 0:
		return released, nil
	case p.withheld[e.claim.Record]:
		return blocked, kube.Waitf(status.ReasonDeletesHeld, stuck, "more sets are to go than maxDeletes allows; the DNSIntegration's Ready condition says how to agree", finalizer)
	case p.standing(e.claim.Record) == plan.Moving:
		return blocked, kube.Waitf(status.ReasonMoving, "%s stays until the record is served in its new place", published[0].Name)
	}
	if z := p.zones[published[0].Zone]; z.backlog[published[0].Name] {
		return waitingFor(z)
	}
	return blocked, kube.Waitf("HandingOver", "waiting for another DNSRecord to take over %s", published[0].Name)
}
