package hub

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=skein.dev,resources=sliceqosconfigs,verbs=get;list;watch;create;update;patch;delete

// offerDefaultProfile makes the profile "default" if it is missing. Its spec is then the users'.
func (h *hub) offerDefaultProfile(ctx context.Context, project *v1alpha1.Project) error {
	profile := &v1alpha1.SliceQoSConfig{ObjectMeta: metav1.ObjectMeta{
		Namespace: project.Status.Namespace, Name: v1alpha1.DefaultQoSName,
		Labels: map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy, v1alpha1.LabelProject: project.Name},
	}}
	err := h.Get(ctx, client.ObjectKeyFromObject(profile), &v1alpha1.SliceQoSConfig{})
	if apierrors.IsNotFound(err) {
		err = client.IgnoreAlreadyExists(h.Create(ctx, profile))
	}
	if err != nil {
		return fmt.Errorf("make SliceQoSConfig %s: %w", client.ObjectKeyFromObject(profile), err)
	}
	return nil
}

// namedProfile returns the SliceQoSConfig that a slice names, or nil.
func namedProfile(ctx context.Context, from client.Reader, s *v1alpha1.SliceConfig) (*v1alpha1.SliceQoSConfig, error) {
	if s.Spec.StandardQoSProfileName == "" {
		return nil, nil
	}
	var profile v1alpha1.SliceQoSConfig
	if err := from.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Spec.StandardQoSProfileName}, &profile); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &profile, nil
}

// judgeGuarantee sets the condition Guaranteed, which only a slice with a guarantee has.
func judgeGuarantee(project plan.Project, s *v1alpha1.SliceConfig) {
	if plan.GuaranteedKbps(s) == 0 {
		meta.RemoveStatusCondition(&s.Status.Conditions, v1alpha1.ConditionGuaranteed)
		return
	}
	cond := metav1.Condition{
		Type: v1alpha1.ConditionGuaranteed, ObservedGeneration: s.Generation,
		Status: metav1.ConditionTrue, Reason: "Guaranteed", Message: "every member's uplink has room for the guarantee",
	}
	if problem := project.Guarantee(s); problem != nil {
		cond.Status, cond.Reason, cond.Message = metav1.ConditionFalse, problem.Reason, problem.Message
	}
	meta.SetStatusCondition(&s.Status.Conditions, cond)
}

func (h *hub) slicesAfterProfile(ctx context.Context, profile client.Object) []reconcile.Request {
	return kube.Requests(ctx, h, &v1alpha1.SliceConfigList{}, client.InNamespace(profile.GetNamespace()), client.MatchingFields{byProfile: profile.GetName()})
}

// guaranteesAfterSlice announces a saved change of the condition Guaranteed, and finds the slices whose share of an uplink may have changed.
func (h *hub) guaranteesAfterSlice(ctx context.Context, before, after *v1alpha1.SliceConfig) []reconcile.Request {
	if before.UID == after.UID {
		h.announceCondition(after, v1alpha1.ConditionGuaranteed, before.Status.Conditions)
	}
	was, is := plan.GuaranteedKbps(before), plan.GuaranteedKbps(after)
	if was == is && (is == 0 || len(changedHolders(before.Status.Blocks, after.Status.Blocks)) == 0) {
		return nil
	}
	return h.slicesWhere(ctx, after.Namespace, func(s *v1alpha1.SliceConfig) bool { return plan.GuaranteedKbps(s) > 0 })
}

func (h *hub) guaranteesAfterCluster(ctx context.Context, before, after *v1alpha1.Cluster) []reconcile.Request {
	if before.Spec.Gateway.UplinkKbps == after.Spec.Gateway.UplinkKbps {
		return nil
	}
	return h.slicesWhere(ctx, after.Namespace, func(s *v1alpha1.SliceConfig) bool {
		return plan.GuaranteedKbps(s) > 0 && len(s.Status.Blocks.Held[after.Name]) > 0
	})
}
