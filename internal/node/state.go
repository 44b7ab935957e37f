package node

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/qos"
	"github.com/skein-project/skein/internal/node/router"
)

// inForce returns the sorted names of the slices that the router knows. Subnets overlap only while an old slice's order is on its way out.
func (s snapshot) inForce() (names []string) {
	var subnets []netip.Prefix
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		if subnet := s.subnet(name); subnet.IsValid() && !slices.ContainsFunc(subnets, subnet.Overlaps) {
			names, subnets = append(names, name), append(subnets, subnet)
		}
	}
	return names
}

// shaping divides the uplink, on a node that is a gateway. The system slice is left unshaped, so that probes never wait.
func shaping(s snapshot) qos.State {
	if s.gateway(0).Node != s.node && s.gateway(1).Node != s.node {
		return qos.State{}
	}
	profiles := map[string]*v1alpha1.QoSProfile{}
	for name, slice := range s.slices {
		if name != v1alpha1.SystemSlice {
			profiles[name] = slice.Spec.QoS
		}
	}
	return qos.Plan(s.settings.SliceKbps(), profiles)
}

// routerState says what the router must do for a placement, but for its imports.
func routerState(s snapshot, p placement, shares qos.State) router.State {
	state := router.State{MTU: s.mtu}
	for _, name := range s.inForce() {
		config := s.slices[name]
		slice := router.Slice{Subnet: s.subnet(name), Blocks: ipam.Prefixes(config.Spec.Blocks), Class: shares.Classes[name].Handle}
		if config.Spec.QoS != nil {
			slice.DSCP = config.Spec.QoS.DSCPClass
		}
		state.Slices = append(state.Slices, slice)
		for _, blocks := range config.Spec.Peers {
			state.Elsewhere = append(state.Elsewhere, ipam.Prefixes(blocks)...)
		}
		for holder, pieces := range config.Status.Pieces.Held {
			if holder != v1alpha1.WorkerHolder && holder != v1alpha1.NodeHolder(s.node) {
				state.Elsewhere = append(state.Elsewhere, ipam.Prefixes(pieces)...)
			}
		}
	}
	if s.slices[v1alpha1.SystemSlice] != nil {
		state.System = s.subnet(v1alpha1.SystemSlice)
	}
	if address, leader := s.operator(); address.IsValid() && leader.Node != s.node {
		state.Elsewhere = append(state.Elsewhere, ipam.Single(address.Addr()))
	}
	if p.router.IsValid() {
		state.Own = append(state.Own, p.router)
	}
	for _, g := range s.gateways {
		if address := s.probeAddress(ownCluster, g.Lane); address.IsValid() && g.Node == s.node {
			if state.Own = append(state.Own, address); g.Phase != "" {
				state.Draining = append(state.Draining, address)
			}
		}
	}
	for _, m := range p.members {
		netns, running := s.netns[string(m.UID)]
		pod := router.Pod{UID: string(m.UID), Netns: netns, Obscure: running && netns == ""}
		for _, slice := range slices.Sorted(maps.Keys(m.addresses)) {
			// A pod that is in a slice only by a grant is a guest, and stays closed.
			spec := &s.slices[slice].Spec
			open := spec.Access == v1alpha1.AccessAll && spec.Holds(m.Namespace)
			pod.Addresses = append(pod.Addresses, router.Address{Addr: m.addresses[slice], Subnet: s.subnet(slice), Open: open})
		}
		state.Pods = append(state.Pods, pod)
	}
	return state
}
