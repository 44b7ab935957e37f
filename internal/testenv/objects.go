package testenv

import (
	"fmt"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// Named returns the metadata of an object.
func Named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// AwaitObject reloads obj until holds is true.
func (c *Cluster) AwaitObject(t testing.TB, obj client.Object, holds func() bool) {
	t.Helper()
	Await(t, func() error {
		err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj)
		if err == nil && !holds() {
			obj.SetManagedFields(nil)
			err = fmt.Errorf("still %+v", obj)
		}
		return err
	})
}

// AwaitReason reloads obj until its Ready condition has that reason.
func (c *Cluster) AwaitReason(t testing.TB, obj kube.Conditioned, reason string) {
	t.Helper()
	c.AwaitObject(t, obj, func() bool {
		cond := meta.FindStatusCondition(*obj.Conditions(), v1alpha1.ConditionReady)
		return cond != nil && cond.Reason == reason && cond.ObservedGeneration == obj.GetGeneration()
	})
}

// AwaitGone waits until obj does not exist.
func (c *Cluster) AwaitGone(t testing.TB, obj client.Object) {
	t.Helper()
	Await(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%T %s is not gone (%v)", obj, obj.GetName(), err) //nolint:errorlint // err may be nil
		}
		return nil
	})
}

// MustEdit saves what edit does to obj, whatever others have written meanwhile.
func (c *Cluster) MustEdit(t testing.TB, obj client.Object, edit func()) {
	t.Helper()
	patch := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	edit()
	Must(t, c.Patch(t.Context(), obj, patch))
}

// Token returns a bearer token of a ServiceAccount.
func (c *Cluster) Token(t testing.TB, namespace, account string) string {
	t.Helper()
	var request authenticationv1.TokenRequest
	Must(t, c.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: Named(namespace, account)}, &request))
	return request.Status.Token
}
