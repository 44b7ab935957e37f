package ipam

import (
	"maps"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein-project/skein/api/v1alpha1"
)

func pool(bits int, ranges ...string) Pool { return Pool{Ranges: Prefixes(ranges), Bits: bits} }

func TestSettle(t *testing.T) {
	type held = map[string][]string
	avoiding := pool(26, "10.0.0.0/24")
	avoiding.Avoid = Prefixes([]string{"10.0.0.9/32", "10.0.0.64/26"})
	for _, tc := range []struct {
		name   string
		before v1alpha1.Allocations
		pool   Pool
		wants  map[string]int
		want   held
		short  []string
	}{
		{"a holder keeps what it has, even more than it wants", v1alpha1.Allocations{Held: held{"b": {"10.0.0.0/26"}}}, pool(26, "10.0.0.0/24"),
			map[string]int{"a": 1, "b": 0}, held{"a": {"10.0.0.64/26"}, "b": {"10.0.0.0/26"}}, nil},
		{"what was freed is reused last", v1alpha1.Allocations{Held: held{"old": {"10.0.0.0/25"}}}, pool(25, "10.0.0.0/24"),
			map[string]int{"a": 2}, held{"a": {"10.0.0.128/25", "10.0.0.0/25"}}, nil},
		{"what was freed first is reused first", v1alpha1.Allocations{Freed: []string{"10.0.0.128/25", "10.0.0.0/25"}}, pool(25, "10.0.0.0/24"),
			map[string]int{"a": 1}, held{"a": {"10.0.0.128/25"}}, nil},
		{"nobody gets a second before all have a first", v1alpha1.Allocations{}, pool(25, "10.0.0.0/24"),
			map[string]int{"a": 9, "b": 1}, held{"a": {"10.0.0.0/25"}, "b": {"10.0.0.128/25"}}, []string{"a"}},
		{"ranges to avoid are passed over", v1alpha1.Allocations{}, avoiding, map[string]int{"a": 1}, held{"a": {"10.0.0.128/26"}}, nil},
		{"a prefix outside the pool is replaced", v1alpha1.Allocations{Held: held{"a": {"10.9.0.0/25"}}}, pool(25, "10.0.0.0/24"),
			map[string]int{"a": 1}, held{"a": {"10.0.0.0/25"}}, nil},
		{"no address ends in 0 or 255", v1alpha1.Allocations{}, pool(32, "10.0.0.254/31", "10.0.1.0/31"),
			map[string]int{"a": 3}, held{"a": {"10.0.0.254/32", "10.0.1.1/32"}}, []string{"a"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			l := Open(tc.before)
			short := l.Settle(tc.pool, tc.wants)
			if diff := cmp.Diff(tc.want, l.Record().Held) + cmp.Diff(tc.short, short); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestSettleHoldsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, record := pool(28, "10.0.0.0/26", "10.0.1.0/26"), v1alpha1.Allocations{}
		const capacity = 8
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			wants := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), rapid.IntRange(0, 4)).Draw(t, "wants")
			l := Open(record)
			short := l.Settle(p, wants)
			next := l.Record()

			all := slices.Concat(slices.Collect(maps.Values(next.Held))...)
			slices.Sort(all)
			if len(slices.Compact(slices.Clone(all))) != len(all) {
				t.Fatalf("a prefix is held twice: %v", next.Held)
			}
			if len(short) > 0 && len(all) < capacity {
				t.Fatalf("%v went short with only %v held", short, all)
			}
			for holder, want := range wants {
				before, after := record.Held[holder], next.Held[holder]
				if len(after) < len(before) || !slices.Equal(before, after[:len(before)]) {
					t.Fatalf("%s held %v and now holds %v", holder, before, after)
				}
				if (len(after) < want) != slices.Contains(short, holder) {
					t.Fatalf("%s wants %d, holds %v, and short is %v", holder, want, after, short)
				}
			}
			again := Open(next)
			if again.Settle(p, wants); !cmp.Equal(again.Record(), next) {
				t.Fatalf("a second pass changed %v to %v", next, again.Record())
			}
			record = next
		}
	})
}

func TestPiecesForIsEnough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		block := netip.PrefixFrom(netip.MustParseAddr("10.0.0.0"), rapid.IntRange(16, 28).Draw(t, "block"))
		pods := rapid.IntRange(0, 110).Draw(t, "pods")
		sizes := Pieces([]netip.Prefix{block})
		count := PiecesFor(sizes, pods)

		blocks, pieces := Open(v1alpha1.Allocations{}), Open(v1alpha1.Allocations{})
		blocks.Grow(pool(block.Bits(), "10.0.0.0/8"), map[string]int{"west": BlocksFor(sizes, count)})
		pieces.Grow(Pieces(blocks.Held("west")), map[string]int{"node": count})
		if short := Open(v1alpha1.Allocations{}).Grow(Addresses(pieces.Held("node")), map[string]int{"pods": pods + 1}); short != nil {
			t.Fatalf("%v cannot hold %d pods and one more", pieces.Held("node"), pods)
		}
	})
}

func TestSummarizeCoversEverything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var prefixes []netip.Prefix
		for _, b := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 4, 4)).Draw(t, "addresses") {
			prefixes = append(prefixes, Single(netip.AddrFrom4([4]byte(b))))
		}
		summary := Summarize(prefixes, 3)
		for _, p := range prefixes {
			if len(summary) > 3 || !Covers(summary, p.Addr()) {
				t.Fatalf("%v is not a short summary that covers %v", summary, p)
			}
		}
	})
}
