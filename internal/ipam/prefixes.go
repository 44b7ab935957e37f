package ipam

import (
	"encoding/binary"
	"iter"
	"net"
	"net/netip"
	"slices"
)

// Prefix parses an IPv4 prefix. The result is invalid if the text is not one.
func Prefix(text string) netip.Prefix {
	p, err := netip.ParsePrefix(text)
	if err != nil || !p.Addr().Is4() {
		return netip.Prefix{}
	}
	return p.Masked()
}

// Prefixes parses IPv4 prefixes, and leaves out anything else.
func Prefixes(texts []string) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, text := range texts {
		if p := Prefix(text); p.IsValid() {
			prefixes = append(prefixes, p)
		}
	}
	return prefixes
}

// Strings is the inverse of [Prefixes].
func Strings(prefixes []netip.Prefix) []string {
	var texts []string
	for _, p := range prefixes {
		texts = append(texts, p.String())
	}
	return texts
}

// Single returns the prefix that holds only addr.
func Single(addr netip.Addr) netip.Prefix { return netip.PrefixFrom(addr, addr.BitLen()) }

// Covers reports whether any of the prefixes holds addr.
func Covers(prefixes []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// Outermost returns the prefixes that lie in no other, sorted.
func Outermost(prefixes []netip.Prefix) (outer []netip.Prefix) {
	for _, p := range slices.SortedFunc(slices.Values(prefixes), netip.Prefix.Compare) {
		if len(outer) == 0 || !outer[len(outer)-1].Overlaps(p) {
			outer = append(outer, p)
		}
	}
	return outer
}

// Summarize returns at most limit sorted prefixes that cover the given ones,
// widening the smallest no more than it must.
func Summarize(prefixes []netip.Prefix, limit int) []netip.Prefix {
	summary := slices.Clone(prefixes)
	for bits := 32; ; bits-- {
		for i, p := range summary {
			summary[i] = widen(p, bits)
		}
		slices.SortFunc(summary, netip.Prefix.Compare)
		if summary = slices.Compact(summary); len(summary) <= limit || bits == 0 {
			return summary
		}
	}
}

// widen returns the smallest prefix of at most that many bits that holds p.
func widen(p netip.Prefix, bits int) netip.Prefix {
	return netip.PrefixFrom(p.Addr(), min(p.Bits(), bits)).Masked()
}

// cut yields the parts of r that have that many bits, in order.
func cut(r netip.Prefix, bits int) iter.Seq[netip.Prefix] {
	return func(yield func(netip.Prefix) bool) {
		if !r.IsValid() || bits < r.Bits() || bits > 32 {
			return
		}
		base := binary.BigEndian.Uint32(r.Addr().AsSlice())
		for i := range uint64(1) << (bits - r.Bits()) {
			var addr [4]byte
			binary.BigEndian.PutUint32(addr[:], base+uint32(i<<(32-bits)))
			if !yield(netip.PrefixFrom(netip.AddrFrom4(addr), bits)) {
				return
			}
		}
	}
}

// IPNet converts a prefix for libraries that predate netip.
func IPNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}

// FromIPNet is the inverse of [IPNet]. The result is invalid for nil.
func FromIPNet(n *net.IPNet) netip.Prefix {
	if n == nil {
		return netip.Prefix{}
	}
	bits, _ := n.Mask.Size()
	return netip.PrefixFrom(FromIP(n.IP), bits)
}

// FromIP converts an address from a library that predates netip.
func FromIP(ip net.IP) netip.Addr {
	addr, _ := netip.AddrFromSlice(ip)
	return addr.Unmap()
}
