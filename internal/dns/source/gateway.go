package source

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// route is what all kinds and versions of route have in common. Only standard fields are read, so any class of Gateway will do.
type route struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   routeSpec             `json:"spec"`
	Status gatewayv1.RouteStatus `json:"status"`
}

type routeSpec struct {
	ParentRefs []gatewayv1.ParentReference `json:"parentRefs"`
	Hostnames  []gatewayv1.Hostname        `json:"hostnames"`
}

// surroundings are those of a route's namespace, parents and their Gateways that exist.
type surroundings struct {
	namespace *corev1.Namespace
	gateways  map[key]*gatewayv1.Gateway
	sets      map[key]*gatewayv1.ListenerSet
	// incomplete says that a parent is of a kind that the cluster does not serve.
	incomplete bool
	lookup     func(host string) answer
}

// routeWish points a route's hostnames to the Gateways that accept it. The records belong to the parent whose listener has the name.
func routeWish(r *route, s surroundings) wish {
	d := newDraft(r)
	switch {
	case d.skipped():
		return wish{}
	case s.namespace == nil:
		return wish{partial: true} // the cache of namespaces is behind
	}
	d.partial = d.partial || s.incomplete
	d.readOptions()
	var names []string
	spec, annotated := d.hostnameSource("gateway-hostname-source")
	if annotated {
		names = d.hostnames("hostname")
	}
	if spec {
		for _, hostname := range r.Spec.Hostnames {
			names = append(names, string(hostname))
		}
		if len(r.Spec.Hostnames) == 0 && (!annotated || d.notes["hostname"].value == "") {
			names = append(names, "") // whatever its listeners have
		}
	}
	for _, ref := range r.Spec.ParentRefs {
		p, _ := parentOf(r, ref)
		a, ok := s.attachment(p.key)
		stance, accepted := max(d.consent(), a.stance), acceptance(r, p)
		if !ok || stance == unsaid || stance == out || accepted == metav1.ConditionFalse {
			continue
		}
		if stance == frozen || accepted != metav1.ConditionTrue {
			a.targets = nil
		}
		listeners := slices.DeleteFunc(slices.Clone(a.listeners), func(l gatewayv1.Listener) bool {
			return !p.selects(l) || !admits(l, p.namespace, r.Kind, s.namespace)
		})
		for _, name := range distinct(names) {
			served := map[string][]gatewayv1.Listener{}
			for _, l := range listeners {
				if host := intersect(string(ptr.Deref(l.Hostname, "")), name); host != "" {
					served[host] = append(served[host], l)
				}
			}
			d.base.owner = a.owner
			if !spec && len(listeners) > 0 && served[name] == nil {
				// Such a name is published as written. No listener vouches for it, so the route's own namespace must be allowed it.
				d.base.owner, served = d.base.source, map[string][]gatewayv1.Listener{name: listeners}
			}
			for _, host := range slices.Sorted(maps.Keys(served)) {
				if d.base.gateway, d.base.failover = a.gateway, nil; a.shared {
					d.base.failover = failoverFor(served[host], a.withdrawn)
				}
				d.publish([]string{host}, a.targets)
			}
		}
	}
	return d.wish
}

// attachment is what a Gateway, or a ListenerSet with its Gateway, offers to routes.
type attachment struct {
	owner, gateway corev1.ObjectReference
	stance         stance
	listeners      []gatewayv1.Listener
	targets        []string

	shared    bool
	withdrawn v1alpha1.DNSOwnerState
	// failures are those of the lookups of a shared Gateway's host names.
	failures []string
}

func (s surroundings) attachment(parent key) (a attachment, ok bool) {
	set := s.sets[parent]
	if set != nil {
		parent = gatewayOf(set)
	}
	gw := s.gateways[parent]
	if gw == nil {
		return a, false
	}
	d := newDraft(gw)
	a = attachment{owner: d.base.owner, gateway: d.base.owner, stance: d.consent(), listeners: gw.Spec.Listeners, shared: d.stance == in && shared(gw)}
	var annotated bool
	if a.targets, annotated = d.target(); !annotated {
		a.targets = statusAddresses(gw)
	}
	accepted := metav1.ConditionTrue
	if set != nil {
		d = newDraft(set)
		a.owner, a.stance, a.listeners = d.base.owner, max(a.stance, d.consent()), nil
		for _, entry := range set.Spec.Listeners {
			a.listeners = append(a.listeners, gatewayv1.Listener(entry))
		}
		if targets, given := d.target(); given {
			a.targets, annotated = targets, true
		}
		accepted = acceptedIn(set.Status.Conditions, set.Generation)
	}
	if a.shared {
		if a.withdrawn = withdrawal(gw); len(a.targets) == 0 && !annotated {
			a.withdrawn = v1alpha1.DNSNotServing
		}
		a.targets, a.failures = addressesOf(a.targets, s.lookup)
	}
	if accepted != metav1.ConditionTrue {
		a.targets = nil
	}
	return a, accepted != metav1.ConditionFalse
}

func statusAddresses(gw *gatewayv1.Gateway) (targets []string) {
	for _, address := range gw.Status.Addresses {
		if kind, _ := classify(address.Value); kind != "CNAME" || ptr.Deref(address.Type, "") == gatewayv1.HostnameAddressType {
			targets = append(targets, address.Value)
		}
	}
	return targets
}

// parentWish has only the warnings of a Gateway or a ListenerSet. Its routes make the claims.
func parentWish(parent object, s surroundings) wish {
	d := newDraft(parent)
	if d.stance == out {
		return wish{}
	}
	d.target()
	d.checkDrain(parent)
	a, _ := s.attachment(refKey(d.base.source))
	for _, failure := range a.failures {
		d.warnings = append(d.warnings, warning{d.base.source, "DNSLookupFailed", "Resolve the address",
			failure + "; check the load balancer, and the operator's DNS. Until then, its last addresses stay published"})
	}
	return wish{warnings: d.warnings}
}
