package node

import (
	"net/netip"
	"slices"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// lanePlan is this node's peers on one lane.
type lanePlan struct {
	lane  v1alpha1.Lane
	peers map[wgtypes.Key]tunnel.Peer
}

// planLane makes the nodes of this cluster direct peers. Other clusters' blocks
// go to the lane's gateway node, and from there to those clusters' gateways.
func planLane(s snapshot, lane v1alpha1.Lane) lanePlan {
	plan := lanePlan{lane: lane, peers: map[wgtypes.Key]tunnel.Peer{}}
	gateway := s.gateway(lane)
	for _, n := range s.nodes {
		if n.Name == s.node {
			continue
		}
		prefixes, silent := s.prefixesOfNode(n.Name), false
		if n.Name == gateway {
			silent = s.path(ownCluster, lane).Verdict == probe.Dead
			if address := s.probeAddress(ownCluster, lane); address.IsValid() {
				prefixes = append(prefixes, ipam.Single(address))
			}
			for _, peer := range s.peers {
				prefixes = append(prefixes, s.prefixesOfCluster(peer.Name)...)
			}
		}
		plan.add(n.Spec.Lanes, prefixes, silent)
	}
	if s.node == gateway {
		for _, peer := range s.peers {
			plan.add(peer.Spec.Gateways, s.prefixesOfCluster(peer.Name), s.path(peer.Name, lane).Verdict == probe.Dead)
		}
	}
	return plan
}

// add makes a peer of the end that is on this lane. A key that is already a peer's stays that peer's.
func (p lanePlan) add(ends []v1alpha1.LaneEndpoint, prefixes []netip.Prefix, silent bool) {
	for _, end := range ends {
		key, keyErr := wgtypes.ParseKey(end.PublicKey)
		endpoint, endpointErr := netip.ParseAddrPort(end.Endpoint)
		if _, taken := p.peers[key]; end.Lane == p.lane && keyErr == nil && endpointErr == nil && !taken && len(prefixes) > 0 {
			p.peers[key] = tunnel.Peer{Endpoint: endpoint, Prefixes: prefixes, Silent: silent}
			return
		}
	}
}

// gateway returns the name of a lane's gateway node, if it has one.
func (s snapshot) gateway(lane v1alpha1.Lane) string {
	for _, g := range s.gateways {
		if g.Lane == lane {
			return g.Node
		}
	}
	return ""
}

// routes leads each prefix to the lowest lane that carries it, with the MTU that probes found there.
func routes(s snapshot, lanes []lanePlan) map[netip.Prefix]router.Route {
	clusterOf := map[netip.Prefix]string{}
	for _, peer := range s.peers {
		for _, prefix := range s.prefixesOfCluster(peer.Name) {
			clusterOf[prefix] = peer.Name
		}
	}
	routes := map[netip.Prefix]router.Route{}
	for _, lane := range slices.Backward(lanes) {
		for _, peer := range lane.peers {
			for _, prefix := range peer.Prefixes {
				routes[prefix] = router.Route{Lane: lane.lane, MTU: s.path(clusterOf[prefix], lane.lane).MTU}
			}
		}
	}
	return routes
}

func (s snapshot) prefixesOfNode(node string) (prefixes []netip.Prefix) {
	for slice := range s.slices {
		prefixes = append(prefixes, s.pieces(slice, node)...)
	}
	if address, leader := s.operator(); address.IsValid() && leader.Node == node {
		prefixes = append(prefixes, ipam.Single(address.Addr()))
	}
	return prefixes
}

func (s snapshot) prefixesOfCluster(cluster string) (prefixes []netip.Prefix) {
	for _, slice := range s.slices {
		prefixes = append(prefixes, ipam.Prefixes(slice.Spec.Peers[cluster])...)
	}
	return prefixes
}
