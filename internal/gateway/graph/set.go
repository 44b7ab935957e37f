package graph

import (
	"bytes"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// object is a pointer to one of the API's kinds.
type object[T any] interface {
	*T
	metav1.Object
}

// replace stores an object, or removes it if it is nil, and reports whether that changes a spec.
func replace[K comparable, T any, P object[T]](m map[K]P, key K, obj P) bool {
	old := m[key]
	if m[key] = obj; obj == nil {
		delete(m, key)
	}
	return old == nil || obj == nil || versionOf(old) != versionOf(obj)
}

// SetClass records a GatewayClass. In every setter, nil means that the object is gone.
func (g *Graph) SetClass(name Name, class *gatewayv1.GatewayClass) {
	if id := (Ref{KindClass, name}); replace(g.classes, name.Name, class) {
		g.forget(id) // until its status is next asked for
		g.stale.Insert(id)
		g.touch(id)
	}
}

// SetProxy records an NginxProxy.
func (g *Graph) SetProxy(name Name, proxy *v1alpha1.NginxProxy) {
	if replace(g.proxies, name, proxy) {
		g.touch(Ref{kindProxy, name})
	}
}

// SetGateway records a Gateway.
func (g *Graph) SetGateway(name Name, spec *gatewayv1.Gateway) {
	if replace(g.specs, name, spec) {
		g.stale.Insert(Ref{KindGateway, name})
	}
}

// SetListenerSet records a ListenerSet.
func (g *Graph) SetListenerSet(name Name, set *gatewayv1.ListenerSet) {
	old := g.sets[name]
	if !replace(g.sets, name, set) {
		return
	}
	if gateway, ok := gatewayOf(old); ok {
		g.setsOf.remove(gateway, name)
		g.stale.Insert(Ref{KindGateway, gateway})
	}
	if gateway, ok := gatewayOf(set); ok {
		g.setsOf.add(gateway, name)
		g.stale.Insert(Ref{KindGateway, gateway})
	}
}

// SetRoute records a route of any kind.
func (g *Graph) SetRoute(id Ref, spec *Route) {
	r := g.routes[id]
	if r == nil {
		r = &route{id: id}
		g.routes[id] = r
	}
	if r.spec == nil || spec == nil || versionOf(r.spec) != versionOf(spec) {
		g.stale.Insert(id)
	}
	r.spec = spec
}

// SetPolicy records a policy of any kind.
func (g *Graph) SetPolicy(id Ref, spec metav1.Object) {
	old := g.policies[id]
	if old != nil && spec != nil && versionOf(old) == versionOf(spec) {
		old.Object = spec
		return
	}
	g.forget(id)
	if delete(g.policies, id); old != nil {
		for _, t := range old.targets {
			g.policiesOn.remove(t.Ref, id)
			g.touchPolicies(t.Ref)
		}
	}
	if spec != nil {
		p := g.newPolicy(id, spec)
		g.policies[id] = p
		for _, t := range p.targets {
			g.policiesOn.add(t.Ref, id)
			g.touchPolicies(t.Ref)
		}
	}
}

// touchPolicies notes a change among the policies on a target. Those that stay may have gained or lost a rival.
func (g *Graph) touchPolicies(target Ref) {
	g.touch(policiesRef(target))
	g.touchBackend(target)
	maps.Copy(g.stale, g.policiesOn[target])
}

// SetFilter records an AuthenticationFilter.
func (g *Graph) SetFilter(name Name, filter *v1alpha1.AuthenticationFilter) {
	if id := (Ref{KindAuthFilter, name}); replace(g.filters, name, filter) {
		if g.forget(id); filter != nil {
			g.read(id, usersOf(filter).Ref)
		}
		g.stale.Insert(id)
		g.touch(id)
	}
}

// SetSecret records a Secret. Only the keys in [SecretKeys] are read.
func (g *Graph) SetSecret(name Name, secret *corev1.Secret) {
	var m *material
	if secret != nil {
		m = &material{data: secret.Data}
	}
	g.setMaterial(Ref{kindSecret, name}, m)
}

// SetConfigMap records a ConfigMap. Only the key [AuthoritiesKey] is read.
func (g *Graph) SetConfigMap(name Name, configMap *corev1.ConfigMap) {
	var m *material
	if configMap != nil {
		m = &material{data: configMap.BinaryData}
		if text, ok := configMap.Data[AuthoritiesKey]; ok {
			m.data = map[string][]byte{AuthoritiesKey: []byte(text)}
		}
	}
	g.setMaterial(Ref{kindConfigMap, name}, m)
}

func (g *Graph) setMaterial(id Ref, m *material) {
	if old := g.materials[id]; old != nil && m != nil && maps.EqualFunc(old.data, m.data, bytes.Equal) {
		return
	}
	if g.materials[id] = m; m == nil {
		delete(g.materials, id)
	}
	g.touch(id)
	for _, gw := range g.gateways {
		gw.table.touchSecret(id)
	}
}

// SetNamespace records a Namespace, for its labels.
func (g *Graph) SetNamespace(name Name, namespace *corev1.Namespace) {
	old := g.namespaces[name.Name]
	if namespace == nil {
		delete(g.namespaces, name.Name)
	} else {
		g.namespaces[name.Name] = namespace.Labels
	}
	if !maps.Equal(old, g.namespaces[name.Name]) {
		g.touch(namespaceRef(name.Name))
	}
}

// SetGrant records a ReferenceGrant.
func (g *Graph) SetGrant(name Name, grant *gatewayv1.ReferenceGrant) {
	if replace(g.grants, name, grant); grant == nil {
		g.grantsIn.remove(name.Namespace, name)
	} else {
		g.grantsIn.add(name.Namespace, name)
	}
	g.touch(grantsRef(name.Namespace))
}

// SetService records a Service.
func (g *Graph) SetService(name Name, svc *corev1.Service) {
	g.setBackend(Ref{kindService, name}, fromService(svc))
}

// SetImport records a ServiceImport.
func (g *Graph) SetImport(name Name, imp *mcsv1beta1.ServiceImport) {
	g.setBackend(Ref{kindImport, name}, fromImport(imp))
}

func (g *Graph) setBackend(id Ref, svc service) {
	if reflect.DeepEqual(g.services[id], svc) {
		return
	}
	if svc.exists {
		g.services[id] = svc
	} else {
		delete(g.services, id)
	}
	g.touch(id)
}

// SetSlice records an EndpointSlice. It changes tables only: no route is looked at again.
func (g *Graph) SetSlice(name Name, slice *discoveryv1.EndpointSlice) {
	before, after := sliceOwners(g.slices[name]), sliceOwners(slice)
	replace(g.slices, name, slice)
	for _, id := range before {
		g.slicesOf.remove(id, name)
	}
	for _, id := range after {
		g.slicesOf.add(id, name)
	}
	for _, id := range append(before, after...) {
		g.touchBackend(id)
	}
}

func (g *Graph) touchBackend(id Ref) {
	for _, gw := range g.gateways {
		gw.table.touchBackend(id)
	}
}
