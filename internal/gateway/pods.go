package gateway

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/provision"
	"github.com/skein-project/skein/internal/kube"
)

// setPods writes the files that pods start from, then the workload, and only then removes
// Secrets that it no longer names. A step that fails leaves the pods as they are.
func (r *gatewayReconciler) setPods(ctx context.Context, plan provision.Plan) error {
	certificate, err := loadCertificate(ctx, r.client)
	if apierrors.IsNotFound(err) {
		return kube.Waitf("NoCertificate", "waiting for the operator to make Secret %s; if that lasts, see its log", certificateKey)
	}
	if err != nil {
		return err
	}
	files, err := r.setFiles(ctx, plan)
	if err != nil {
		return err
	}
	setWorkload := r.setDeployment
	if plan.OnEveryNode() {
		setWorkload = r.setDaemonSet
	}
	if err := setWorkload(ctx, plan, files, string(certificatePEM(certificate.Certificate[0]))); err != nil {
		return err
	}
	return r.pruneSecrets(ctx, plan.Gateway, files.Secrets)
}

// setDeployment removes a DaemonSet once its own pods are ready, or at once if they need its host ports.
func (r *gatewayReconciler) setDeployment(ctx context.Context, plan provision.Plan, files provision.Files, certificate string) error {
	d, err := plan.Deployment(files, certificate)
	if err != nil {
		return err
	}
	// An applied field is reset when it is no longer applied, which would drop all pods but one as an autoscaler takes over.
	replicas := d.Spec.Replicas
	d.Spec.Replicas = nil
	if err := kube.Apply(ctx, r.client, d); err != nil {
		return err
	}
	if replicas != nil && *replicas != *d.Spec.Replicas {
		patch := client.MergeFrom(d.DeepCopy())
		d.Spec.Replicas = replicas
		if err := r.client.Patch(ctx, d, patch); err != nil {
			return fmt.Errorf("scale Deployment %s: %w", d.Name, err)
		}
	}
	old := &appsv1.DaemonSet{}
	if ours, err := r.getOwned(ctx, plan.Gateway, old); !ours {
		return err
	}
	if d.Status.ReadyReplicas >= *d.Spec.Replicas || provision.HasHostPorts(d.Spec.Template) && provision.HasHostPorts(old.Spec.Template) {
		return kube.Delete(ctx, r.client, old)
	}
	return nil
}

// setDaemonSet treats a Deployment likewise.
func (r *gatewayReconciler) setDaemonSet(ctx context.Context, plan provision.Plan, files provision.Files, certificate string) error {
	d, err := plan.DaemonSet(files, certificate)
	if err != nil {
		return err
	}
	if err := kube.Apply(ctx, r.client, d); err != nil {
		return err
	}
	old := &appsv1.Deployment{}
	if ours, err := r.getOwned(ctx, plan.Gateway, old); !ours {
		return err
	}
	// A node that is down never has a ready pod, so as many as the Deployment has will do.
	enough := max(min(d.Status.DesiredNumberScheduled, *old.Spec.Replicas), 1)
	if d.Status.NumberReady >= enough || provision.HasHostPorts(d.Spec.Template) && provision.HasHostPorts(old.Spec.Template) {
		return kube.Delete(ctx, r.client, old)
	}
	return nil
}

// readyPods counts those of both kinds of workload, since a Gateway has both while it changes from one to the other.
func (r *gatewayReconciler) readyPods(ctx context.Context, gw *gatewayv1.Gateway) (ready int, err error) {
	deployment, daemons := &appsv1.Deployment{}, &appsv1.DaemonSet{}
	ours, err := r.getOwned(ctx, gw, deployment)
	if ours {
		ready += int(deployment.Status.ReadyReplicas)
	}
	ours, daemonsErr := r.getOwned(ctx, gw, daemons)
	if ours {
		ready += int(daemons.Status.NumberReady)
	}
	return ready, errors.Join(err, daemonsErr)
}
