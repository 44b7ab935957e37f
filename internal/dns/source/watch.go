package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;listenersets;httproutes;grpcroutes;tlsroutes;tcproutes;udproutes,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces;nodes;services,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=list;watch
// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints,verbs=list;watch

// kind is one that a source watches.
type kind struct {
	source v1alpha1.DNSSource
	group  string
	// versions are those that can be read, the best first.
	versions []string
	// typed is an empty object. A kind with none is read as unstructured, which suits any of its versions.
	typed client.Object
	// context says that its objects claim nothing, and are only read for others.
	context bool
	// changed, if set, picks the updates that matter.
	changed func(before, after client.Object) bool
}

var (
	stable = []string{"v1"}
	// Gateway API served some routes only as alpha versions until its releases 1.5 and 1.6.
	maturing = []string{"v1", "v1alpha3", "v1alpha2"}
)

// kinds are all read through the operator's cache. That has only Skein's own Pods, so EndpointSlices stand in for them.
var kinds = map[string]kind{
	"Gateway":     {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: stable, typed: &gatewayv1.Gateway{}, changed: gatewayChanged},
	"ListenerSet": {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: stable, typed: &gatewayv1.ListenerSet{}, changed: listenerSetChanged},
	"HTTPRoute":   {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: stable, typed: &gatewayv1.HTTPRoute{}},
	"GRPCRoute":   {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: maturing},
	"TLSRoute":    {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: maturing},
	"TCPRoute":    {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: maturing},
	"UDPRoute":    {source: v1alpha1.DNSSourceGateway, group: gatewayv1.GroupName, versions: maturing},
	"Namespace":   {source: v1alpha1.DNSSourceGateway, versions: stable, typed: &corev1.Namespace{}, context: true, changed: metadataOrSpecChanged},

	"Service":       {source: v1alpha1.DNSSourceService, versions: stable, typed: &corev1.Service{}},
	"EndpointSlice": {source: v1alpha1.DNSSourceService, group: discoveryv1.GroupName, versions: stable, typed: &discoveryv1.EndpointSlice{}, context: true},
	"Node":          {source: v1alpha1.DNSSourceService, versions: stable, typed: &corev1.Node{}, context: true, changed: nodeChanged},

	"Ingress":     {source: v1alpha1.DNSSourceIngress, group: networkingv1.GroupName, versions: stable, typed: &networkingv1.Ingress{}},
	"DNSEndpoint": {source: v1alpha1.DNSSourceDNSEndpoint, group: "externaldns.k8s.io", versions: []string{"v1alpha1"}},
}

// keyOf returns the key under which an object is read. Nodes are read all together, and EndpointSlices by Service.
func keyOf(kind string, obj client.Object) key {
	switch kind {
	case "Node":
		return key{kind: kind}
	case "EndpointSlice":
		return key{kind, obj.GetNamespace(), obj.GetLabels()[discoveryv1.LabelServiceName]}
	}
	return key{kind, obj.GetNamespace(), obj.GetName()}
}

func metadataOrSpecChanged(a, b client.Object) bool {
	return a.GetUID() != b.GetUID() || a.GetGeneration() != b.GetGeneration() || !reflect.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences()) ||
		!maps.Equal(a.GetLabels(), b.GetLabels()) || !maps.Equal(a.GetAnnotations(), b.GetAnnotations()) || orphaning(a) != orphaning(b)
}

// gatewayChanged leaves out the count of attached routes, or each new route would wake all the others.
func gatewayChanged(a, b client.Object) bool {
	before, after := a.(*gatewayv1.Gateway), b.(*gatewayv1.Gateway)
	return metadataOrSpecChanged(a, b) || !reflect.DeepEqual(before.Status.Addresses, after.Status.Addresses) ||
		shared(after) && withdrawal(before) != withdrawal(after)
}

func recordChanged(a, b client.Object) bool {
	return metadataOrSpecChanged(a, b) || newsOf(a.(*v1alpha1.DNSRecord)) != newsOf(b.(*v1alpha1.DNSRecord))
}

func listenerSetChanged(a, b client.Object) bool {
	return metadataOrSpecChanged(a, b) || !slices.Equal(a.(*gatewayv1.ListenerSet).Status.Conditions, b.(*gatewayv1.ListenerSet).Status.Conditions)
}

func nodeChanged(a, b client.Object) bool {
	return !slices.Equal(a.(*corev1.Node).Status.Addresses, b.(*corev1.Node).Status.Addresses)
}

