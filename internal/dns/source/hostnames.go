package source

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// hostnames returns the names that routes ask a Gateway to serve. A name maps
// to true if a route with it is accepted, and to false if the status does not
// yet, or no longer, say. Names that only refused routes have are left out.
func hostnames(gw *gatewayv1.Gateway, routes []gatewayv1.HTTPRoute, namespaces map[string]labels.Set) map[string]bool {
	hosts := map[string]bool{}
	for i := range routes {
		route := &routes[i]
		for _, ref := range route.Spec.ParentRefs {
			parent, ok := parentOf(route, ref)
			if !ok || parent.gateway != (types.NamespacedName{Namespace: gw.Namespace, Name: gw.Name}) || !route.DeletionTimestamp.IsZero() {
				continue
			}
			accepted := acceptance(route, parent)
			for _, listener := range gw.Spec.Listeners {
				if accepted == metav1.ConditionFalse || !parent.selects(listener) || !admits(gw, listener, route.Namespace, namespaces[route.Namespace]) {
					continue
				}
				for _, host := range intersect(string(ptr.Deref(listener.Hostname, "")), route.Spec.Hostnames) {
					hosts[host] = hosts[host] || accepted == metav1.ConditionTrue
				}
			}
		}
	}
	return hosts
}

// parent is a reference to a Gateway, with its defaults filled in so that two can be compared.
type parent struct {
	gateway types.NamespacedName
	section gatewayv1.SectionName
	port    gatewayv1.PortNumber
}

// parentOf reports false for a reference to anything but a Gateway.
func parentOf(route *gatewayv1.HTTPRoute, ref gatewayv1.ParentReference) (parent, bool) {
	return parent{
		gateway: types.NamespacedName{Namespace: string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(route.Namespace))), Name: string(ref.Name)},
		section: ptr.Deref(ref.SectionName, ""),
		port:    ptr.Deref(ref.Port, 0),
	}, ptr.Deref(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName && ptr.Deref(ref.Kind, "Gateway") == "Gateway"
}

func (p parent) selects(listener gatewayv1.Listener) bool {
	return (p.section == "" || p.section == listener.Name) && (p.port == 0 || p.port == listener.Port)
}

// acceptance returns what a route's status says of its latest spec and one parent.
func acceptance(route *gatewayv1.HTTPRoute, want parent) metav1.ConditionStatus {
	result := metav1.ConditionUnknown
	for _, entry := range route.Status.Parents {
		if have, ok := parentOf(route, entry.ParentRef); !ok || have != want {
			continue
		}
		cond := meta.FindStatusCondition(entry.Conditions, string(gatewayv1.RouteConditionAccepted))
		switch {
		case cond == nil, cond.Reason == string(gatewayv1.RouteReasonPending):
		case cond.ObservedGeneration != 0 && cond.ObservedGeneration != route.Generation:
		case result != metav1.ConditionTrue:
			result = cond.Status
		}
	}
	return result
}

// admits reports whether a listener takes HTTPRoutes from a namespace. A route
// is accepted if any one listener takes it, which gives it no right to the
// hostnames of the others.
func admits(gw *gatewayv1.Gateway, listener gatewayv1.Listener, namespace string, namespaceLabels labels.Set) bool {
	if listener.Protocol != gatewayv1.HTTPProtocolType && listener.Protocol != gatewayv1.HTTPSProtocolType {
		return false
	}
	allowed := ptr.Deref(listener.AllowedRoutes, gatewayv1.AllowedRoutes{})
	if len(allowed.Kinds) > 0 && !slices.ContainsFunc(allowed.Kinds, func(k gatewayv1.RouteGroupKind) bool { return k.Kind == "HTTPRoute" }) {
		return false
	}
	from := ptr.Deref(allowed.Namespaces, gatewayv1.RouteNamespaces{})
	switch ptr.Deref(from.From, gatewayv1.NamespacesFromSame) {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return namespace == gw.Namespace
	case gatewayv1.NamespacesFromSelector:
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		return err == nil && selector.Matches(namespaceLabels)
	}
	return false
}

// intersect returns the names that both a listener and a route match. An empty side matches every name.
func intersect(listener string, route []gatewayv1.Hostname) []string {
	if len(route) == 0 && listener != "" {
		return []string{listener}
	}
	var hosts []string
	for _, hostname := range route {
		switch host := string(hostname); {
		case listener == "", covers(listener, host):
			hosts = append(hosts, host)
		case covers(host, listener):
			hosts = append(hosts, listener)
		}
	}
	return hosts
}

// covers reports whether a hostname matches all that another does. A wildcard stands for one label or more.
func covers(pattern, host string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return pattern == host || wildcard && strings.HasSuffix(host, suffix)
}
