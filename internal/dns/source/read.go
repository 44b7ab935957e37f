package source

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints/status,verbs=patch

// byService indexes EndpointSlices by their Service's name.
const byService = "dns.service"

// follow answers a change to an object.
func (r *reconciler) follow(ctx context.Context, k key, all integrations) error {
	kind := kinds[k.kind]
	if !r.loaded[kind.source] {
		return nil // loading reads it
	}
	for reader := range r.ledger.readers[k] {
		r.queue.Add(reader)
	}
	if kind.context {
		return nil
	}
	obj, err := r.refresh(ctx, k)
	if err != nil || !all.askFor(kind.source) {
		return err
	}
	r.setWarnings(k, r.ledger.wishes[k].warnings)
	if endpoint, ok := obj.(*unstructured.Unstructured); ok && k.kind == "DNSEndpoint" {
		return r.acknowledge(ctx, endpoint)
	}
	return nil
}

// refresh brings an object's wish in the ledger up to date, and returns the object if it exists.
func (r *reconciler) refresh(ctx context.Context, k key) (client.Object, error) {
	g := gathering{reconciler: r}
	obj := g.fetch(ctx, k)
	w := g.wishOf(ctx, obj)
	if g.err != nil {
		return nil, fmt.Errorf("read %s: %w", k, g.err)
	}
	if r.ledger.wishes[k].partial {
		if err := r.revisitRecords(ctx, client.MatchingFields{bySource: k.String()}); err != nil {
			return nil, err
		}
	}
	w.read = g.read
	for _, name := range r.ledger.set(k, w) {
		r.queue.Add(name)
	}
	return obj, nil
}

// acknowledge tells whoever made a DNSEndpoint that it has been read.
func (r *reconciler) acknowledge(ctx context.Context, endpoint *unstructured.Unstructured) error {
	observed, _, _ := unstructured.NestedInt64(endpoint.Object, "status", "observedGeneration")
	if observed == endpoint.GetGeneration() || stanceOf(endpoint) == out {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"observedGeneration":%d}}`, endpoint.GetGeneration()))
	if err := r.client.Status().Patch(ctx, endpoint, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("write status.observedGeneration: %w", err)
	}
	return nil
}

// gathering reads from the cache what one object's wish depends on. It notes the keys that it read, and any error.
type gathering struct {
	*reconciler
	read []key
	err  error
}

func (g *gathering) wishOf(ctx context.Context, obj client.Object) wish {
	switch obj := obj.(type) {
	case *corev1.Service:
		return serviceWish(obj, g.backends(ctx, obj))
	case *networkingv1.Ingress:
		return ingressWish(obj)
	case *gatewayv1.Gateway:
		return parentWish(obj, surroundings{gateways: map[key]*gatewayv1.Gateway{refKey(refTo(obj)): obj}, lookup: g.lookup})
	case *gatewayv1.ListenerSet:
		gw, _ := g.get(ctx, gatewayOf(obj)).(*gatewayv1.Gateway)
		return parentWish(obj, surroundings{
			gateways: map[key]*gatewayv1.Gateway{gatewayOf(obj): gw}, sets: map[key]*gatewayv1.ListenerSet{refKey(refTo(obj)): obj}, lookup: g.lookup,
		})
	case *gatewayv1.HTTPRoute:
		r := &route{TypeMeta: obj.TypeMeta, ObjectMeta: obj.ObjectMeta, Spec: routeSpec{obj.Spec.ParentRefs, obj.Spec.Hostnames}, Status: obj.Status.RouteStatus}
		return routeWish(r, g.surroundings(ctx, r))
	case *unstructured.Unstructured:
		if obj.GetKind() == "DNSEndpoint" {
			var endpoint dnsEndpoint
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &endpoint); err != nil {
				return unreadable(obj, err)
			}
			return endpointWish(&endpoint)
		}
		var r route
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &r); err != nil {
			return unreadable(obj, err)
		}
		return routeWish(&r, g.surroundings(ctx, &r))
	}
	return wish{}
}

// unreadable is the wish of an object that an unusual CRD let in.
func unreadable(obj object, err error) wish {
	d := newDraft(obj)
	d.complain("InvalidDNSSource", "the object", fmt.Sprintf("a field has the wrong type (%v); correct it", err))
	return d.wish
}

func (g *gathering) surroundings(ctx context.Context, r *route) surroundings {
	s := surroundings{gateways: map[key]*gatewayv1.Gateway{}, sets: map[key]*gatewayv1.ListenerSet{}, lookup: g.lookup}
	s.namespace, _ = g.get(ctx, key{kind: "Namespace", name: r.Namespace}).(*corev1.Namespace)
	for _, ref := range r.Spec.ParentRefs {
		parent, ok := parentOf(r, ref)
		if !ok {
			continue
		}
		k := parent.key
		if set, ok := g.get(ctx, k).(*gatewayv1.ListenerSet); ok {
			s.sets[k], k = set, gatewayOf(set)
		}
		if gw, ok := g.get(ctx, k).(*gatewayv1.Gateway); ok {
			s.gateways[k] = gw
		}
		s.incomplete = s.incomplete || g.watched[k.kind] == nil
	}
	return s
}

func (g *gathering) backends(ctx context.Context, svc *corev1.Service) (b backends) {
	endpoints, nodes := needs(svc)
	if endpoints {
		var list discoveryv1.EndpointSliceList
		g.list(ctx, key{"EndpointSlice", svc.Namespace, svc.Name}, &list, client.InNamespace(svc.Namespace), client.MatchingFields{byService: svc.Name})
		for _, slice := range list.Items {
			b.endpoints = append(b.endpoints, slice.Endpoints...)
		}
	}
	if nodes {
		var list corev1.NodeList
		g.list(ctx, key{kind: "Node"}, &list)
		b.nodes = map[string][]corev1.NodeAddress{}
		for i := range list.Items {
			b.nodes[list.Items[i].Name] = list.Items[i].Status.Addresses
		}
	}
	return b
}

func (g *gathering) list(ctx context.Context, k key, list client.ObjectList, opts ...client.ListOption) {
	g.read = append(g.read, k)
	g.err = errors.Join(g.err, g.cache.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...))
}

func (g *gathering) get(ctx context.Context, k key) client.Object {
	g.read = append(g.read, k)
	return g.fetch(ctx, k)
}

// fetch returns an object with its kind set, or nil.
func (g *gathering) fetch(ctx context.Context, k key) client.Object {
	empty := g.watched[k.kind]
	if empty == nil {
		return nil
	}
	obj := empty.DeepCopyObject().(client.Object)
	if err := g.cache.Get(ctx, client.ObjectKey{Namespace: k.namespace, Name: k.name}, obj); err != nil {
		g.err = errors.Join(g.err, client.IgnoreNotFound(err))
		return nil
	}
	obj.GetObjectKind().SetGroupVersionKind(empty.GetObjectKind().GroupVersionKind())
	return obj
}
