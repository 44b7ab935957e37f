package plan

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// Node is a Kubernetes node and its agent's report, which is nil if it has made none.
type Node struct {
	*corev1.Node
	Report *v1alpha1.SliceNode
}

// Nodes pairs nodes with their reports, sorted by name.
func Nodes(nodes []corev1.Node, reports []v1alpha1.SliceNode) []Node {
	byName := map[string]*v1alpha1.SliceNode{}
	for i := range reports {
		byName[reports[i].Name] = &reports[i]
	}
	paired := make([]Node, len(nodes))
	for i := range nodes {
		paired[i] = Node{&nodes[i], byName[nodes[i].Name]}
	}
	slices.SortFunc(paired, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return paired
}

// Up reports whether the node has an agent, and its kubelet is ready.
func (n Node) Up() bool {
	return n.Report != nil && slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// lane returns the node's end of a lane.
func (n Node) lane(lane v1alpha1.Lane) (v1alpha1.LaneEndpoint, bool) {
	if n.Report != nil {
		for _, end := range n.Report.Spec.Lanes {
			if end.Lane == lane {
				return end, true
			}
		}
	}
	return v1alpha1.LaneEndpoint{}, false
}

// GatewayNodes gives each lane that any node has a gateway. A move needs the
// hub to tell other clusters, so the holder stays unless it is down and another is not.
func GatewayNodes(current []v1alpha1.GatewayNode, nodes []Node) (chosen []v1alpha1.GatewayNode) {
	for lane := range v1alpha1.Lane(2) {
		best, bestRank := "", -1
		for _, n := range nodes {
			if _, ok := n.lane(lane); !ok {
				continue
			}
			rank := 0
			for _, merit := range []bool{ // weightiest first
				n.Up(),
				slices.Contains(current, v1alpha1.GatewayNode{Lane: lane, Node: n.Name}),
				meta.IsStatusConditionTrue(n.Report.Status.Conditions, v1alpha1.ConditionReady),
				n.externalAddress().IsValid(),
			} {
				if rank *= 2; merit {
					rank++
				}
			}
			if rank > bestRank {
				best, bestRank = n.Name, rank
			}
		}
		if best != "" {
			chosen = append(chosen, v1alpha1.GatewayNode{Lane: lane, Node: best})
		}
	}
	return chosen
}

// Gateways says where other clusters reach the gateway nodes: at their external addresses, if they have any.
func Gateways(chosen []v1alpha1.GatewayNode, nodes []Node) (ends []v1alpha1.LaneEndpoint) {
	for _, g := range chosen {
		for _, n := range nodes {
			end, ok := n.lane(g.Lane)
			if !ok || n.Name != g.Node {
				continue
			}
			if internal, err := netip.ParseAddrPort(end.Endpoint); err == nil && n.externalAddress().IsValid() {
				end.Endpoint = netip.AddrPortFrom(n.externalAddress(), internal.Port()).String()
			}
			ends = append(ends, end)
		}
	}
	return ends
}

func (n Node) externalAddress() netip.Addr {
	for _, a := range n.Status.Addresses {
		if addr, err := netip.ParseAddr(a.Address); err == nil && addr.Is4() && a.Type == corev1.NodeExternalIP {
			return addr
		}
	}
	return netip.Addr{}
}

// NodeIPs returns the address of each node, its external one if it has any, for at most 256.
func NodeIPs(nodes []Node) (addresses []string) {
	for _, n := range nodes[:min(len(nodes), 256)] {
		if external := n.externalAddress(); external.IsValid() {
			addresses = append(addresses, external.String())
		} else if i := slices.IndexFunc(n.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP }); i >= 0 {
			addresses = append(addresses, n.Status.Addresses[i].Address)
		}
	}
	return addresses
}

// Ranges returns the IPv4 addresses that the cluster uses for itself, as far as Kubernetes records them.
func Ranges(nodes []Node, serviceRanges []string) []string {
	const limit = 256
	ranges := ipam.Prefixes(serviceRanges)
	for _, n := range nodes {
		ranges = append(ranges, ipam.Prefixes(n.Spec.PodCIDRs)...)
		for _, a := range n.Status.Addresses {
			if addr, err := netip.ParseAddr(a.Address); err == nil && addr.Is4() {
				ranges = append(ranges, ipam.Single(addr))
			}
		}
	}
	return ipam.Strings(ipam.Summarize(ranges, limit))
}
