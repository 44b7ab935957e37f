package plan

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// maxTargets is how many of one record's addresses are probed. One that answers is enough to prove an owner alive.
const maxTargets = 8

// Share is one record's values in a shared set, as the markers of all owners have it.
type Share struct {
	Owner, Record string
	Values        []string
	State         v1alpha1.DNSOwnerState
	// Targets are where to probe it. There are none if it names no port, or says itself that it does not serve.
	Targets []Target

	ttl uint32
}

// Target is an address to probe, and how.
type Target struct {
	Protocol v1alpha1.DNSProbeProtocol
	Address  netip.AddrPort
}

// Shares returns the shares of a set that this owner has marked, by owner and record.
func (z *Zone) Shares(key Key) []Share {
	m, _ := z.marker(key)
	return sharesOf(z.circle(m))
}

// Crowded reports whether a set is at the provider's limit, and for that lacks some values of a claim that serves.
func (z *Zone) Crowded(c Claim) bool {
	set := z.Set(KeyOf(c.Set))
	if c.Shared == "" || set == nil || z.maxValues == 0 || len(set.Values) < z.maxValues {
		return false
	}
	have := record.Values(*set)
	return slices.ContainsFunc(z.Shares(KeyOf(c.Set)), func(s Share) bool {
		return s.Owner == z.owner.ID && s.Record == c.Record && s.State == v1alpha1.DNSServing && len(among(s.Values, have)) < len(s.Values)
	})
}

// partners returns the markers of the other owners that share a marker's set.
func (z *Zone) partners(m marker) []ownedMarker {
	return slices.DeleteFunc(slices.Clone(z.foreignMarkers(m.key)), func(theirs ownedMarker) bool { return m.shared == "" || theirs.shared != m.shared })
}

// circle returns a marker of this owner and those of its partners, lowest owner first.
func (z *Zone) circle(m marker) []ownedMarker {
	circle := append(z.partners(m), ownedMarker{z.owner.ID, m})
	slices.SortFunc(circle, func(a, b ownedMarker) int { return cmp.Compare(a.owner, b.owner) })
	return circle
}

func sharesOf(circle []ownedMarker) (shares []Share) {
	for _, m := range circle {
		for _, p := range m.parts {
			share := Share{Owner: m.owner, Record: p.record, Values: p.values, State: v1alpha1.DNSServing, Targets: p.targets(), ttl: p.ttl}
			if len(share.Targets) > 0 && presumedDead(m, circle) {
				share.State = v1alpha1.DNSDead
			} else if p.failover != nil && p.failover.Withdrawn != "" {
				share.State = p.failover.Withdrawn
			}
			if len(share.Values) > 0 {
				shares = append(shares, share)
			}
		}
	}
	return shares
}

func (p part) targets() (targets []Target) {
	if p.failover == nil || p.failover.Port == 0 || p.failover.Withdrawn == v1alpha1.DNSNotServing {
		return nil
	}
	for _, value := range p.values[:min(len(p.values), maxTargets)] {
		if addr, err := netip.ParseAddr(value); err == nil {
			targets = append(targets, Target{p.failover.Protocol, netip.AddrPortFrom(addr, uint16(p.failover.Port))})
		}
	}
	return targets
}

// union returns a shared set as its markers make it: the values that serve, with the lowest TTL of all.
//
// If none serves it is not made empty. Drained addresses still work, so they come next, and then the
// rest. Wherever there is a choice, what the set has now stays, so that owners never undo each other.
func (z *Zone) union(m marker, like provider.RecordSet) provider.RecordSet {
	set := provider.RecordSet{Name: m.key.Name, Type: m.key.Type, SetID: m.key.SetID, Properties: like.Properties}
	var have, serving, drained, rest []string
	if current := z.Set(m.key); current != nil {
		have = record.Values(*current)
	}
	for i, share := range sharesOf(z.circle(m)) {
		if i == 0 || share.ttl < set.TTL {
			set.TTL = share.ttl
		}
		switch share.State {
		case v1alpha1.DNSServing:
			serving = append(serving, share.Values...)
		case v1alpha1.DNSDrained:
			drained = append(drained, share.Values...)
		default:
			rest = append(rest, share.Values...)
		}
	}
	for _, values := range [][]string{serving, among(drained, have), drained, among(rest, have), rest} {
		if len(values) > 0 {
			set.Values = slices.Compact(slices.Sorted(slices.Values(values)))
			break
		}
	}
	if z.maxValues > 0 && len(set.Values) > z.maxValues {
		kept := among(set.Values, have)
		newcomers := slices.DeleteFunc(set.Values, func(value string) bool { return contains(kept, value) })
		set.Values = append(kept, newcomers...)[:z.maxValues]
		slices.Sort(set.Values)
	}
	return set
}

// among returns the values that are also in a sorted list.
func among(values, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !contains(sorted, value) })
}

func contains(sorted []string, value string) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found
}
