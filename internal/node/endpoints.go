package node

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/probe"
)

// endpoint is one pod behind one port of an import.
type endpoint struct {
	netip.AddrPort
	// A pod that is serving but not ready is stopping.
	ready, serving    bool
	onNode, inCluster bool
	// dead is true if its cluster does not answer this node's probes.
	dead bool
	// allowFrom lists the other clusters that may connect, if limited is true.
	limited   bool
	allowFrom []string
}

// choose returns the endpoints that get new connections.
func choose(all []endpoint, def *v1alpha1.ServiceDefinition) []endpoint {
	chosen := where(all, func(e endpoint) bool { return e.ready || e.serving })
	if def.InternalTrafficPolicy == corev1.ServiceInternalTrafficPolicyLocal {
		chosen = where(chosen, func(e endpoint) bool { return e.onNode })
	}
	// Each preference gives way if nothing meets it.
	prefer := func(good func(endpoint) bool) {
		if better := where(chosen, good); len(better) > 0 {
			chosen = better
		}
	}
	prefer(func(e endpoint) bool { return !e.dead })
	prefer(func(e endpoint) bool { return e.ready })
	if def.TrafficDistribution == corev1.ServiceTrafficDistributionPreferSameNode {
		prefer(func(e endpoint) bool { return e.onNode })
	}
	if def.TrafficDistribution != "" {
		prefer(func(e endpoint) bool { return e.inCluster })
	}
	return chosen
}

func where(endpoints []endpoint, keep func(endpoint) bool) []endpoint {
	return slices.DeleteFunc(slices.Clone(endpoints), func(e endpoint) bool { return !keep(e) })
}

func addrPorts(endpoints []endpoint) (list []netip.AddrPort) {
	for _, e := range endpoints {
		list = append(list, e.AddrPort)
	}
	return list
}

// layout says where the addresses of one slice are.
type layout struct {
	// pieces are this node's, and blocks this cluster's. All blocks of a slice have one size.
	pieces, blocks []netip.Prefix
	// dead has every member's blocks, and says if that cluster does not answer.
	dead  map[netip.Prefix]bool
	peers map[string][]string
}

func (s snapshot) layout(slice string) layout {
	spec := &s.slices[slice].Spec
	l := layout{pieces: s.pieces(slice, s.node), blocks: ipam.Prefixes(spec.Blocks), dead: map[netip.Prefix]bool{}, peers: spec.Peers}
	for _, block := range l.blocks {
		l.dead[block] = false
	}
	for cluster, blocks := range spec.Peers {
		for _, block := range ipam.Prefixes(blocks) {
			l.dead[block] = s.verdict(cluster) == probe.Dead
		}
	}
	return l
}

// find reports whether an address is in a member's block, and whether that member is dead.
func (l layout) find(addr netip.Addr) (dead, found bool) {
	if len(l.blocks) > 0 {
		dead, found = l.dead[netip.PrefixFrom(addr, l.blocks[0].Bits()).Masked()]
	}
	return dead, found
}

// sources returns the blocks from which an endpoint accepts connections, or nil if it is not limited.
func (l layout) sources(e endpoint) []netip.Prefix {
	if !e.limited {
		return nil
	}
	sources := append([]netip.Prefix{}, l.blocks...)
	for _, cluster := range e.allowFrom {
		sources = append(sources, ipam.Prefixes(l.peers[cluster])...)
	}
	return sources
}

// endpoints returns the endpoints of one port that lie in a cluster of the slice.
func (l layout) endpoints(sources []discoveryv1.EndpointSlice, portName string) (all []endpoint) {
	for i := range sources {
		source := &sources[i]
		allowFrom, limited := source.Annotations[v1alpha1.AnnotationAllowFrom]
		for _, port := range source.Ports {
			if ptr.Deref(port.Name, "") != portName || !validPort(ptr.Deref(port.Port, 0)) {
				continue
			}
			for _, e := range source.Endpoints {
				addr, err := netip.ParseAddr(e.Addresses[0]) // the API server requires one
				dead, member := l.find(addr)
				if err != nil || !member {
					continue
				}
				all = append(all, endpoint{
					AddrPort: netip.AddrPortFrom(addr, uint16(*port.Port)),
					ready:    ptr.Deref(e.Conditions.Ready, true), serving: ptr.Deref(e.Conditions.Serving, false),
					onNode: ipam.Covers(l.pieces, addr), inCluster: ipam.Covers(l.blocks, addr), dead: dead,
					limited: limited, allowFrom: strings.Split(allowFrom, ","),
				})
			}
		}
	}
	return all
}
