package hub

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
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

// +kubebuilder:rbac:groups=skein.dev,resources=workerslicegwrecyclers,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=skein.dev,resources=workerslicegwrecyclers/status,verbs=update

// orderKeys gives a Cluster a recycler with the orders of its project's saved rotation, or none if it has no part in that.
func (h *hub) orderKeys(ctx context.Context, c *v1alpha1.Cluster) (reconcile.Result, error) {
	project, err := h.cachedProjectIn(ctx, c.Namespace)
	if err != nil {
		return kube.Retry(err)
	}
	recycler := &v1alpha1.WorkerSliceGwRecycler{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name}}
	if rotation := project.Status.KeyRotation; plan.Covers(rotation, c) {
		recycler.OwnerReferences = kube.ControlledBy(c, v1alpha1.GroupVersion.WithKind("Cluster"))
		recycler.Spec.Rotations = rotation.Rotations
		return kube.Retry(kube.Apply(ctx, h, recycler))
	}
	if err := h.Get(ctx, client.ObjectKeyFromObject(recycler), recycler); err != nil || !kube.Made(recycler) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return kube.Retry(kube.Delete(ctx, h, recycler))
}

// orderedKeys returns the spec of a Cluster's recycler, which must not be modified.
func (h *hub) orderedKeys(ctx context.Context, c *v1alpha1.Cluster) (v1alpha1.LaneRotations, error) {
	var recycler v1alpha1.WorkerSliceGwRecycler
	if err := h.Get(ctx, client.ObjectKeyFromObject(c), &recycler, client.UnsafeDisableDeepCopy); err != nil || !metav1.IsControlledBy(&recycler, c) {
		return nil, client.IgnoreNotFound(err)
	}
	return recycler.Spec.Rotations, nil
}

// followKeys says in a recycler's status how far its worker has come.
func (h *hub) followKeys(ctx context.Context, recycler *v1alpha1.WorkerSliceGwRecycler) (kube.Ready, error) {
	project, err := h.projectIn(ctx, recycler.Namespace)
	if err != nil {
		return kube.Ready{}, err
	}
	c := project.Clusters[recycler.Name]
	if c == nil || !metav1.IsControlledBy(recycler, c) {
		return kube.Ready{}, kube.Waitf("NoCluster", "the recycler belongs to no Cluster; only the hub writes this kind, so delete it")
	}
	var (
		report v1alpha1.WorkerReport
		said   *v1alpha1.WorkerReportSpec
		lease  coordinationv1.Lease
	)
	if err := h.Get(ctx, reportKey(c), &report); err == nil {
		said = &report.Spec
	} else if client.IgnoreNotFound(err) != nil {
		return kube.Ready{}, err
	}
	if err := h.managed.GetClient().Get(ctx, reportKey(c), &lease); client.IgnoreNotFound(err) != nil {
		return kube.Ready{}, err
	}
	done, problem := project.Recycle(recycler, said, lifeLeft(&lease, time.Now()) > 0)
	recycler.Status.Rotations = done
	return kube.Ready{Message: "the worker has the keys that were ordered"}, waiting(problem)
}

// watchRecyclers starts a controller for their specs and one for their status. A recycler has its Cluster's key.
func (h *hub) watchRecyclers(mgr ctrl.Manager) error {
	sameKey := &handler.EnqueueRequestForObject{}
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("hub-recycler-spec").
			For(&v1alpha1.Cluster{}, specChanged).
			Watches(&v1alpha1.WorkerSliceGwRecycler{}, sameKey).
			WatchesRawSource(onDifference(mgr.GetCache(), func(ctx context.Context, before, after *v1alpha1.Project) []reconcile.Request {
				if after.Status.Namespace == "" || !ordersChanged(before.Status.KeyRotation, after.Status.KeyRotation) {
					return nil
				}
				return kube.Requests(ctx, h, &v1alpha1.ClusterList{}, client.InNamespace(after.Status.Namespace))
			})).
			Complete(reconcile.AsReconciler(h, kube.Func[*v1alpha1.Cluster](h.orderKeys))),
		ctrl.NewControllerManagedBy(mgr).Named("hub-recycler-status").
			For(&v1alpha1.WorkerSliceGwRecycler{}).
			Watches(&v1alpha1.Cluster{}, sameKey).
			Watches(&v1alpha1.WorkerReport{}, handler.EnqueueRequestsFromMapFunc(h.toWorker), specChanged).
			WatchesRawSource(h.onRenewal()).
			WatchesRawSource(onDifference(mgr.GetCache(), func(_ context.Context, before, after *v1alpha1.Project) []reconcile.Request {
				return passesOver(after.Status.Namespace, changedHolders(before.Status.SystemBlocks, after.Status.SystemBlocks)...)
			})).
			Complete(kube.WithStatus(mgr, h.followKeys)),
	)
}
