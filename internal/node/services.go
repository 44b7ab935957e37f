package node

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/router"
)

// operatorImport names the router's import for the operator's address. No object can have that name.
const operatorImport = "/operator"

// importer plans one import at a time, against the rest of a snapshot.
type importer struct {
	snapshot
	podAt   map[netip.Addr]member
	layouts map[string]layout
	// door passes the operator's address on.
	door router.Import
}

func newImporter(s snapshot, p placement) *importer {
	im := &importer{snapshot: s, podAt: map[netip.Addr]member{}, layouts: map[string]layout{}, door: operatorDoor(s, p)}
	for _, m := range p.members {
		for _, addr := range m.addresses {
			im.podAt[addr] = m
		}
	}
	for _, name := range s.inForce() {
		im.layouts[name] = s.layout(name)
	}
	return im
}

// importOf names the import that an EndpointSlice belongs to.
func importOf(e client.Object) string {
	return v1alpha1.ServiceObjectName(e.GetNamespace(), e.GetLabels()[mcsv1beta1.LabelServiceName])
}

// all plans every import of the snapshot.
func (im *importer) all() map[string]router.Import {
	byImport := map[string][]discoveryv1.EndpointSlice{}
	for i := range im.endpoints {
		e := &im.endpoints[i]
		byImport[importOf(e)] = append(byImport[importOf(e)], *e)
	}
	planned := map[string]router.Import{operatorImport: im.door}
	for i := range im.imports {
		planned[im.imports[i].Name] = im.plan(&im.imports[i], byImport[im.imports[i].Name])
	}
	return planned
}

// plan returns an import's ports to translate, and the ports of this node's pods that it opens.
//
// EndpointSlices live in tenants' namespaces, so they are not taken on trust:
// an endpoint must be in the import's slice, and opens only a pod of its own namespace.
func (im *importer) plan(imp *v1alpha1.WorkerServiceImport, sources []discoveryv1.EndpointSlice) (planned router.Import) {
	layout, known := im.layouts[imp.Spec.SliceName]
	if !known {
		return planned
	}
	address := ipam.Prefixes(im.slices[imp.Spec.SliceName].Status.Imports.Held[imp.Name])
	for _, port := range imp.Spec.Ports {
		protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if !routable(protocol, port.Port) {
			continue
		}
		present := where(layout.endpoints(sources, port.Name), func(e endpoint) bool {
			if !e.onNode {
				return true
			}
			// This node knows that a pod has gone before the EndpointSlice does.
			pod, ok := im.podAt[e.Addr()]
			if !ok || pod.Namespace != imp.Spec.ServiceNamespace {
				return false
			}
			admit(&planned, router.Port{AddrPort: e.AddrPort, Protocol: protocol}, layout.sources(e))
			_, running := im.netns[string(pod.UID)]
			return running
		})
		if len(address) == 0 {
			continue
		}
		front := router.Port{AddrPort: netip.AddrPortFrom(address[0].Addr(), uint16(port.Port)), Protocol: protocol}
		if !slices.ContainsFunc(planned.Services, func(s router.Service) bool { return s.Port == front }) {
			planned.Services = append(planned.Services, router.Service{
				Port:      front,
				Endpoints: addrPorts(choose(present, &imp.Spec.ServiceDefinition)),
				Draining:  addrPorts(where(present, func(e endpoint) bool { return e.serving && !e.ready && !e.dead })),
				Affinity:  affinity(&imp.Spec.ServiceDefinition),
			})
		}
	}
	return planned
}

// admit opens a port to some blocks, or with none to its whole slice.
func admit(imp *router.Import, port router.Port, sources []netip.Prefix) {
	if sources == nil {
		imp.Open = append(imp.Open, port)
		return
	}
	if imp.Limited == nil {
		imp.Limited = map[router.Port][]netip.Prefix{}
	}
	imp.Limited[port] = append(imp.Limited[port], sources...)
}

func affinity(def *v1alpha1.ServiceDefinition) time.Duration {
	if def.SessionAffinity != corev1.ServiceAffinityClientIP {
		return 0
	}
	return time.Duration(cmp.Or(def.AffinitySeconds, corev1.DefaultClientIPServiceAffinitySeconds)) * time.Second
}

// routable keeps another cluster's bad definition from failing this node's whole ruleset.
func routable(protocol corev1.Protocol, port int32) bool {
	known := protocol == corev1.ProtocolTCP || protocol == corev1.ProtocolUDP || protocol == corev1.ProtocolSCTP
	return known && validPort(port)
}

func validPort(port int32) bool { return port > 0 && port < 1<<16 }

// operatorDoor passes the cluster's operator address to the leading operator, if that runs on this node.
func operatorDoor(s snapshot, p placement) router.Import {
	front, leader := s.operator()
	for _, m := range p.members {
		if addr, ok := m.addresses[v1alpha1.SystemSlice]; ok && leader.Node == s.node && leader.Name == m.Name {
			back := router.Port{AddrPort: netip.AddrPortFrom(addr, front.Port()), Protocol: corev1.ProtocolTCP}
			return router.Import{
				Services: []router.Service{{Port: router.Port{AddrPort: front, Protocol: back.Protocol}, Endpoints: []netip.AddrPort{back.AddrPort}, Inbound: true}},
				Open:     []router.Port{back},
			}
		}
	}
	return router.Import{}
}

// operator returns the cluster's operator address and who answers there, or zero values.
func (s snapshot) operator() (netip.AddrPort, v1alpha1.LeaderPod) {
	system := s.slices[v1alpha1.SystemSlice]
	if system == nil || system.Status.Leader == nil {
		return netip.AddrPort{}, v1alpha1.LeaderPod{}
	}
	return ipam.OperatorAddress(ipam.Prefixes(system.Spec.Blocks)), *system.Status.Leader
}
