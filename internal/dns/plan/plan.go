// Package plan decides what to write to a zone. It is pure: no client, no
// provider and no clock.
//
// Ownership is a TXT marker beside each set (marker.go), and a [Zone] is a
// listing indexed by those markers (zone.go). [Decide] looks at one name and
// returns the next steps there; its caller applies them and asks again until
// there are none. What always holds:
//
//   - A set is changed or deleted only if this owner's marker holds it, and
//     another Skein's marker is never touched.
//   - A shared set is the union of what its markers list, less the addresses that
//     are withdrawn or dead, unless that would leave none (shared.go, vigil.go).
//   - A set that exists gets a marker only if its record may adopt it, or it is
//     that of the external-dns which this owner succeeds (externaldns.go).
//   - A set is deleted only because an existing record gives it up or needs its
//     name. A record that is merely absent, as in a cluster that is being
//     rebuilt, causes no delete.
//   - A record that moves keeps its old set until the new one is served.
package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// Claim is a record's wish for a set.
type Claim struct {
	// Record is the DNSRecord's namespace/name.
	Record  string
	Created time.Time
	// Set is as the provider would list it.
	Set provider.RecordSet
	// Kept are those of its properties that come from [Zone.Inherited].
	Kept map[string]string
	// Shared is the record's namespace if it shares the set, and otherwise "".
	Shared string
	// Failover is the record's, if it has one, with a protocol if it has a port.
	Failover *v1alpha1.DNSFailover
	// Adopt lets it take a set that has no owner.
	Adopt bool
	// Saved says that the record's finalizer is saved. Until it is, the claim
	// keeps its place in line, but nothing is written for it.
	Saved bool
}

// Standing says what is to become of the sets that a record holds and does not claim.
type Standing int

const (
	// Absent is a record that does not exist. Its sets stay until another record wants them.
	Absent Standing = iota
	// Stuck is a record whose wish is invalid, incomplete or rejected. It keeps its sets against all others.
	Stuck
	// Moving is a record whose new set is not yet served. Its sets stay until another record wants them.
	Moving
	// Leaving is a record that is being deleted, or is served elsewhere. Its sets go.
	Leaving
)

// Snapshot is all that bears on one name.
type Snapshot struct {
	Zone *Zone
	Name string
	// Claims are all the claims on sets at the name.
	Claims []Claim
	// Standing is asked about the records that markers at the name refer to.
	Standing func(record string) Standing
	// Stances are what the vigils want this owner's markers to say. A marker with none keeps its own.
	Stances map[Key]Stance
	// UpsertOnly forbids the deletion of sets.
	UpsertOnly bool
}

// Step is changes that belong together, made for one record and one set.
type Step struct {
	Record  string
	Key     Key
	Changes []provider.Change
	// Deletes says that the record's values go, and nothing takes their place.
	Deletes bool
	// Retires says that the changes only delete markers of external-dns.
	Retires bool
	// Shared says that other owners write the set too, and Shrinks that the step takes
	// something out of it, which is safe only if their markers have just been read.
	Shared, Shrinks bool
	// Urgent says that other owners are timing the step.
	Urgent bool
}

// Decision is what [Decide] found.
type Decision struct {
	// Steps are the next things to do at the name, or none if it is settled.
	// Once it is, every saved claim that is not refused is served.
	Steps []Step
	// Refused holds the claims that cannot be granted, by record.
	Refused map[string]*Refusal
}

// Decide returns the next steps at one name. No step depends on another, there
// or at any other name, so steps can be batched and split freely.
func Decide(s Snapshot) Decision {
	var d Decision
	var granted []Claim
	for _, c := range s.inLine() {
		if refusal := s.refuse(c, granted); refusal != nil {
			if d.Refused == nil {
				d.Refused = map[string]*Refusal{}
			}
			d.Refused[c.Record] = refusal
			continue
		}
		granted = append(granted, c)
		if len(d.Steps) == 0 && c.Saved {
			d.Steps = s.grant(c)
		}
	}
	if len(d.Steps) == 0 {
		d.Steps = s.retire()
	}
	if len(d.Steps) == 0 {
		d.Steps = s.release(granted)
	}
	if len(d.Steps) == 0 {
		d.Steps = s.attest()
	}
	return d
}

// inLine orders the claims: those that hold their set as they ask, those that hold it, and then the older.
func (s Snapshot) inLine() []Claim {
	rank := func(c Claim) int {
		m, _ := s.Zone.marker(KeyOf(c.Set))
		switch {
		case !m.names(c.Record):
			return 2
		case m.shared != c.Shared:
			return 1
		}
		return 0
	}
	return slices.SortedFunc(slices.Values(s.Claims), func(a, b Claim) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Created.Compare(b.Created), cmp.Compare(a.Record, b.Record))
	})
}

