// Package plan decides what to write to a zone. It is pure: no client, no
// provider and no clock.
//
// Ownership is a TXT marker beside each set (marker.go), and a [Zone] is a
// listing indexed by those markers (zone.go). [Decide] looks at one name and
// returns the next step there; its caller applies the step and asks again until
// there is none. What always holds:
//
//   - A set is changed or deleted only if this owner's marker holds it, and
//     another owner's marker is never touched.
//   - A set is deleted only because an existing record gives it up or needs its
//     name. A record that is merely absent, as in a cluster that is being
//     rebuilt, causes no delete.
//   - A record that moves keeps its old set until the new one is served.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skein-project/skein/provider"
)

// Claim is a record's wish for a set.
type Claim struct {
	// Record is the DNSRecord's namespace/name.
	Record  string
	Created time.Time
	// Set is in canonical form.
	Set provider.RecordSet
	// Saved says that the record's finalizer is saved. Until it is, the claim
	// keeps its place in line, but nothing is written for it.
	Saved bool
}

// Standing says what is to become of the sets that a record holds and does not claim.
type Standing int

const (
	// Absent is a record that does not exist. Its sets stay until another record wants them.
	Absent Standing = iota
	// Stuck is a record whose wish is invalid or was rejected. It keeps its sets against all others.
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
}

// Step is changes that belong together, made for one record.
type Step struct {
	Record  string
	Changes []provider.Change
}

// Refusal says why a claim is not granted.
type Refusal struct{ Reason, Message string }

// The reasons of a [Refusal].
const (
	ReasonHeld          = "Held"
	ReasonNotOwned      = "NotOwned"
	ReasonCNAMEConflict = "CNAMEConflict"
	ReasonDelegated     = "Delegated"
)

// Decision is what [Decide] found.
type Decision struct {
	// Step is the next thing to do at the name, or nil if it is settled.
	// Once it is, every saved claim that is not refused is served.
	Step *Step
	// Refused holds the claims that cannot be granted, by record.
	Refused map[string]*Refusal
}

// Decide returns the next step at one name. There is only ever one, so steps
// at different names are independent, and can be batched and split freely.
func Decide(s Snapshot) Decision {
	d := Decision{Refused: map[string]*Refusal{}}
	var granted []Claim
	for _, c := range s.inLine() {
		if refusal := s.refuse(c, granted); refusal != nil {
			d.Refused[c.Record] = refusal
			continue
		}
		granted = append(granted, c)
		if d.Step == nil && c.Saved {
			d.Step = s.grant(c)
		}
	}
	if d.Step == nil {
		d.Step = s.release(granted)
	}
	return d
}

// inLine orders the claims: those that hold their set, and then the older.
func (s Snapshot) inLine() []Claim {
	rank := func(c Claim) int {
		if m, ok := s.Zone.marker(keyOf(c.Set)); ok && m.record == c.Record {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(slices.Values(s.Claims), func(a, b Claim) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Created.Compare(b.Created), cmp.Compare(a.Record, b.Record))
	})
}

// refuse says why a claim cannot be granted after those ahead of it, or returns nil.
func (s Snapshot) refuse(c Claim, ahead []Claim) *Refusal {
	key := keyOf(c.Set)
	if cut, ok := s.Zone.delegation(key); ok {
		return refusef(ReasonDelegated, "the zone %s delegates %s to other servers, so it would never serve %s; write the record to the zone %[2]s",
			s.Zone.name, cut, key)
	}
	if holder := s.holder(key, c, ahead); holder != "" {
		return refusef(ReasonHeld, "%s is held by %s; remove it there, or use another name", key, holder)
	}
	if s.unmarked(key) {
		return refusef(ReasonNotOwned, "%s exists and has no ownership marker, so Skein leaves it alone; delete it from the zone, or use another name", key)
	}
	for _, other := range s.clashes(key, ahead) {
		const format = "a CNAME cannot share its name with another type, and %s %s; remove that, or use another name"
		if holder := s.holder(other, c, ahead); holder != "" {
			return refusef(ReasonCNAMEConflict, format, other, "is held by "+holder)
		}
		if s.unmarked(other) {
			return refusef(ReasonCNAMEConflict, format, other, "exists and was not made by Skein")
		}
	}
	return nil
}

// holder describes whoever keeps a set from a claim, or returns "" if nobody does.
func (s Snapshot) holder(key Key, c Claim, ahead []Claim) string {
	if owner, ok := s.Zone.rival(key); ok {
		if m, err := parseMarker(s.Zone.markerSet(key, owner).Values); err == nil {
			return fmt.Sprintf("another owner, %s, for its DNSRecord %.320q", owner, m.record)
		}
		return "another owner, " + owner
	}
	if i := slices.IndexFunc(ahead, wants(key)); i >= 0 {
		return "DNSRecord " + ahead[i].Record
	}
	if m, ok := s.Zone.marker(key); ok {
		if m.record != c.Record && s.Standing(m.record) == Stuck {
			return "DNSRecord " + m.record
		}
	} else if unread := s.Zone.markerSet(key, s.Zone.owner); unread != nil {
		if _, err := parseMarker(unread.Values); errors.Is(err, errNewerMarker) {
			return "a newer version of Skein, with the marker " + unread.Name
		}
	}
	return ""
}

// unmarked reports whether a set exists without this owner's marker.
func (s Snapshot) unmarked(key Key) bool {
	return s.Zone.set(key) != nil && s.Zone.markerSet(key, s.Zone.owner) == nil
}

// clashes returns the sets, in the zone or claimed, that cannot stand beside a
// set because one of the two is a CNAME (RFC 1034, section 3.6.2).
func (s Snapshot) clashes(key Key, claims []Claim) []Key {
	var types []string
	for _, set := range s.Zone.sets[key.Name] {
		types = append(types, set.Type)
	}
	for _, c := range claims {
		types = append(types, c.Set.Type)
	}
	slices.Sort(types)
	var keys []Key
	for _, other := range slices.Compact(types) {
		signing := other == "RRSIG" || other == "NSEC" // allowed by RFC 4035, section 2.5
		if (other == "CNAME") != (key.Type == "CNAME") && !signing {
			keys = append(keys, Key{key.Name, other})
		}
	}
	return keys
}

// grant returns the step that serves a claim, or nil if it is served. Whatever
// still clashes with it is this owner's and no longer wanted; it goes in the
// same step, so that the name answers throughout.
func (s Snapshot) grant(c Claim) *Step {
	var changes []provider.Change
	for _, other := range s.clashes(keyOf(c.Set), nil) {
		changes = append(changes, s.Zone.withdraw(other)...)
	}
	if changes = append(changes, s.Zone.publish(c)...); len(changes) == 0 {
		return nil
	}
	return &Step{Record: c.Record, Changes: changes}
}

// release returns a step that gives up a set or a marker which has no more use, or nil.
func (s Snapshot) release(granted []Claim) *Step {
	for _, m := range s.Zone.marked[s.Name] {
		key := keyOf(m.set)
		standing := s.Standing(m.record)
		if standing == Stuck || slices.ContainsFunc(granted, wants(key)) {
			continue
		}
		_, lost := s.Zone.rival(key)
		claimed := slices.ContainsFunc(s.Claims, func(c Claim) bool { return c.Record == m.record && keyOf(c.Set) == key })
		if lost || !claimed && (standing == Leaving || s.Zone.set(key) == nil) {
			return &Step{Record: m.record, Changes: s.Zone.withdraw(key)}
		}
	}
	return nil
}

func wants(key Key) func(Claim) bool {
	return func(c Claim) bool { return keyOf(c.Set) == key }
}

func refusef(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
