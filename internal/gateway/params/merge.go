// Package params adds a Gateway's NginxProxy to its class's (merge.go), and
// turns the sum into nginx's settings (settings.go).
//
// Whoever may write a Gateway need not be allowed to run pods. So nothing that
// runs code or reaches a node's files or ports is taken from a Gateway's own.
package params

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Merge lays a Gateway's own spec over its class's. Either may be nil, and neither is changed.
func Merge(class, own *v1alpha1.NginxProxySpec) (v1alpha1.NginxProxySpec, error) {
	var sum v1alpha1.NginxProxySpec
	class, own = cmp.Or(class.DeepCopy(), &v1alpha1.NginxProxySpec{}), cmp.Or(own, &v1alpha1.NginxProxySpec{})
	if field := privileged(own.Kubernetes); field != "" {
		return sum, fmt.Errorf("spec.kubernetes.%s may be set only for a GatewayClass; move it to the class's NginxProxy", field)
	}
	if class.Kubernetes != nil && own.Kubernetes != nil {
		if err := giveWay(class.Kubernetes, own.Kubernetes); err != nil {
			return sum, err
		}
	}
	convert := runtime.DefaultUnstructuredConverter
	under, underErr := convert.ToUnstructured(class)
	over, overErr := convert.ToUnstructured(own)
	if err := errors.Join(underErr, overErr); err != nil {
		return sum, err
	}
	overlay(under, over)
	if err := convert.FromUnstructured(under, &sum); err != nil {
		return sum, err
	}
	return sum, check(sum)
}

// privileged returns a field that is set though only a class may set it, if there is one.
func privileged(k *v1alpha1.ProxyKubernetes) string {
	if k == nil {
		return ""
	}
	kind, w := "deployment", ptr.Deref(k.Workload(), v1alpha1.ProxyWorkload{})
	if k.Deployment == nil {
		kind = "daemonSet"
	}
	switch {
	case w.Patches != nil:
		return kind + ".patches"
	case w.Pod.Volumes != nil:
		return kind + ".pod.volumes"
	case w.Container.Image != nil:
		return kind + ".container.image"
	case w.Container.VolumeMounts != nil:
		return kind + ".container.volumeMounts"
	case w.Container.Lifecycle != nil:
		return kind + ".container.lifecycle"
	case w.Container.HostPorts != nil:
		return kind + ".container.hostPorts"
	case k.Service != nil && k.Service.Patches != nil:
		return "service.patches"
	}
	return ""
}

// giveWay takes from the class what cannot stand beside the Gateway's choices. Its
// pod and container hold for either kind of workload, but its patches are written for one, and may be a rule.
func giveWay(class, own *v1alpha1.ProxyKubernetes) error {
	w := ptr.Deref(class.Workload(), v1alpha1.ProxyWorkload{})
	switch {
	case len(w.Patches) > 0 && own.Workload() != nil && (own.Deployment == nil) != (class.Deployment == nil):
		return errors.New("spec.kubernetes has another kind of workload than the class's NginxProxy, which has patches for its own; use that kind")
	case own.DaemonSet != nil && class.DaemonSet == nil:
		class.Deployment, class.DaemonSet = nil, &w
	case own.Deployment != nil && class.Deployment == nil:
		class.Deployment, class.DaemonSet = &v1alpha1.ProxyDeployment{ProxyWorkload: w}, nil
	case own.Deployment != nil:
		under, over := class.Deployment.PodDisruptionBudget, own.Deployment.PodDisruptionBudget
		if under != nil && bounded(over) {
			under.MinAvailable, under.MaxUnavailable = nil, nil
		}
	}
	return nil
}

func bounded(b *v1alpha1.ProxyDisruptionBudget) bool {
	return b != nil && (b.MinAvailable != nil || b.MaxUnavailable != nil)
}

// overlay merges JSON objects at every depth. Any other value of over replaces that of under.
func overlay(under, over map[string]any) {
	for key, value := range over {
		below, belowIsObject := under[key].(map[string]any)
		if above, isObject := value.(map[string]any); isObject && belowIsObject {
			overlay(below, above)
		} else {
			under[key] = value
		}
	}
}

// check has the rules that admission cannot apply, since their fields may come from two objects.
func check(spec v1alpha1.NginxProxySpec) error {
	if r := spec.RewriteClientIP; r != nil && r.Mode != "" && len(r.TrustedAddresses) == 0 {
		return errors.New("spec.rewriteClientIP has a mode and no trustedAddresses; list those of the load balancer")
	}
	if spec.Kubernetes == nil || spec.Kubernetes.Deployment == nil {
		return nil
	}
	d := spec.Kubernetes.Deployment
	if d.Autoscaling.On() {
		if least := max(ptr.Deref(cmp.Or(d.Autoscaling.MinReplicas, d.Replicas), 1), 1); d.Autoscaling.MaxReplicas < least {
			return fmt.Errorf("spec.kubernetes.deployment.autoscaling.maxReplicas is missing or too low; set it to %d or more", least)
		}
	}
	if d.PodDisruptionBudget != nil && !bounded(d.PodDisruptionBudget) {
		return errors.New("spec.kubernetes.deployment.podDisruptionBudget has no bound; set minAvailable or maxUnavailable")
	}
	return nil
}
