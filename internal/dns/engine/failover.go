package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/probe"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

// Owners speak to each other through the zone, so one with sets that fail over is listed often: every
// watchPeriod, or every watchCost for each set that it has. All owners must come to about the same period.
const (
	watchPeriod = 4 * time.Second
	watchCost   = 5 * time.Millisecond
)

// promptFailover is the longest that withdrawing a dead cluster, or a resolver's memory of it, lasts without a remark.
const promptFailover = 30 * time.Second

// watch is a zone's part in failover. The protocol is [plan.Vigil].
type watch struct {
	// prober is nil where no watch is kept, as in a rehearsal.
	prober  *probe.Prober
	vigils  map[plan.Key]*plan.Vigil
	stances map[plan.Key]plan.Stance
	// period is the time between listings that the vigils need, or 0 if there are none.
	period time.Duration
}

// look reads a fresh view for what to probe, and what this owner's markers should say of it.
func (z *zone) look(ctx context.Context) {
	if z.prober == nil {
		return
	}
	period := z.watchEvery()
	sight := plan.Sight{Now: z.listed, Patience: patience(period + z.took), Reach: z.prober.Reach}
	next := watch{prober: z.prober, vigils: map[plan.Key]*plan.Vigil{}, stances: map[plan.Key]plan.Stance{}}
	targets := map[plan.Target]bool{}
	for key := range z.view.Watched() {
		vigil := z.vigils[key]
		if vigil == nil {
			vigil = new(plan.Vigil)
		}
		next.vigils[key], next.stances[key], next.period = vigil, vigil.Look(z.view, key, sight), period
		for _, owners := range z.view.Targets(key.Name) {
			for _, target := range owners {
				targets[target] = true
			}
		}
	}
	z.watch = next
	z.prober.Set(ctx, targets)
}

func (z *zone) watchEvery() time.Duration {
	var sets int
	if z.view != nil {
		sets, _ = z.view.Size()
	}
	return max(min(max(watchPeriod, time.Duration(sets)*watchCost), z.interval), z.limits.ListInterval)
}

// expect is for a record that fails over. Until a listing shows its marker, only this keeps listings and retries as quick as other owners assume.
func (z *zone) expect() {
	if z.period == 0 {
		z.period = z.watchEvery()
		z.listBy(z.period)
	}
}

// patience leaves a suspect one period to see a charge, and one for its answer to be written and seen.
func patience(period time.Duration) time.Duration { return 2 * period }

// interrupt is for when the service fails or throttles.
func (w *watch) interrupt() {
	for _, vigil := range w.vigils {
		vigil.Interrupt()
	}
}

// Other owners take a silence for death, so neither a burst of records nor a slow zone may keep a watched one from being listed.

func (k *keeper) watchedFirst() []*zone {
	return slices.SortedFunc(maps.Values(k.zones), func(a, b *zone) int { return trueFirst(a.watched(), b.watched()) })
}

func (z *zone) watched() bool { return z.prober != nil && z.period > 0 }

// watchIsDue reports whether a pass should end, to let the next one list a watched zone.
func (k *keeper) watchIsDue() bool {
	for _, z := range k.zones {
		if z.watched() && z.asked == nil && !time.Now().Before(z.due) {
			return true
		}
	}
	return false
}

// patienceWith says when to stop waiting for a zone's listing, and see to a watched one. It is nil if there is none.
func (k *keeper) patienceWith(slow *zone) <-chan time.Time {
	const least = 100 * time.Millisecond
	var waits []time.Duration
	for _, z := range k.zones {
		if z != slow && z.watched() {
			waits = append(waits, max(time.Until(z.due), least))
		}
	}
	if len(waits) == 0 || slow.view == nil && slow.err == nil { // with neither, there is nothing to say of its records
		return nil
	}
	return time.After(slices.Min(waits))
}

// unreachable reports whether a share is probed, and fails.
func (w *watch) unreachable(share plan.Share) bool {
	return w.prober != nil && len(share.Targets) > 0 && plan.Sight{Reach: w.prober.Reach}.Best(share.Targets) == plan.Down
}

