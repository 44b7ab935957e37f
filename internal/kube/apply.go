package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/skein-project/skein/api/v1alpha1"
)

// annotationApplied holds a digest of what was last applied. Comparing with the
// live object finds edits; the digest finds fields that are no longer wanted.
const annotationApplied = "skein.dev/applied"

// takenRetry is how often a taken name is tried again; no watch covers others' objects.
const takenRetry = 30 * time.Second

// Apply makes the cluster's object hold every field that is set in obj, by
// server-side apply, and labels it as Skein's. It sends nothing if the object
// already does. Afterwards obj is the live object.
//
// An object of that name that Skein did not make, or made for another owner,
// is left alone, with a [Waiting] error.
func Apply(ctx context.Context, c client.Client, obj client.Object) error {
	want, err := desired(c, obj)
	if err != nil {
		return err
	}
	owner := metav1.GetControllerOf(obj)
	what := want.GetKind() + " " + client.ObjectKeyFromObject(obj).String()

	live := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	err = c.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if apierrors.IsNotFound(err) {
		// A cache may select by label, so ask the server: unstructured reads bypass it.
		uncached := &unstructured.Unstructured{}
		uncached.SetGroupVersionKind(want.GroupVersionKind())
		live, err = uncached, c.Get(ctx, client.ObjectKeyFromObject(obj), uncached)
	}
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("read %s: %w", what, err)
	case !ours(live, owner):
		return &Waiting{Reason: "NameTaken", Retry: takenRetry, Message: what + " exists and was not made for this purpose; remove or rename it"}
	default:
		have, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
		if err != nil {
			return err
		}
		have["apiVersion"], have["kind"] = want.GetAPIVersion(), want.GetKind()
		if holds(have, want.Object) {
			return runtime.DefaultUnstructuredConverter.FromUnstructured(have, obj)
		}
	}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(want), client.FieldOwner(v1alpha1.ManagedBy), client.ForceOwnership); err != nil {
		return fmt.Errorf("apply %s: %w", what, err)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(want.Object, obj)
}

// ours reports whether Skein made live, for this owner or an earlier one of the same name.
func ours(live client.Object, owner *metav1.OwnerReference) bool {
	holder := metav1.GetControllerOf(live)
	if holder != nil && owner != nil {
		return holder.Kind == owner.Kind && holder.Name == owner.Name
	}
	return Made(live)
}

// Made reports whether Skein made an object.
func Made(obj client.Object) bool {
	_, applied := obj.GetAnnotations()[annotationApplied]
	return applied || obj.GetLabels()[v1alpha1.LabelManagedBy] == v1alpha1.ManagedBy
}

func desired(c client.Client, obj client.Object) (*unstructured.Unstructured, error) {
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	want := &unstructured.Unstructured{Object: fields}
	want.SetGroupVersionKind(gvk)
	want.SetLabels(with(want.GetLabels(), v1alpha1.LabelManagedBy, v1alpha1.ManagedBy))
	text, err := json.Marshal(want)
	if err != nil {
		return nil, err
	}
	want.SetAnnotations(with(want.GetAnnotations(), annotationApplied, Digest(string(text))))
	return want, nil
}

func with(m map[string]string, key, value string) map[string]string {
	out := map[string]string{}
	maps.Copy(out, m)
	out[key] = value
	return out
}

// holds reports whether the JSON value have contains want. Maps may have more
// keys, such as defaults; lists must have the same length.
func holds(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		have, _ := have.(map[string]any)
		for key, value := range want {
			if !holds(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := have.([]any)
		return slices.EqualFunc(have, want, holds)
	}
	return have == want
}

// Delete removes the object that was read, and not a newer one of the same name.
// It is no error if the object is already gone.
func Delete(ctx context.Context, c client.Client, obj client.Object) error {
	if !obj.GetDeletionTimestamp().IsZero() {
		return nil
	}
	err := c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete %s: %w", client.ObjectKeyFromObject(obj), err)
	}
	return nil
}

// SetFinalizer saves the presence or absence of a finalizer. It reloads obj,
// so call it before editing the status.
func SetFinalizer(ctx context.Context, c client.Client, obj client.Object, finalizer string, present bool) error {
	patch := client.MergeFromWithOptions(obj.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	edit := controllerutil.RemoveFinalizer
	if present {
		edit = controllerutil.AddFinalizer
	}
	if !edit(obj, finalizer) {
		return nil
	}
	err := c.Patch(ctx, obj, patch)
	if !present {
		err = client.IgnoreNotFound(err)
	}
	if err != nil {
		return fmt.Errorf("save finalizers: %w", err)
	}
	return nil
}

// ControlledBy returns the owner references of an object that goes when owner
// does. They do not block the owner's deletion, which would take a further right.
func ControlledBy(owner client.Object, gvk schema.GroupVersionKind) []metav1.OwnerReference {
	ref := metav1.NewControllerRef(owner, gvk)
	ref.BlockOwnerDeletion = nil
	return []metav1.OwnerReference{*ref}
}
