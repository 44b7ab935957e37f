// Package graph decides what Gateway API objects mean: which routes attach to
// which listeners, what their status is, and what each Gateway's routing table
// holds. It has no client and no clock.
//
// A [Graph] is told of objects one at a time, in any order. [Graph.Flush] then
// works out only what those objects affect, so a change costs the same among
// ten routes and among ten thousand. The outcome never depends on the order: it
// is what a new Graph would make of the same objects.
//
// Read this file first, then route.go for the rules and table.go for the bookkeeping.
package graph

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// Name is an object's namespace and name.
type Name = types.NamespacedName

// Graph holds the objects and what follows from them. It keeps the objects that
// it is given and never modifies them. It is not safe for concurrent use.
type Graph struct {
	classes    map[string]*gatewayv1.GatewayClass
	specs      map[Name]*gatewayv1.Gateway // every controller's
	namespaces map[string]map[string]string
	services   map[ref]service
	slices     map[Name]*discoveryv1.EndpointSlice
	slicesOf   index[ref, Name]
	grants     map[Name]*gatewayv1.ReferenceGrant
	grantsIn   index[string, Name]

	gateways map[Name]*gateway // Skein's
	routes   map[Name]*route
	// readers are the routes whose outcome depends on an object, whether or not it exists.
	readers index[ref, Name]

	staleGateways sets.Set[Name]
	staleRoutes   sets.Set[Name]
}

// ref names something that a route can depend on.
type ref struct {
	kind string
	Name
}

const (
	kindGateway   = "Gateway"
	kindHTTPRoute = "HTTPRoute"
	kindService   = "Service"
	kindImport    = mcsv1beta1.ServiceImportKindName
)

func namespaceRef(namespace string) ref { return ref{"Namespace", Name{Name: namespace}} }
func grantsRef(namespace string) ref    { return ref{"ReferenceGrant", Name{Namespace: namespace}} }

// New returns an empty Graph.
func New() *Graph {
	return &Graph{
		classes:       map[string]*gatewayv1.GatewayClass{},
		specs:         map[Name]*gatewayv1.Gateway{},
		namespaces:    map[string]map[string]string{},
		services:      map[ref]service{},
		slices:        map[Name]*discoveryv1.EndpointSlice{},
		slicesOf:      index[ref, Name]{},
		grants:        map[Name]*gatewayv1.ReferenceGrant{},
		grantsIn:      index[string, Name]{},
		gateways:      map[Name]*gateway{},
		routes:        map[Name]*route{},
		readers:       index[ref, Name]{},
		staleGateways: sets.New[Name](),
		staleRoutes:   sets.New[Name](),
	}
}

// Changes is what a [Graph.Flush] found.
type Changes struct {
	// Tables holds the edits to each Gateway's routing table. Some may restate a value.
	Tables map[Name]Edit
	// Gateways and Routes are those whose state may have changed, or that are no longer Skein's.
	Gateways sets.Set[Name]
	Routes   sets.Set[Name]
}

// Edit is one step of a routing table.
type Edit struct {
	Put    map[string]routing.Entry
	Delete []string
}

// Flush works out the effect of every object set since the last call.
func (g *Graph) Flush() Changes {
	changes := Changes{Tables: map[Name]Edit{}, Gateways: g.staleGateways, Routes: sets.New[Name]()}
	for name := range g.staleGateways {
		g.refreshGateway(name)
	}
	for name := range g.staleRoutes {
		r := g.routes[name]
		wasOurs := len(r.parents) > 0
		g.refreshRoute(name, r, changes.Gateways)
		if wasOurs || len(r.parents) > 0 {
			changes.Routes.Insert(name)
		}
	}
	g.staleGateways, g.staleRoutes = sets.New[Name](), sets.New[Name]()
	for name, gw := range g.gateways {
		if len(gw.table.stale) > 0 {
			changes.Tables[name] = gw.table.flush()
		}
	}
	return changes
}

// SetClass records a GatewayClass. In every setter, nil means that the object is gone.
func (g *Graph) SetClass(name Name, class *gatewayv1.GatewayClass) {
	if old := g.classes[name.Name]; old != nil && class != nil && versionOf(old) == versionOf(class) {
		return
	}
	store(g.classes, name.Name, class)
	for gateway, spec := range g.specs {
		if string(spec.Spec.GatewayClassName) == name.Name {
			g.staleGateways.Insert(gateway)
		}
	}
}

// SetGateway records a Gateway.
func (g *Graph) SetGateway(name Name, spec *gatewayv1.Gateway) {
	old := g.specs[name]
	store(g.specs, name, spec)
	if old == nil || spec == nil || versionOf(old) != versionOf(spec) {
		g.staleGateways.Insert(name)
	}
}

// SetRoute records an HTTPRoute.
func (g *Graph) SetRoute(name Name, spec *gatewayv1.HTTPRoute) {
	r := g.routes[name]
	if r == nil {
		r = &route{}
		g.routes[name] = r
	}
	if r.spec == nil || spec == nil || versionOf(r.spec) != versionOf(spec) {
		g.staleRoutes.Insert(name)
	}
	r.spec = spec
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
	store(g.grants, name, grant)
	if grant == nil {
		g.grantsIn.remove(name.Namespace, name)
	} else {
		g.grantsIn.add(name.Namespace, name)
	}
	g.touch(grantsRef(name.Namespace))
}

// SetService records a Service.
func (g *Graph) SetService(name Name, svc *corev1.Service) {
	g.setBackend(ref{kindService, name}, fromService(svc))
}

// SetImport records a ServiceImport.
func (g *Graph) SetImport(name Name, imp *mcsv1beta1.ServiceImport) {
	g.setBackend(ref{kindImport, name}, fromImport(imp))
}

func (g *Graph) setBackend(id ref, svc service) {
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
	store(g.slices, name, slice)
	for _, id := range before {
		g.slicesOf.remove(id, name)
	}
	for _, id := range after {
		g.slicesOf.add(id, name)
	}
	for _, id := range append(before, after...) {
		for _, gw := range g.gateways {
			gw.table.touchBackend(id)
		}
	}
}

// touch marks the routes that depend on id.
func (g *Graph) touch(id ref) {
	maps.Copy(g.staleRoutes, g.readers[id])
}

// versionOf identifies an object's spec. Writing its status leaves the version as it is.
func versionOf(obj metav1.Object) routing.Version {
	return routing.Version{UID: string(obj.GetUID()), Generation: obj.GetGeneration()}
}

func store[K comparable, V any](m map[K]*V, key K, value *V) {
	if value == nil {
		delete(m, key)
	} else {
		m[key] = value
	}
}

// index maps a key to a set, and holds no empty sets.
type index[K, V comparable] map[K]sets.Set[V]

func (x index[K, V]) add(key K, value V) {
	if x[key] == nil {
		x[key] = sets.New[V]()
	}
	x[key].Insert(value)
}

func (x index[K, V]) remove(key K, value V) {
	if x[key].Delete(value).Len() == 0 {
		delete(x, key)
	}
}
