package worker

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,resourceNames=skein-isolation,verbs=get;create;patch;delete

func (w *worker) watchIsolation(mgr ctrl.Manager) error {
	pass := kube.Enqueue(ordersKey)
	return ctrl.NewControllerManagedBy(mgr).Named("worker-isolation").
		Watches(&v1alpha1.WorkerSliceConfig{}, pass, localSpec).
		Watches(&corev1.Namespace{}, pass).
		Watches(&networkingv1.NetworkPolicy{}, pass).
		Complete(singleton(w.syncIsolation))
}

// syncIsolation keeps a NetworkPolicy in each namespace of each isolated slice, and in no other.
func (w *worker) syncIsolation(ctx context.Context) error {
	var (
		configs    v1alpha1.WorkerSliceConfigList
		namespaces corev1.NamespaceList
		have       networkingv1.NetworkPolicyList
	)
	err := errors.Join(
		w.List(ctx, &configs, inSystem, client.UnsafeDisableDeepCopy),
		w.List(ctx, &namespaces, client.UnsafeDisableDeepCopy),
		w.List(ctx, &have, client.UnsafeDisableDeepCopy))
	if err != nil {
		return err
	}
	var errs []error
	wanted, bySlice := map[string]bool{}, map[string]error{}
	for _, config := range configs.Items {
		for _, policy := range plan.Isolation(&config.Spec, namespaces.Items) {
			wanted[policy.Namespace] = true
			if err := kube.Apply(ctx, w, policy); err != nil {
				errs, bySlice[config.Name] = append(errs, err), err
			}
		}
	}
	for _, policy := range have.Items {
		if policy.Name == plan.IsolationPolicy && kube.Made(&policy) && !wanted[policy.Namespace] {
			errs = append(errs, kube.Delete(ctx, w, &policy))
		}
	}
	if before := w.isolationFaults.Swap(&bySlice); len(bySlice) > 0 || before != nil && len(*before) > 0 {
		for _, config := range configs.Items {
			w.wake.slices.Fire(client.ObjectKeyFromObject(&config))
		}
	}
	return errors.Join(errs...)
}

// isolationProblem says why a slice's NetworkPolicies are not all in place.
func (w *worker) isolationProblem(slice string) error {
	if faults := w.isolationFaults.Load(); faults != nil && (*faults)[slice] != nil {
		return kube.Waitf("NotIsolated", "a namespace is not isolated: %v", (*faults)[slice])
	}
	return nil
}
