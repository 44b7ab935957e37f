package graph

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// route is an HTTPRoute, and everything that must be undone when it changes.
type route struct {
	spec    *gatewayv1.HTTPRoute // nil once deleted
	reads   []ref
	parents []gatewayv1.RouteParentStatus
	claims  map[*gateway]*claim
}

// RouteParents returns Skein's entries for a route's status, as of the last
// flush. It reports false if the graph has not seen this very spec.
func (g *Graph) RouteParents(spec *gatewayv1.HTTPRoute) ([]gatewayv1.RouteParentStatus, bool) {
	r := g.routes[Name{Namespace: spec.Namespace, Name: spec.Name}]
	if r == nil || r.spec == nil || versionOf(r.spec) != versionOf(spec) {
		return nil, false
	}
	return r.parents, true
}

// refreshRoute takes a route out of its Gateways and puts it in again. It adds those Gateways to affected.
func (g *Graph) refreshRoute(name Name, r *route, affected sets.Set[Name]) {
	for gw, c := range r.claims {
		gw.table.count(c, -1)
		affected.Insert(gw.name)
	}
	for _, id := range r.reads {
		g.readers.remove(id, name)
	}
	*r = route{spec: r.spec}
	if r.spec == nil {
		delete(g.routes, name)
		return
	}
	g.attach(r)
	for _, id := range r.reads {
		g.readers.add(id, name)
	}
	for gw, c := range r.claims {
		gw.table.count(c, +1)
		affected.Insert(gw.name)
	}
}

// attach decides the route's status and claims. Another controller's route costs one lookup for each parent.
func (g *Graph) attach(r *route) {
	var rules *rules
	for _, parent := range r.spec.Spec.ParentRefs {
		if ptr.Deref(parent.Group, gatewayv1.GroupName) != gatewayv1.GroupName || ptr.Deref(parent.Kind, kindGateway) != kindGateway {
			continue
		}
		name := Name{Namespace: r.namespaceOr(parent.Namespace), Name: string(parent.Name)}
		r.reads = append(r.reads, ref{kindGateway, name})
		gw := g.gateways[name]
		if gw == nil {
			continue
		}
		if rules == nil {
			rules, r.claims = g.compile(r), map[*gateway]*claim{}
			r.reads = append(r.reads, namespaceRef(r.spec.Namespace))
		}
		sites, accepted := g.bind(r.spec, parent, gw)
		if isTrue(accepted) && rules.unsupported != nil {
			accepted = fails(gatewayv1.RouteConditionAccepted, gatewayv1.RouteReasonUnsupportedValue, "%v", rules.unsupported)
		}
		r.parents = append(r.parents, gatewayv1.RouteParentStatus{
			ParentRef:      parent,
			ControllerName: v1alpha1.GatewayControllerName,
			Conditions:     []metav1.Condition{accepted, rules.resolved},
		})
		if !isTrue(accepted) {
			continue
		}
		if r.claims[gw] == nil {
			r.claims[gw] = &claim{rules: rules, sites: map[gatewayv1.SectionName][]routing.Site{}}
		}
		maps.Copy(r.claims[gw].sites, sites)
	}
}

// bind finds the listeners that take a route through one parentRef, and the sites that it has on each.
func (g *Graph) bind(spec *gatewayv1.HTTPRoute, parent gatewayv1.ParentReference, gw *gateway) (map[gatewayv1.SectionName][]routing.Site, metav1.Condition) {
	const accepted = gatewayv1.RouteConditionAccepted
	listeners := slices.DeleteFunc(slices.Clone(gw.listeners), func(l listener) bool { return !l.selectedBy(parent) })
	if len(listeners) == 0 {
		return nil, fails(accepted, gatewayv1.RouteReasonNoMatchingParent, "Gateway %s has no listener with this sectionName and port; correct the parentRef", gw.name)
	}
	listeners = slices.DeleteFunc(listeners, func(l listener) bool { return !l.admits(spec.Namespace, g.namespaces[spec.Namespace]) })
	if len(listeners) == 0 {
		return nil, fails(accepted, gatewayv1.RouteReasonNotAllowedByListeners,
			"no accepted listener of Gateway %s allows HTTPRoutes from namespace %s; see its allowedRoutes and its status", gw.name, spec.Namespace)
	}
	sites := map[gatewayv1.SectionName][]routing.Site{}
	for _, l := range listeners {
		if s := l.sites(spec.Spec.Hostnames); len(s) > 0 {
			sites[l.name] = s
		}
	}
	if len(sites) == 0 {
		return nil, fails(accepted, gatewayv1.RouteReasonNoMatchingListenerHostname, "none of spec.hostnames matches a listener of Gateway %s; change one side", gw.name)
	}
	return sites, holds(accepted, gatewayv1.RouteReasonAccepted, "the route is attached")
}

func (r *route) namespaceOr(namespace *gatewayv1.Namespace) string {
	return string(ptr.Deref(namespace, gatewayv1.Namespace(r.spec.Namespace)))
}
