// Package ingress turns Ingresses, as ingress-nginx reads them, into Gateway API's objects and Skein's policies.
//
// Each Ingress is read alone (source.go), and their paths are gathered by host (site.go) and
// given matches (match.go). Then come routes (routes.go) and Gateways (gateways.go). What always holds:
//
//   - An annotation is converted or named.
//   - A guard is an annotation that keeps clients out. A path whose guard cannot be converted is closed: it gets a
//     rule with no backend, which answers 500. To leave the path out would hand its requests to a wider route.
//   - A policy comes before its route, and Gateways come last.
package ingress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// sharedNamespace has the Gateways for Ingresses of several namespaces.
const sharedNamespace = "gateways"

// Input is all that is converted together. An object's namespace may be empty.
type Input struct {
	Ingresses []Source
	Services  []corev1.Service
	// GatewayNamespace is by default the Ingresses', if they share one.
	GatewayNamespace string
}

// Source is an Ingress, and its place in the input.
type Source struct {
	networkingv1.Ingress
	Where string
	// Fault is why only a part of it could be read.
	Fault error
}

// Output takes objects, and notes on places in the input.
type Output interface {
	// Emit reports false, and itself says why, if it refuses the object.
	Emit(where string, obj runtime.Object) bool
	// Lose names what is not converted, Warn what the user must check, and Skip what nobody will miss.
	Lose(where, text string)
	Warn(where, text string)
	Skip(where, text string)
}

type converter struct {
	out Output
	// namespace is the Gateways'.
	namespace string
	services  map[types.NamespacedName]corev1.Service
	names     sets.Set[string]
}

// Convert makes a Gateway for each class of Ingress, since a class is how a cluster keeps private hosts from public ones.
func Convert(in Input, out Output) {
	c := &converter{out: out, services: map[types.NamespacedName]corev1.Service{}, names: sets.New[string]()}
	unnamed := c.chooseNamespace(in)
	for _, service := range in.Services {
		c.services[types.NamespacedName{Namespace: cmp.Or(service.Namespace, unnamed), Name: service.Name}] = service
	}
	var sources []*source
	for _, s := range in.Ingresses {
		if s.Namespace == "" && unnamed != "" {
			s.Namespace = unnamed
			out.Warn(s.Where, "it has no namespace, and its Gateway must name one, so it goes to default; pass -n for another")
		}
		sources = append(sources, c.read(s))
	}
	// In ingress-nginx the oldest wins a conflict.
	slices.SortStableFunc(sources, func(a, b *source) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	var gateways []*gateway
	for _, class := range byClass(sources) {
		gateways = append(gateways, c.gatewaysOf(class)...)
	}
	for _, g := range gateways {
		for _, s := range g.sites {
			c.emitSite(g, s)
		}
	}
	for _, g := range gateways {
		c.emitGateway(g)
	}
}

// chooseNamespace places the Gateways, and returns the namespace of the objects that have none.
func (c *converter) chooseNamespace(in Input) (unnamed string) {
	first := in.Ingresses[0].Namespace
	switch {
	case in.GatewayNamespace != "":
		c.namespace = in.GatewayNamespace
	case slices.ContainsFunc(in.Ingresses, func(s Source) bool { return s.Namespace != first }):
		c.namespace = sharedNamespace
		c.out.Emit("", &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: sharedNamespace}})
	default:
		c.namespace = first
		return first
	}
	return metav1.NamespaceDefault
}

// byClass gives an Ingress that has no class the only one that is named, if there is only one.
func byClass(sources []*source) [][]*source {
	named := sets.New[string]()
	for _, s := range sources {
		named.Insert(s.class)
	}
	fallback := "ingress"
	if named.Delete(""); len(named) == 1 {
		fallback, _ = named.PopAny()
	}
	for _, s := range sources {
		if s.class == "" && len(named) > 1 {
			s.warnf("it has no class, and the input has several, so it goes to the Gateway %s; to choose, set spec.ingressClassName", fallback)
		}
		s.class = cmp.Or(s.class, fallback)
	}
	return groupBy(sources, func(s *source) string { return s.class })
}

// name joins parts into a name that no other object of some family has in the namespace.
func (c *converter) name(family, namespace string, parts ...string) string {
	const longest = 200
	base := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-")
	if base = strings.NewReplacer("*", "wildcard", ".", "-").Replace(base); len(base) > longest {
		base = kube.UniqueName(base)
	}
	for name, n := base, 2; ; name, n = fmt.Sprint(base, "-", n), n+1 {
		if key := family + "/" + namespace + "/" + name; !c.names.Has(key) {
			c.names.Insert(key)
			return name
		}
	}
}

// grant lets one kind of object in a namespace refer to a Secret or a Service. It returns the reference's namespace field.
func (c *converter) grant(where, fromKind, from, toKind string, to types.NamespacedName) *gatewayv1.Namespace {
	if to.Namespace == from {
		return nil
	}
	c.out.Emit(where, &gatewayv1.ReferenceGrant{
		TypeMeta:   standardKind("ReferenceGrant"),
		ObjectMeta: metav1.ObjectMeta{Namespace: to.Namespace, Name: kube.UniqueName(to.Name, from, strings.ToLower(fromKind))},
		Spec: gatewayv1.ReferenceGrantSpec{
			From: []gatewayv1.ReferenceGrantFrom{{Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(fromKind), Namespace: gatewayv1.Namespace(from)}},
			To:   []gatewayv1.ReferenceGrantTo{{Kind: gatewayv1.Kind(toKind), Name: new(gatewayv1.ObjectName(to.Name))}},
		},
	})
	return new(gatewayv1.Namespace(to.Namespace))
}

func standardKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: kind}
}

func skeinKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

// groupBy keeps the order of the items, and of each key's first.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := places[k]; !ok {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}
