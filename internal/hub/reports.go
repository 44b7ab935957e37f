package hub

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// watchReports writes the hub's verdict on each report, for the worker and for
// people to read. Nothing relies on it: whoever uses a report checks it again.
func (h *hub) watchReports(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("hub-report").
		For(&v1alpha1.WorkerReport{}).
		Watches(&v1alpha1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: reportKey(obj.(*v1alpha1.Cluster))}}
		})).
		Complete(kube.WithStatus(mgr, h.judgeReport))
}

func (h *hub) judgeReport(ctx context.Context, report *v1alpha1.WorkerReport) (kube.Ready, error) {
	project, cluster, err := h.sender(ctx, report)
	if err != nil {
		return kube.Ready{}, err
	}
	if report.Name != v1alpha1.ReportName {
		return kube.Ready{}, kube.Waitf("WrongName", "only the WorkerReport named %s is read; delete this one", v1alpha1.ReportName)
	}
	return kube.Ready{Message: "the hub accepted the report"}, waiting(project.CheckReport(cluster, report.Spec))
}

// sender returns the project and name of the worker that wrote obj.
func (h *hub) sender(ctx context.Context, obj client.Object) (plan.Project, string, error) {
	c, err := h.worker(ctx, obj.GetNamespace())
	if err != nil {
		return plan.Project{}, "", err
	}
	if c == nil {
		return plan.Project{}, "", kube.Waitf("NoCluster", "namespace %s is not a worker's; only workers write this kind, so delete it", obj.GetNamespace())
	}
	project, err := h.projectIn(ctx, c.Namespace)
	return project, c.Name, err
}
