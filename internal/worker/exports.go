package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
	spec := field.NewPath("spec")
	badMetadata := append(metavalidation.ValidateLabels(object.Spec.ExportedLabels, spec.Child("exportedLabels")),
		apivalidation.ValidateAnnotations(object.Spec.ExportedAnnotations, spec.Child("exportedAnnotations"))...)
	switch err := w.Get(ctx, key, &e.service); {
	case apierrors.IsNotFound(err):
		e.invalid = kube.Waitf(string(mcsv1beta1.ServiceExportReasonNoService), "there is no Service %s; make it, or give the ServiceExport its Service's name", key)
	case err != nil:
		return e, err
	case e.service.Spec.Type == corev1.ServiceTypeExternalName:
		e.invalid = kube.Waitf(string(mcsv1beta1.ServiceExportReasonInvalidServiceType), "an ExternalName Service has no pods to share; export a Service of another type")
	case len(badMetadata) > 0:
		first := slices.MinFunc(badMetadata, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
		e.invalid = kube.Waitf("InvalidMetadata", "%v", first)
	}
	e.slice, err = w.sliceOf(ctx, key.Namespace)
	return e, err
}

// exportsOfSlice maps a slice to the exports in its namespaces.
func (w *worker) exportsOfSlice() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		return w.exportsIn(ctx, obj.(*v1alpha1.WorkerSliceConfig).Spec.Namespaces)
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
		}), localSpec).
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
	if hubErr == nil {
		return reconcile.Result{}, nil
	}
	return kube.Retry(hubErr)
}

func (x exporter) tellHub(ctx context.Context, key client.ObjectKey, e export) error {
	h, err := x.link.hub()
	if errors.Is(err, errNotJoined) && !e.shared() {
		return nil
	} else if err != nil {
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

func (x exporter) writeStatus(ctx context.Context, e export, hubErr error) error {
	orders, err := x.orders(ctx)
	if err != nil {
		return err
	}
	var merged v1alpha1.WorkerServiceImport
	if err := x.Get(ctx, importKey(client.ObjectKeyFromObject(e.object)), &merged); client.IgnoreNotFound(err) != nil {
		return err
	}
	if !e.shared() || !slices.Contains(merged.Spec.SourceClusters, orders.Spec.Cluster) {
		merged.Spec = v1alpha1.WorkerServiceImportSpec{}
	}

	before := e.object.Status.DeepCopy()
	for _, cond := range exportConditions(e, merged.Spec, hubErr) {
		cond.ObservedGeneration = e.object.Generation
		meta.SetStatusCondition(&e.object.Status.Conditions, cond)
	}
	if equality.Semantic.DeepEqual(before, &e.object.Status) {
		return nil
	}
	if err := x.Status().Update(ctx, e.object); err != nil {
		return err
	}
	kube.AnnounceReady(x.events, e.object, before.Conditions, e.object.Status.Conditions)
	return nil
}

// exportConditions returns the standard's three. The merged definition is empty unless this export is part of it.
func exportConditions(e export, merged v1alpha1.WorkerServiceImportSpec, hubErr error) []metav1.Condition {
	condition := mcsv1beta1.NewServiceExportCondition
	valid := condition(mcsv1beta1.ServiceExportConditionValid, metav1.ConditionTrue, mcsv1beta1.ServiceExportReasonValid, "the Service can be exported")
	ready := condition(mcsv1beta1.ServiceExportConditionReady, metav1.ConditionFalse, mcsv1beta1.ServiceExportReasonPending, "the hub has yet to order the import")
	switch {
	case e.invalid != nil:
		valid.Status, valid.Reason, valid.Message = metav1.ConditionFalse, e.invalid.Reason, e.invalid.Message
		ready.Reason, ready.Message = string(mcsv1beta1.ServiceExportReasonFailed), e.invalid.Message
	case e.slice == "":
		ready.Message = notInSlice(e.object.Namespace).Message
	case len(merged.SourceClusters) > 0:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, string(mcsv1beta1.ServiceExportReasonExported), "exported to slice "+e.slice
	case hubErr != nil:
		ready.Message = hubErr.Error()
	}

	conflict := condition(mcsv1beta1.ServiceExportConditionConflict, metav1.ConditionFalse, mcsv1beta1.ServiceExportReasonNoConflicts, "no other cluster's export differs")
	if len(merged.Conflicts) > 0 {
		var reasons []string
		for _, reason := range merged.Conflicts {
			reasons = append(reasons, string(reason))
		}
		conflict.Status, conflict.Reason = metav1.ConditionTrue, strings.Join(reasons, ",")
		conflict.Message = "the exports differ, and the oldest, from cluster " + merged.SourceClusters[0] + ", decides; make the Services and ServiceExports match"
	}
	return []metav1.Condition{valid, ready, conflict}
}
