package node

import (
	"cmp"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/router"
)

// services returns the imports to translate, and the ports of this node's pods that are exported.
//
// EndpointSlices live in tenants' namespaces, so they are not taken on trust:
// an endpoint must be in the import's slice, and opens only a pod of its own namespace.
func services(s snapshot, p placement) (translate []router.Service, open []router.Port) {
	namespaceOf := map[netip.Addr]string{}
	for _, m := range p.members {
		for _, addr := range m.addresses {
			namespaceOf[addr] = m.Namespace
		}
	}
	byImport := map[string][]*discoveryv1.EndpointSlice{}
	for i := range s.endpoints {
		e := &s.endpoints[i]
		name := v1alpha1.ServiceObjectName(e.Namespace, e.Labels[mcsv1beta1.LabelServiceName])
		byImport[name] = append(byImport[name], e)
	}

	for _, imp := range s.imports {
		slice := string(imp.Spec.SliceName)
		if s.slices[slice] == nil {
			continue
		}
		address := ipam.Prefixes(s.slices[slice].Status.Imports.Held[imp.Name])
		for _, port := range imp.Spec.Ports {
			protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
			if !routable(protocol, port.Port) {
				continue
			}
			all, usable := endpoints(byImport[imp.Name], port.Name, s.subnet(slice))
			for _, e := range all {
				if namespaceOf[e.Addr()] == string(imp.Spec.ServiceNamespace) {
					open = append(open, router.Port{AddrPort: e, Protocol: protocol})
				}
			}
			if len(address) > 0 {
				front := router.Port{AddrPort: netip.AddrPortFrom(address[0].Addr(), uint16(port.Port)), Protocol: protocol}
				translate = append(translate, router.Service{Port: front, Endpoints: usable})
			}
		}
	}
	if door, ok := operatorService(s, p); ok {
		translate = append(translate, door)
		open = append(open, router.Port{AddrPort: door.Endpoints[0], Protocol: door.Port.Protocol})
	}
	return translate, open
}

// routable keeps another cluster's bad definition from failing this node's whole ruleset.
func routable(protocol corev1.Protocol, port int32) bool {
	known := protocol == corev1.ProtocolTCP || protocol == corev1.ProtocolUDP || protocol == corev1.ProtocolSCTP
	return known && port > 0 && port < 1<<16
}

// endpoints returns every endpoint of one port, and those that should get new
// connections: the ready ones or, failing that, those still serving as they stop.
func endpoints(sources []*discoveryv1.EndpointSlice, portName string, subnet netip.Prefix) (all, usable []netip.AddrPort) {
	var draining []netip.AddrPort
	for _, source := range sources {
		for _, port := range source.Ports {
			if ptr.Deref(port.Name, "") != portName || port.Port == nil {
				continue
			}
			for _, e := range source.Endpoints {
				addr, err := netip.ParseAddr(e.Addresses[0]) // the API server requires one
				if err != nil || !subnet.Contains(addr) {
					continue
				}
				target := netip.AddrPortFrom(addr, uint16(*port.Port))
				all = append(all, target)
				if ptr.Deref(e.Conditions.Ready, true) {
					usable = append(usable, target)
				} else if ptr.Deref(e.Conditions.Serving, false) {
					draining = append(draining, target)
				}
			}
		}
	}
	if len(usable) == 0 {
		return all, draining
	}
	return all, usable
}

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
