package graph

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// listener is one entry of spec.listeners. HTTP listeners cannot conflict: the
// CRD refuses two with the same port and hostname.
type listener struct {
	name     gatewayv1.SectionName
	port     int32
	hostname string
	kinds    []gatewayv1.RouteGroupKind
	// Routes may come from namespace if it is set, and otherwise from those that selector matches.
	namespace string
	selector  labels.Selector

	accepted, resolved metav1.Condition
}

func newListener(i int, spec gatewayv1.Listener, namespace string) listener {
	const accepted = gatewayv1.ListenerConditionAccepted
	l := listener{
		name:     spec.Name,
		port:     spec.Port,
		hostname: string(ptr.Deref(spec.Hostname, routing.AnyHost)),
		selector: labels.Everything(),
		accepted: holds(accepted, gatewayv1.ListenerReasonAccepted, "the listener is valid"),
		resolved: holds(gatewayv1.ListenerConditionResolvedRefs, gatewayv1.ListenerReasonResolvedRefs, "all references are resolved"),
	}
	if spec.Protocol != gatewayv1.HTTPProtocolType {
		l.accepted = fails(accepted, gatewayv1.ListenerReasonUnsupportedProtocol, "spec.listeners[%d].protocol %s is not supported; use HTTP", i, spec.Protocol)
		return l
	}
	if spec.Port == routing.HealthPort {
		l.accepted = fails(accepted, gatewayv1.ListenerReasonPortUnavailable, "spec.listeners[%d].port %d is where the proxy answers probes; choose another", i, spec.Port)
	}
	allowed := ptr.Deref(spec.AllowedRoutes, gatewayv1.AllowedRoutes{})
	l.allowKinds(i, allowed.Kinds)

	namespaces := ptr.Deref(allowed.Namespaces, gatewayv1.RouteNamespaces{})
	switch ptr.Deref(namespaces.From, gatewayv1.NamespacesFromSame) {
	case gatewayv1.NamespacesFromAll:
	case gatewayv1.NamespacesFromSelector:
		var err error
		if l.selector, err = metav1.LabelSelectorAsSelector(namespaces.Selector); err != nil {
			l.accepted = fails(accepted, gatewayv1.ListenerReasonUnsupportedValue, "spec.listeners[%d].allowedRoutes.namespaces.selector is not valid: %v", i, err)
		}
	default:
		l.namespace = namespace
	}
	return l
}

func (l *listener) allowKinds(i int, kinds []gatewayv1.RouteGroupKind) {
	isHTTPRoute := func(k gatewayv1.RouteGroupKind) bool {
		return ptr.Deref(k.Group, gatewayv1.GroupName) == gatewayv1.GroupName && k.Kind == kindHTTPRoute
	}
	if len(kinds) == 0 || slices.ContainsFunc(kinds, isHTTPRoute) {
		l.kinds = []gatewayv1.RouteGroupKind{{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: kindHTTPRoute}}
	}
	for j, k := range kinds {
		if !isHTTPRoute(k) {
			l.resolved = fails(gatewayv1.ListenerConditionResolvedRefs, gatewayv1.ListenerReasonInvalidRouteKinds,
				"spec.listeners[%d].allowedRoutes.kinds[%d] %s is not supported; use Gateway API's HTTPRoute", i, j, k.Kind)
			return
		}
	}
}

// selectedBy reports whether a parentRef to the listener's Gateway means this listener.
func (l *listener) selectedBy(parent gatewayv1.ParentReference) bool {
	return ptr.Deref(parent.SectionName, l.name) == l.name && ptr.Deref(parent.Port, l.port) == l.port
}

// admits reports whether HTTPRoutes of a namespace may attach.
func (l *listener) admits(namespace string, namespaceLabels labels.Set) bool {
	if !isTrue(l.accepted) || len(l.kinds) == 0 {
		return false
	}
	if l.namespace != "" {
		return l.namespace == namespace
	}
	return l.selector.Matches(namespaceLabels)
}

// sites returns where a route with these hostnames is served: for each that
// overlaps the listener's, the narrower of the two.
func (l *listener) sites(hostnames []gatewayv1.Hostname) []routing.Site {
	if len(hostnames) == 0 {
		hostnames = []gatewayv1.Hostname{routing.AnyHost}
	}
	var sites []routing.Site
	for _, hostname := range hostnames {
		site := routing.Site{Port: l.port, Listener: l.hostname}
		switch host := string(hostname); {
		case covers(l.hostname, host):
			site.Host = host
		case covers(host, l.hostname):
			site.Host = l.hostname
		default:
			continue
		}
		if !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// covers reports whether pattern matches every name that host does. A wildcard stands for one label or more.
func covers(pattern, host string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == host || wild && strings.HasSuffix(host, suffix)
}
