package azure

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/arm"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=skein.dev,resources=azureaccounts,verbs=list;watch
// +kubebuilder:rbac:groups=skein.dev,resources=azureaccounts/status,verbs=update

const defaultAccount = "default"

// account is an AzureAccount, and a client with its present credential.
type account struct {
	*arm.Client
	object *v1alpha1.AzureAccount
	// revision changes with the spec and with the Secret.
	revision string
}

// allows checks an ID, and those in its body, against the account's grants.
func (a *account) allows(namespace, id string, bodyIDs []string) error {
	if err := scope.Check(a.object, namespace, id, bodyIDs); err != nil {
		return kube.Waitf("NotAllowed", "%v", err)
	}
	return nil
}

// accounts keeps a client for each AzureAccount, and says whether it works.
type accounts struct {
	Options
	cache   client.Reader
	budgets arm.Budgets

	mu     sync.Mutex
	byName map[string]*account
}

func setupAccounts(mgr ctrl.Manager, opts Options) (*accounts, error) {
	a := &accounts{Options: opts, cache: mgr.GetClient(), byName: map[string]*account{}}
	return a, ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.AzureAccount{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(a.usersOf)).
		Complete(kube.WithStatus(mgr, a.sync))
}

// usersOf returns the accounts whose credential is in a Secret.
func (a *accounts) usersOf(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	var list v1alpha1.AzureAccountList
	for i, request := range kube.Requests(ctx, a.cache, &list) {
		if ref := list.Items[i].Spec.SecretRef; ref != nil && ref.Name == secret.GetName() {
			requests = append(requests, request)
		}
	}
	return requests
}

func (a *accounts) sync(ctx context.Context, obj *v1alpha1.AzureAccount) (kube.Ready, error) {
	acc, err := a.get(ctx, obj.Name)
	if err != nil {
		return kube.Ready{}, err
	}
	err = acc.Check(ctx)
	if refusal, ok := errors.AsType[*arm.Error](err); ok {
		return kube.Ready{}, explain(refusal, nil, a.paced(max(refusal.RetryAfter, time.Minute)))
	}
	message := "the credential can read the subscription"
	if len(obj.Spec.Allow) == 0 {
		message += ", but no namespace may use it until spec.allow has a grant"
	}
	return kube.Ready{Message: message, Recheck: time.Hour}, err
}

// get returns an account with its latest spec and Secret.
func (a *accounts) get(ctx context.Context, name string) (*account, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	obj := &v1alpha1.AzureAccount{}
	if err := a.cache.Get(ctx, client.ObjectKey{Name: name}, obj); apierrors.IsNotFound(err) {
		delete(a.byName, name)
		return nil, kube.Waitf("NoAccount", "there is no AzureAccount %s; an administrator can create it, or spec.account can name another", name)
	} else if err != nil {
		return nil, fmt.Errorf("read AzureAccount %s: %w", name, err)
	}
	revision := fmt.Sprint(obj.UID, " ", obj.Generation)
	var secret *corev1.Secret
	if ref := obj.Spec.SecretRef; ref != nil {
		secret = &corev1.Secret{}
		if err := a.cache.Get(ctx, kube.SystemKey(ref.Name), secret); apierrors.IsNotFound(err) {
			return nil, kube.Waitf("SecretMissing", "there is no Secret %s for AzureAccount %s; create it, or correct spec.secretRef", kube.SystemKey(ref.Name), name)
		} else if err != nil {
			return nil, fmt.Errorf("read Secret %s: %w", kube.SystemKey(ref.Name), err)
		}
		revision += " " + secret.ResourceVersion
	}
	if known := a.byName[name]; known != nil && known.revision == revision {
		return known, nil
	}
	c, err := arm.NewClient(obj, secret, a.TokenFile, &a.budgets)
	if err != nil {
		return nil, kube.Waitf("BadAccount", "AzureAccount %s: %v", name, err)
	}
	a.byName[name] = &account{Client: c, object: obj, revision: revision}
	return a.byName[name], nil
}
