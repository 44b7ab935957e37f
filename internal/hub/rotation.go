package hub

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// rotateKeys saves the next step of a project's key rotation, and orders nothing. Orders
// follow the saved status (recycler.go), so a hub that restarts goes on where it was.
func (h *hub) rotateKeys(ctx context.Context, project *v1alpha1.Project) (reconcile.Result, error) {
	if project.Status.Namespace == "" || !project.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, nil
	}
	snap, err := h.snapshot(ctx, project)
	if err != nil {
		return reconcile.Result{}, err
	}
	recyclers, err := h.recyclersIn(ctx, project.Status.Namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	now := time.Now()
	before, after := project.Status.KeyRotation, snap.Rotation(recyclers, now)
	if !equality.Semantic.DeepEqual(before, after) {
		project.Status.KeyRotation = after
		if err := h.Status().Update(ctx, project); err != nil {
			return kube.Retry(client.IgnoreNotFound(err))
		}
		h.announceRotation(project, before, after)
		return reconcile.Result{}, nil // the write asks for the next pass
	}
	if plan.Running(after) {
		return reconcile.Result{RequeueAfter: plan.RotationDeadline(after).Sub(now)}, nil
	}
	return reconcile.Result{RequeueAfter: plan.RotationDue(project).Sub(now)}, nil
}

func (h *hub) recyclersIn(ctx context.Context, namespace string) (plan.Recyclers, error) {
	var list v1alpha1.WorkerSliceGwRecyclerList
	if err := h.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	recyclers := plan.Recyclers{}
	for i := range list.Items {
		recyclers[list.Items[i].Name] = &list.Items[i]
	}
	return recyclers, nil
}

func (h *hub) announceRotation(project *v1alpha1.Project, before, after *v1alpha1.KeyRotation) {
	switch id := after.Rotations.Of(0); {
	case !plan.Running(before) && plan.Running(after):
		h.recorder.Eventf(project, nil, corev1.EventTypeNormal, "RotationStarted", "Rotate", "key rotation %s has started", id)
	case plan.Running(before) && !plan.Running(after):
		h.recorder.Eventf(project, nil, corev1.EventTypeNormal, "RotationCompleted", "Rotate", "key rotation %s is complete", id)
		h.announce(project, "RotationSkipped", "clusters were skipped, and rotate their keys when they can", after.Skipped)
	}
}

func (h *hub) watchRotations(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("hub-rotation").
		For(&v1alpha1.Project{}).
		Watches(&v1alpha1.WorkerSliceGwRecycler{}, handler.EnqueueRequestsFromMapFunc(h.toProject)).
		WatchesRawSource(onDifference(mgr.GetCache(), func(ctx context.Context, before, after *v1alpha1.Cluster) []reconcile.Request {
			if cameOrWent(before, after) {
				return h.toProject(ctx, after)
			}
			return nil
		})).
		Complete(reconcile.AsReconciler(h, kube.Func[*v1alpha1.Project](h.rotateKeys)))
}

// ordersChanged reports whether two states of a project order different keys.
func ordersChanged(before, after *v1alpha1.KeyRotation) bool {
	if before == nil || after == nil {
		return before != after
	}
	return !slices.Equal(before.Rotations, after.Rotations)
}
