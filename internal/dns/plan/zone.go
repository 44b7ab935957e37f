package plan

import (
	"maps"
	"slices"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// Key identifies a set within a zone.
type Key struct{ Name, Type string }

func keyOf(set provider.RecordSet) Key { return Key{set.Name, set.Type} }

func (k Key) String() string { return k.Type + " " + k.Name }

// Zone is one owner's view of a zone: a complete listing, plus the changes
// applied since. It is indexed so that deciding on one name costs the same
// however large the zone is.
type Zone struct {
	name, owner string

	sets   map[string][]provider.RecordSet // by name; markers too
	rivals map[string][]string             // other owners that have a marker, by the set's hash
	marked map[string][]marker             // this owner's readable markers, by the set's name
	held   map[string][]Key                // the same, by the record that they name
}

// NewZone indexes a complete listing of a zone.
func NewZone(name, owner string, listing []provider.RecordSet) *Zone {
	z := &Zone{
		name:   name,
		owner:  owner,
		sets:   make(map[string][]provider.RecordSet, len(listing)),
		rivals: map[string][]string{},
		marked: map[string][]marker{},
		held:   map[string][]Key{},
	}
	for _, set := range listing {
		z.add(set)
	}
	return z
}

// Apply updates the view with changes that the provider has accepted.
func (z *Zone) Apply(changes []provider.Change) {
	for _, change := range changes {
		if change.Old != nil {
			z.remove(*change.Old)
		}
		if change.New != nil {
			z.add(*change.New)
		}
	}
}

// Held returns the sets that this owner's markers give to a record.
func (z *Zone) Held(rec string) []Key { return slices.Clone(z.held[rec]) }

// Holders returns the records that this owner's markers give the sets at a name to.
func (z *Zone) Holders(name string) []string {
	var records []string
	for _, m := range z.marked[name] {
		records = append(records, m.record)
	}
	return records
}

// MarkedNames returns every name at which this owner has a marker.
func (z *Zone) MarkedNames() []string { return slices.Collect(maps.Keys(z.marked)) }

// Serves reports whether a claim's set is in the zone as it asks, and marked as its own.
func (z *Zone) Serves(c Claim) bool {
	_, lost := z.rival(keyOf(c.Set))
	return !lost && len(z.publish(c)) == 0
}

func (z *Zone) add(set provider.RecordSet) {
	z.sets[set.Name] = append(z.sets[set.Name], set)
	hash, owner, ok := splitMarkerName(set.Name, z.name)
	if !ok || set.Type != "TXT" {
		return
	}
	if owner != z.owner {
		z.rivals[hash] = append(z.rivals[hash], owner)
	} else if m, err := parseMarker(set.Values); err == nil && setHash(keyOf(m.set)) == hash {
		z.marked[m.set.Name] = append(z.marked[m.set.Name], m)
		z.held[m.record] = append(z.held[m.record], keyOf(m.set))
	}
}

// remove drops a set, or one of this owner's markers. Plans never remove another's.
func (z *Zone) remove(set provider.RecordSet) {
	deleteFrom(z.sets, set.Name, func(s provider.RecordSet) bool { return s.Type == set.Type })
	if m, err := parseMarker(set.Values); err == nil && set.Name == markerName(keyOf(m.set), z.owner, z.name) {
		deleteFrom(z.marked, m.set.Name, func(other marker) bool { return other.set.Type == m.set.Type })
		deleteFrom(z.held, m.record, func(key Key) bool { return key == keyOf(m.set) })
	}
}

func deleteFrom[T any](index map[string][]T, key string, match func(T) bool) {
	if index[key] = slices.DeleteFunc(index[key], match); len(index[key]) == 0 {
		delete(index, key)
	}
}

// set returns a copy of a set, or nil.
func (z *Zone) set(key Key) *provider.RecordSet {
	for _, set := range z.sets[key.Name] {
		if set.Type == key.Type {
			return &set
		}
	}
	return nil
}

// markerSet returns the TXT set of an owner's marker for a set, readable or not, or nil.
func (z *Zone) markerSet(key Key, owner string) *provider.RecordSet {
	return z.set(Key{markerName(key, owner, z.name), "TXT"})
}

// marker returns this owner's readable marker for a set.
func (z *Zone) marker(key Key) (marker, bool) {
	for _, m := range z.marked[key.Name] {
		if m.set.Type == key.Type {
			return m, true
		}
	}
	return marker{}, false
}

// rival returns the other owner that a set belongs to, if there is one. A
// marker's name is enough to hold a set, whatever its text. Of several owners
// with markers, the lowest holds it.
func (z *Zone) rival(key Key) (owner string, ok bool) {
	rivals := z.rivals[setHash(key)]
	if len(rivals) == 0 {
		return "", false
	}
	owner = slices.Min(rivals)
	return owner, owner < z.owner || z.markerSet(key, z.owner) == nil
}

// delegation returns the name at which the zone hands a set's name over to
// other servers, if it does. Such a set would be stored but never served.
func (z *Zone) delegation(key Key) (cut string, ok bool) {
	for name := key.Name; name != z.name && name != ""; name = record.Parent(name) {
		ns := z.set(Key{name, "NS"})
		if ns == nil || key == (Key{name, "NS"}) {
			continue
		}
		isServer := func(host string) bool { return record.Name(host) == key.Name }
		if glue := (key.Type == "A" || key.Type == "AAAA") && slices.ContainsFunc(ns.Values, isServer); !glue {
			return name, true
		}
	}
	return "", false
}

// publish returns the changes that make a claim's set served. The marker goes
// first, so that a provider that stops halfway leaves no set without an owner.
func (z *Zone) publish(c Claim) []provider.Change {
	var changes []provider.Change
	key := keyOf(c.Set)
	if m, ok := z.marker(key); !ok || m.record != c.Record || m.set.TTL != c.Set.TTL || !slices.Equal(m.set.Values, c.Set.Values) {
		changes = append(changes, provider.Change{Old: z.markerSet(key, z.owner), New: &provider.RecordSet{
			Name:   markerName(key, z.owner, z.name),
			Type:   "TXT",
			TTL:    max(markerTTL, c.Set.TTL), // a claim's TTL is one that the provider allows
			Values: []string{record.QuoteText(marker{c.Record, c.Set}.text())},
		}})
	}
	if have := z.set(key); have == nil || !record.Matches(*have, c.Set) {
		changes = append(changes, provider.Change{Old: have, New: &c.Set})
	}
	return changes
}

// withdraw returns the changes that give up a set which this owner has marked.
// The marker goes last. A set that a rival holds is left as it is.
func (z *Zone) withdraw(key Key) []provider.Change {
	var changes []provider.Change
	if _, lost := z.rival(key); !lost && z.set(key) != nil {
		changes = append(changes, provider.Change{Old: z.set(key)})
	}
	return append(changes, provider.Change{Old: z.markerSet(key, z.owner)})
}
