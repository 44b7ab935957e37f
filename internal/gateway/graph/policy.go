package graph

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// policy is a policy of any kind: some settings, for some targets. settings.go has the kinds.
type policy struct {
	metav1.Object
	id       Ref
	targets  []target
	settings []setting
	// invalid is a fault that admission cannot see. The settings are then those that are safe to keep.
	invalid *fault
	// authorities are a BackendTLSPolicy's.
	authorities []gatewayv1.LocalObjectReference
}

// target is an object, or the port of a Service that has some name.
type target struct {
	Ref
	group   gatewayv1.Group
	section string
}

// setting is one field of a policy.
type setting struct {
	// field is what two policies on one target cannot both set. It is empty if their settings add up.
	field string
	apply func(*effect)
}

// effect is what some policies come to. Whoever asks takes the part that bears on it.
type effect struct {
	Policy      routing.Policy
	Connections routing.Connections
	Upstream    routing.Upstream
	// secrets are those that Upstream names.
	secrets []secret
}

// effectOn adds up the policies on some objects. Those on a later one beat those on an earlier.
func (g *Graph) effectOn(reader Ref, objects ...Ref) (e effect) {
	for _, id := range objects {
		g.read(reader, policiesRef(id))
		g.apply(&e, id, "")
	}
	return e
}

// effectOnBackend adds up the policies on a Service, and then those on one of its ports.
func (g *Graph) effectOnBackend(b backend) (e effect) {
	g.apply(&e, b.Ref, "")
	if name := g.services[b.Ref].ports[b.port].name; name != "" {
		g.apply(&e, b.Ref, name)
	}
	return e
}

func (g *Graph) apply(e *effect, id Ref, section string) {
	winners, _ := g.contest(id, section)
	for _, p := range winners {
		for _, s := range p.settings {
			s.apply(e)
		}
	}
}

// contest returns the policies that hold on a target, oldest first, and why each other one does not.
func (g *Graph) contest(id Ref, section string) (winners []*policy, losers map[*policy]*fault) {
	if len(g.policiesOn[id]) == 0 {
		return nil, nil
	}
	rivals := each(slices.Collect(maps.Keys(g.policiesOn[id])), func(id Ref) *policy { return g.policies[id] })
	slices.SortFunc(rivals, func(a, b *policy) int { return cmp.Or(seniority(a, b), cmp.Compare(a.id.Kind, b.id.Kind)) })
	holders, losers := map[string]*policy{}, map[*policy]*fault{}
	for _, p := range rivals {
		if !slices.ContainsFunc(p.targets, func(t target) bool { return t.Ref == id && t.section == section }) {
			continue
		}
		if i := slices.IndexFunc(p.settings, func(s setting) bool { return s.field != "" && holders[s.field] != nil }); i >= 0 {
			field := p.settings[i].field
			losers[p] = faultf(gatewayv1.PolicyReasonConflicted, "the older %s sets %s for %s too; merge the two", holders[field].id, field, id)
			continue
		}
		for _, s := range p.settings {
			holders[s.field] = p
		}
		winners = append(winners, p)
	}
	return winners, losers
}

// PolicyAncestors returns Skein's entries for a policy's status: one for each Gateway that it bears on.
// They are in the form of a route's, which differs by one name. It reports false if the graph has not seen this very spec.
func (g *Graph) PolicyAncestors(kind string, spec metav1.Object) (ancestors []gatewayv1.RouteParentStatus, current bool) {
	p := g.policies[Ref{kind, nameOf(spec)}]
	if p == nil || versionOf(p) != versionOf(spec) {
		return nil, false
	}
	add := func(ref gatewayv1.ParentReference, why *fault) {
		ancestors = append(ancestors, gatewayv1.RouteParentStatus{ParentRef: ref, ControllerName: v1alpha1.GatewayControllerName, Conditions: g.policyConditions(p, why)})
	}
	faults := map[Name]*fault{}
	for _, t := range p.targets {
		gateways := g.gatewaysOf(t.Ref)
		// Gateway API's own kind may be meant for another controller.
		if len(gateways) == 0 && kind != KindBackendTLSPolicy {
			add(referenceTo(t.group, t.Ref), faultf(gatewayv1.PolicyReasonTargetNotFound, "%s does not exist, or no Gateway of Skein's serves it; correct the reference, or see its status", t.Ref))
		}
		for _, name := range gateways {
			faults[name] = cmp.Or(faults[name], g.targetFault(p, t))
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(faults), compareNames) {
		add(referenceTo(gatewayv1.GroupName, Ref{KindGateway, name}), faults[name])
	}
	return ancestors, true
}

func (g *Graph) targetFault(p *policy, t target) *fault {
	named := func(port servicePort) bool { return port.name == t.section }
	if t.section != "" && !slices.ContainsFunc(slices.Collect(maps.Values(g.services[t.Ref].ports)), named) {
		return faultf(gatewayv1.PolicyReasonTargetNotFound, "%s has no port named %s; correct sectionName", t.Ref, t.section)
	}
	_, losers := g.contest(t.Ref, t.section)
	return losers[p]
}

// gatewaysOf returns the Gateways that are, serve or lead to an object.
func (g *Graph) gatewaysOf(id Ref) (names []Name) {
	for name, gw := range g.gateways {
		if r := g.routes[id]; gw.id == id || r != nil && r.claims[gw] != nil || gw.table.backends[id] != nil {
			names = append(names, name)
		}
	}
	return names
}

func (g *Graph) policyConditions(p *policy, why *fault) []metav1.Condition {
	var unresolved *fault
	resolved := 0
	for i, ref := range p.authorities {
		if _, why := g.backendAuthority(p.id, ref); why == nil {
			resolved++
		} else {
			unresolved = cmp.Or(unresolved, why.at("spec.validation.caCertificateRefs[%d]", i))
		}
	}
	if unresolved != nil && resolved == 0 {
		why = cmp.Or(why, faultf(gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, "no authority can be used, so no connection is made; ResolvedRefs says why"))
	}
	conditions := []metav1.Condition{condition(gatewayv1.PolicyConditionAccepted, cmp.Or(p.invalid, why), "the policy holds")}
	if p.id.Kind == KindBackendTLSPolicy {
		conditions = append(conditions, condition(gatewayv1.BackendTLSPolicyConditionResolvedRefs, unresolved, "all references are resolved"))
	}
	return conditions
}

func (g *Graph) backendAuthority(policy Ref, ref gatewayv1.LocalObjectReference) (secret, *fault) {
	return g.authority(policy, gatewayv1.ObjectReference{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}, string(gatewayv1.BackendTLSPolicyReasonInvalidKind))
}
