package graph

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// route is a route, and everything that must be undone when it changes.
type route struct {
	id      Ref
	spec    *Route // nil once deleted
	parents []gatewayv1.RouteParentStatus
	claims  map[*gateway]*claim
}

// RouteParents returns Skein's entries for a route's status, as of the last
// flush. It reports false if the graph has not seen this very spec.
func (g *Graph) RouteParents(kind string, spec metav1.Object) ([]gatewayv1.RouteParentStatus, bool) {
	r := g.routes[Ref{kind, nameOf(spec)}]
	if r == nil || r.spec == nil || versionOf(r.spec) != versionOf(spec) {
		return nil, false
	}
	return r.parents, true
}

// refreshRoute takes a route out of its Gateways and puts it in again.
func (g *Graph) refreshRoute(r *route, changed sets.Set[Ref]) {
	g.countRoute(r, -1, changed)
	g.forget(r.id)
	if *r = (route{id: r.id, spec: r.spec}); r.spec == nil {
		delete(g.routes, r.id)
		return
	}
	g.attach(r)
	g.countRoute(r, +1, changed)
}

// countRoute adds a route's claims or takes them away, and notes whose status that bears on.
func (g *Graph) countRoute(r *route, by int, changed sets.Set[Ref]) {
	if len(r.parents) > 0 {
		changed.Insert(r.id)
	}
	for gw, c := range r.claims {
		gw.table.count(c, by)
		changed.Insert(gw.id)
		for s := range c.sites {
			changed.Insert(s.parent)
		}
		maps.Copy(changed, g.policiesOn[r.id])
		for _, b := range c.rules.backends {
			maps.Copy(changed, g.policiesOn[b.Ref])
		}
	}
}

// attach decides the route's status and claims. Another controller's route costs one lookup for each parent.
func (g *Graph) attach(r *route) {
	compiled := map[*gateway]*rules{}
	for _, ref := range g.parentRefs(r) {
		id := Ref{string(ptr.Deref(ref.Kind, KindGateway)), Name{Namespace: namespaceOr(ref.Namespace, r.id.Namespace), Name: string(ref.Name)}}
		if ptr.Deref(ref.Group, gatewayv1.GroupName) != gatewayv1.GroupName {
			continue
		}
		g.read(r.id, id)
		p := g.parents[id]
		if p == nil {
			continue
		}
		rules := compiled[p.gateway]
		if rules == nil {
			rules = g.compile(r, p.gateway)
			compiled[p.gateway] = rules
		}
		sites, refused := g.bind(r, ref, p)
		if refused == nil {
			if refused = cmp.Or(rules.refused, rules.overflow(sites)); refused == nil {
				r.claim(p.gateway, rules, sites)
			} else if rules.guarded {
				r.claim(p.gateway, rules.closed(refused), sites)
			}
		}
		r.parents = append(r.parents, gatewayv1.RouteParentStatus{
			ParentRef:      ref,
			ControllerName: v1alpha1.GatewayControllerName,
			Conditions: []metav1.Condition{
				condition(gatewayv1.RouteConditionAccepted, refused, "the route is attached"),
				condition(gatewayv1.RouteConditionResolvedRefs, rules.unresolved, "all backends are resolved"),
			},
		})
	}
}

func (r *route) claim(gw *gateway, rules *rules, sites map[section][]routing.Site) {
	if r.claims == nil {
		r.claims = map[*gateway]*claim{}
	}
	c := r.claims[gw]
	if c == nil {
		c = &claim{rules: rules, sites: sites}
		r.claims[gw] = c
	}
	if maps.Copy(c.sites, sites); rules.refused != nil {
		c.rules = rules // one parent that refuses it closes it under all of the Gateway's
	}
}

// parentRefs returns those in a route's spec, and one for each default Gateway if it asks for them.
func (g *Graph) parentRefs(r *route) []gatewayv1.ParentReference {
	refs := r.spec.common.ParentRefs
	if r.spec.common.UseDefaultGateways != gatewayv1.GatewayDefaultScopeAll {
		return refs
	}
	g.read(r.id, defaultsRef)
	for _, name := range slices.SortedFunc(maps.Keys(g.gateways), compareNames) {
		named := slices.ContainsFunc(refs, func(ref gatewayv1.ParentReference) bool {
			return ptr.Deref(ref.Kind, KindGateway) == KindGateway && name == Name{Namespace: namespaceOr(ref.Namespace, r.id.Namespace), Name: string(ref.Name)}
		})
		if g.gateways[name].isDefault && !named {
			refs = append(slices.Clip(refs), referenceTo(gatewayv1.GroupName, Ref{KindGateway, name}))
		}
	}
	return refs
}

func compareNames(a, b Name) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func referenceTo(group gatewayv1.Group, id Ref) gatewayv1.ParentReference {
	return gatewayv1.ParentReference{Group: &group, Kind: new(gatewayv1.Kind(id.Kind)), Namespace: new(gatewayv1.Namespace(id.Namespace)), Name: gatewayv1.ObjectName(id.Name.Name)}
}

// bind finds the listeners that take a route through one parentRef, and the sites that it has on each.
func (g *Graph) bind(r *route, ref gatewayv1.ParentReference, p *parent) (map[section][]routing.Site, *fault) {
	if len(p.listeners) == 0 {
		return nil, faultf(gatewayv1.RouteReasonNoMatchingParent, "%s is not allowed by its Gateway; see its status", p.id)
	}
	listeners := slices.DeleteFunc(slices.Clone(p.listeners), func(l *listener) bool { return !l.selectedBy(ref) })
	if len(listeners) == 0 {
		return nil, faultf(gatewayv1.RouteReasonNoMatchingParent, "%s has no listener with this sectionName and port; correct the parentRef", p.id)
	}
	g.read(r.id, namespaceRef(r.id.Namespace))
	listeners = slices.DeleteFunc(listeners, func(l *listener) bool { return !l.admits(r.id, g.namespaces[r.id.Namespace]) })
	if len(listeners) == 0 {
		return nil, faultf(gatewayv1.RouteReasonNotAllowedByListeners,
			"no accepted listener of %s allows %ss from namespace %s; see its protocols, its allowedRoutes and its status", p.id, r.id.Kind, r.id.Namespace)
	}
	sites := map[section][]routing.Site{}
	for _, l := range listeners {
		if s := l.sites(r.spec.hostnames); len(s) > 0 {
			sites[section{p.id, l.name}] = s
		}
	}
	if len(sites) == 0 {
		return nil, faultf(gatewayv1.RouteReasonNoMatchingListenerHostname, "none of spec.hostnames matches a listener of %s; change one side", p.id)
	}
	return sites, nil
}
