package dns

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings,resourceNames=skein-dns-accounts,verbs=get;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,resourceNames=skein-provider,verbs=bind
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,namespace=skein-system,resources=rolebindings,resourceNames=skein-dns-accounts,verbs=get;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,namespace=skein-system,resources=roles,resourceNames=skein-provider,verbs=bind

// accountsBinding names two bindings that the chart makes with no subjects, so that the operator needs no right to make any.
const accountsBinding = "skein-dns-accounts"

// accounts gives a provider's rights to exactly the ServiceAccounts that integrations name.
type accounts struct{ cluster.Cluster }

func setupAccounts(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("dns-accounts").
		Watches(&v1alpha1.DNSIntegration{}, kube.Enqueue(kube.SystemKey(accountsBinding)), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(accounts{mgr})
}

func (a accounts) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var list v1alpha1.DNSIntegrationList
	if err := a.GetClient().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, fmt.Errorf("list DNSIntegrations: %w", err)
	}
	names := sets.New[string]()
	for _, in := range list.Items {
		names.Insert(in.Spec.ServiceAccountName)
	}
	var want []rbacv1.Subject
	for _, name := range sets.List(names.Delete("")) {
		want = append(want, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: v1alpha1.SystemNamespace, Name: name})
	}
	set := func(key client.ObjectKey, binding client.Object, subjects *[]rbacv1.Subject) error {
		if err := a.GetAPIReader().Get(ctx, key, binding); apierrors.IsNotFound(err) && want == nil {
			return nil
		} else if err != nil || slices.Equal(*subjects, want) {
			return err
		}
		patch := client.MergeFrom(binding.DeepCopyObject().(client.Object))
		*subjects = want
		return a.GetClient().Patch(ctx, binding, patch, client.FieldOwner(v1alpha1.ManagedBy))
	}
	wide, local := &rbacv1.ClusterRoleBinding{}, &rbacv1.RoleBinding{}
	return reconcile.Result{}, errors.Join(
		set(client.ObjectKey{Name: accountsBinding}, wide, &wide.Subjects),
		set(kube.SystemKey(accountsBinding), local, &local.Subjects),
	)
}
