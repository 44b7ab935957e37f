package node

import (
	"cmp"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/router"
)

// services returns the imports to translate, and the ports of this node's pods that are
// exported: to their whole slice, or to some sources. A port that several exports share admits whom any does.
//
// EndpointSlices live in tenants' namespaces, so they are not taken on trust:
// an endpoint must be in the import's slice, and opens only a pod of its own namespace.
func services(s snapshot, p placement) (translate []router.Service, open []router.Port, limited map[router.Port][]netip.Prefix) {
	podAt := map[netip.Addr]member{}
	for _, m := range p.members {
		for _, addr := range m.addresses {
			podAt[addr] = m
		}
	}
	byImport := map[string][]*discoveryv1.EndpointSlice{}
	for i := range s.endpoints {
		e := &s.endpoints[i]
		name := v1alpha1.ServiceObjectName(e.Namespace, e.Labels[mcsv1beta1.LabelServiceName])
		byImport[name] = append(byImport[name], e)
	}
	layouts := map[string]layout{}
	for name := range s.slices {
		layouts[name] = s.layout(name)
	}

	limited = map[router.Port][]netip.Prefix{}
	for _, imp := range s.imports {
		slice := imp.Spec.SliceName
		if s.slices[slice] == nil {
			continue
		}
		address := ipam.Prefixes(s.slices[slice].Status.Imports.Held[imp.Name])
		for _, port := range imp.Spec.Ports {
			protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
			if !routable(protocol, port.Port) {
				continue
			}
			var present []endpoint
			for _, e := range layouts[slice].endpoints(byImport[imp.Name], port.Name) {
				if e.onNode {
					// This node knows that a pod has gone before the EndpointSlice does.
					pod, ok := podAt[e.Addr()]
					if !ok || pod.Namespace != imp.Spec.ServiceNamespace {
						continue
					}
					if back := (router.Port{AddrPort: e.AddrPort, Protocol: protocol}); e.limited {
						limited[back] = append(limited[back], layouts[slice].sources(e)...)
					} else {
						open = append(open, back)
					}
					if _, running := s.netns[string(pod.UID)]; !running {
						continue
					}
				}
				present = append(present, e)
			}
			if len(address) > 0 {
				translate = append(translate, router.Service{
					Port:      router.Port{AddrPort: netip.AddrPortFrom(address[0].Addr(), uint16(port.Port)), Protocol: protocol},
					Endpoints: addrPorts(choose(present, &imp.Spec.ServiceDefinition)),
					Draining:  addrPorts(where(present, func(e endpoint) bool { return e.serving && !e.ready && !e.dead })),
					Affinity:  affinity(&imp.Spec.ServiceDefinition),
				})
			}
		}
	}
	for _, port := range open {
		delete(limited, port)
	}
	if door, ok := operatorService(s, p); ok {
		translate = append(translate, door)
		open = append(open, router.Port{AddrPort: door.Endpoints[0], Protocol: door.Port.Protocol})
	}
	return translate, open, limited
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

// operatorService passes the cluster's operator address to the leading operator, if that runs on this node.
func operatorService(s snapshot, p placement) (router.Service, bool) {
	front, leader := s.operator()
	for _, m := range p.members {
		if addr, ok := m.addresses[v1alpha1.SystemSlice]; ok && leader.Node == s.node && leader.Name == m.Name {
			return router.Service{
				Port:      router.Port{AddrPort: front, Protocol: corev1.ProtocolTCP},
				Endpoints: []netip.AddrPort{netip.AddrPortFrom(addr, front.Port())},
				Inbound:   true,
			}, true
		}
	}
	return router.Service{}, false
}

// operator returns the cluster's operator address and who answers there, or zero values.
func (s snapshot) operator() (netip.AddrPort, v1alpha1.LeaderPod) {
	system := s.slices[v1alpha1.SystemSlice]
	if system == nil || system.Status.Leader == nil {
		return netip.AddrPort{}, v1alpha1.LeaderPod{}
	}
	return ipam.OperatorAddress(ipam.Prefixes(system.Spec.Blocks)), *system.Status.Leader
}
