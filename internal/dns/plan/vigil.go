package plan

import (
	"iter"
	"maps"
	"slices"
	"time"
)

// An owner that has answered is alive and merely out of reach. Asking again costs three writes, so the wait doubles.
const (
	firstQuiet   = 10 * time.Second
	longestQuiet = time.Minute
)

// Stance is what an owner's marker says of who is alive.
type Stance struct {
	// Counter is raised to answer a charge.
	Counter uint64
	// Charges are against other owners.
	Charges map[string]Charge
}

// Charge says that an owner's addresses fail their probes. It stands until that owner's counter is higher than At.
type Charge struct {
	At uint64
	// Dead says that no answer came in time, and takes the addresses out of the set. Until then the owner is only suspect.
	Dead bool
}

func (s Stance) equal(other Stance) bool {
	return s.Counter == other.Counter && maps.Equal(s.Charges, other.Charges)
}

// against returns an owner's charge against another, and whether it has one that stands.
func (m ownedMarker) against(accused ownedMarker) (Charge, bool) {
	charge, ok := m.stance.Charges[accused.owner]
	return charge, ok && charge.At >= accused.stance.Counter
}

func presumedDead(accused ownedMarker, circle []ownedMarker) bool {
	return slices.ContainsFunc(circle, func(m ownedMarker) bool {
		charge, stands := m.against(accused)
		return stands && charge.Dead
	})
}

// Reach is what probes have shown. A higher one is better news.
type Reach int

// The reaches.
const (
	Down Reach = iota
	Unknown
	Up
)

// Sight is what an owner knows beside a fresh listing.
type Sight struct {
	Now time.Time
	// Patience is how long a living owner may take to read a charge and answer it.
	Patience time.Duration
	Reach    func(Target) Reach
}

// Best returns the best reach of any target, or Down if there is none.
func (s Sight) Best(targets []Target) (best Reach) {
	for _, target := range targets {
		best = max(best, s.Reach(target))
	}
	return best
}

// Watched yields the sets in which a record of this owner fails over.
func (z *Zone) Watched() iter.Seq[Key] { return maps.Keys(z.watched) }

// Targets returns where each owner at a name is probed. Both families
// count for both sets, since many clusters can reach only one of them.
func (z *Zone) Targets(name string) map[string][]Target {
	targets := map[string][]Target{}
	for _, m := range z.marked[name] {
		if z.watched[m.key] {
			for _, share := range z.Shares(m.key) {
				targets[share.Owner] = append(targets[share.Owner], share.Targets...)
			}
		}
	}
	return targets
}

// Vigil is one owner's watch over the others in one set. A dead cluster cannot withdraw itself, and probes alone cannot
// tell it from one behind a partition, so the zone is the channel: a suspect that can still read and write it is alive.
//
// Only the accuser keeps time, so clocks need not agree. The zero value is ready, and losing a Vigil only restarts its timers.
type Vigil struct {
	// counter is the highest that this owner has had, since a stale listing can show a lower.
	counter uint64
	doubts  map[string]doubt
}

// doubt is what an accuser remembers of another owner.
type doubt struct {
	// since is when a listing first showed the charge at. Only from then on can the suspect be expected to see it.
	since time.Time
	at    uint64
	// After an answer, no charge is made for quiet, which ends at resume.
	quiet  time.Duration
	resume time.Time
}

// Interrupt restarts the timers. It is for when the zone could not be read or written, as a suspect may not have been able to either.
func (v *Vigil) Interrupt() {
	for owner, d := range v.doubts {
		d.since = time.Time{}
		v.doubts[owner] = d
	}
}

// Look returns the stance that this owner's marker for a set should have. Call it after each listing.
func (v *Vigil) Look(z *Zone, key Key, sight Sight) Stance {
	m, _ := z.marker(key)
	mine, circle, targets := ownedMarker{z.owner.ID, m}, z.circle(m), z.Targets(key.Name)
	// An owner that cannot reach its own addresses may well deserve a charge, and its other probes prove nothing.
	self := Up
	if slices.ContainsFunc(m.parts, func(p part) bool { return p.failover != nil && p.failover.Port != 0 }) {
		self = sight.Best(targets[mine.owner])
	}

	v.counter = max(v.counter, m.stance.Counter)
	next, doubts := Stance{Charges: map[string]Charge{}}, map[string]doubt{}
	for _, theirs := range z.partners(m) {
		if charge, stands := theirs.against(mine); stands && self == Up {
			v.counter = max(v.counter, charge.At+1)
		}
		if !slices.ContainsFunc(theirs.parts, func(p part) bool { return len(p.targets()) > 0 }) {
			continue
		}
		d, reach := v.doubts[theirs.owner], sight.Best(targets[theirs.owner])
		charge, stands := mine.against(theirs)
		if _, made := m.stance.Charges[theirs.owner]; made && !stands && !sight.Now.Before(d.resume) {
			d.quiet = min(max(2*d.quiet, firstQuiet), longestQuiet)
			d.resume = sight.Now.Add(d.quiet)
		}
		if !stands || charge.At != d.at || self != Up || reach != Down {
			d.since = time.Time{}
		}
		switch {
		case stands && charge.Dead: // whatever probes say: a stranger may have been given the address
			next.Charges[theirs.owner] = charge
		case reach == Up:
			d = doubt{}
		case presumedDead(theirs, circle): // seconded, so that it outlasts the first accuser's marker
			next.Charges[theirs.owner] = Charge{At: theirs.stance.Counter, Dead: true}
		case self != Up, reach != Down:
		case stands:
			if d.since.IsZero() {
				d.since, d.at = sight.Now, charge.At
			}
			next.Charges[theirs.owner] = Charge{At: charge.At, Dead: sight.Now.Sub(d.since) >= sight.Patience}
		case !sight.Now.Before(d.resume):
			next.Charges[theirs.owner] = Charge{At: theirs.stance.Counter}
		}
		doubts[theirs.owner] = d
	}
	next.Counter, v.doubts = v.counter, doubts
	return next
}
