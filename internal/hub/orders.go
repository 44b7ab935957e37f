package hub

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

func (h *hub) watchOrders(mgr ctrl.Manager) error {
	everyone := h.wholeProject(&v1alpha1.ClusterList{})
	putBack := handler.EnqueueRequestsFromMapFunc(h.toWorker)
	return ctrl.NewControllerManagedBy(mgr).Named("hub-orders").
		Watches(&v1alpha1.Project{}, everyone).
		Watches(&v1alpha1.Cluster{}, everyone).
		Watches(&v1alpha1.SliceConfig{}, everyone).
		Watches(&v1alpha1.ServiceExportConfig{}, handler.EnqueueRequestsFromMapFunc(h.toImporters), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.WorkerOrders{}, putBack).
		Watches(&v1alpha1.WorkerSliceConfig{}, putBack).
		Watches(&v1alpha1.WorkerSliceGateway{}, putBack).
		Watches(&v1alpha1.WorkerServiceImport{}, putBack).
		Complete(reconcile.AsReconciler(h.Client, kube.Func[*v1alpha1.Cluster](h.syncOrders)))
}

// toImporters maps an export to the members of its slice.
func (h *hub) toImporters(ctx context.Context, obj client.Object) (members []reconcile.Request) {
	for _, exporter := range h.toWorker(ctx, obj) {
		var slice v1alpha1.SliceConfig
		key := client.ObjectKey{Namespace: exporter.Namespace, Name: string(obj.(*v1alpha1.ServiceExportConfig).Spec.SliceName)}
		if h.Get(ctx, key, &slice) != nil {
			continue // the slice's own event will follow
		}
		for name := range slice.Status.Blocks.Held {
			members = append(members, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: slice.Namespace, Name: name}})
		}
	}
	return members
}

// syncOrders writes a worker's orders, then their index, and only then removes what the index omits.
func (h *hub) syncOrders(ctx context.Context, c *v1alpha1.Cluster) (reconcile.Result, error) {
	if !c.DeletionTimestamp.IsZero() || c.Status.Namespace == "" {
		return reconcile.Result{}, nil
	}
	project, err := h.projectIn(ctx, c.Namespace)
	if err != nil {
		return kube.Retry(err)
	}
	exports, err := h.exportsFor(ctx, project, c.Name)
	if err != nil {
		return kube.Retry(err)
	}
	orders, ok := project.Orders(c.Name, exports)
	if !ok {
		return reconcile.Result{}, nil
	}

	namespace := c.Status.Namespace
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	var errs []error // one order that cannot be written holds up no other
	for name, spec := range orders.Gateways {
		errs = append(errs, kube.Apply(ctx, h, &v1alpha1.WorkerSliceGateway{ObjectMeta: named(name), Spec: spec}))
	}
	for name, spec := range orders.Slices {
		errs = append(errs, kube.Apply(ctx, h, &v1alpha1.WorkerSliceConfig{ObjectMeta: named(name), Spec: spec}))
	}
	for name, spec := range orders.Imports {
		errs = append(errs, kube.Apply(ctx, h, &v1alpha1.WorkerServiceImport{ObjectMeta: named(name), Spec: spec}))
	}
	index, err := h.index(ctx, project.Name, c, orders)
	if err == nil {
		err = kube.Apply(ctx, h, &v1alpha1.WorkerOrders{ObjectMeta: named(v1alpha1.OrdersName), Spec: index})
	}
	if err == nil {
		err = kube.PruneOrders(ctx, h, namespace, index)
	}
	return kube.Retry(errors.Join(append(errs, err)...))
}

// exportsFor returns the exports that the project's workers made into the slices that a cluster is in.
func (h *hub) exportsFor(ctx context.Context, project plan.Project, cluster string) ([]plan.Export, error) {
	senders := map[string]string{}
	for name, c := range project.Clusters {
		senders[c.Status.Namespace] = name
	}
	var exports []plan.Export
	for _, slice := range project.Slices {
		if len(slice.Status.Blocks.Held[cluster]) == 0 {
			continue
		}
		var list v1alpha1.ServiceExportConfigList
		if err := h.List(ctx, &list, client.MatchingFields{bySlice: slice.Name}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		for _, e := range list.Items {
			if sender, ok := senders[e.Namespace]; ok {
				exports = append(exports, plan.Export{Cluster: sender, ServiceExportConfigSpec: e.Spec})
			}
		}
	}
	return exports, nil
}

// index lists the orders, under a serial that grows whenever any of them changes.
func (h *hub) index(ctx context.Context, project string, c *v1alpha1.Cluster, orders plan.Orders) (v1alpha1.WorkerOrdersSpec, error) {
	text, err := json.Marshal(orders)
	if err != nil {
		return v1alpha1.WorkerOrdersSpec{}, err
	}
	index := v1alpha1.WorkerOrdersSpec{
		HubID:    string(c.UID),
		Digest:   kube.Digest(string(text)),
		Project:  project,
		Cluster:  c.Name,
		Slices:   slices.Sorted(maps.Keys(orders.Slices)),
		Gateways: slices.Sorted(maps.Keys(orders.Gateways)),
		Imports:  slices.Sorted(maps.Keys(orders.Imports)),
	}

	var last v1alpha1.WorkerOrders
	key := client.ObjectKey{Namespace: c.Status.Namespace, Name: v1alpha1.OrdersName}
	if h.Get(ctx, key, &last) == nil && last.Spec.Digest == index.Digest {
		index.Serial = last.Spec.Serial
		return index, nil
	}
	// A serial taken from a stale cache could go backwards.
	last = v1alpha1.WorkerOrders{}
	err = h.live.Get(ctx, key, &last)
	if apierrors.IsNotFound(err) {
		// If someone deleted the index, the worker still knows how far it had counted.
		var lease coordinationv1.Lease
		err = client.IgnoreNotFound(h.live.Get(ctx, reportKey(c), &lease))
		last.Spec.Serial, _ = strconv.ParseInt(lease.Annotations[v1alpha1.AnnotationSerial], 10, 64)
	}
	if index.Serial = last.Spec.Serial; last.Spec.Digest != index.Digest {
		index.Serial++
	}
	return index, err
}
