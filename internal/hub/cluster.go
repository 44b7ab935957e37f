package hub

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// clusterFinalizer holds a Cluster until its worker namespace, which it cannot own, is deleted.
const clusterFinalizer = "skein.dev/worker-namespace"

// leaseLife is how long after its last renewal a worker counts as alive. Workers
// renew every 10 s; the rest allows for missed renewals and for clocks that differ.
const leaseLife = time.Minute

func (h *hub) watchClusters(mgr ctrl.Manager) error {
	byLabels := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		project, name := obj.GetLabels()[v1alpha1.LabelProject], obj.GetLabels()[v1alpha1.LabelCluster]
		if name == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: projectNamespace(project), Name: name}}}
	})
	byNamespace := handler.EnqueueRequestsFromMapFunc(h.toWorker)
	return ctrl.NewControllerManagedBy(mgr).Named("hub-cluster").
		For(&v1alpha1.Cluster{}).
		Watches(&v1alpha1.Project{}, h.wholeProject(&v1alpha1.ClusterList{})).
		Watches(&corev1.Namespace{}, byLabels).
		Watches(&corev1.ServiceAccount{}, byLabels).
		Watches(&rbacv1.Role{}, byLabels).
		Watches(&rbacv1.RoleBinding{}, byLabels).
		WatchesRawSource(source.Kind[client.Object](h.managed.GetCache(), &corev1.Secret{}, byLabels)).
		Watches(&v1alpha1.WorkerReport{}, byNamespace).
		WatchesRawSource(source.Kind[client.Object](h.managed.GetCache(), &coordinationv1.Lease{}, byNamespace)).
		Complete(kube.WithStatus(mgr, h.syncCluster))
}

func (h *hub) syncCluster(ctx context.Context, c *v1alpha1.Cluster) (kube.Ready, error) {
	if !c.DeletionTimestamp.IsZero() {
		return kube.Ready{}, h.removeCluster(ctx, c)
	}
	project, err := h.projectIn(ctx, c.Namespace)
	if err != nil {
		return kube.Ready{}, err
	}
	if err := kube.SetFinalizer(ctx, h, c, clusterFinalizer, true); err != nil {
		return kube.Ready{}, err
	}
	if err := h.issueCredential(ctx, project.Name, c); err != nil {
		return kube.Ready{}, err
	}
	if err := h.takeReport(ctx, project, c); err != nil {
		return kube.Ready{}, err
	}
	left, err := h.leaseLeft(ctx, c)
	if err != nil {
		return kube.Ready{}, err
	}
	project.Clusters[c.Name] = c
	if problem := project.Membership(c.Name); problem != nil {
		return kube.Ready{}, &kube.Waiting{Reason: problem.Reason, Message: problem.Message, Retry: left}
	}
	return kube.Ready{Message: "the worker follows its orders", Recheck: left}, nil
}

// takeReport copies a sound report into the Cluster's status. A missing or unsound one leaves the last in place.
func (h *hub) takeReport(ctx context.Context, project plan.Project, c *v1alpha1.Cluster) error {
	var report v1alpha1.WorkerReport
	if err := h.Get(ctx, reportKey(c), &report); apierrors.IsNotFound(err) {
		return kube.Waitf("NotJoined", "the worker has not reported; run `skein join %s --project %s`, or copy Secret %s to %s on it, and check that it can reach %s",
			c.Name, project.Name, c.Status.SecretName, kube.SystemKey(v1alpha1.HubSecretName), h.endpoint)
	} else if err != nil {
		return err
	}
	if problem := project.CheckReport(c.Name, report.Spec); problem != nil {
		return waiting(problem)
	}
	c.Status.Reported = true
	c.Status.Ranges, c.Status.Gateways, c.Status.Slices = report.Spec.Ranges, report.Spec.Gateways, report.Spec.Slices
	return nil
}

// leaseLeft returns how much longer the worker counts as alive.
func (h *hub) leaseLeft(ctx context.Context, c *v1alpha1.Cluster) (time.Duration, error) {
	var lease coordinationv1.Lease
	if err := h.managed.GetClient().Get(ctx, reportKey(c), &lease); client.IgnoreNotFound(err) != nil {
		return 0, err
	}
	if renewed := lease.Spec.RenewTime; renewed != nil {
		if left := time.Until(renewed.Add(leaseLife)); left > 0 {
			return left, nil
		}
	}
	return 0, kube.Waitf("Silent", "the worker has stopped renewing its Lease; check its operator, its clock, and that it can reach %s", h.endpoint)
}

func reportKey(c *v1alpha1.Cluster) client.ObjectKey {
	return client.ObjectKey{Namespace: c.Status.Namespace, Name: v1alpha1.ReportName}
}

// removeCluster deletes the worker's namespace, and with it the worker's credential.
func (h *hub) removeCluster(ctx context.Context, c *v1alpha1.Cluster) error {
	var namespace corev1.Namespace
	err := h.live.Get(ctx, client.ObjectKey{Name: workerNamespace(c)}, &namespace)
	if err == nil && namespace.Labels[v1alpha1.LabelCluster] == c.Name {
		err = kube.Delete(ctx, h, &namespace)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err := kube.SetFinalizer(ctx, h, c, clusterFinalizer, false); err != nil {
		return err
	}
	return kube.Waitf("Deleting", "the cluster has left the project")
}
