package worker

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

// endpointManager marks imported EndpointSlices, so that Kubernetes' own controller leaves them alone.
const endpointManager = "worker.skein.dev"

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
	ordered := kube.WithStatus(mgr, w.syncImport)
	return ctrl.NewControllerManagedBy(mgr).Named("worker-import").
		For(&v1alpha1.WorkerServiceImport{}, local).
		WatchesRawSource(&w.wake.imports).
		Watches(&v1alpha1.WorkerSliceConfig{}, byIndex(bySlice), local).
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
	def := order.Spec.ServiceDefinition
	var namespace corev1.Namespace
	if err := w.Get(ctx, client.ObjectKey{Name: string(def.ServiceNamespace)}, &namespace); apierrors.IsNotFound(err) || !namespace.DeletionTimestamp.IsZero() {
		return kube.Ready{}, kube.Waitf("NoNamespace", "this cluster has no namespace %s; make it to import the Service", def.ServiceNamespace)
	} else if err != nil {
		return kube.Ready{}, err
	}
	var slice v1alpha1.WorkerSliceConfig
	if err := w.Get(ctx, kube.SystemKey(string(def.SliceName)), &slice); client.IgnoreNotFound(err) != nil {
		return kube.Ready{}, err
	}
	address := ipam.Prefixes(slice.Status.Imports.Held[order.Name])
	if slice.Name == "" || def.Type == mcsv1beta1.ClusterSetIP && len(address) == 0 {
		return kube.Ready{}, kube.Waitf("NoAddress", "the import is waiting for an address; see the status of WorkerSliceConfig %s", def.SliceName)
	}

	imp := &mcsv1beta1.ServiceImport{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: string(def.ServiceName), Labels: map[string]string{}, Annotations: def.Annotations},
		Spec:       mcsv1beta1.ServiceImportSpec{Type: def.Type, Ports: append([]mcsv1beta1.ServicePort{}, def.Ports...), IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol}},
	}
	maps.Copy(imp.Labels, def.Labels)
	imp.Labels[v1alpha1.LabelSlice] = slice.Name
	if def.Type == mcsv1beta1.ClusterSetIP {
		imp.Spec.IPs = []string{address[0].Addr().String()}
	}
	if err := kube.Apply(ctx, w, imp); err != nil {
		return kube.Ready{}, err
	}
	err := w.syncEndpoints(ctx, order, &slice, imp)
	ready := kube.Ready{Message: "the endpoints of every exporting cluster are imported"}
	if statusErr := w.writeImportStatus(ctx, imp, order.Spec.SourceClusters, kube.ReadyCondition(imp.Generation, ready.Message, err)); statusErr != nil {
		return kube.Ready{}, statusErr
	}
	return ready, err
}

func (w *worker) syncEndpoints(ctx context.Context, order *v1alpha1.WorkerServiceImport, slice *v1alpha1.WorkerSliceConfig, imp *mcsv1beta1.ServiceImport) error {
	orders, err := w.orders(ctx)
	if err != nil {
		return err
	}
	var keep []string
	var errs []error // one cluster's bad endpoints hold up no other's
	for _, cluster := range order.Spec.SourceClusters {
		blocks := slice.Spec.Peers[cluster]
		sent, heard := w.subscriber.received(cluster, order.Name)
		if cluster == orders.Spec.Cluster {
			blocks, heard = slice.Spec.Blocks, true
			if sent, err = w.exported(ctx, client.ObjectKeyFromObject(imp)); err != nil {
				return err
			}
		}
		if !heard {
			// After a restart, what was stored is the best that is known.
			stored := kube.Requests(ctx, w, &discoveryv1.EndpointSliceList{}, client.InNamespace(imp.Namespace),
				client.MatchingFields{byImport: imp.Name}, client.MatchingLabels{mcsv1beta1.LabelSourceCluster: cluster})
			for _, s := range stored {
				keep = append(keep, s.Name)
			}
			if len(stored) == 0 {
				errs = append(errs, kube.Waitf(string(mcsv1beta1.ServiceImportReasonPending), "no endpoints have arrived from cluster %s; see the status of its WorkerSliceGateway", cluster))
			}
			continue
		}
		for group, endpoints := range plan.Import(order.Spec.ServiceDefinition, sent, ipam.Prefixes(blocks)) {
			endpoints.ObjectMeta = metav1.ObjectMeta{
				Namespace:       imp.Namespace,
				Name:            kube.UniqueName(imp.Name, cluster, kube.Digest(group)),
				Labels:          map[string]string{mcsv1beta1.LabelServiceName: imp.Name, mcsv1beta1.LabelSourceCluster: cluster, discoveryv1.LabelManagedBy: endpointManager},
				OwnerReferences: kube.ControlledBy(imp, schema.GroupVersion(mcsv1beta1.GroupVersion).WithKind(mcsv1beta1.ServiceImportKindName)),
			}
			keep = append(keep, endpoints.Name)
			errs = append(errs, kube.Apply(ctx, w, endpoints))
		}
	}
	return errors.Join(append(errs, w.pruneEndpoints(ctx, imp, keep))...)
}

func (w *worker) pruneEndpoints(ctx context.Context, imp *mcsv1beta1.ServiceImport, keep []string) error {
	return kube.Prune(ctx, w, &discoveryv1.EndpointSliceList{}, keep, client.InNamespace(imp.Namespace), client.MatchingFields{byImport: imp.Name})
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
