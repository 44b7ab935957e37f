package graph

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// The values of appProtocol which say that plain HTTP/1.1 will not be understood.
var (
	http2Protocols = []string{"kubernetes.io/h2c", "h2c", "grpc", "http2"}
	tlsProtocols   = []string{"kubernetes.io/wss", "https"}
)

// backend is one port of a Service or ServiceImport.
type backend struct {
	Ref
	port port
}

func (b backend) key() string {
	return routing.BackendKey(b.Kind, b.Namespace, b.Name.Name, b.port.number, b.port.udp)
}

// service is what routing needs of a Service or ServiceImport.
type service struct {
	exists       bool
	externalName bool
	ports        map[port]servicePort
}

type servicePort struct{ name, appProtocol string }

func fromService(svc *corev1.Service) service {
	if svc == nil {
		return service{}
	}
	s := service{exists: true, externalName: svc.Spec.Type == corev1.ServiceTypeExternalName, ports: map[port]servicePort{}}
	for _, p := range svc.Spec.Ports {
		s.addPort(p.Protocol, p.Port, p.Name, p.AppProtocol)
	}
	return s
}

func fromImport(imp *mcsv1beta1.ServiceImport) service {
	if imp == nil {
		return service{}
	}
	s := service{exists: true, ports: map[port]servicePort{}}
	for _, p := range imp.Spec.Ports {
		s.addPort(p.Protocol, p.Port, p.Name, p.AppProtocol)
	}
	return s
}

func (s service) addPort(protocol corev1.Protocol, number int32, name string, appProtocol *string) {
	if protocol != corev1.ProtocolSCTP {
		s.ports[port{number, protocol == corev1.ProtocolUDP}] = servicePort{name: name, appProtocol: strings.ToLower(ptr.Deref(appProtocol, ""))}
	}
}

// resolve finds the backend that a route refers to.
func (g *Graph) resolve(route Ref, spec gatewayv1.BackendObjectReference) (backend, *fault) {
	group, kind := ptr.Deref(spec.Group, ""), string(ptr.Deref(spec.Kind, kindService))
	b := backend{Ref{kind, Name{Namespace: namespaceOr(spec.Namespace, route.Namespace), Name: string(spec.Name)}}, port{ptr.Deref(spec.Port, 0), route.Kind == KindUDPRoute}}
	if known := group == "" && kind == kindService || group == mcsv1beta1.GroupName && kind == kindImport; !known {
		return b, faultf(gatewayv1.RouteReasonInvalidKind, "kind %s of group %q is not supported; use a Service, or a ServiceImport of group %s", kind, group, mcsv1beta1.GroupName)
	}
	if why := g.permit(route, route, group, b.Ref); why != nil {
		return b, why
	}
	g.read(route, b.Ref)
	svc, stream := g.services[b.Ref], streamProtocols[route.Kind]
	switch port, hasPort := svc.ports[b.port]; {
	case !svc.exists && kind == kindImport:
		return b, faultf(gatewayv1.RouteReasonBackendNotFound, "%s does not exist; export the Service from a cluster of the namespace's slice", b.Ref)
	case !svc.exists:
		return b, faultf(gatewayv1.RouteReasonBackendNotFound, "%s does not exist; create it, correct the name or, for one in another cluster, set the group multicluster.x-k8s.io and the kind ServiceImport", b.Ref)
	case svc.externalName:
		return b, faultf(gatewayv1.RouteReasonInvalidKind, "%s is of type ExternalName, which is not supported; use one with endpoints", b.Ref)
	case spec.Port == nil:
		return b, faultf(gatewayv1.RouteReasonBackendNotFound, "port is not set; name one of %s", b.Ref)
	case !hasPort && b.port.udp:
		return b, faultf(gatewayv1.RouteReasonBackendNotFound, "%s has no UDP port %d; name one that it has", b.Ref, b.port.number)
	case !hasPort:
		return b, faultf(gatewayv1.RouteReasonBackendNotFound, "%s has no TCP port %d; name one that it has", b.Ref, b.port.number)
	case stream == "" && slices.Contains(tlsProtocols, port.appProtocol):
		if g.read(route, policiesRef(b.Ref)); g.effectOnBackend(b).Upstream.TLS == nil {
			return b, faultf(gatewayv1.RouteReasonUnsupportedProtocol, "port %d of %s has appProtocol %s; give it a BackendTLSPolicy, which says whom to trust",
				b.port.number, b.Ref, port.appProtocol)
		}
	}
	return b, nil
}

// backendEntry returns a backend's value in a Gateway's table, and the secrets that it names.
func (g *Graph) backendEntry(gw *gateway, b backend) (routing.Entry, []secret) {
	entry, e := routing.Entry{Endpoints: g.endpoints(b)}, g.effectOnBackend(b)
	e.Upstream.HTTP2 = slices.Contains(http2Protocols, g.services[b.Ref].ports[b.port].appProtocol)
	if e.Upstream.TLS != nil && gw.identity != nil {
		e.Upstream.TLS.Certificate, e.secrets = gw.identity.key(), append(slices.Clip(e.secrets), *gw.identity)
	}
	if !reflect.ValueOf(e.Upstream).IsZero() {
		entry.Upstream = new(e.Upstream)
	}
	return entry, e.secrets
}
