package hub

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

func (h *hub) watchSlices(mgr ctrl.Manager) error {
	slices := h.wholeProject(&v1alpha1.SliceConfigList{})
	return ctrl.NewControllerManagedBy(mgr).Named("hub-slice").
		Watches(&v1alpha1.SliceConfig{}, slices). // one slice may free another's namespace
		Watches(&v1alpha1.Project{}, slices).
		Watches(&v1alpha1.Cluster{}, slices).
		Complete(kube.WithStatus(mgr, h.syncSlice))
}

func (h *hub) syncSlice(ctx context.Context, slice *v1alpha1.SliceConfig) (kube.Ready, error) {
	project, err := h.projectIn(ctx, slice.Namespace)
	if err != nil {
		return kube.Ready{}, err
	}
	status, problem := project.Slice(slice)
	slice.Status = status
	return kube.Ready{Message: "every member has set the slice up and reaches the others"}, waiting(problem)
}