// owners describes the set of a record that fails over.
func (z *zone) owners(e *entry, integration string) (owners []v1alpha1.DNSSetOwner) {
	if e.claim.Failover == nil || z.view == nil {
		return nil
	}
	for _, share := range z.view.Shares(plan.KeyOf(e.claim.Set)) {
		owners = append(owners, v1alpha1.DNSSetOwner{
			Integration: integration, Owner: share.Owner, Addresses: share.Values, State: share.State, Unreachable: z.unreachable(share),
		})
	}
	return owners
}

// judgeFailover is the verdict on a record that fails over, once its set is as the markers make it.
func (z *zone) judgeFailover(e *entry) (state, *kube.Waiting) {
	key := plan.KeyOf(e.claim.Set)
	shares := z.view.Shares(key)
	mine := shares[slices.IndexFunc(shares, func(s plan.Share) bool { return s.Owner == z.owner.ID && s.Record == e.claim.Record })]
	inSet := record.Values(*z.view.Set(key))
	last := !slices.ContainsFunc(shares, func(s plan.Share) bool { return s.State == v1alpha1.DNSServing }) &&
		slices.ContainsFunc(mine.Values, func(value string) bool { return slices.Contains(inSet, value) })
	addresses := fmt.Sprintf("%.300s", strings.Join(mine.Values, ", "))

	switch {
	case last:
		return served, kube.Waitf(v1alpha1.ReasonLastAddress, "%s is %s, but stays in the set because no other %s address of %s serves; it leaves as soon as one does",
			addresses, mine.State, key.Type, key.Name)
	case mine.State == v1alpha1.DNSDead:
		return blocked, kube.Waitf(v1alpha1.ReasonPresumedDead, "another cluster got no answer from %s or from this cluster, and withdrew it; "+
			"it returns once the provider's pod here can reach it on port %d", addresses, e.claim.Failover.Port)
	case mine.State != v1alpha1.DNSServing:
		return served, kube.Waitf(string(mine.State), "%s is withdrawn from the set, and %s answers with other addresses", addresses, key.Name)
	case z.unreachable(mine) && plan.Sight{Reach: z.prober.Reach}.Best(z.view.Targets(key.Name)[z.owner.ID]) == plan.Down:
		return served, kube.Waitf(v1alpha1.ReasonProbeFails, "the provider's pod cannot reach %s on port %d, so this cluster withdraws no dead one, and does not "+
			"object to being withdrawn; let the pod connect there", addresses, e.claim.Failover.Port)
	}
	if causes := z.slowness(e); len(causes) > 0 {
		return served, kube.Waitf(v1alpha1.ReasonSlowFailover, "the zone holds the record, but failover is slow: %s", strings.Join(causes, "; "))
	}
	return served, nil
}

// slowness names what defeats failover, and the fix.
func (z *zone) slowness(e *entry) (causes []string) {
	const other = "use a zone at another provider"
	switch ttl := z.view.Set(plan.KeyOf(e.claim.Set)).TTL; {
	case time.Duration(ttl)*time.Second <= promptFailover:
	case ttl == z.limits.MinTTL:
		causes = append(causes, fmt.Sprintf("resolvers keep a withdrawn address for %d s, the provider's least TTL (%s)", ttl, other))
	default:
		causes = append(causes, fmt.Sprintf("resolvers keep a withdrawn address for the TTL of %d s (lower it)", ttl))
	}
	// A charge is made at a listing, and its clock starts at the next, which comes early.
	period := z.period + z.took.Truncate(time.Second)
	if wait := probe.Detection + period + soonestListing + patience(period); wait > promptFailover {
		why := "the zone is too large or slow to be listed often (give these names a zone of their own)"
		if z.period == z.limits.ListInterval {
			why = "the provider allows few listings (" + other + ")"
		}
		causes = append(causes, fmt.Sprintf("a dead cluster stays for up to %.0f s, since %s", wait.Round(10*time.Second).Seconds(), why))
	}
	for _, rate := range z.limits.Writes {
		if rate.Calls > 0 && rate.Per/time.Duration(rate.Calls) > promptFailover/3 {
			return append(causes, fmt.Sprintf("the provider allows only %d writes in %.0f s, and a withdrawal takes two (%s)", rate.Calls, rate.Per.Seconds(), other))
		}
	}
	return causes
}
