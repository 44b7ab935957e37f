package worker

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

// Which clusters count as dead changes with a node's verdict, and with which node is the gateway.
var (
	newVerdict = builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(e.ObjectOld.(*v1alpha1.SliceNode).Status.UnreachableClusters, e.ObjectNew.(*v1alpha1.SliceNode).Status.UnreachableClusters)
	}})
	newGateway = builder.WithPredicates(isLocal, predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		sameNode := func(a, b v1alpha1.GatewayNode) bool { return a.Node == b.Node }
		return !slices.EqualFunc(e.ObjectOld.(*v1alpha1.WorkerOrders).Status.GatewayNodes, e.ObjectNew.(*v1alpha1.WorkerOrders).Status.GatewayNodes, sameNode)
	}})
)

func (w *worker) watchImports(mgr ctrl.Manager) error {
	byIndex := func(index string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
			return kube.Requests(ctx, w, &v1alpha1.WorkerServiceImportList{}, inSystem, client.MatchingFields{index: obj.GetName()})
		})
	}
	putBack := func(service func(client.Object) string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			if !kube.Made(obj) {
				return nil
			}
			return []reconcile.Request{{NamespacedName: importKey(client.ObjectKey{Namespace: obj.GetNamespace(), Name: service(obj)})}}
		})
	}
	all := w.every(&v1alpha1.WorkerServiceImportList{})
	ordered := kube.WithStatus(mgr, w.syncImport)
	return ctrl.NewControllerManagedBy(mgr).Named("worker-import").
		For(&v1alpha1.WorkerServiceImport{}, local).
		WatchesRawSource(&w.wake.imports).
		Watches(&v1alpha1.WorkerSliceConfig{}, byIndex(bySlice), local).
		Watches(&v1alpha1.WorkerServiceImport{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (rivals []reconcile.Request) {
			for _, alias := range obj.(*v1alpha1.WorkerServiceImport).Spec.Aliases {
				rivals = append(rivals, kube.Requests(ctx, w, &v1alpha1.WorkerServiceImportList{}, inSystem, client.MatchingFields{byAlias: alias})...)
			}
			return rivals
		}), local).
		Watches(&v1alpha1.SliceNode{}, all, newVerdict).
		Watches(&v1alpha1.WorkerOrders{}, all, newGateway).
		Watches(&corev1.Namespace{}, byIndex(byNamespace)).
		Watches(&mcsv1beta1.ServiceImport{}, putBack(client.Object.GetName)).
		Watches(&discoveryv1.EndpointSlice{}, putBack(func(obj client.Object) string { return obj.GetLabels()[mcsv1beta1.LabelServiceName] })).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			// An order cannot own an object in another namespace, so its end is handled here.
			if apierrors.IsNotFound(w.Get(ctx, req.NamespacedName, &v1alpha1.WorkerServiceImport{})) {
				return reconcile.Result{}, w.removeImport(ctx, serviceKey(req.Name))
			}
			return ordered.Reconcile(ctx, req)
		}))
}

func (w *worker) removeImport(ctx context.Context, service client.ObjectKey) error {
	var imp mcsv1beta1.ServiceImport
	if err := w.Get(ctx, service, &imp); err != nil || !kube.Made(&imp) {
		return client.IgnoreNotFound(err)
	}
	return errors.Join(w.pruneEndpoints(ctx, &imp, nil), kube.Delete(ctx, w, &imp))
}

// syncImport keeps the ServiceImport and EndpointSlices that an order asks for.
func (w *worker) syncImport(ctx context.Context, order *v1alpha1.WorkerServiceImport) (kube.Ready, error) {
	if err := w.claimAliases(ctx, order); err != nil {
		return kube.Ready{}, err
	}
	def := order.Spec.ServiceDefinition
	var namespace corev1.Namespace
	if err := w.Get(ctx, client.ObjectKey{Name: def.ServiceNamespace}, &namespace); apierrors.IsNotFound(err) || !namespace.DeletionTimestamp.IsZero() {
		return kube.Ready{}, kube.Waitf("NoNamespace", "this cluster has no namespace %s; make it to import the Service", def.ServiceNamespace)
	} else if err != nil {
		return kube.Ready{}, err
	}
	var slice v1alpha1.WorkerSliceConfig
	if err := w.Get(ctx, kube.SystemKey(def.SliceName), &slice); client.IgnoreNotFound(err) != nil {
		return kube.Ready{}, err
	}
	var address netip.Prefix
	if held := slice.Status.Imports.Held[order.Name]; len(held) > 0 {
		address = ipam.Prefix(held[0])
	}
	if slice.Name == "" || def.Type == mcsv1beta1.ClusterSetIP && !address.IsValid() {
		return kube.Ready{}, kube.Waitf("NoAddress", "the import is waiting for an address; see the status of WorkerSliceConfig %s", def.SliceName)
	}

	imp := plan.ServiceImport(def, address.Addr())
	if err := kube.Apply(ctx, w, imp); err != nil {
		return kube.Ready{}, err
	}
	err := w.syncEndpoints(ctx, order, &slice, imp)
	ready := kube.Ready{Message: "the endpoints that the exporting clusters offer are imported"}
	if statusErr := w.writeImportStatus(ctx, imp, order.Spec.SourceClusters, kube.ReadyCondition(imp.Generation, ready.Message, err)); statusErr != nil {
		return kube.Ready{}, statusErr
	}
	return ready, err
}

// claimAliases records which of its aliases an import holds.
func (w *worker) claimAliases(ctx context.Context, order *v1alpha1.WorkerServiceImport) error {
	var held []string
	for _, alias := range order.Spec.Aliases {
		var rivals v1alpha1.WorkerServiceImportList
		if err := w.List(ctx, &rivals, inSystem, client.MatchingFields{byAlias: alias}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		if plan.HoldsAlias(order.Name, alias, rivals.Items) {
			held = append(held, alias)
		}
	}
	order.Status.Aliases = held
	return nil
}

func (w *worker) writeImportStatus(ctx context.Context, imp *mcsv1beta1.ServiceImport, sources []string, ready metav1.Condition) error {
	before := imp.Status.DeepCopy()
	imp.Status.EndpointSliceObjects, imp.Status.Clusters = mcsv1beta1.EndpointSliceObjectsPresent, nil
	for _, cluster := range sources {
		imp.Status.Clusters = append(imp.Status.Clusters, mcsv1beta1.ClusterStatus{Cluster: cluster})
	}
	meta.SetStatusCondition(&imp.Status.Conditions, ready)
	if equality.Semantic.DeepEqual(before, &imp.Status) {
		return nil
	}
	return w.Status().Update(ctx, imp)
}
