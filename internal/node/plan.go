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
	"github.com/skein-project/skein/internal/node/probe"
)

// operatorAccount is the ServiceAccount, in skein-system, whose pods join the system slice.
const operatorAccount = "skein-operator"

// routerHolder holds the router's own address in the system slice. Every other holder is a pod's UID.
const routerHolder = "router"

// maxForetold bounds the addresses that a node asks for ahead of need, because it never gives a piece back.
const maxForetold = 16

// snapshot is all that the agent decides from. Nothing here modifies it.
type snapshot struct {
	node string
	mtu  int
	// keys are this node's public ones.
	keys laneKeys
	// settings, slices, peers, imports and gateways are the worker's copy of its orders.
	settings v1alpha1.ClusterGateway
	slices   map[string]*v1alpha1.WorkerSliceConfig
	peers    []v1alpha1.WorkerSliceGateway
	imports  []v1alpha1.WorkerServiceImport
	gateways []v1alpha1.GatewayNode
	grants   []v1alpha1.SliceGrant
	nodes    []v1alpha1.SliceNode
	// endpoints are those of all imports.
	endpoints []discoveryv1.EndpointSlice
	// pods are this node's, and netns maps those that are running to their namespaces, or to "" if that is not known.
	pods  []corev1.Pod
	netns map[string]string
	// addresses is what the node has given out so far, by slice.
	addresses map[string]v1alpha1.Allocations
	// paths is what probes have shown, by the address probed.
	paths map[netip.Addr]probe.Path
}

// placement says which pods are in which slices, at which addresses.
type placement struct {
	addresses map[string]v1alpha1.Allocations
	// members are sorted, and include pods that are not running yet.
	members    []member
	wantPieces map[string]int32
	// router is the router's own address, once it has one.
	router netip.Addr
	// full names the slices in which an address is lacking, and waiting holds the UIDs of the pods that lack one.
	full    []string
	waiting map[string]bool
}

type member struct {
	*corev1.Pod
	addresses map[string]netip.Addr
}

// place gives each pod an address in each of its slices, from this node's pieces.
func place(s snapshot) placement {
	p := placement{addresses: map[string]v1alpha1.Allocations{}, wantPieces: map[string]int32{}, waiting: map[string]bool{}}
	holders, starting := s.namespaceHolders(), map[string]int{}
	wants := map[string]map[string]int{}
	for name := range s.slices {
		wants[name] = map[string]int{}
	}
	for i := range s.pods {
		for _, slice := range s.slicesOf(&s.pods[i], holders) {
			wants[slice][string(s.pods[i].UID)] = 1
			if s.pods[i].Status.Phase == corev1.PodPending {
				starting[slice]++
			}
		}
	}
	if system, ok := wants[v1alpha1.SystemSlice]; ok {
		system[routerHolder] = 1
	}

	given := map[string]map[string]netip.Addr{} // by pod UID, then slice
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		ledger, pieces := ipam.Open(s.addresses[name]), s.pieces(name, s.node)
		short := ledger.Settle(ipam.Addresses(pieces), wants[name])
		if len(short) > 0 {
			p.full = append(p.full, name)
		}
		for _, uid := range short {
			p.waiting[uid] = true
		}
		p.addresses[name] = ledger.Record()
		if len(pieces) > 0 {
			// Pods that start together foretell more, and a piece takes a moment to come.
			expected := len(wants[name]) + min(starting[name]/2, maxForetold)
			p.wantPieces[name] = int32(ipam.PiecesFor(ipam.Pieces(ipam.Prefixes(s.slices[name].Spec.Blocks)), expected))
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
	p.router = given[routerHolder][v1alpha1.SystemSlice]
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
		if grant.Spec.Namespace == pod.Namespace && grant.Spec.ServiceAccountName == pod.Spec.ServiceAccountName {
			for _, namespace := range grant.Spec.ImportNamespaces {
				names = append(names, holders[namespace])
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return s.slices[name] == nil })
}

// namespaceHolders maps each namespace that matters here to its slice. While one moves between slices, both may hold it.
func (s snapshot) namespaceHolders() map[string]string {
	holders := map[string]string{}
	for i := range s.pods {
		holders[s.pods[i].Namespace] = ""
	}
	for _, grant := range s.grants {
		for _, namespace := range grant.Spec.ImportNamespaces {
			holders[namespace] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		for namespace := range holders {
			if s.slices[name].Spec.Holds(namespace) {
				holders[namespace] = name
			}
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
