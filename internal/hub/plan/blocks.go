package plan

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// blocks gives blocks to the members that can use them. A member that holds some keeps them, unless it returns with others.
func (p Project) blocks(record v1alpha1.Allocations, slice string, pool ipam.Pool, members []string) v1alpha1.Allocations {
	wants, brought := map[string]int{}, map[string][]netip.Prefix{}
	for _, name := range members {
		c, exists := p.Clusters[name]
		if !exists {
			continue
		}
		wants[name] = 0
		if !c.Status.Reported {
			continue
		}
		report := sliceReport(c, slice)
		if !clash(c, pool.Ranges[0]).IsValid() {
			wants[name] = max(1, int(report.WantBlocks))
		}
		if blocks := blocksOf(pool, ipam.Prefixes(report.Blocks)); returning(c) && len(blocks) > 0 {
			brought[name] = blocks[:min(len(blocks), blockCount(pool)/2)] // as many as grow could have given
		}
	}

	ledger := ipam.Open(record)
	ledger.Keep(func(holder string, block netip.Prefix) bool {
		if _, member := wants[holder]; !member || !isBlock(pool, block) {
			return false
		}
		if own, ok := brought[holder]; ok {
			return slices.Contains(own, block)
		}
		if c := p.Clusters[holder]; c.Status.Reported && !returning(c) {
			return true
		}
		// The record is all that speaks for this holder, and a worker's word outweighs it.
		for _, others := range brought {
			if slices.Contains(others, block) {
				return false
			}
		}
		return true
	})
	for _, name := range slices.Sorted(maps.Keys(brought)) {
		for _, block := range brought[name] {
			ledger.Claim(name, block)
		}
		if len(ledger.Held(name)) > 0 {
			wants[name] = 0 // it can ask for more once it follows its new orders
		}
	}
	if p.expecting() == "" {
		grow(ledger, pool, members, wants)
	}

	next := ledger.Record()
	for name, own := range brought { // a worker's first block holds its operator's address, so the order matters
		slices.SortStableFunc(next.Held[name], func(a, b string) int {
			return slices.Index(own, ipam.Prefix(a)) - slices.Index(own, ipam.Prefix(b))
		})
	}
	return next
}

// grow gives each member its first block, and further ones in turns. A member
// gets a further one only while it holds fewer than are spare, so whatever it
// asks for it never has more than half, nor the last, nor one that a listed member will need.
func grow(ledger *ipam.Ledger, pool ipam.Pool, members []string, wants map[string]int) {
	grants, spare := map[string]int{}, blockCount(pool)
	for _, name := range members {
		held := len(ledger.Held(name))
		grants[name] = max(held, min(1, wants[name]))
		spare -= max(1, held)
	}
	for more := true; more; {
		more = false
		for _, name := range members {
			if grants[name] < min(wants[name], spare) {
				grants[name]++
				spare--
				more = true
			}
		}
	}
	ledger.Grow(pool, grants)
}

func blockCount(pool ipam.Pool) int { return 1 << (pool.Bits - pool.Ranges[0].Bits()) }

func isBlock(pool ipam.Pool, p netip.Prefix) bool {
	return p.Bits() == pool.Bits && ipam.Covers(pool.Ranges, p.Addr())
}

func blocksOf(pool ipam.Pool, prefixes []netip.Prefix) []netip.Prefix {
	return slices.DeleteFunc(prefixes, func(p netip.Prefix) bool { return !isBlock(pool, p) })
}
