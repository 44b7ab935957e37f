package graph

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// backend is one port of a Service or ServiceImport.
type backend struct {
	ref
	port int32
}

func (b backend) key() string { return routing.BackendKey(b.kind, b.Namespace, b.Name.Name, b.port) }

// service is what routing needs of a Service or ServiceImport.
type service struct {
	exists       bool
	externalName bool
	ports        map[int32]servicePort // TCP only
}

type servicePort struct{ name, appProtocol string }

func fromService(svc *corev1.Service) service {
	if svc == nil {
		return service{}
	}
	s := service{exists: true, externalName: svc.Spec.Type == corev1.ServiceTypeExternalName, ports: map[int32]servicePort{}}
	for _, p := range svc.Spec.Ports {
		s.addPort(p.Protocol, p.Port, p.Name, p.AppProtocol)
	}
	return s
}

func fromImport(imp *mcsv1beta1.ServiceImport) service {
	if imp == nil {
		return service{}
	}
	s := service{exists: true, ports: map[int32]servicePort{}}
	for _, p := range imp.Spec.Ports {
		s.addPort(p.Protocol, p.Port, p.Name, p.AppProtocol)
	}
	return s
}

func (s service) addPort(protocol corev1.Protocol, number int32, name string, appProtocol *string) {
	if cmp.Or(protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
		s.ports[number] = servicePort{name: name, appProtocol: ptr.Deref(appProtocol, "")}
	}
}

// otherProtocols are the values of appProtocol which say that plain HTTP/1.1 will not be understood.
var otherProtocols = []string{"kubernetes.io/h2c", "kubernetes.io/wss", "https", "grpc", "http2"}

// unresolved says why a backendRef leads nowhere.
type unresolved struct {
	reason  gatewayv1.RouteConditionReason
	message string
}

func unresolvedf(reason gatewayv1.RouteConditionReason, format string, args ...any) *unresolved {
	return &unresolved{reason, fmt.Sprintf(format, args...)}
}

func (g *Graph) resolve(r *route, spec gatewayv1.BackendObjectReference) (backend, *unresolved) {
	group, kind := ptr.Deref(spec.Group, ""), string(ptr.Deref(spec.Kind, kindService))
	b := backend{ref{kind, Name{Namespace: r.namespaceOr(spec.Namespace), Name: string(spec.Name)}}, ptr.Deref(spec.Port, 0)}
	if known := group == "" && kind == kindService || group == mcsv1beta1.GroupName && kind == kindImport; !known {
		return b, unresolvedf(gatewayv1.RouteReasonInvalidKind, "kind %s of group %q is not supported; use a Service, or a ServiceImport of group %s", kind, group, mcsv1beta1.GroupName)
	}
	// Permission comes first, so that status does not tell what another namespace holds.
	if b.Namespace != r.spec.Namespace {
		r.reads = append(r.reads, grantsRef(b.Namespace))
		if !g.granted(r.spec.Namespace, group, b.ref) {
			return b, unresolvedf(gatewayv1.RouteReasonRefNotPermitted,
				"HTTPRoutes of namespace %s may not use %s %s; allow it with a ReferenceGrant in namespace %s", r.spec.Namespace, kind, b.Name, b.Namespace)
		}
	}
	r.reads = append(r.reads, b.ref)
	svc := g.services[b.ref]
	switch port, hasPort := svc.ports[b.port]; {
	case !svc.exists && kind == kindImport:
		return b, unresolvedf(gatewayv1.RouteReasonBackendNotFound, "ServiceImport %s does not exist; export the Service from a cluster of the namespace's slice", b.Name)
	case !svc.exists:
		return b, unresolvedf(gatewayv1.RouteReasonBackendNotFound, "Service %s does not exist; create it, correct the name or, for one in another cluster, set the group multicluster.x-k8s.io and the kind ServiceImport", b.Name)
	case svc.externalName:
		return b, unresolvedf(gatewayv1.RouteReasonInvalidKind, "Service %s is of type ExternalName, which is not supported; use one with endpoints", b.Name)
	case spec.Port == nil:
		return b, unresolvedf(gatewayv1.RouteReasonBackendNotFound, "port is not set; name one of %s %s", kind, b.Name)
	case !hasPort:
		return b, unresolvedf(gatewayv1.RouteReasonBackendNotFound, "%s %s has no TCP port %d; name one that it has", kind, b.Name, b.port)
	case slices.Contains(otherProtocols, port.appProtocol):
		return b, unresolvedf(gatewayv1.RouteReasonUnsupportedProtocol, "port %d of %s %s has appProtocol %s; use a port that speaks plain HTTP/1.1", b.port, kind, b.Name, port.appProtocol)
	}
	return b, nil
}

// granted reports whether a ReferenceGrant lets the HTTPRoutes of a namespace use target.
func (g *Graph) granted(namespace string, group gatewayv1.Group, target ref) bool {
	from := gatewayv1.ReferenceGrantFrom{Group: gatewayv1.GroupName, Kind: kindHTTPRoute, Namespace: gatewayv1.Namespace(namespace)}
	isTarget := func(to gatewayv1.ReferenceGrantTo) bool {
		return to.Group == group && string(to.Kind) == target.kind && (to.Name == nil || string(*to.Name) == target.Name.Name)
	}
	for name := range g.grantsIn[target.Namespace] {
		if spec := g.grants[name].Spec; slices.Contains(spec.From, from) && slices.ContainsFunc(spec.To, isTarget) {
			return true
		}
	}
	return false
}

// sliceOwners returns the Service and the ServiceImport whose endpoints a slice says it holds.
func sliceOwners(slice *discoveryv1.EndpointSlice) []ref {
	if slice == nil || slice.AddressType != discoveryv1.AddressTypeIPv4 {
		return nil
	}
	var owners []ref
	if name := slice.Labels[discoveryv1.LabelServiceName]; name != "" {
		owners = append(owners, ref{kindService, Name{Namespace: slice.Namespace, Name: name}})
	}
	if name := slice.Labels[mcsv1beta1.LabelServiceName]; name != "" {
		owners = append(owners, ref{kindImport, Name{Namespace: slice.Namespace, Name: name}})
	}
	return owners
}

// endpoints returns a backend's ready endpoints, sorted. With none, it falls
// back as kube-proxy does, on those that are terminating but still serve.
func (g *Graph) endpoints(b backend) []routing.Endpoint {
	portName := g.services[b.ref].ports[b.port].name
	var ready, draining []routing.Endpoint
	for name := range g.slicesOf[b.ref] {
		slice := g.slices[name]
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return p.Port != nil && ptr.Deref(p.Name, "") == portName })
		if i < 0 {
			continue
		}
		for _, e := range slice.Endpoints {
			if len(e.Addresses) == 0 {
				continue
			}
			address, err := netip.ParseAddr(e.Addresses[0]) // the API gives no meaning to the others
			if err != nil {
				continue
			}
			endpoint := routing.Endpoint{Address: address, Port: *slice.Ports[i].Port, Cluster: slice.Labels[mcsv1beta1.LabelSourceCluster]}
			switch c := e.Conditions; {
			case ptr.Deref(c.Ready, true):
				ready = append(ready, endpoint)
			case ptr.Deref(c.Serving, true) && ptr.Deref(c.Terminating, false):
				draining = append(draining, endpoint)
			}
		}
	}
	if len(ready) == 0 {
		ready = draining
	}
	slices.SortFunc(ready, func(a, b routing.Endpoint) int {
		return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.Port, b.Port), cmp.Compare(a.Cluster, b.Cluster))
	})
	return slices.Compact(ready)
}
