package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/gateway/provision"
	"github.com/skein-project/skein/internal/kube"
)

// provide makes the cluster hold the objects that a Gateway should have. One
// that is not accepted keeps its Service: a typo must not cost it its address.
func (r *gatewayReconciler) provide(ctx context.Context, gw *gatewayv1.Gateway, state graph.Gateway) error {
	if state.Accepted.Reason == string(gatewayv1.GatewayReasonInvalidParameters) {
		// Parameters shape the pods. Without them nothing is started, but what serves goes on.
		if running, err := r.getOwned(ctx, gw, &corev1.ServiceAccount{}); !running {
			return errors.Join(err, r.removeGrant(ctx, client.ObjectKeyFromObject(gw)))
		}
		return r.setGrant(ctx, gw, state.ImportNamespaces)
	}
	if state.Accepted.Status != metav1.ConditionTrue {
		return r.removeProxies(ctx, gw)
	}
	// The account is what the grant and the stream trust, so nothing follows unless it is Skein's.
	if err := kube.Apply(ctx, r.client, provision.ServiceAccount(gw)); err != nil {
		return err
	}
	return errors.Join(
		r.setGrant(ctx, gw, state.ImportNamespaces),
		r.setDeployment(ctx, gw),
		r.setService(ctx, gw, state.Ports),
	)
}

func (r *gatewayReconciler) setDeployment(ctx context.Context, gw *gatewayv1.Gateway) error {
	certificate, err := loadCertificate(ctx, r.client)
	if apierrors.IsNotFound(err) {
		return kube.Waitf("NoCertificate", "waiting for the operator to make Secret %s; if that lasts, see its log", certificateKey)
	}
	if err != nil {
		return err
	}
	return kube.Apply(ctx, r.client, provision.Deployment(gw, r.image, string(certificatePEM(certificate.Certificate[0]))))
}

func (r *gatewayReconciler) setService(ctx context.Context, gw *gatewayv1.Gateway, ports []int32) error {
	want, have := provision.Service(gw, ports), &corev1.Service{}
	ours, err := r.getOwned(ctx, gw, have)
	if err != nil {
		return err
	}
	// Server-side apply leaves a port that someone else added or renumbered. The
	// API server carries the node ports of the others over, by name.
	if ours && slices.ContainsFunc(have.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Protocol != corev1.ProtocolTCP || !slices.Contains(ports, p.Port)
	}) {
		patch := client.MergeFromWithOptions(have.DeepCopy(), client.MergeFromWithOptimisticLock{})
		have.Spec.Ports = slices.Clone(want.Spec.Ports)
		if err := r.client.Patch(ctx, have, patch); err != nil {
			return fmt.Errorf("set the ports of Service %s: %w", have.Name, err)
		}
	}
	return kube.Apply(ctx, r.client, want)
}

func (r *gatewayReconciler) setGrant(ctx context.Context, gw *gatewayv1.Gateway, importNamespaces []string) error {
	if !r.grants || len(importNamespaces) == 0 {
		return r.removeGrant(ctx, client.ObjectKeyFromObject(gw))
	}
	return kube.Apply(ctx, r.client, provision.Grant(gw, importNamespaces))
}

func (r *gatewayReconciler) removeGrant(ctx context.Context, gateway graph.Name) error {
	if !r.grants {
		return nil
	}
	grant := &v1alpha1.SliceGrant{}
	if err := r.client.Get(ctx, provision.GrantKey(gateway), grant); err != nil {
		return client.IgnoreNotFound(err)
	}
	if _, ours := provision.GatewayOf(grant); !ours {
		return nil
	}
	return kube.Delete(ctx, r.client, grant)
}

// removeProxies removes everything but the Service.
func (r *gatewayReconciler) removeProxies(ctx context.Context, gw *gatewayv1.Gateway) error {
	return errors.Join(
		r.removeGrant(ctx, client.ObjectKeyFromObject(gw)),
		r.removeOwned(ctx, gw, &appsv1.Deployment{}),
		r.removeOwned(ctx, gw, &corev1.ServiceAccount{}),
	)
}

func (r *gatewayReconciler) removeOwned(ctx context.Context, gw *gatewayv1.Gateway, obj client.Object) error {
	if ours, err := r.getOwned(ctx, gw, obj); !ours {
		return err
	}
	return kube.Delete(ctx, r.client, obj)
}

// getOwned reads the Gateway's object of obj's kind, and reports whether there is one.
func (r *gatewayReconciler) getOwned(ctx context.Context, gw *gatewayv1.Gateway, obj client.Object) (bool, error) {
	err := r.client.Get(ctx, client.ObjectKey{Namespace: gw.Namespace, Name: provision.Name(gw.Name)}, obj)
	return err == nil && metav1.IsControlledBy(obj, gw), client.IgnoreNotFound(err)
}
