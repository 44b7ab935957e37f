package engine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
)

// reporterWorkers lets the API calls of a burst of records overlap.
const reporterWorkers = 8

// reporter writes the syncer's verdicts to DNSRecords, as finalizers and status.
type reporter struct {
	cluster.Cluster
	syncer *syncer
}

func setupReporter(mgr ctrl.Manager, s *syncer) error {
	decided := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, name string) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: keyOf(name)}}
	})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.DNSRecord{}).
		WatchesRawSource(source.Channel(s.decided, decided)).
		WithOptions(controller.Options{MaxConcurrentReconciles: reporterWorkers}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &reporter{mgr, s}))
}

func (r *reporter) Reconcile(ctx context.Context, rec *v1alpha1.DNSRecord) (reconcile.Result, error) {
	v, ok := r.syncer.verdict(nameOf(rec))
	if !ok || v.uid != rec.UID || v.generation != rec.Generation {
		return reconcile.Result{}, nil // a pass over this generation is coming
	}
	return kube.Retry(client.IgnoreNotFound(r.report(ctx, rec, v)))
}

func (r *reporter) report(ctx context.Context, rec *v1alpha1.DNSRecord, v verdict) error {
	integration := r.syncer.Integration
	var integrations v1alpha1.DNSIntegrationList
	if err := r.GetClient().List(ctx, &integrations, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list DNSIntegrations: %w", err)
	}
	if r.syncer.own(integrations.Items) == nil {
		return &kube.Waiting{Retry: firstRetry, Message: "the integration has changed, and the verdict may no longer hold"}
	}
	if v.state == unsaved || v.state == released {
		err := kube.SetFinalizer(ctx, r.GetClient(), rec, status.Finalizer(integration), v.state == unsaved)
		if gone := !rec.DeletionTimestamp.IsZero() && len(rec.Finalizers) == 0; err != nil || gone || v.state == unsaved {
			return err
		}
	}

	before := rec.Status.DeepCopy()
	status.SetPublished(rec, integration, v.published)
	switch cond := status.Current(rec, integration); {
	case v.state == released && !slices.Contains(status.Reporters(rec), integration):
		return nil // the record is other integrations' business
	case v.state == released:
		status.Forget(rec, integration)
	case v.state == served:
		status.SetCondition(rec, integration, nil)
	case v.state == unknown && cond != nil && cond.Status == metav1.ConditionTrue:
		// An outage takes no record out of its zone. The integration reports it, once.
	default:
		status.SetCondition(rec, integration, &v.problem)
	}
	return status.Save(ctx, r, rec, before, record.NewRoutes(integrations.Items).Find(&rec.Spec))
}
