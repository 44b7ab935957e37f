package hub

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

func (h *hub) watchProjects(mgr ctrl.Manager) error {
	toProject := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: strings.TrimPrefix(obj.GetNamespace(), namespacePrefix)}}}
	})
	return ctrl.NewControllerManagedBy(mgr).Named("hub-project").
		For(&v1alpha1.Project{}).
		Owns(&corev1.Namespace{}).
		Watches(&v1alpha1.Cluster{}, toProject).
		Watches(&v1alpha1.SliceConfig{}, toProject).
		Complete(kube.WithStatus(mgr, h.syncProject))
}

// syncProject needs no finalizer: the project owns its namespace, and that holds the rest.
func (h *hub) syncProject(ctx context.Context, project *v1alpha1.Project) (kube.Ready, error) {
	if !project.DeletionTimestamp.IsZero() {
		return kube.Ready{}, kube.Waitf("Deleting", "the project is being deleted")
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:            projectNamespace(project.Name),
		Labels:          map[string]string{v1alpha1.LabelProject: project.Name},
		OwnerReferences: kube.ControlledBy(project, v1alpha1.GroupVersion.WithKind("Project")),
	}}
	if err := h.applyNamespace(ctx, namespace); err != nil {
		return kube.Ready{}, err
	}
	project.Status.Namespace = namespace.Name

	snap, err := h.snapshot(ctx, project)
	if err != nil {
		return kube.Ready{}, err
	}
	subnets, blocks, problem := snap.Subnets()
	project.Status.Subnets, project.Status.SystemBlocks = subnets, blocks
	return kube.Ready{Message: "put Clusters and SliceConfigs in namespace " + namespace.Name}, waiting(problem)
}

func (h *hub) applyNamespace(ctx context.Context, namespace *corev1.Namespace) error {
	if err := kube.Apply(ctx, h, namespace); err != nil {
		return err
	}
	if !namespace.DeletionTimestamp.IsZero() {
		return kube.Waitf("NamespaceTerminating", "namespace %s is being deleted; it will be made again once it is gone", namespace.Name)
	}
	return nil
}
