package router

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
)

// balance adds what sends a service's connections to its endpoints.
//
// Most services are only elements: of a map to the number of their endpoints, and of a map from
// each index to an endpoint. A chain for each service would make every change cost more with every
// service, because nft reads all chains and the kernel checks them.
func (all *items) balance(s Service) {
	endpoints := slices.Compact(slices.SortedFunc(slices.Values(s.Endpoints), netip.AddrPort.Compare))
	if s.Affinity > 0 {
		all.stick(s, endpoints)
		return
	}
	front, count := s.Port.join(" . "), strconv.Itoa(len(endpoints))
	all.entry("counts", front, count)
	all.entry("pickers", count, "goto pick-"+count)
	all.chain("pick-"+count, "meta mark set numgen random mod "+count+" meta l4proto { tcp, udp, sctp } dnat ip addr . port to "+destination+" . meta mark map @endpoints")
	for i, e := range endpoints {
		all.entry("endpoints", fmt.Sprint(front, " . ", i), fmt.Sprint(e.Addr(), " . ", e.Port()))
	}
}

// stick gives each endpoint its own set of clients, so a client moves only if that
// endpoint goes. The set's name has no port, so a client meets one pod on all of them.
func (all *items) stick(s Service, endpoints []netip.AddrPort) {
	var returning, fresh []string
	for i, e := range endpoints {
		set := fmt.Sprintf("clients-%s-%s", s.Port.Addr(), e.Addr())
		send := fmt.Sprintf("update @%s { ip saddr timeout %ds } meta l4proto %s dnat to %s", set, int(s.Affinity.Seconds()), s.Port.protocol(), e)
		all.clientSet(set)
		returning = append(returning, fmt.Sprintf("ip saddr @%s %s", set, send))
		fresh = append(fresh, fmt.Sprintf("numgen random mod %d 0 %s", len(endpoints)-i, send))
	}
	chain := "service-" + s.Port.join("-")
	all.chain(chain, slices.Concat(returning, fresh)...)
	all.entry("sticky", s.Port.join(" . "), "goto "+chain)
}
