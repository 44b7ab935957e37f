package node

import (
	"cmp"
	"net/netip"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/router"
)

// tunnelOverhead is what WireGuard adds to a packet over IPv6. Over IPv4 it is 20 less.
const tunnelOverhead = 80

// course maps each cluster to the lane by which this node's pods send to it.
type course map[string]v1alpha1.Lane

// fitness ranks a lane to a cluster.
type fitness int

const (
	laneDead fitness = iota
	laneUnproved
	laneSilent
	laneDraining
	laneFresh
	laneFit
)

// steer chooses the fitter lane to each cluster, and lane 0 if both are as good.
// The far end accepts either, so no two nodes need agree.
func steer(s snapshot, current course) course {
	next := course{ownCluster: 0}
	// Neighbours are not probed: both lanes lead to the same machine.
	if s.gateway(0).Phase != "" && s.gateway(1).Phase == "" {
		next[ownCluster] = 1
	}
	for _, peer := range s.peers {
		lane := current[peer.Name]
		own, other := s.fitness(peer.Name, lane), s.fitness(peer.Name, lane.Other())
		// When this node itself is starved, both lanes fall silent, and the one in use does so first.
		if s.path(peer.Name, lane.Other()).Signs.Overdue {
			other = min(other, laneSilent)
		}
		if other > own || other == own && own > laneSilent && lane == 1 {
			lane = lane.Other()
		}
		next[peer.Name] = lane
	}
	return next
}

func (s snapshot) fitness(cluster string, lane v1alpha1.Lane) fitness {
	switch path := s.path(cluster, lane); {
	case path.Verdict == probe.Dead:
		return laneDead
	case path.Verdict != probe.Alive:
		return laneUnproved
	case path.Signs.Silent || s.path(ownCluster, lane).Signs.Silent:
		return laneSilent
	case path.Draining || s.gateway(lane).Phase != "":
		return laneDraining
	case path.Signs.Fresh:
		return laneFresh
	}
	return laneFit
}

// routes leads each prefix over the lanes that carry it, with the MTU that probes found there or that a Cluster sets.
func routes(s snapshot, lanes lanePlans, chosen course) map[netip.Prefix]router.Route {
	clusterOf, setMTU := map[netip.Prefix]string{}, map[string]int{}
	for _, peer := range s.peers {
		for _, prefix := range s.prefixesOfCluster(peer.Name) {
			clusterOf[prefix] = peer.Name
		}
		if mtu := int(least(s.settings.MTU, peer.Spec.MTU)) - tunnelOverhead; mtu > 0 && mtu < s.mtu {
			setMTU[peer.Name] = mtu
		}
	}
	routes := map[netip.Prefix]router.Route{}
	for _, plan := range lanes {
		for _, peer := range plan.peers {
			for _, prefix := range peer.Prefixes {
				cluster := clusterOf[prefix]
				if routes[prefix].MTUs == nil {
					routes[prefix] = router.Route{Lane: chosen[cluster], MTUs: map[v1alpha1.Lane]int{}}
				}
				routes[prefix].MTUs[plan.lane] = least(s.path(cluster, plan.lane).MTU, setMTU[cluster])
			}
		}
	}
	return routes
}

// least returns the lower of two limits, of which 0 is none.
func least[T int | int32](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }
