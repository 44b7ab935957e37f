package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

func (x exporter) writeStatus(ctx context.Context, e export, hubErr error) error {
	key := client.ObjectKeyFromObject(e.object)
	orders, err := x.orders(ctx)
	if err != nil {
		return err
	}
	var merged v1alpha1.WorkerServiceImport
	if err := x.Get(ctx, importKey(key), &merged); client.IgnoreNotFound(err) != nil {
		return err
	}
	if !e.shared() || !slices.Contains(merged.Spec.SourceClusters, orders.Spec.Cluster) {
		merged = v1alpha1.WorkerServiceImport{}
	}
	conditions := standardConditions(e, merged.Spec, hubErr)
	if merged.Name != "" {
		exported, err := x.exported(ctx, key)
		if err != nil {
			return err
		}
		conditions = append(conditions, endpointsCondition(exported))
		if aliases := plan.Aliases(e.object); len(aliases) > 0 {
			conditions = append(conditions, aliasesCondition(aliases, merged))
		}
		if exported.AllowFrom != nil {
			var slice v1alpha1.WorkerSliceConfig
			if err := x.Get(ctx, kube.SystemKey(e.slice), &slice, client.UnsafeDisableDeepCopy); err != nil {
				return err
			}
			conditions = append(conditions, allowFromCondition(exported.AllowFrom, orders.Spec.Cluster, &slice))
		}
	}

	before, status := e.object.Status.DeepCopy(), &e.object.Status
	for _, own := range []string{v1alpha1.ConditionEndpoints, v1alpha1.ConditionAllowFrom, v1alpha1.ConditionAliases} {
		if meta.FindStatusCondition(conditions, own) == nil {
			meta.RemoveStatusCondition(&status.Conditions, own)
		}
	}
	for _, cond := range conditions {
		cond.ObservedGeneration = e.object.Generation
		meta.SetStatusCondition(&status.Conditions, cond)
	}
	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	if err := x.Status().Update(ctx, e.object); err != nil {
		return err
	}
	kube.AnnounceReady(x.events, e.object, before.Conditions, status.Conditions)
	for _, cond := range conditions {
		trouble := (cond.Status == metav1.ConditionTrue) == (cond.Type == string(mcsv1beta1.ServiceExportConditionConflict))
		old := meta.FindStatusCondition(before.Conditions, cond.Type)
		if trouble && merged.Name != "" && (old == nil || old.Reason != cond.Reason) {
			x.events.Eventf(e.object, nil, "Warning", cond.Reason, "Reconcile", "%.1000s", cond.Message)
		}
	}
	return nil
}

// standardConditions takes a merged definition that is empty unless this export is part of it.
func standardConditions(e export, merged v1alpha1.WorkerServiceImportSpec, hubErr error) []metav1.Condition {
	condition := mcsv1beta1.NewServiceExportCondition
	valid := condition(mcsv1beta1.ServiceExportConditionValid, metav1.ConditionTrue, mcsv1beta1.ServiceExportReasonValid, "the Service can be exported")
	ready := condition(mcsv1beta1.ServiceExportConditionReady, metav1.ConditionFalse, mcsv1beta1.ServiceExportReasonPending, "the hub has yet to order the import")
	switch {
	case e.invalid != nil:
		valid.Status, valid.Reason, valid.Message = metav1.ConditionFalse, e.invalid.Reason, e.invalid.Message
		ready.Reason, ready.Message = string(mcsv1beta1.ServiceExportReasonFailed), e.invalid.Message
	case e.slice == "":
		ready.Message = notInSlice(e.object.Namespace).Message
	case len(merged.SourceClusters) > 0:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, string(mcsv1beta1.ServiceExportReasonExported), "exported to slice "+e.slice
	case hubErr != nil:
		ready.Message = hubErr.Error()
	}

	conflict := condition(mcsv1beta1.ServiceExportConditionConflict, metav1.ConditionFalse, mcsv1beta1.ServiceExportReasonNoConflicts, "no other cluster's export differs")
	if len(merged.Conflicts) > 0 {
		var reasons []string
		for _, reason := range merged.Conflicts {
			reasons = append(reasons, string(reason))
		}
		conflict.Status, conflict.Reason = metav1.ConditionTrue, strings.Join(reasons, ",")
		conflict.Message = "the exports differ, and the oldest, from cluster " + merged.SourceClusters[0] + ", decides; make the Services and ServiceExports match"
	}
	return []metav1.Condition{valid, ready, conflict}
}

// endpointsCondition holds no count, or every change of a pod would be a write.
func endpointsCondition(exported plan.Exported) metav1.Condition {
	if lack := exported.Lack; lack != (plan.Lack{}) {
		return metav1.Condition{Type: v1alpha1.ConditionEndpoints, Status: metav1.ConditionFalse, Reason: lack.Reason, Message: lack.Message}
	}
	return metav1.Condition{Type: v1alpha1.ConditionEndpoints, Status: metav1.ConditionTrue, Reason: "Serving", Message: "a ready pod of this cluster takes connections"}
}

func allowFromCondition(allowed []string, self string, slice *v1alpha1.WorkerSliceConfig) metav1.Condition {
	for _, cluster := range allowed {
		if cluster != self && len(slice.Spec.Peers[cluster]) == 0 {
			return metav1.Condition{Type: v1alpha1.ConditionAllowFrom, Status: metav1.ConditionFalse, Reason: "NotAMember", Message: fmt.Sprintf(
				"annotation %s names cluster %s, which is not in slice %s; correct the name, or add it to the slice", v1alpha1.AnnotationAllowFrom, cluster, slice.Name)}
		}
	}
	return metav1.Condition{Type: v1alpha1.ConditionAllowFrom, Status: metav1.ConditionTrue, Reason: "Limited", Message: "only this cluster and those named may connect"}
}

func aliasesCondition(aliases []string, merged v1alpha1.WorkerServiceImport) metav1.Condition {
	cond := metav1.Condition{Type: v1alpha1.ConditionAliases, Status: metav1.ConditionFalse}
	for _, alias := range aliases {
		switch {
		case !slices.Contains(merged.Spec.Aliases, alias):
			cond.Reason, cond.Message = "NotAllowed", fmt.Sprintf("the hub has not allowed alias %s; its domain must be in the aliasDomains of slice %s", alias, merged.Spec.SliceName)
			return cond
		case !slices.Contains(merged.Status.Aliases, alias):
			cond.Reason, cond.Message = "Held", fmt.Sprintf("another Service holds alias %s in this cluster; take it off one of the ServiceExports", alias)
			return cond
		}
	}
	cond.Status, cond.Reason, cond.Message = metav1.ConditionTrue, "Served", "every alias names this Service"
	return cond
}
