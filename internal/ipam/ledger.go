// Package ipam divides address ranges among named holders.
//
// The same [Ledger] serves every level: subnets of a project's pool, blocks of
// a subnet, pieces of a block, and addresses of a piece. What always holds: no
// two holders overlap, a holder keeps what it has for as long as it is wanted,
// and what was given back is reused last.
//
// Read ledger.go first; sizes.go says how large each level is.
package ipam

import (
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Ledger records who holds which prefixes.
type Ledger struct {
	held  map[string][]netip.Prefix
	freed []netip.Prefix // oldest first
}

// Pool is where a ledger's new prefixes come from.
type Pool struct {
	Ranges []netip.Prefix
	// Bits is the length of each prefix.
	Bits int
	// Avoid lists ranges that no new prefix may overlap.
	Avoid []netip.Prefix
}

// maxFreed bounds a ledger's memory of what was given back, and so the size of its record.
const maxFreed = 256

// Open reads a ledger from its record.
func Open(record v1alpha1.Allocations) *Ledger {
	l := &Ledger{held: map[string][]netip.Prefix{}, freed: Prefixes(record.Freed)}
	for holder, texts := range record.Held {
		if held := Prefixes(texts); len(held) > 0 {
			l.held[holder] = held
		}
	}
	return l
}

// Record returns the ledger in the form that is stored.
func (l *Ledger) Record() v1alpha1.Allocations {
	record := v1alpha1.Allocations{Freed: Strings(l.freed)}
	if len(l.held) > 0 {
		record.Held = map[string][]string{}
	}
	for holder, held := range l.held {
		record.Held[holder] = Strings(held)
	}
	return record
}

// Held returns a holder's prefixes, oldest first.
func (l *Ledger) Held(holder string) []netip.Prefix { return l.held[holder] }

// First returns a holder's oldest prefix, or an invalid one if it has none.
func (l *Ledger) First(holder string) netip.Prefix {
	if held := l.held[holder]; len(held) > 0 {
		return held[0]
	}
	return netip.Prefix{}
}

// Holder returns who holds something that overlaps p.
func (l *Ledger) Holder(p netip.Prefix) (string, bool) {
	for _, holder := range slices.Sorted(maps.Keys(l.held)) {
		if slices.ContainsFunc(l.held[holder], p.Overlaps) {
			return holder, true
		}
	}
	return "", false
}

// Claim gives p to holder, unless it overlaps something that is held.
func (l *Ledger) Claim(holder string, p netip.Prefix) {
	if _, taken := l.Holder(p); !taken {
		l.give(holder, p)
	}
}

// Keep frees every prefix for which keep is false.
func (l *Ledger) Keep(keep func(holder string, p netip.Prefix) bool) {
	for _, holder := range slices.Sorted(maps.Keys(l.held)) {
		l.held[holder] = slices.DeleteFunc(l.held[holder], func(p netip.Prefix) bool {
			if keep(holder, p) {
				return false
			}
			l.freed = append(l.freed, p)
			return true
		})
		if len(l.held[holder]) == 0 {
			delete(l.held, holder)
		}
	}
	l.freed = l.freed[max(0, len(l.freed)-maxFreed):]
}

// Settle makes the ledger match wants, which maps each holder to how many
// prefixes it needs. It frees what others hold and what lies outside the pool,
// and then acts as [Ledger.Grow].
func (l *Ledger) Settle(pool Pool, wants map[string]int) (short []string) {
	l.Keep(func(holder string, p netip.Prefix) bool {
		_, wanted := wants[holder]
		return wanted && p.Bits() == pool.Bits && Covers(pool.Ranges, p.Addr())
	})
	return l.Grow(pool, wants)
}

// Grow gives each holder prefixes until it has as many as it wants, and returns
// those for whom the pool ran out. Nobody gets a second before all have a first.
func (l *Ledger) Grow(pool Pool, wants map[string]int) (short []string) {
	next, stop := iter.Pull(l.free(pool))
	defer stop()
	short = slices.Sorted(maps.Keys(wants))
	satisfied := func(holder string) bool { return len(l.held[holder]) >= wants[holder] }
	for round := 0; ; round++ {
		if short = slices.DeleteFunc(short, satisfied); len(short) == 0 {
			return nil
		}
		for _, holder := range short {
			if len(l.held[holder]) > round {
				continue
			}
			p, ok := next()
			if !ok {
				return slices.DeleteFunc(short, satisfied)
			}
			l.give(holder, p)
		}
	}
}

func (l *Ledger) give(holder string, p netip.Prefix) {
	l.held[holder] = append(l.held[holder], p)
	l.freed = slices.DeleteFunc(l.freed, p.Overlaps)
}

// free yields the prefixes that nobody holds: first those never used, then the freed, oldest first.
func (l *Ledger) free(pool Pool) iter.Seq[netip.Prefix] {
	return func(yield func(netip.Prefix) bool) {
		taken := newCover(pool.Bits, pool.Avoid)
		for _, held := range l.held {
			taken.add(held...)
		}
		freed := slices.Clone(l.freed)
		used := newCover(pool.Bits, freed)
		offer := func(p netip.Prefix) bool {
			if taken.has(p) || !Covers(pool.Ranges, p.Addr()) || confusing(p) {
				return true
			}
			taken.add(p)
			return yield(p)
		}
		for _, r := range pool.Ranges {
			for p := range cut(r, pool.Bits) {
				if !used.has(p) && !offer(p) {
					return
				}
			}
		}
		for _, f := range freed {
			for p := range cut(widen(f, pool.Bits), pool.Bits) {
				if !offer(p) {
					return
				}
			}
		}
	}
}

// confusing reports a single address that ends in 0 or 255. Routing would not
// mind, but some programs take it for a network or broadcast address.
func confusing(p netip.Prefix) bool {
	last := p.Addr().As4()[3]
	return p.IsSingleIP() && (last == 0 || last == 255)
}

// cover tells quickly whether a prefix of one length overlaps any of many.
type cover struct {
	bits  int
	exact map[netip.Prefix]bool
	wider []netip.Prefix
}

func newCover(bits int, prefixes []netip.Prefix) *cover {
	c := &cover{bits: bits, exact: map[netip.Prefix]bool{}}
	c.add(prefixes...)
	return c
}

func (c *cover) add(prefixes ...netip.Prefix) {
	for _, p := range prefixes {
		if p.Bits() < c.bits {
			c.wider = append(c.wider, p)
		} else {
			c.exact[widen(p, c.bits)] = true
		}
	}
}

func (c *cover) has(p netip.Prefix) bool { return c.exact[p] || Covers(c.wider, p.Addr()) }
