// Package taint lets pods onto a new node once its agent is ready. It is a package of its
// own so that the right to change Nodes is granted only where it is turned on.
package taint

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=patch

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).Named("worker-taint").
		For(&corev1.Node{}).
		Watches(&v1alpha1.SliceNode{}, &handler.EnqueueRequestForObject{}).
		Complete(reconcile.AsReconciler(c, kube.Func[*corev1.Node](func(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
			return kube.Retry(client.IgnoreNotFound(lift(ctx, c, node)))
		})))
}

func lift(ctx context.Context, c client.Client, node *corev1.Node) error {
	ours := func(t corev1.Taint) bool { return t.Key == v1alpha1.TaintAgentNotReady }
	if !slices.ContainsFunc(node.Spec.Taints, ours) {
		return nil
	}
	var report v1alpha1.SliceNode
	if err := c.Get(ctx, client.ObjectKeyFromObject(node), &report); err != nil {
		return err
	}
	// The report may be that of an earlier node of the same name.
	if !metav1.IsControlledBy(&report, node) || kube.NotReady(&report) != "" {
		return nil
	}
	patch := client.MergeFromWithOptions(node.DeepCopy(), client.MergeFromWithOptimisticLock{})
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, ours)
	return c.Patch(ctx, node, patch)
}
