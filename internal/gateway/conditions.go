package gateway

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/graph"
)

// statusWriter saves the status of Gateway API's kinds, which have no Ready
// condition and so cannot use kube.WithStatus.
type statusWriter struct {
	client client.Client
	events events.EventRecorder
}

func newStatusWriter(mgr ctrl.Manager) statusWriter {
	return statusWriter{client: mgr.GetClient(), events: mgr.GetEventRecorder(v1alpha1.ManagedBy)}
}

// save writes obj's status if it differs from before's, and then makes an Event
// of each condition in news. The write is over the version that was read, so it
// cannot drop an entry that another controller has just added.
func (w statusWriter) save(ctx context.Context, before, obj client.Object, news []metav1.Condition) error {
	if equality.Semantic.DeepEqual(before, obj) {
		return nil
	}
	if err := w.client.Status().Update(ctx, obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, c := range news {
		kind := corev1.EventTypeNormal
		if c.Status != metav1.ConditionTrue {
			kind = corev1.EventTypeWarning
		}
		w.events.Eventf(obj, nil, kind, c.Reason, "Reconcile", "%.1000s", c.Message)
	}
	return nil
}

// merged returns have with the conditions of want set in it. Other types stay, but for warnings, as do the times of what did not change.
func merged(have []metav1.Condition, generation int64, want ...metav1.Condition) []metav1.Condition {
	out := slices.DeleteFunc(slices.Clone(have), func(c metav1.Condition) bool {
		return slices.Contains(graph.Warnings, c.Type) && meta.FindStatusCondition(want, c.Type) == nil
	})
	for _, c := range want {
		c.ObservedGeneration = generation
		meta.SetStatusCondition(&out, c)
	}
	return out
}

// changed returns the conditions of after that are new, or have another status or reason than before.
func changed(before, after []metav1.Condition) []metav1.Condition {
	return slices.DeleteFunc(slices.Clone(after), func(c metav1.Condition) bool {
		old := meta.FindStatusCondition(before, c.Type)
		return old != nil && old.Status == c.Status && old.Reason == c.Reason
	})
}
