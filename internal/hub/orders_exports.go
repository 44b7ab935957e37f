package hub

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// byService indexes ServiceExportConfigs by name, which all exports of a Service share.
const byService = "service"

// watchExports writes the hub's verdict on each export, for the worker and for
// people to read. Orders do not rely on it: the planner checks each export again.
func (o *issuer) watchExports(ctx context.Context, mgr ctrl.Manager) error {
	all := mgr.GetCache()
	rejudge := func(ctx context.Context, q queue, which client.ListOption) {
		for _, request := range kube.Requests(ctx, o, &v1alpha1.ServiceExportConfigList{}, which) {
			q.Add(request)
		}
	}
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ServiceExportConfig{}, byService, func(obj client.Object) []string {
			return []string{obj.GetName()}
		}),
		ctrl.NewControllerManagedBy(mgr).Named("hub-export").
			WithOptions(controller.Options{MaxConcurrentReconciles: parallelPasses}).
			WatchesRawSource(onChange(all, func(ctx context.Context, c change[*v1alpha1.ServiceExportConfig]) {
				c.queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(c.current)})
				if len(c.before.Spec.Aliases)+len(c.after.Spec.Aliases) > 0 { // a Service's exports share one limit
					rejudge(ctx, c.queue, client.MatchingFields{byService: c.current.Name})
				}
			})).
			WatchesRawSource(onChange(all, func(ctx context.Context, c change[*v1alpha1.SliceConfig]) {
				for _, s := range o.slicesConcerned(ctx, c) {
					rejudge(ctx, c.queue, client.MatchingFields{bySlice: s.Name})
				}
			})).
			WatchesRawSource(onChange(all, func(ctx context.Context, c change[*v1alpha1.Cluster]) {
				o.planners.drop(c.current.Namespace)
				if namespace := c.after.Status.Namespace; namespace != "" && namespace != c.before.Status.Namespace {
					rejudge(ctx, c.queue, client.InNamespace(namespace))
				}
			})).
			Complete(kube.WithStatus(mgr, o.judgeExport)),
	)
}

func (o *issuer) judgeExport(ctx context.Context, config *v1alpha1.ServiceExportConfig) (kube.Ready, error) {
	c, err := o.worker(ctx, config.Namespace)
	if err != nil {
		return kube.Ready{}, err
	}
	if c == nil {
		return kube.Ready{}, kube.Waitf("NoCluster", "namespace %s is not a worker's; only workers write this kind, so delete it", config.Namespace)
	}
	planner, err := o.planners.get(ctx, c.Namespace)
	if err != nil {
		return kube.Ready{}, err
	}
	export := plan.Export{Cluster: c.Name, Name: config.Name, ServiceExportConfigSpec: config.Spec}
	if problem := planner.CheckExport(export); problem != nil {
		meta.RemoveStatusCondition(config.Conditions(), v1alpha1.ConditionAliases)
		return kube.Ready{}, waiting(problem)
	}
	exports, err := o.exports(ctx, planner, client.MatchingFields{byService: config.Name})
	if err != nil {
		return kube.Ready{}, err
	}
	aliases := metav1.Condition{Type: v1alpha1.ConditionAliases, ObservedGeneration: config.Generation, Status: metav1.ConditionTrue, Reason: "Accepted", Message: "no alias is refused"}
	if problem := planner.CheckAliases(export, exports); problem != nil {
		aliases.Status, aliases.Reason, aliases.Message = metav1.ConditionFalse, problem.Reason, problem.Message
	}
	meta.SetStatusCondition(config.Conditions(), aliases)
	return kube.Ready{Message: "the slice's members are ordered to import it"}, nil
}

// exports returns a read-only view of those selected exports that a project's workers wrote.
func (o *issuer) exports(ctx context.Context, planner *plan.Planner, opts ...client.ListOption) ([]plan.Export, error) {
	var list v1alpha1.ServiceExportConfigList
	if err := o.List(ctx, &list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	var exports []plan.Export
	for _, config := range list.Items {
		if sender, ok := planner.Sender(config.Namespace); ok {
			exports = append(exports, plan.Export{Cluster: sender, Name: config.Name, ServiceExportConfigSpec: config.Spec})
		}
	}
	return exports, nil
}
