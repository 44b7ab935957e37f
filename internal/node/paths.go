package node

import (
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// ownCluster stands for this cluster where a peer's name is expected.
const ownCluster = ""

// probeAddress is where a cluster's gateway on a lane answers probes. It is invalid if the orders do not say.
func (s snapshot) probeAddress(cluster string, lane v1alpha1.Lane) netip.Addr {
	system := s.slices[v1alpha1.SystemSlice]
	if system == nil {
		return netip.Addr{}
	}
	blocks := system.Spec.Blocks
	if cluster != ownCluster {
		blocks = system.Spec.Peers[cluster]
	}
	return ipam.ProbeAddress(ipam.Prefixes(blocks), lane)
}

// probes aims at every peer's gateways. It aims at this cluster's too, for the MTU between its nodes.
func probes(s snapshot, p placement) probe.State {
	state := probe.State{Source: p.router}
	for _, lane := range tunnel.Lanes {
		if gateway := s.gateway(lane); gateway != s.node && gateway != "" {
			state.Targets = append(state.Targets, s.probeAddress(ownCluster, lane))
		}
		for _, peer := range s.peers {
			state.Targets = append(state.Targets, s.probeAddress(peer.Name, lane))
		}
	}
	state.Targets = slices.DeleteFunc(state.Targets, func(target netip.Addr) bool { return !target.IsValid() })
	return state
}

func (s snapshot) path(cluster string, lane v1alpha1.Lane) probe.Path {
	return s.paths[s.probeAddress(cluster, lane)]
}

// verdict is Alive if any lane to a cluster is, and Dead if all are.
func (s snapshot) verdict(cluster string) probe.Verdict {
	verdict := probe.Dead
	for _, lane := range tunnel.Lanes {
		if next := s.path(cluster, lane).Verdict; next == probe.Alive || verdict == probe.Dead {
			verdict = next
		}
	}
	return verdict
}

// clusters returns the sorted names of the peers that have a verdict.
func (s snapshot) clusters(verdict probe.Verdict) (names []string) {
	for _, peer := range s.peers {
		if s.verdict(peer.Name) == verdict {
			names = append(names, peer.Name)
		}
	}
	slices.Sort(names)
	return names
}
