package balancer

import (
	"net/netip"
	"slices"
)

// A service is what the plan needs to know of a Service of type LoadBalancer.
type service struct {
	id      string
	local   bool     // externalTrafficPolicy is Local
	readyOn []string // the nodes that have a ready endpoint
	wants   string   // spec.loadBalancerIP, which the API server does not check
}

// A placement is a service's address, and the node that it is routed to, if any.
type placement struct {
	address netip.Addr
	node    string
}

// A layout is the place of every service.
type layout struct {
	places map[string]placement // by service
	last   netip.Addr           // the address given most recently
}

// plan returns the layout that follows prev. A service keeps its address, and
// its node for as long as that will do, since a move cuts open connections.
// One is left out if the pool is empty, or if it wants an address that is not
// the pool's or is another's.
func plan(prev layout, pool netip.Prefix, services []service, liveNodes []string) layout {
	next := layout{places: map[string]placement{}, last: prev.last}
	taken := map[netip.Addr]bool{}
	place := func(s service, address netip.Addr) {
		taken[address] = true
		next.places[s.id] = placement{address, pickNode(s, prev.places[s.id].node, liveNodes)}
	}
	var particular, indifferent []service
	for _, s := range services {
		switch p, ok := prev.places[s.id]; {
		case ok && (s.wants == "" || s.wants == p.address.String()):
			place(s, p.address)
		case s.wants != "":
			particular = append(particular, s)
		default:
			indifferent = append(indifferent, s)
		}
	}
	for _, s := range particular {
		if address, err := netip.ParseAddr(s.wants); err == nil && usable(pool, address) && !taken[address] {
			place(s, address)
		}
	}
	for _, s := range indifferent {
		if address, ok := nextFree(pool, next.last, taken); ok {
			place(s, address)
			next.last = address
		}
	}
	return next
}

// usable is true of all the pool's addresses but the first and the final one.
func usable(pool netip.Prefix, addr netip.Addr) bool {
	return pool.Contains(addr.Prev()) && pool.Contains(addr.Next())
}

// nextFree searches onward from last, so that a freed address is reused last.
func nextFree(pool netip.Prefix, last netip.Addr, taken map[netip.Addr]bool) (netip.Addr, bool) {
	addr := last
	for range 1 << (32 - pool.Bits()) {
		if addr = addr.Next(); !usable(pool, addr) {
			addr = pool.Addr().Next()
		}
		if !taken[addr] {
			return addr, true
		}
	}
	return netip.Addr{}, false
}

func pickNode(s service, current string, liveNodes []string) string {
	for _, node := range append([]string{current}, liveNodes...) {
		if slices.Contains(liveNodes, node) && (!s.local || slices.Contains(s.readyOn, node)) {
			return node
		}
	}
	return ""
}
