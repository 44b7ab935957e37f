// Package graph decides what Gateway API objects mean: which routes attach to
// which listeners, what their status is, and what each Gateway's routing table
// holds. It has no client and no clock.
//
// A [Graph] is told of objects one at a time, in any order (set.go). [Graph.Flush] then
// works out only what those objects affect, so a change costs the same among
// ten routes and among ten thousand. The outcome never depends on the order: it
// is what a new Graph would make of the same objects.
//
// Read this file first, then gateway.go and route.go for the rules, and table.go for the bookkeeping.
package graph

import (
	"cmp"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// Name is an object's namespace and name.
type Name = types.NamespacedName

// Ref names an object, or something else that an outcome can depend on.
type Ref struct {
	Kind string
	Name
}

func (r Ref) String() string { return r.Kind + " " + r.Name.String() }

// The kinds whose status the graph decides, besides the policies.
const (
	KindClass       = "GatewayClass"
	KindGateway     = "Gateway"
	KindListenerSet = "ListenerSet"
	KindHTTPRoute   = "HTTPRoute"
	KindGRPCRoute   = "GRPCRoute"
	KindTLSRoute    = "TLSRoute"
	KindTCPRoute    = "TCPRoute"
	KindUDPRoute    = "UDPRoute"
	KindAuthFilter  = "AuthenticationFilter"
)

const (
	kindService   = "Service"
	kindImport    = mcsv1beta1.ServiceImportKindName
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
	kindProxy     = "NginxProxy"
)

func namespaceRef(namespace string) Ref { return Ref{"Namespace", Name{Name: namespace}} }
func grantsRef(namespace string) Ref    { return Ref{"ReferenceGrant", Name{Namespace: namespace}} }
func policiesRef(target Ref) Ref        { return Ref{"policies on " + target.Kind, target.Name} }

// defaultsRef stands for which Gateways are default ones.
var defaultsRef = Ref{Kind: "default Gateways"}

// Graph holds the objects and what follows from them. It keeps the objects that
// it is given and never modifies them. It is not safe for concurrent use.
type Graph struct {
	classes    map[string]*gatewayv1.GatewayClass
	specs      map[Name]*gatewayv1.Gateway // every controller's
	sets       map[Name]*gatewayv1.ListenerSet
	setsOf     index[Name, Name]
	proxies    map[Name]*v1alpha1.NginxProxy
	namespaces map[string]map[string]string
	services   map[Ref]service
	slices     map[Name]*discoveryv1.EndpointSlice
	slicesOf   index[Ref, Name]
	grants     map[Name]*gatewayv1.ReferenceGrant
	grantsIn   index[string, Name]
	materials  map[Ref]*material
	filters    map[Name]*v1alpha1.AuthenticationFilter
	policies   map[Ref]*policy
	policiesOn index[Ref, Ref]

	gateways map[Name]*gateway // Skein's
	parents  map[Ref]*parent   // those, and their ListenerSets
	routes   map[Ref]*route

	// readers are the objects whose outcome depends on something, whether or not that exists, and reads is the reverse.
	readers index[Ref, Ref]
	reads   map[Ref][]Ref
	stale   sets.Set[Ref]
}

// New returns an empty Graph.
func New() *Graph {
	return &Graph{
		classes:    map[string]*gatewayv1.GatewayClass{},
		specs:      map[Name]*gatewayv1.Gateway{},
		sets:       map[Name]*gatewayv1.ListenerSet{},
		setsOf:     index[Name, Name]{},
		proxies:    map[Name]*v1alpha1.NginxProxy{},
		namespaces: map[string]map[string]string{},
		services:   map[Ref]service{},
		slices:     map[Name]*discoveryv1.EndpointSlice{},
		slicesOf:   index[Ref, Name]{},
		grants:     map[Name]*gatewayv1.ReferenceGrant{},
		grantsIn:   index[string, Name]{},
		materials:  map[Ref]*material{},
		filters:    map[Name]*v1alpha1.AuthenticationFilter{},
		policies:   map[Ref]*policy{},
		policiesOn: index[Ref, Ref]{},
		gateways:   map[Name]*gateway{},
		parents:    map[Ref]*parent{},
		routes:     map[Ref]*route{},
		readers:    index[Ref, Ref]{},
		reads:      map[Ref][]Ref{},
		stale:      sets.New[Ref](),
	}
}

// Changes is what a [Graph.Flush] found.
type Changes struct {
	// Tables holds the edits to each Gateway's routing table. Some may restate a value.
	Tables map[Name]Edit
	// Objects are those whose status may have changed, or that are no longer Skein's.
	Objects sets.Set[Ref]
}

// Edit is one step of a routing table.
type Edit struct {
	Put    map[string]routing.Entry
	Delete []string
}

// Flush works out the effect of every object set since the last call.
//
// Gateways go first, since routes depend on them and never the reverse. The status of
// any other kind is worked out when it is asked for, so those are only reported.
func (g *Graph) Flush() Changes {
	changes := Changes{Tables: map[Name]Edit{}, Objects: sets.New[Ref]()}
	for id := range g.stale.Clone() {
		if id.Kind == KindGateway {
			g.refreshGateway(id.Name, changes.Objects)
		}
	}
	for id := range g.stale {
		if r := g.routes[id]; r != nil {
			g.refreshRoute(r, changes.Objects)
		} else {
			changes.Objects.Insert(id)
		}
	}
	g.stale = sets.New[Ref]()
	for name, gw := range g.gateways {
		if edit, ok := gw.table.flush(); ok {
			changes.Tables[name] = edit
		}
	}
	return changes
}

// read notes that an object's outcome depends on something.
func (g *Graph) read(reader, id Ref) {
	if !g.readers[id].Has(reader) {
		g.readers.add(id, reader)
		g.reads[reader] = append(g.reads[reader], id)
	}
}

// forget is for an object that is gone, or about to be worked out again.
func (g *Graph) forget(reader Ref) {
	for _, id := range g.reads[reader] {
		g.readers.remove(id, reader)
	}
	delete(g.reads, reader)
}

// touch marks the objects that depend on id.
func (g *Graph) touch(id Ref) {
	for reader := range g.readers[id] {
		g.stale.Insert(reader)
	}
}

// versionOf identifies an object's spec. Writing its status leaves the version as it is.
func versionOf(obj metav1.Object) routing.Version {
	return routing.Version{UID: string(obj.GetUID()), Generation: obj.GetGeneration()}
}

func nameOf(obj metav1.Object) Name { return Name{Namespace: obj.GetNamespace(), Name: obj.GetName()} }

// seniority is Gateway API's order for settling any conflict: the older, and then by namespace and name.
func seniority(a, b metav1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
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
