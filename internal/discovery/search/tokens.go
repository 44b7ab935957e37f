package search

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/identity"
	"github.com/skein-project/skein/internal/kube"
)

func watchTokens(mgr ctrl.Manager) error {
	all := func() client.ObjectList { return &v1alpha1.JoinTokenList{} }
	return ctrl.NewControllerManagedBy(mgr).Named("discovery-token").
		For(&v1alpha1.JoinToken{}).
		Watches(&v1alpha1.Project{}, afterProject(mgr.GetClient(), all)).
		Watches(&corev1.Secret{}, afterKey(mgr.GetClient(), all)).
		Complete(kube.WithStatus(mgr, func(ctx context.Context, t *v1alpha1.JoinToken) (kube.Ready, error) {
			if _, err := projectIn(ctx, mgr.GetClient(), t.Namespace); err != nil {
				return kube.Ready{}, err
			}
			key, err := identity.Key(ctx, mgr)
			if err != nil {
				return kube.Ready{}, err
			}
			t.Status.HubKey = cmp.Or(t.Status.HubKey, identity.ID(key))
			return judgeToken(t, identity.ID(key), time.Now())
		}))
}

func judgeToken(t *v1alpha1.JoinToken, hubKey string, now time.Time) (kube.Ready, error) {
	switch {
	case expired(t, now):
		return kube.Ready{}, kube.Waitf("Expired", "the token admits no more clusters, and those that joined with it stay; `skein token create` makes another")
	case t.Status.HubKey != hubKey:
		return kube.Ready{}, kube.Waitf("HubKeyChanged", "the token pins a key that the hub no longer has; restore Secret %s, or run `skein token create`", kube.SystemKey(identity.SecretName))
	}
	return kube.Ready{Message: "clusters can join with the token", Recheck: t.Spec.Expires.Sub(now)}, nil
}

func expired(t *v1alpha1.JoinToken, now time.Time) bool { return !now.Before(t.Spec.Expires.Time) }

// afterProject asks for a pass over the objects in a Project's namespace.
func afterProject(c client.Reader, list func() client.ObjectList) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		if namespace := obj.(*v1alpha1.Project).Status.Namespace; namespace != "" {
			return kube.Requests(ctx, c, list(), client.InNamespace(namespace))
		}
		return nil
	})
}

// afterKey asks for a pass over every object when the hub's key changes.
func afterKey(c client.Reader, list func() client.ObjectList) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []reconcile.Request {
		if secret.GetName() == identity.SecretName {
			return kube.Requests(ctx, c, list())
		}
		return nil
	})
}
