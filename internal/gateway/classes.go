package gateway

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/kube"
)

// classReconciler writes the status of Skein's GatewayClasses.
type classReconciler struct{ status statusWriter }

func setupClasses(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("gateway-class").
		For(&gatewayv1.GatewayClass{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &classReconciler{newStatusWriter(mgr)}))
}

func (r *classReconciler) Reconcile(ctx context.Context, class *gatewayv1.GatewayClass) (ctrl.Result, error) {
	if !graph.Ours(class) {
		return ctrl.Result{}, nil
	}
	before := class.DeepCopy()
	class.Status.Conditions = merged(class.Status.Conditions, class.Generation, graph.AcceptClass(class))
	return kube.Retry(r.status.save(ctx, before, class, changed(before.Status.Conditions, class.Status.Conditions)))
}
