package gateway

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// routeReconciler copies the graph's verdicts into the status of HTTPRoutes. Traffic does not wait for it.
type routeReconciler struct {
	view   *view
	status statusWriter
}

func setupRoutes(mgr ctrl.Manager, v *view) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("gateway-httproute").
		For(&gatewayv1.HTTPRoute{}).
		WatchesRawSource(v.source(&v.routes)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &routeReconciler{view: v, status: newStatusWriter(mgr)}))
}

func (r *routeReconciler) Reconcile(ctx context.Context, route *gatewayv1.HTTPRoute) (ctrl.Result, error) {
	if err := r.view.wait(ctx); err != nil {
		return ctrl.Result{}, err
	}
	want, current := r.view.routeParents(route)
	if !current || len(want) == 0 && !slices.ContainsFunc(route.Status.Parents, isOurs) {
		return ctrl.Result{}, nil
	}
	before := route.DeepCopy()
	var news []metav1.Condition
	route.Status.Parents, news = mergedParents(before.Status.Parents, want, route.Generation)
	return kube.Retry(r.status.save(ctx, before, route, news))
}

func isOurs(parent gatewayv1.RouteParentStatus) bool {
	return parent.ControllerName == v1alpha1.GatewayControllerName
}

// mergedParents replaces Skein's entries in have by want. Every entry that stays
// keeps its place, or two controllers would reorder the list for ever. The news
// leaves out what is well from the start, so a healthy route costs one write.
func mergedParents(have, want []gatewayv1.RouteParentStatus, generation int64) (parents []gatewayv1.RouteParentStatus, news []metav1.Condition) {
	parents = []gatewayv1.RouteParentStatus{} // the CRD refuses null
	want = slices.Clone(want)
	for _, parent := range have {
		if isOurs(parent) {
			i := slices.IndexFunc(want, func(w gatewayv1.RouteParentStatus) bool {
				return equality.Semantic.DeepEqual(w.ParentRef, parent.ParentRef)
			})
			if i < 0 {
				continue
			}
			news = append(news, changed(parent.Conditions, want[i].Conditions)...)
			parent.Conditions = merged(parent.Conditions, generation, want[i].Conditions...)
			want = slices.Delete(want, i, i+1)
		}
		parents = append(parents, parent)
	}
	for _, parent := range want {
		for _, c := range parent.Conditions {
			if c.Status != metav1.ConditionTrue {
				news = append(news, c)
			}
		}
		parent.Conditions = merged(nil, generation, parent.Conditions...)
		parents = append(parents, *parent.DeepCopy())
	}
	return parents, news
}
