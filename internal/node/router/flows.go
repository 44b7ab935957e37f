package router

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/internal/ipam"
)

// forgetStaleFlows ends the UDP flows to endpoints that are gone. UDP has no
// close, so a client that keeps sending would be tied to a dead pod for ever.
func (r *Router) forgetStaleFlows(want State) error {
	udp := staleFlows{}
	for _, service := range want.Services {
		if service.Port.Protocol == corev1.ProtocolUDP {
			udp[service.Port.AddrPort] = slices.SortedFunc(slices.Values(service.Endpoints), netip.AddrPort.Compare)
		}
	}
	if r.udp != nil && maps.EqualFunc(r.udp, udp, slices.Equal) {
		return nil
	}
	if _, err := r.netlink.ConntrackDeleteFilters(netlink.ConntrackTable, unix.AF_INET, udp); err != nil {
		return fmt.Errorf("end stale UDP flows: %w", err)
	}
	r.udp = udp
	return nil
}

// staleFlows maps each UDP service to its endpoints, and matches the flows that were translated to any other.
type staleFlows map[netip.AddrPort][]netip.AddrPort

func (s staleFlows) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	service := netip.AddrPortFrom(ipam.FromIP(flow.Forward.DstIP), flow.Forward.DstPort)
	endpoint := netip.AddrPortFrom(ipam.FromIP(flow.Reverse.SrcIP), flow.Reverse.SrcPort)
	return flow.Forward.Protocol == unix.IPPROTO_UDP && service != endpoint && !slices.Contains(s[service], endpoint)
}
