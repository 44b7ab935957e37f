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
// One that finds the pool empty is left out.
func plan(prev layout, pool netip.Prefix, services []service, liveNodes []string) layout {
	next := layout{places: map[string]placement{}, last: prev.last}
	taken := map[netip.Addr]bool{}
	for _, s := range services {
		taken[prev.places[s.id].address] = true
	}
	for _, s := range services {
		p, ok := prev.places[s.id]
		if !ok {
			if p.address, ok = nextFree(pool, next.last, taken); !ok {
				continue
			}
			taken[p.address], next.last = true, p.address
		}
		p.node = pickNode(s, p.node, liveNodes)
		next.places[s.id] = p
	}
	return next
}

// nextFree searches onward from last, so that a freed address is reused last.
// It skips the first and the final address of the pool.
func nextFree(pool netip.Prefix, last netip.Addr, taken map[netip.Addr]bool) (netip.Addr, bool) {
	addr := last
	for range 1 << (32 - pool.Bits()) {
		if addr = addr.Next(); !pool.Contains(addr.Next()) {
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
