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
	// pods maps each address of this node to the link that holds it, and before does so as of the last sweep.
	pods, before map[netip.Addr]string
	elsewhere    []netip.Prefix
	targets      map[target]bool
	// swept is false if a party may have gone since stale connections were last ended.
	swept bool
}

// target is one endpoint of one service.
type target struct {
	protocol          uint8
	service, endpoint netip.AddrPort
}

func targetsOf(services []Service) (targets []target) {
	for _, service := range services {
		for _, e := range slices.Concat(service.Endpoints, service.Draining) {
			targets = append(targets, target{protocolNumbers[service.Port.Protocol], service.Port.AddrPort, e})
		}
	}
	return targets
}

func (p *parties) forgetTargets() { p.targets, p.swept = map[target]bool{}, false }

func (p *parties) replaceTargets(was, is []Service) {
	old := targetsOf(was)
	for _, t := range old {
		delete(p.targets, t)
	}
	for _, t := range targetsOf(is) {
		p.targets[t] = true
	}
	p.swept = p.swept && !slices.ContainsFunc(old, func(t target) bool { return !p.targets[t] })
}

// setHolders takes sorted prefixes. The kernel's routes say who held each address before this process started.
func (p *parties) setHolders(pods []podLink, elsewhere []netip.Prefix, routed map[netip.Addr]string) {
	if p.before == nil {
		p.before = routed
	}
	p.pods = map[netip.Addr]string{}
	for _, pod := range pods {
		for _, a := range pod.Addresses {
			p.pods[a.Addr] = pod.name
		}
	}
	for addr, link := range p.before {
		p.swept = p.swept && p.pods[addr] == link
	}
	for _, prefix := range p.elsewhere {
		_, found := slices.BinarySearchFunc(elsewhere, prefix, netip.Prefix.Compare)
		p.swept = p.swept && found
	}
	p.elsewhere = elsewhere
}

// forgetStaleFlows ends the connections of parties that have gone, so that the
// next holder of an address inherits none. It reads conntrack only if one has.
func (r *Router) forgetStaleFlows() error {
	p := &r.parties
	if !p.swept {
		if _, err := r.netlink.ConntrackDeleteFilters(netlink.ConntrackTable, unix.AF_INET, p); err != nil {
			return fmt.Errorf("end stale connections: %w", err)
		}
	}
	p.swept, p.before = true, p.pods
	return nil
}

// MatchConntrackFlow reports whether a flow is stale.
func (p *parties) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	t := target{
		protocol: flow.Forward.Protocol,
		service:  netip.AddrPortFrom(ipam.FromIP(flow.Forward.DstIP), flow.Forward.DstPort),
		endpoint: netip.AddrPortFrom(ipam.FromIP(flow.Reverse.SrcIP), flow.Reverse.SrcPort),
	}
	if p.gone(ipam.FromIP(flow.Forward.SrcIP)) || p.gone(t.endpoint.Addr()) {
		return true
	}
	// UDP has no close and a SYN is sent again and again, so either would stay
	// tied to an endpoint that was withdrawn. Forgotten, it is balanced afresh.
	tcp, ok := flow.ProtoInfo.(*netlink.ProtoInfoTCP)
	movable := t.protocol == unix.IPPROTO_UDP || ok && tcp.State == nl.TCP_CONNTRACK_SYN_SENT
	return movable && t.service.Addr() != t.endpoint.Addr() && !p.targets[t]
}

func (p *parties) gone(addr netip.Addr) bool {
	link, here := p.pods[addr]
	if !here {
		return !ipam.Covers(p.elsewhere, addr)
	}
	before, known := p.before[addr]
	return known && before != link
}
