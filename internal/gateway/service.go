package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/gateway/provision"
	"github.com/skein-project/skein/internal/kube"
)

func (r *gatewayReconciler) setService(ctx context.Context, plan provision.Plan) error {
	want, err := plan.Service()
	if err != nil {
		return err
	}
	have := &corev1.Service{}
	switch ours, err := r.getOwned(ctx, plan.Gateway, have); {
	case err != nil:
		return err
	case !ours:
	case !have.DeletionTimestamp.IsZero():
		return kube.Waitf("ServiceGoing", "Service %s is being deleted, and is then made anew; if that lasts, see its finalizers", have.Name)
	case provision.ChangesClass(have, want):
		return r.makeWayFor(ctx, have, want)
	case strays(have, want):
		// The API server carries node ports over, by name.
		patch := client.MergeFromWithOptions(have.DeepCopy(), client.MergeFromWithOptimisticLock{})
		have.Spec.Selector, have.Spec.Ports = want.Spec.Selector, withoutNodePorts(want).Spec.Ports
		if err := r.client.Patch(ctx, have, patch); err != nil {
			return fmt.Errorf("set the ports of Service %s: %w", have.Name, err)
		}
	}
	return kube.Apply(ctx, r.client, want)
}

// strays reports whether a Service has a port or selects by a label that is not wanted. Applying leaves those that someone else added.
func strays(have, want *corev1.Service) bool {
	return !maps.Equal(have.Spec.Selector, want.Spec.Selector) || slices.ContainsFunc(have.Spec.Ports, func(p corev1.ServicePort) bool {
		return !slices.ContainsFunc(want.Spec.Ports, func(w corev1.ServicePort) bool {
			return w.Port == p.Port && cmp.Or(w.Protocol, corev1.ProtocolTCP) == p.Protocol
		})
	})
}

// makeWayFor deletes a Service, once a dry run has shown that the API server would take the one that is wanted. The next pass makes that.
func (r *gatewayReconciler) makeWayFor(ctx context.Context, have, want *corev1.Service) error {
	trial := withoutNodePorts(want)
	trial.Spec.ClusterIP, trial.Spec.ClusterIPs, trial.Spec.HealthCheckNodePort = "", nil, 0 // have may hold these too
	if err := r.client.Create(ctx, trial, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("change the loadBalancerClass of Service %s: %w", have.Name, err)
	}
	return kube.Delete(ctx, r.client, have)
}

func withoutNodePorts(svc *corev1.Service) *corev1.Service {
	svc = svc.DeepCopy()
	for i := range svc.Spec.Ports {
		svc.Spec.Ports[i].NodePort = 0
	}
	return svc
}
