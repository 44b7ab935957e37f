package graph

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// parent is what a route can attach to: a Gateway, or one of its ListenerSets.
type parent struct {
	id        Ref
	version   routing.Version
	gateway   *gateway
	listeners []*listener
	// accepted is a ListenerSet's. One that is not allowed has no listeners.
	accepted metav1.Condition
}

// ListenerSet is what the graph has decided about a ListenerSet.
type ListenerSet struct {
	// Gateway is its parent, and Version the one that a proxy holds once it has the set as it is.
	Gateway Name
	Version routing.Version

	accepted  metav1.Condition
	listeners []listenerState
}

// ListenerSet returns the state of a ListenerSet as of the last flush, if its Gateway is Skein's and the graph has seen this very spec.
func (g *Graph) ListenerSet(spec *gatewayv1.ListenerSet) (ListenerSet, bool) {
	p := g.parents[Ref{KindListenerSet, nameOf(spec)}]
	if p == nil || p.version != versionOf(spec) {
		return ListenerSet{}, false
	}
	return ListenerSet{Gateway: p.gateway.id.Name, Version: p.gateway.state.Version, accepted: p.accepted, listeners: p.listenerStates()}, true
}

// ListenerSets returns the sets that name a Gateway.
func (g *Graph) ListenerSets(gateway Name) []Name {
	return slices.Collect(maps.Keys(g.setsOf[gateway]))
}

func gatewayOf(set *gatewayv1.ListenerSet) (Name, bool) {
	if set == nil {
		return Name{}, false
	}
	ref := set.Spec.ParentRef
	return Name{Namespace: namespaceOr(ref.Namespace, set.Namespace), Name: string(ref.Name)},
		ptr.Deref(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName && ptr.Deref(ref.Kind, KindGateway) == KindGateway
}

func (g *Graph) newParent(gw *gateway, id Ref, spec metav1.Object, listeners []gatewayv1.Listener, frontend *gatewayv1.FrontendTLSConfig) *parent {
	p := &parent{id: id, version: versionOf(spec), gateway: gw}
	for i, listenerSpec := range listeners {
		l := newListener(fmt.Sprintf("spec.listeners[%d]", i), listenerSpec, id.Namespace)
		if l.terminates() {
			g.resolveCertificates(gw.id, id, l, listenerSpec.TLS)
		}
		if l.protocol == routing.HTTPS {
			g.resolveClients(gw.id, l, frontend)
		}
		p.listeners = append(p.listeners, l)
	}
	return p
}

// listenerSets returns a Gateway's sets, oldest first.
func (g *Graph) listenerSets(gw *gateway, spec *gatewayv1.Gateway, frontend *gatewayv1.FrontendTLSConfig) (parents []*parent) {
	allowed := ptr.Deref(ptr.Deref(spec.Spec.AllowedListeners, gatewayv1.AllowedListeners{}).Namespaces, gatewayv1.ListenerNamespaces{})
	from, err := newAudience(ptr.Deref(allowed.From, gatewayv1.NamespacesFromNone), allowed.Selector, spec.Namespace)
	for _, name := range slices.SortedFunc(maps.Keys(g.setsOf[gw.id.Name]), func(a, b Name) int { return seniority(g.sets[a], g.sets[b]) }) {
		set := g.sets[name]
		g.read(gw.id, namespaceRef(name.Namespace))
		var listeners []gatewayv1.Listener
		if err == nil && from.has(name.Namespace, g.namespaces[name.Namespace]) {
			for _, entry := range set.Spec.Listeners {
				listeners = append(listeners, gatewayv1.Listener(entry))
			}
		}
		parents = append(parents, g.newParent(gw, Ref{KindListenerSet, name}, set, listeners, frontend))
	}
	return parents
}

// judgeSets gives each set its Accepted condition, and counts those where that is true.
func judgeSets(sets []*parent, gateway metav1.Condition) (attached int32) {
	const accepted = gatewayv1.ListenerSetConditionAccepted
	for _, p := range sets {
		switch {
		case len(p.listeners) == 0:
			p.accepted = fails(accepted, gatewayv1.ListenerSetReasonNotAllowed,
				"%s does not allow ListenerSets from namespace %s; its owner can, in spec.allowedListeners", p.gateway.id, p.id.Namespace)
		case !slices.ContainsFunc(p.listeners, (*listener).works):
			p.accepted = fails(accepted, gatewayv1.ListenerSetReasonListenersNotValid, "no listener is valid; status.listeners says why")
		case !isTrue(gateway):
			p.accepted = fails(accepted, gatewayv1.ListenerSetReasonParentNotAccepted, "%s is not accepted; its status says why", p.gateway.id)
		case slices.ContainsFunc(p.listeners, func(l *listener) bool { return !l.works() }):
			p.accepted = holds(accepted, gatewayv1.ListenerSetReasonListenersNotValid, "some listeners are not valid; status.listeners says why")
			attached++
		default:
			p.accepted = holds(accepted, gatewayv1.ListenerSetReasonAccepted, "every listener is accepted")
			attached++
		}
	}
	return attached
}

func digestVersions(parents []*parent) string {
	parents = slices.DeleteFunc(slices.Clone(parents), func(p *parent) bool { return len(p.listeners) == 0 }) // or any namespace could make the proxies work
	if len(parents) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, p := range parents {
		fmt.Fprintln(sum, p.version.UID, p.version.Generation)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// attachesLike reports whether every route would fare with the parent as it did with an earlier state of it.
func (p *parent) attachesLike(old *parent) bool {
	return old != nil && p.version == old.version && p.gateway == old.gateway &&
		slices.EqualFunc(p.listeners, old.listeners, func(a, b *listener) bool { return a.open() == b.open() })
}

func (p *parent) listenerStates() (states []listenerState) {
	for _, l := range p.listeners {
		states = append(states, listenerState{l, int32(p.gateway.table.attached[section{p.id, l.name}])})
	}
	return states
}

// audience is the namespaces from which a listener takes routes, or a Gateway ListenerSets.
type audience struct {
	// Unless namespace is set, it is those that selector matches.
	namespace string
	selector  labels.Selector
}

func newAudience(from gatewayv1.FromNamespaces, selector *metav1.LabelSelector, own string) (audience, error) {
	switch from {
	case gatewayv1.NamespacesFromAll:
		return audience{selector: labels.Everything()}, nil
	case gatewayv1.NamespacesFromSame:
		return audience{namespace: own}, nil
	case gatewayv1.NamespacesFromSelector:
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		return audience{selector: parsed}, err
	default:
		return audience{selector: labels.Nothing()}, nil
	}
}

func (a audience) has(namespace string, namespaceLabels labels.Set) bool {
	return a.namespace == namespace || a.selector != nil && a.selector.Matches(namespaceLabels)
}

func namespaceOr(namespace *gatewayv1.Namespace, own string) string {
	return string(ptr.Deref(namespace, gatewayv1.Namespace(own)))
}
