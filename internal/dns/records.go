package dns

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=skein.dev,resources=dnsrecords,verbs=list;watch;patch
// +kubebuilder:rbac:groups=skein.dev,resources=dnsrecords/status,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch

// reasonNotReady marks a condition that the operator wrote for a provider.
const reasonNotReady = "IntegrationNotReady"

// records does for a DNSRecord what no provider pod can: it says that there is
// no integration or that one is not ready, and it lets go for one that was
// deleted. While integrations work, it writes only the values of spec.targetsFrom.
type records struct {
	cluster.Cluster
	values *kube.Values
}

// byConfigMap indexes DNSRecords by the ConfigMaps in their spec.targetsFrom.
const byConfigMap = "configMap"

func setupRecords(ctx context.Context, mgr ctrl.Manager) error {
	values, err := kube.NewValues(mgr)
	if err != nil {
		return err
	}
	err = mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.DNSRecord{}, byConfigMap, func(obj client.Object) (names []string) {
		for _, from := range obj.(*v1alpha1.DNSRecord).Spec.TargetsFrom {
			names = append(names, from.ConfigMapKeyRef.Name)
		}
		return names
	})
	if err != nil {
		return err
	}
	r := &records{mgr, values}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.DNSRecord{}).
		Watches(&v1alpha1.DNSIntegration{}, handler.EnqueueRequestsFromMapFunc(r.all)).
		WatchesRawSource(values.Source(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.reading))).
		Complete(reconcile.AsReconciler(mgr.GetClient(), r))
}

func (r *records) all(ctx context.Context, _ client.Object) []reconcile.Request {
	var list v1alpha1.DNSRecordList
	if err := r.GetClient().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list DNSRecords")
	}
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}

func (r *records) reading(ctx context.Context, configMap client.Object) []reconcile.Request {
	return kube.Requests(ctx, r.GetClient(), &v1alpha1.DNSRecordList{}, client.InNamespace(configMap.GetNamespace()), client.MatchingFields{byConfigMap: configMap.GetName()})
}

func (r *records) Reconcile(ctx context.Context, rec *v1alpha1.DNSRecord) (reconcile.Result, error) {
	return kube.Retry(r.sync(ctx, rec))
}

func (r *records) sync(ctx context.Context, rec *v1alpha1.DNSRecord) error {
	var list v1alpha1.DNSIntegrationList
	if err := r.GetClient().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list DNSIntegrations: %w", err)
	}
	existing := map[string]*v1alpha1.DNSIntegration{}
	for i := range list.Items {
		if in := &list.Items[i]; in.DeletionTimestamp.IsZero() {
			existing[in.Name] = in
		}
	}
	for _, name := range status.Holders(rec) {
		if existing[name] == nil {
			// The change brings the record back here, if it still exists.
			return kube.SetFinalizer(ctx, r.GetClient(), rec, status.Finalizer(name), false)
		}
	}

	before := rec.Status.DeepCopy()
	route := record.NewRoutes(list.Items).Find(&rec.Spec)
	involved := status.Holders(rec)
	if rec.DeletionTimestamp.IsZero() {
		involved = append(involved, route.Integrations...)
		if err := status.ReadTargets(ctx, rec, r.values.ConfigMapKey); err != nil {
			return err
		}
	}
	for _, name := range status.Reporters(rec) {
		if !slices.Contains(involved, name) {
			status.Forget(rec, name)
		}
	}
	for _, name := range involved {
		// A provider's own word on this generation stands, so the two never overwrite each other.
		cond := status.Current(rec, name)
		if why := kube.NotReady(existing[name]); why != "" && existing[name].Status.Report.HeldDeletes == 0 && (cond == nil || cond.Reason == reasonNotReady) {
			status.SetProblem(rec, name, kube.Waitf(reasonNotReady, "the integration is not ready: %s", why))
		}
	}
	return status.Save(ctx, r, rec, before, route)
}
