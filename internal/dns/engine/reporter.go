package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
)

// A record is not written until it has its finalizer, so in a burst those get most of the API server's time.
const (
	finalizerWorkers = 16
	statusWorkers    = 2
)

// reporter writes the keeper's verdicts to DNSRecords, as finalizers and status.
type reporter struct {
	cluster.Cluster
	syncer *syncer
}

func setupReporter(mgr ctrl.Manager, s *syncer) error {
	r := &reporter{mgr, s}
	run := func(name string, workers int, decided *kube.Trigger, write func(context.Context, *v1alpha1.DNSRecord, verdict) error) error {
		return ctrl.NewControllerManagedBy(mgr).Named(name).
			For(&v1alpha1.DNSRecord{}, builder.WithPredicates(predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }})). // a verdict follows
			WatchesRawSource(decided).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(reconcile.AsReconciler(mgr.GetClient(), r.withVerdict(write)))
	}
	var finalizers, statuses kube.Trigger
	s.decided = func(name string, v verdict) {
		// After a restart every verdict is news, and nearly all are in the status already.
		if obj, exists, _ := s.records.GetByKey(name); exists && !v.shownBy(obj.(*v1alpha1.DNSRecord), s.Integration) {
			finalizers.Fire(client.ObjectKeyFromObject(obj.(*v1alpha1.DNSRecord)))
			statuses.Fire(client.ObjectKeyFromObject(obj.(*v1alpha1.DNSRecord)))
		}
	}
	return errors.Join(run("finalizers", finalizerWorkers, &finalizers, r.writeFinalizer), run("status", statusWorkers, &statuses, r.writeStatus))
}

func (r *reporter) withVerdict(write func(context.Context, *v1alpha1.DNSRecord, verdict) error) kube.Func[*v1alpha1.DNSRecord] {
	return func(ctx context.Context, rec *v1alpha1.DNSRecord) (reconcile.Result, error) {
		k := r.syncer.keeper.Load()
		if k == nil {
			return reconcile.Result{}, nil
		}
		v := k.verdict(rec.Namespace + "/" + rec.Name)
		if !v.is(versionOf(rec)) {
			return reconcile.Result{}, nil // a pass over this version is coming
		}
		return kube.Retry(client.IgnoreNotFound(write(ctx, rec, v)))
	}
}

var errChanged = &kube.Waiting{Retry: firstRetry, Message: "the integration has changed, and the verdict may no longer hold"}

func (r *reporter) writeFinalizer(ctx context.Context, rec *v1alpha1.DNSRecord, v verdict) error {
	finalizer := status.Finalizer(r.syncer.Integration)
	if v.state != unsaved && v.state != released || slices.Contains(rec.Finalizers, finalizer) == (v.state == unsaved) {
		return nil
	}
	if integration, _, err := r.syncer.current(ctx); integration == nil {
		return cmp.Or[error](err, errChanged)
	}
	return kube.SetFinalizer(ctx, r.GetClient(), rec, finalizer, v.state == unsaved)
}

func (r *reporter) writeStatus(ctx context.Context, rec *v1alpha1.DNSRecord, v verdict) error {
	name := r.syncer.Integration
	if v.state == pending || v.state == unsaved ||
		v.state == released && (slices.Contains(rec.Finalizers, status.Finalizer(name)) || !slices.Contains(status.Reporters(rec), name)) {
		return nil
	}
	integration, routes, err := r.syncer.current(ctx)
	if integration == nil {
		return cmp.Or[error](err, errChanged)
	} else if integration.Emptying() {
		return nil // the operator clears the status
	}

	before := rec.Status.DeepCopy()
	status.SetHeld(rec, name, v.published, v.remoteInfo)
	if v.state != unknown {
		status.SetOwners(rec, name, v.owners)
	}
	cond := status.Current(rec, name)
	ready := cond != nil && cond.Status == metav1.ConditionTrue
	switch {
	case v.state == released:
		status.Forget(rec, name)
	case v.state == served && v.why == nil && ready && cond.Reason != reasonObserved && rec.Spec.Failover == nil:
		// What an earlier pod's provider staged still holds.
	case v.state == served:
		status.SetServed(rec, name, v.why)
	case v.state == unknown && ready:
		// An outage takes no record out of its zone. The integration reports it, once.
	default:
		status.SetProblem(rec, name, v.why)
	}
	return status.Save(ctx, r, rec, before, routes.Find(&rec.Spec))
}
