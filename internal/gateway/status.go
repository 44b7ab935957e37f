package gateway

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/kube"
)

const statusWorkers = 4

// syncFunc edits an object's status in memory, and returns the conditions that deserve an Event.
type syncFunc func(context.Context, client.Object) (news []metav1.Condition, err error)

// setupStatus starts a controller for each kind of which Skein writes only the status. Traffic waits for none of them.
func setupStatus(mgr ctrl.Manager, v *view) error {
	run := func(kind string, example client.Object, sync syncFunc, more ...func(*builder.Builder)) error {
		if present, err := installed(mgr, example); !present {
			return err
		}
		b := ctrl.NewControllerManagedBy(mgr).
			Named("gateway-" + strings.ToLower(kind)).
			For(example).
			WatchesRawSource(v.source(kind)).
			WithOptions(controller.Options{MaxConcurrentReconciles: statusWorkers})
		for _, add := range more {
			add(b)
		}
		return b.Complete(statusReconciler(mgr, v, example, sync))
	}
	sets := listenerSets{client: mgr.GetClient(), view: v}
	errs := []error{
		run(graph.KindClass, &gatewayv1.GatewayClass{}, v.syncClass),
		run(graph.KindListenerSet, &gatewayv1.ListenerSet{}, sets.sync, sets.watchGateways),
		run(graph.KindAuthFilter, &v1alpha1.AuthenticationFilter{}, v.syncFilter),
	}
	for kind, example := range routeKinds {
		errs = append(errs, run(kind, example, v.syncRoute(kind)))
	}
	for kind, example := range policyKinds {
		errs = append(errs, run(kind, example, v.syncPolicy(kind)))
	}
	return errors.Join(errs...)
}

func statusReconciler(mgr ctrl.Manager, v *view, example client.Object, sync syncFunc) reconcile.Func {
	status := newStatusWriter(mgr)
	return func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		if err := v.wait(ctx); err != nil {
			return ctrl.Result{}, err
		}
		obj := example.DeepCopyObject().(client.Object)
		if err := mgr.GetClient().Get(ctx, req.NamespacedName, obj); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		before := obj.DeepCopyObject().(client.Object)
		news, err := sync(ctx, obj)
		if werr := status.save(ctx, before, obj, news); werr != nil {
			return kube.Retry(werr)
		}
		return kube.Retry(err)
	}
}

func (v *view) syncFilter(_ context.Context, obj client.Object) ([]metav1.Condition, error) {
	filter := obj.(*v1alpha1.AuthenticationFilter)
	before := filter.Status.Conditions
	if ready, current := ask(v, func(g *graph.Graph) (metav1.Condition, bool) { return g.FilterReady(filter) }); current {
		filter.Status.Conditions = merged(before, filter.Generation, ready)
	}
	return changed(before, filter.Status.Conditions), nil
}
