package worker

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

// serviceKey is the inverse of v1alpha1.ServiceObjectName.
func serviceKey(objectName string) client.ObjectKey {
	name, namespace, _ := strings.Cut(objectName, ".")
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// importKey is the key of a Service's local WorkerServiceImport.
func importKey(service client.ObjectKey) client.ObjectKey {
	return kube.SystemKey(v1alpha1.ServiceObjectName(service.Namespace, service.Name))
}

// export is a ServiceExport and what it names.
type export struct {
	// object is nil if there is no ServiceExport.
	object  *mcsv1beta1.ServiceExport
	service corev1.Service
	// slice is "" if the namespace is in none.
	slice string
	// invalid says why the export cannot be right, in the standard's terms.
	invalid *kube.Waiting
}

func (e export) shared() bool { return e.object != nil && e.invalid == nil && e.slice != "" }

func (w *worker) export(ctx context.Context, key client.ObjectKey) (e export, err error) {
	var object mcsv1beta1.ServiceExport
	if err := w.Get(ctx, key, &object); err != nil {
		return e, client.IgnoreNotFound(err)
	}
	e.object = &object
	badFields := plan.CheckExport(&object)
	switch err := w.Get(ctx, key, &e.service); {
	case apierrors.IsNotFound(err):
		e.invalid = kube.Waitf(string(mcsv1beta1.ServiceExportReasonNoService), "there is no Service %s; make it, or give the ServiceExport its Service's name", key)
	case err != nil:
		return e, err
	case e.service.Spec.Type == corev1.ServiceTypeExternalName:
		e.invalid = kube.Waitf(string(mcsv1beta1.ServiceExportReasonInvalidServiceType), "an ExternalName Service has no pods to share; export a Service of another type")
	case badFields != nil:
		e.invalid = kube.Waitf("InvalidMetadata", "%v", badFields)
	}
	e.slice, err = w.sliceOf(ctx, key.Namespace)
	return e, err
}

// exportsOfSlice maps a slice to the exports in its namespaces.
func (w *worker) exportsOfSlice() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return slices.DeleteFunc(kube.Requests(ctx, w, &mcsv1beta1.ServiceExportList{}), func(export reconcile.Request) bool {
			return !obj.(*v1alpha1.WorkerSliceConfig).Spec.Holds(export.Namespace)
		})
	})
}

func (w *worker) exportsIn(ctx context.Context, namespaces []string) (requests []reconcile.Request) {
	for _, namespace := range namespaces {
		requests = append(requests, kube.Requests(ctx, w, &mcsv1beta1.ServiceExportList{}, client.InNamespace(namespace))...)
	}
	return requests
}

// exporter tells the hub of each ServiceExport, and the ServiceExport what came of it.
// It needs no finalizer: a report on the hub that has no export here is a pass of its own.
type exporter struct {
	*worker
	events events.EventRecorder
}

func (w *worker) watchExports(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("worker-export").
		For(&mcsv1beta1.ServiceExport{}).
		WatchesRawSource(&w.wake.exports).
		Watches(&corev1.Service{}, &handler.EnqueueRequestForObject{}).
		Watches(&v1alpha1.WorkerSliceConfig{}, w.exportsOfSlice(), localSpec).
		Watches(&v1alpha1.WorkerServiceImport{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: serviceKey(obj.GetName())}}
		}), local).
		Complete(exporter{w, mgr.GetEventRecorder(v1alpha1.ManagedBy)})
}

func (x exporter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	e, err := x.export(ctx, req.NamespacedName)
	if err != nil {
		return reconcile.Result{}, err
	}
	hubErr := x.tellHub(ctx, req.NamespacedName, e)
	if e.object != nil {
		if err := x.writeStatus(ctx, e, hubErr); err != nil {
			return kube.Retry(client.IgnoreNotFound(err))
		}
	}
	return kube.Retry(hubErr)
}

func (x exporter) tellHub(ctx context.Context, key client.ObjectKey, e export) error {
	h, err := x.link.hub()
	if err != nil {
		if !e.shared() {
			return nil // a report that is left on the hub wakes this pass when the link is back
		}
		return err
	}
	config := &v1alpha1.ServiceExportConfig{ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: importKey(key).Name}}
	if !e.shared() {
		if err := h.Get(ctx, client.ObjectKeyFromObject(config), config); err != nil {
			return client.IgnoreNotFound(err)
		}
		return kube.Delete(ctx, h, config)
	}
	config.Spec = v1alpha1.ServiceExportConfigSpec{ServiceDefinition: plan.Definition(e.slice, e.object, &e.service), ExportedAt: e.object.CreationTimestamp}
	if err := kube.Apply(ctx, h, config); err != nil {
		return err
	}
	if why := kube.NotReady(config); why != "" {
		return kube.Waitf("Pending", "the hub has not accepted the export: %s", why)
	}
	return nil
}
