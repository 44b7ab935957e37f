package hub

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// onDifference answers a change with passes over only what the difference concerns.
// Before a creation and after a deletion, the object has a name and nothing else.
func onDifference[T any, P objectOf[T]](from cache.Cache, concerned func(ctx context.Context, before, after P) []reconcile.Request) source.Source {
	return onChange(from, func(ctx context.Context, c change[P]) {
		for _, obj := range []P{c.before, c.after} {
			if obj.GetName() == "" {
				obj.SetNamespace(c.current.GetNamespace())
				obj.SetName(c.current.GetName())
			}
		}
		for _, request := range concerned(ctx, c.before, c.after) {
			c.queue.Add(request)
		}
	})
}

func passesOver(namespace string, names ...string) (requests []reconcile.Request) {
	for _, name := range names {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}})
	}
	return requests
}

// cameOrWent reports a creation, a deletion, or the start of one.
func cameOrWent(before, after client.Object) bool {
	return before.GetUID() != after.GetUID() || before.GetDeletionTimestamp().IsZero() != after.GetDeletionTimestamp().IsZero()
}

// changedHolders names those whose prefixes differ.
func changedHolders(before, after v1alpha1.Allocations) []string {
	holders := addedKeys(after.Held, before.Held)
	for holder, held := range after.Held {
		if !slices.Equal(held, before.Held[holder]) {
			holders = append(holders, holder)
		}
	}
	return holders
}

// addedKeys returns the keys that only after has, sorted.
func addedKeys[V any](before, after map[string]V) (keys []string) {
	for key := range after {
		if _, ok := before[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// announce records an Event about some names, if there are any.
func (h *hub) announce(obj client.Object, reason, what string, names []string) {
	if len(names) > 0 {
		h.recorder.Eventf(obj, nil, corev1.EventTypeNormal, reason, "Reconcile", "%s: %.900s", what, strings.Join(names, ", "))
	}
}

// announceCondition records an Event if the reason of one of an object's conditions has changed.
func (h *hub) announceCondition(obj kube.Conditioned, condition string, before []metav1.Condition) {
	was, is := meta.FindStatusCondition(before, condition), meta.FindStatusCondition(*obj.Conditions(), condition)
	if is == nil || was != nil && was.Reason == is.Reason {
		return
	}
	kind := corev1.EventTypeWarning
	if is.Status == metav1.ConditionTrue {
		kind = corev1.EventTypeNormal
	}
	h.recorder.Eventf(obj, nil, kind, is.Reason, "Reconcile", "%.1000s", is.Message)
}
