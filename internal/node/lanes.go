package node

import (
	"net/netip"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// lanePlan is this node's peers on one lane.
type lanePlan struct {
	lane  v1alpha1.Lane
	peers map[wgtypes.Key]tunnel.Peer
	// clusters names the peers that are other clusters' gateways.
	clusters map[wgtypes.Key]string
}

// planLane makes the nodes of this cluster direct peers. Other clusters' blocks
// go to the lane's gateway node, and from there to those clusters' gateways.
func planLane(s snapshot, lane v1alpha1.Lane) lanePlan {
	plan := lanePlan{lane: lane, peers: map[wgtypes.Key]tunnel.Peer{}, clusters: map[wgtypes.Key]string{}}
	var gateway string
	for _, g := range s.gateways {
		if g.Lane == lane {
			gateway = g.Node
		}
	}
	for _, n := range s.nodes {
		if n.Name == s.node {
			continue
		}
		prefixes := s.prefixesOfNode(n.Name)
		if n.Name == gateway {
			for _, peer := range s.peers {
				prefixes = append(prefixes, s.prefixesOfCluster(peer.Name)...)
			}
		}
		plan.add(n.Spec.Lanes, prefixes)
	}
	if s.node == gateway {
		for _, peer := range s.peers {
			if key, ok := plan.add(peer.Spec.Gateways, s.prefixesOfCluster(peer.Name)); ok {
				plan.clusters[key] = peer.Name
			}
		}
	}
	return plan
}

// add makes a peer of the end that is on this lane. A key that is already a peer's stays that peer's.
func (p lanePlan) add(ends []v1alpha1.LaneEndpoint, prefixes []netip.Prefix) (wgtypes.Key, bool) {
	for _, end := range ends {
		key, keyErr := wgtypes.ParseKey(end.PublicKey)
		endpoint, endpointErr := netip.ParseAddrPort(end.Endpoint)
		if _, taken := p.peers[key]; end.Lane == p.lane && keyErr == nil && endpointErr == nil && !taken && len(prefixes) > 0 {
			p.peers[key] = tunnel.Peer{Endpoint: endpoint, Prefixes: prefixes}
			return key, true
		}
	}
	return wgtypes.Key{}, false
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
