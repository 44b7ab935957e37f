package router

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/internal/ipam"
)

var protocolNumbers = map[corev1.Protocol]uint8{corev1.ProtocolTCP: unix.IPPROTO_TCP, corev1.ProtocolUDP: unix.IPPROTO_UDP, corev1.ProtocolSCTP: unix.IPPROTO_SCTP}

// parties are those between whom connections may be tracked.
type parties struct {
	// pods maps each address of this node to the link that holds it.
	pods      map[netip.Addr]string
	elsewhere []netip.Prefix
	targets   map[target]bool
}

// target is one endpoint of one service.
type target struct {
	protocol          uint8
	service, endpoint netip.AddrPort
}

func newParties(s State, pods []podLink) *parties {
	p := &parties{pods: map[netip.Addr]string{}, elsewhere: s.elsewhere(), targets: map[target]bool{}}
	for _, pod := range pods {
		for _, a := range pod.Addresses {
			p.pods[a.Addr] = pod.name
		}
	}
	for _, service := range s.Services {
		for _, e := range slices.Concat(service.Endpoints, service.Draining) {
			p.targets[target{protocolNumbers[service.Port.Protocol], service.Port.AddrPort, e}] = true
		}
	}
	return p
}

// within reports whether every party of p is still one in next.
func (p *parties) within(next *parties) bool {
	for addr, link := range p.pods {
		if next.pods[addr] != link {
			return false
		}
	}
	for t := range p.targets {
		if !next.targets[t] {
			return false
		}
	}
	return !slices.ContainsFunc(p.elsewhere, func(prefix netip.Prefix) bool {
		_, found := slices.BinarySearchFunc(next.elsewhere, prefix, netip.Prefix.Compare)
		return !found
	})
}

// forgetStaleFlows ends the connections of parties that have gone, so that the
// next holder of an address inherits none. It reads conntrack only if one has.
// The kernel's routes say who held each address before this process started.
func (r *Router) forgetStaleFlows(want *parties, routed map[netip.Addr]string) error {
	if r.parties == nil || !r.parties.within(want) {
		stale := staleFlows{parties: want, before: routed}
		if r.parties != nil {
			stale.before = r.parties.pods
		}
		if _, err := r.netlink.ConntrackDeleteFilters(netlink.ConntrackTable, unix.AF_INET, stale); err != nil {
			return fmt.Errorf("end stale connections: %w", err)
		}
	}
	r.parties = want
	return nil
}

type staleFlows struct {
	*parties
	before map[netip.Addr]string
}

func (s staleFlows) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	t := target{
		protocol: flow.Forward.Protocol,
		service:  netip.AddrPortFrom(ipam.FromIP(flow.Forward.DstIP), flow.Forward.DstPort),
		endpoint: netip.AddrPortFrom(ipam.FromIP(flow.Reverse.SrcIP), flow.Reverse.SrcPort),
	}
	if s.gone(ipam.FromIP(flow.Forward.SrcIP)) || s.gone(t.endpoint.Addr()) {
		return true
	}
	// UDP has no close and a SYN is sent again and again, so either would stay
	// tied to an endpoint that was withdrawn. Forgotten, it is balanced afresh.
	tcp, ok := flow.ProtoInfo.(*netlink.ProtoInfoTCP)
	movable := t.protocol == unix.IPPROTO_UDP || ok && tcp.State == nl.TCP_CONNTRACK_SYN_SENT
	return movable && t.service.Addr() != t.endpoint.Addr() && !s.targets[t]
}

func (s staleFlows) gone(addr netip.Addr) bool {
	link, here := s.pods[addr]
	if !here {
		return !ipam.Covers(s.elsewhere, addr)
	}
	before, known := s.before[addr]
	return known && before != link
}
