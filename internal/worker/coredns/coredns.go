// Package coredns makes the cluster's DNS forward Skein's zones to the resolver.
//
// It is the one place where Skein edits an object that it does not own, and it
// changes only a marked block of the Corefile, or one key of coredns-custom.
package coredns

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=coredns;rke2-coredns-rke2-coredns,verbs=get;patch
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=coredns-custom,verbs=get;create;patch

// Mode is the chart value coredns.mode.
type Mode string

// The modes.
const (
	Auto   Mode = "auto"
	Custom Mode = "custom"
	Patch  Mode = "patch"
	Manual Mode = "manual"
)

const (
	customName = "coredns-custom"
	customKey  = "skein.server"
	// recheck is how often an edit is looked for. A watch would take the right to read all of kube-system.
	recheck = 30 * time.Second
)

var resolverKey = kube.SystemKey("skein-resolver")

// Forward keeps the forward in place.
type Forward struct {
	client  client.Client
	live    client.Reader
	mode    Mode
	changed func()

	mu      sync.Mutex
	problem error
}

// Setup adds the controller to a manager. It calls changed when [Forward.Problem] does.
func Setup(mgr ctrl.Manager, mode Mode, changed func()) (*Forward, error) {
	f := &Forward{client: mgr.GetClient(), live: mgr.GetAPIReader(), mode: mode, changed: changed}
	switch mode {
	case Manual:
		return f, nil
	case Auto, Custom, Patch:
	default:
		return nil, fmt.Errorf("CoreDNS mode %q is unknown; use auto, custom, patch or manual", mode)
	}
	isResolver := predicate.NewPredicateFuncs(func(obj client.Object) bool { return client.ObjectKeyFromObject(obj) == resolverKey })
	first := &kube.Trigger{}
	first.Fire(resolverKey)
	return f, ctrl.NewControllerManagedBy(mgr).Named("worker-coredns").
		For(&corev1.Service{}, builder.WithPredicates(isResolver)).
		WatchesRawSource(first).
		Complete(f)
}

// Problem says why the forward is not in place.
func (f *Forward) Problem() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.problem
}

// Reconcile implements reconcile.Reconciler.
func (f *Forward) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	err := f.sync(ctx)
	if apierrors.IsConflict(err) {
		return kube.Retry(err)
	}
	if err != nil {
		err = kube.Waitf("NoDNSForward", "cluster DNS does not forward %s: %v; or set the chart value coredns.mode=manual and forward it to Service %s yourself", v1alpha1.ClusterSetZone, err, resolverKey)
	}
	f.mu.Lock()
	changed := fmt.Sprint(f.problem) != fmt.Sprint(err)
	f.problem = err
	f.mu.Unlock()
	if changed {
		f.changed()
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}

func (f *Forward) sync(ctx context.Context) error {
	var resolver corev1.Service
	if err := f.client.Get(ctx, resolverKey, &resolver); err != nil {
		return fmt.Errorf("%w; run `skein install` again", err)
	}
	main, err := f.configMap(ctx, "coredns")
	if err == nil && main.Name == "" {
		main, err = f.configMap(ctx, "rke2-coredns-rke2-coredns")
	}
	if err != nil {
		return err
	}
	corefile, block := main.Data["Corefile"], serverBlock(resolver.Spec.ClusterIP)
	custom := f.mode == Custom || f.mode == Auto && importsCustom(corefile)
	switch {
	case servesZone(corefile):
		return fmt.Errorf("the Corefile already names %s or %s; take that out", v1alpha1.ClusterSetZone, v1alpha1.SliceZone)
	case !custom && corefile == "":
		return fmt.Errorf("%s has no Corefile; install CoreDNS", metav1.NamespaceSystem)
	}
	// The old place is cleared first, because CoreDNS refuses a zone that it is given twice.
	if custom {
		if err := f.setCorefile(ctx, main, withoutBlock(corefile)); err != nil {
			return err
		}
		return f.setCustom(ctx, block)
	}
	if err := f.setCustom(ctx, ""); err != nil {
		return err
	}
	return f.setCorefile(ctx, main, withBlock(corefile, block))
}

// configMap returns an empty ConfigMap for one that does not exist.
func (f *Forward) configMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	var cm corev1.ConfigMap
	return &cm, client.IgnoreNotFound(f.live.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name}, &cm))
}

func (f *Forward) setCorefile(ctx context.Context, cm *corev1.ConfigMap, corefile string) error {
	if cm.Data["Corefile"] == corefile {
		return nil
	}
	patch := client.MergeFromWithOptions(cm.DeepCopy(), client.MergeFromWithOptimisticLock{})
	cm.Data["Corefile"] = corefile
	return f.client.Patch(ctx, cm, patch, client.FieldOwner(v1alpha1.ManagedBy))
}

// setCustom owns one key of coredns-custom, and removes it if block is empty.
func (f *Forward) setCustom(ctx context.Context, block string) error {
	cm, err := f.configMap(ctx, customName)
	if err != nil || cm.Data[customKey] == block {
		return err
	}
	want := corev1ac.ConfigMap(customName, metav1.NamespaceSystem)
	if block != "" {
		want.WithData(map[string]string{customKey: block})
	}
	return f.client.Apply(ctx, want, client.FieldOwner(v1alpha1.ManagedBy), client.ForceOwnership)
}
