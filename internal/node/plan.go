package node

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/router"
)

// operatorAccount is the ServiceAccount, in skein-system, whose pods join the system slice.
const operatorAccount = "skein-operator"

// snapshot is all that the agent decides from. Nothing here modifies it.
type snapshot struct {
	node string
	mtu  int
	// slices, peers, imports and gateways are the worker's copy of its orders.
	slices   map[string]*v1alpha1.WorkerSliceConfig
	peers    []v1alpha1.WorkerSliceGateway
	imports  []v1alpha1.WorkerServiceImport
	gateways []v1alpha1.GatewayNode
	grants   []v1alpha1.SliceGrant
	nodes    []v1alpha1.SliceNode
	// endpoints are those of all imports.
	endpoints []discoveryv1.EndpointSlice
	// pods are this node's, and netns maps those that are running to their namespaces.
	pods  []corev1.Pod
	netns map[string]string
	// addresses is what the node has given out so far, by slice.
	addresses map[string]v1alpha1.Allocations
}

// placement says which pods are in which slices, at which addresses.
type placement struct {
	addresses map[string]v1alpha1.Allocations
	// members are sorted, and include pods that are not running yet.
	members    []member
	wantPieces map[string]int32
	// full names the slices in which a pod is waiting for an address.
	full []string
}

type member struct {
	*corev1.Pod
	addresses map[string]netip.Addr
}

// place gives each pod an address in each of its slices, from this node's pieces.
func place(s snapshot) placement {
	p := placement{addresses: map[string]v1alpha1.Allocations{}, wantPieces: map[string]int32{}}
	holders := s.namespaceHolders()
	wants := map[string]map[string]int{}
	for name := range s.slices {
		wants[name] = map[string]int{}
	}
	for i := range s.pods {
		for _, slice := range s.slicesOf(&s.pods[i], holders) {
			wants[slice][string(s.pods[i].UID)] = 1
		}
	}

	given := map[string]map[string]netip.Addr{} // by pod UID, then slice
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		ledger, pieces := ipam.Open(s.addresses[name]), s.pieces(name, s.node)
		if len(ledger.Settle(ipam.Addresses(pieces), wants[name])) > 0 {
			p.full = append(p.full, name)
		}
		p.addresses[name] = ledger.Record()
		if len(pieces) > 0 {
			p.wantPieces[name] = int32(ipam.PiecesFor(ipam.Pieces(ipam.Prefixes(s.slices[name].Spec.Blocks)), len(wants[name])))
		}
		for uid := range wants[name] {
			if held := ledger.First(uid); held.IsValid() {
				if given[uid] == nil {
					given[uid] = map[string]netip.Addr{}
				}
				given[uid][name] = held.Addr()
			}
		}
	}
	for i := range s.pods {
		if addresses := given[string(s.pods[i].UID)]; addresses != nil {
			p.members = append(p.members, member{&s.pods[i], addresses})
		}
	}
	slices.SortFunc(p.members, func(a, b member) int { return cmp.Compare(a.UID, b.UID) })
	return p
}

// slicesOf returns the slices that a pod is in: its namespace's, and those it is granted.
func (s snapshot) slicesOf(pod *corev1.Pod, holders map[string]string) []string {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if ended || pod.Spec.HostNetwork || pod.Labels[v1alpha1.LabelExclude] == "true" {
		return nil
	}
	names := []string{holders[pod.Namespace]}
	if pod.Namespace == v1alpha1.SystemNamespace && pod.Spec.ServiceAccountName == operatorAccount {
		names = append(names, v1alpha1.SystemSlice)
	}
	for _, grant := range s.grants {
		if string(grant.Spec.Namespace) == pod.Namespace && grant.Spec.ServiceAccountName == pod.Spec.ServiceAccountName {
			for _, namespace := range grant.Spec.ImportNamespaces {
				names = append(names, holders[string(namespace)])
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return s.slices[name] == nil })
}

// namespaceHolders maps each namespace to its slice. While one moves between slices, both may list it.
func (s snapshot) namespaceHolders() map[string]string {
	holders := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		for _, namespace := range s.slices[name].Spec.Namespaces {
			holders[namespace] = name
		}
	}
	return holders
}

func (s snapshot) subnet(slice string) netip.Prefix {
	return ipam.Prefix(s.slices[slice].Spec.SliceSubnet)
}

// pieces returns a node's pieces of a slice. The status may lag behind new orders, so they are checked against the blocks.
func (s snapshot) pieces(slice, node string) []netip.Prefix {
	config := s.slices[slice]
	blocks := ipam.Prefixes(config.Spec.Blocks)
	return slices.DeleteFunc(ipam.Prefixes(config.Status.Pieces.Held[v1alpha1.NodeHolder(node)]), func(piece netip.Prefix) bool {
		return !ipam.Covers(blocks, piece.Addr())
	})
}

// routerState says what the router must do for a placement. Routes come from the lanes.
func routerState(s snapshot, p placement, lanes []lanePlan) router.State {
	state := router.State{MTU: s.mtu, Routes: map[netip.Prefix]v1alpha1.Lane{}}
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		// Subnets overlap only while an old slice's order is on its way out.
		if subnet := s.subnet(name); subnet.IsValid() && !slices.ContainsFunc(state.Slices, subnet.Overlaps) {
			state.Slices = append(state.Slices, subnet)
		}
	}
	for _, m := range p.members {
		pod := router.Pod{UID: string(m.UID), Netns: s.netns[string(m.UID)]}
		for _, slice := range slices.Sorted(maps.Keys(m.addresses)) {
			pod.Addresses = append(pod.Addresses, router.Address{Addr: m.addresses[slice], Subnet: s.subnet(slice)})
		}
		if pod.Netns != "" {
			state.Pods = append(state.Pods, pod)
		}
	}
	state.Services, state.Open = services(s, p)
	for _, lane := range slices.Backward(lanes) { // the lowest lane wins
		for _, peer := range lane.peers {
			for _, prefix := range peer.Prefixes {
				state.Routes[prefix] = lane.lane
			}
		}
	}
	return state
}
