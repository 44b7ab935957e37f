package worker

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

func (w *worker) watchGrants(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("worker-grant").
		For(&v1alpha1.SliceGrant{}).
		Watches(&v1alpha1.WorkerSliceConfig{}, w.every(&v1alpha1.SliceGrantList{}), localSpec).
		Complete(kube.WithStatus(mgr, w.syncGrant))
}

// syncGrant only reports. Node agents act on grants by themselves.
func (w *worker) syncGrant(ctx context.Context, grant *v1alpha1.SliceGrant) (kube.Ready, error) {
	if grant.Namespace != v1alpha1.SystemNamespace {
		return kube.Ready{}, kube.Waitf("WrongNamespace", "only grants in %s count; delete this one", v1alpha1.SystemNamespace)
	}
	for _, namespace := range grant.Spec.ImportNamespaces {
		slice, err := w.sliceOf(ctx, namespace)
		if err != nil {
			return kube.Ready{}, err
		}
		if slice == "" {
			return kube.Ready{}, notInSlice(namespace)
		}
	}
	return kube.Ready{Message: "the pods may join the slices of these namespaces"}, nil
}

func notInSlice(namespace string) *kube.Waiting {
	return kube.Waitf("NotInSlice", "namespace %s is in no slice in this cluster; add it to the applicationNamespaces of a SliceConfig on the hub", namespace)
}
