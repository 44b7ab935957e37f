package plan

import (
	"cmp"
	"slices"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// with returns the marker once it grants a claim. Other records' parts stay only if they share the set with it.
func (m marker) with(c Claim) marker {
	next := marker{key: KeyOf(c.Set), shared: c.Shared, kept: c.Kept, parts: []part{{record: c.Record}}}
	if c.Shared == "" {
		return next
	}
	parts := []part{{record: c.Record, ttl: c.Set.TTL, values: c.Set.Values, failover: c.Failover}}
	for _, p := range m.parts {
		if m.shared == c.Shared && p.record != c.Record {
			parts = append(parts, p)
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.record, b.record) })
	next.stance = m.stance
	return next.withParts(parts)
}

// withParts returns a shared marker with other parts. Its stance lasts while one of them fails over.
func (m marker) withParts(parts []part) marker {
	if m.parts = parts; !slices.ContainsFunc(parts, part.failsOver) {
		m.stance = Stance{}
	}
	return m
}

// publish returns the changes that put a marker and its set in the zone. The marker
// goes first, so that a provider that stops halfway leaves no set without an owner.
func (z *Zone) publish(m marker, set provider.RecordSet) []provider.Change {
	var changes []provider.Change
	if have, ok := z.marker(m.key); !ok || !have.equal(m) {
		changes = append(changes, provider.Change{Old: z.markerSet(m.key, z.owner.ID), New: &provider.RecordSet{
			Name:   markerName(m.key, z.owner.ID, z.name),
			Type:   "TXT",
			TTL:    z.markerTTL,
			Values: []string{provider.QuoteText(m.text())},
		}})
	}
	if m.shared != "" {
		set = z.union(m, set)
	}
	switch have := z.Set(m.key); {
	case len(set.Values) == 0 && have != nil:
		changes = append(changes, provider.Change{Old: have})
	case len(set.Values) > 0 && (have == nil || !record.Matches(*have, set)):
		changes = append(changes, provider.Change{Old: have, New: new(set)})
	}
	return changes
}

// withdraw returns the changes that give up a set which this owner has marked.
// The marker goes last. A set that a rival holds is left as it is.
func (z *Zone) withdraw(key Key) []provider.Change {
	var changes []provider.Change
	m, _ := z.marker(key)
	if _, lost := z.rival(key, m.shared); !lost && z.Set(key) != nil && len(z.partners(m)) == 0 {
		changes = append(changes, provider.Change{Old: z.Set(key)})
	}
	return append(changes, provider.Change{Old: z.markerSet(key, z.owner.ID)})
}

// leave returns the next changes that take all but some parts out of a shared set.
//
// An owner that leaves partners behind first empties its marker, and deletes it
// only once it sees the set right. Two that leave at once could otherwise each
// write the other's values back, with no marker left to answer for them.
func (z *Zone) leave(m marker, staying []part) []provider.Change {
	if len(staying) == 0 {
		if len(z.partners(m)) == 0 {
			return z.withdraw(m.key)
		}
		staying = []part{{record: m.parts[0].record}}
	}
	if changes := z.amend(m.withParts(staying)); len(changes) > 0 {
		return changes
	}
	return z.withdraw(m.key)
}

// amend returns the changes that rewrite a shared marker, and its set to match. A set that is missing is
// for a claim to put back. That may be impossible, and must not keep anyone from leaving or answering.
func (z *Zone) amend(m marker) []provider.Change {
	var like provider.RecordSet
	if set := z.Set(m.key); set != nil {
		like = *set
	}
	return slices.DeleteFunc(z.publish(m, like), func(c provider.Change) bool { return c.Old == nil })
}