func (r *reconciler) watch(obj client.Object, keys func(client.Object) []key, changed func(before, after client.Object) bool) error {
	return r.controller.Watch(source.TypedKind(r.cache, obj,
		handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []key { return keys(obj) }),
		predicate.Predicate(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return changed == nil || changed(e.ObjectOld, e.ObjectNew) }})))
}

// start watches those of a source's kinds that the cluster has, and loads the source once their
// caches are full. It never waits for them, so a kind that cannot be listed holds up no other source.
func (r *reconciler) start(ctx context.Context, s v1alpha1.DNSSource) error {
	var missing error
	served := map[schema.GroupVersion][]metav1.APIResource{}
	for name, k := range kinds {
		if k.source != s || r.watched[name] != nil {
			continue
		}
		switch gvk, err := r.find(name, served); {
		case err != nil:
			return err
		case gvk.Empty():
			missing = &kube.Waiting{Retry: r.poll}
		default:
			r.loaded[s] = false
			if err := r.watchKind(ctx, gvk); err != nil {
				return fmt.Errorf("watch %s: %w", name, err)
			}
		}
	}
	if r.loaded[s] {
		return missing
	}
	return errors.Join(missing, r.load(ctx, s))
}

// find returns the best version of a kind that the cluster serves, or the zero value. It notes what it learns in served.
func (r *reconciler) find(name string, served map[schema.GroupVersion][]metav1.APIResource) (schema.GroupVersionKind, error) {
	for _, version := range kinds[name].versions {
		gv := schema.GroupVersion{Group: kinds[name].group, Version: version}
		if _, asked := served[gv]; !asked {
			list, err := r.discovery.ServerResourcesForGroupVersion(gv.String())
			if client.IgnoreNotFound(err) != nil {
				return schema.GroupVersionKind{}, fmt.Errorf("ask whether the cluster has %s: %w", name, err)
			}
			if served[gv] = nil; err == nil {
				served[gv] = list.APIResources
			}
		}
		if slices.ContainsFunc(served[gv], func(resource metav1.APIResource) bool { return resource.Kind == name }) {
			return gv.WithKind(name), nil
		}
	}
	return schema.GroupVersionKind{}, nil
}

func (r *reconciler) watchKind(ctx context.Context, gvk schema.GroupVersionKind) error {
	var obj client.Object = &unstructured.Unstructured{}
	if typed := kinds[gvk.Kind].typed; typed != nil {
		obj = typed.DeepCopyObject().(client.Object)
	}
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	if gvk.Kind == "EndpointSlice" {
		if err := r.cache.IndexField(ctx, obj, byService, func(obj client.Object) []string { return []string{keyOf(gvk.Kind, obj).name} }); err != nil {
			return err
		}
	}
	r.watched[gvk.Kind] = obj
	return r.watch(obj, func(obj client.Object) []key { return []key{keyOf(gvk.Kind, obj)} }, kinds[gvk.Kind].changed)
}

// load puts all of a source's objects in the ledger. Until then, no claim on a name does not mean that none is made.
func (r *reconciler) load(ctx context.Context, s v1alpha1.DNSSource) error {
	keys := sets.New[key]()
	for k := range r.ledger.wishes {
		if kinds[k.kind].source == s {
			keys.Insert(k)
		}
	}
	for name, obj := range r.watched {
		if kinds[name].source != s {
			continue
		}
		informer, err := r.cache.GetInformer(ctx, obj, cache.BlockUntilSynced(false))
		switch {
		case err != nil:
			return fmt.Errorf("watch %s: %w", name, err)
		case !informer.HasSynced():
			return &kube.Waiting{Retry: 100 * time.Millisecond}
		case !kinds[name].context:
			if err := r.listKeys(ctx, obj.GetObjectKind().GroupVersionKind(), keys); err != nil {
				return fmt.Errorf("list %s: %w", name, err)
			}
		}
	}
	for k := range keys {
		if _, err := r.refresh(ctx, k); err != nil {
			return err
		}
		r.queue.Add(k) // for its Events and status
	}
	if err := r.revisitNames(ctx); err != nil {
		return err
	}
	r.loaded[s] = true
	return nil
}

func (r *reconciler) listKeys(ctx context.Context, gvk schema.GroupVersionKind, keys sets.Set[key]) (err error) {
	var list runtime.Object = &unstructured.UnstructuredList{}
	listKind := gvk.GroupVersion().WithKind(gvk.Kind + "List")
	if kinds[gvk.Kind].typed != nil {
		if list, err = r.client.Scheme().New(listKind); err != nil {
			return err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	if err := r.cache.List(ctx, list.(client.ObjectList), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		keys.Insert(keyOf(gvk.Kind, item.(client.Object)))
		return nil
	})
}