// grant returns the step that serves a claim, or none if it is served. Whatever still clashes
// with it is this owner's and no longer wanted. That goes in the same step, just before the
// new set comes, so that the name answers throughout, or nearly where there is no batch.
func (s Snapshot) grant(c Claim) []Step {
	key := KeyOf(c.Set)
	m, _ := s.Zone.marker(key)
	step := Step{Record: c.Record, Key: key, Changes: s.Zone.publish(m.with(c), c.Set), Shared: c.Shared != "" || m.shared != ""}
	if len(step.Changes) == 0 {
		return nil
	}
	if last := step.Changes[len(step.Changes)-1]; step.Shared && last.Old != nil && KeyOf(*last.Old) == key {
		dropped := func(value string) bool { return !slices.Contains(last.New.Values, value) }
		step.Shrinks = slices.ContainsFunc(record.Values(*last.Old), dropped)
	}
	newSet := len(step.Changes) - 1
	for _, other := range s.clashes(key, nil) {
		gone := s.Zone.withdraw(other)
		step.Changes = append(slices.Insert(step.Changes, newSet, gone[:len(gone)-1]...), gone[len(gone)-1])
		if theirs, _ := s.Zone.marker(other); theirs.shared != "" {
			step.Shared, step.Shrinks = true, true
		}
	}
	return []Step{step}
}

// retire returns a step that deletes the markers of external-dns for a set that this owner has taken over.
func (s Snapshot) retire() []Step {
	for _, m := range s.Zone.marked[s.Name] {
		rec := m.parts[0].record
		if changes := s.Zone.retire(m.key); len(changes) > 0 && !s.UpsertOnly && s.Standing(rec) != Stuck {
			return []Step{{Record: rec, Key: m.key, Changes: changes, Retires: true}}
		}
	}
	return nil
}

// release returns the steps that give up sets, values and markers which have no more use.
func (s Snapshot) release(granted []Claim) (steps []Step) {
	for _, m := range s.Zone.marked[s.Name] {
		wanted := slices.ContainsFunc(granted, wants(m.key))
		if wanted && m.shared == "" {
			continue
		}
		_, lost := s.Zone.rival(m.key, m.shared)
		step := Step{Key: m.key, Shared: m.shared != "", Shrinks: m.shared != ""}
		var staying []part
		for _, p := range m.parts {
			if s.stays(m, p, lost, wanted) {
				staying = append(staying, p)
			} else if step.Record == "" {
				step.Record = p.record
			}
		}
		switch {
		case step.Record == "", lost && len(staying) > 0:
			continue
		case lost, m.shared == "":
			step.Changes = s.Zone.withdraw(m.key)
		default:
			step.Changes = s.Zone.leave(m, staying)
		}
		step.Deletes = slices.ContainsFunc(step.Changes, func(change provider.Change) bool { return KeyOf(*change.Set()) == m.key && change.Old != nil })
		steps = append(steps, step)
	}
	return steps
}

// stays reports whether a record keeps its part of a marker.
func (s Snapshot) stays(m marker, p part, lost, wanted bool) bool {
	claims := func(c Claim) bool { return c.Record == p.record && KeyOf(c.Set) == m.key }
	switch standing := s.Standing(p.record); {
	case standing == Stuck:
		return true
	case lost:
		return false
	case slices.ContainsFunc(s.Claims, claims):
		return true
	case s.Zone.Set(m.key) == nil, m.shared != "" && len(p.values) == 0:
		return false
	case s.UpsertOnly && !wanted:
		return true
	default:
		return standing == Moving || standing == Absent && !wanted
	}
}

// attest returns the steps that change what markers say of who is alive.
func (s Snapshot) attest() (steps []Step) {
	for _, m := range s.Zone.marked[s.Name] {
		stance, wanted := s.Stances[m.key]
		if !wanted || stance.equal(m.stance) {
			continue
		}
		speaker := slices.IndexFunc(m.parts, func(p part) bool { return p.failsOver() && s.Standing(p.record) != Stuck })
		if _, lost := s.Zone.rival(m.key, m.shared); speaker >= 0 && !lost {
			m.stance = stance
			steps = append(steps, Step{Record: m.parts[speaker].record, Key: m.key, Changes: s.Zone.amend(m), Shared: true, Shrinks: true, Urgent: true})
		}
	}
	return steps
}

func wants(key Key) func(Claim) bool {
	return func(c Claim) bool { return KeyOf(c.Set) == key }
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type), cmp.Compare(a.SetID, b.SetID))
}
