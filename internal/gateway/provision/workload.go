package provision

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/skein-project/skein/api/v1alpha1"
)

// OnEveryNode reports whether a DaemonSet runs the pods, and not a Deployment.
func (p Plan) OnEveryNode() bool { return p.kubernetes().DaemonSet != nil }

func (p Plan) kubernetes() v1alpha1.ProxyKubernetes {
	return ptr.Deref(p.Parameters.Kubernetes, v1alpha1.ProxyKubernetes{})
}

func (p Plan) deployment() v1alpha1.ProxyDeployment {
	return ptr.Deref(p.kubernetes().Deployment, v1alpha1.ProxyDeployment{})
}

// Deployment returns the proxies, which trust the operator by its certificate, given in PEM.
// Unless the plan fixes replicas it leaves them unset, so that `kubectl scale` or an autoscaler can own them.
func (p Plan) Deployment(files Files, certificate string) (*appsv1.Deployment, error) {
	spec := p.deployment()
	template := p.template(spec.ProxyWorkload, files, certificate)
	surge, unavailable := rollout(template, intstr.FromString("25%"))
	d := &appsv1.Deployment{
		ObjectMeta: ownedMeta(p.Gateway),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector(p.Gateway)},
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
			},
			Template: template,
		},
	}
	if !spec.Autoscaling.On() {
		d.Spec.Replicas = spec.Replicas
	}
	return patched(d, "deployment", spec.Patches)
}

// DaemonSet is like Deployment, for a plan that is [Plan.OnEveryNode].
func (p Plan) DaemonSet(files Files, certificate string) (*appsv1.DaemonSet, error) {
	spec := *p.kubernetes().DaemonSet
	template := p.template(spec, files, certificate)
	surge, unavailable := rollout(template, intstr.FromInt32(1))
	return patched(&appsv1.DaemonSet{
		ObjectMeta: ownedMeta(p.Gateway),
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector(p.Gateway)},
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: &surge, MaxUnavailable: &unavailable},
			},
			Template: template,
		},
	}, "daemonSet", spec.Patches)
}

// rollout starts new pods before it stops old ones, unless they need the old ones' ports.
func rollout(template corev1.PodTemplateSpec, atOnce intstr.IntOrString) (surge, unavailable intstr.IntOrString) {
	if HasHostPorts(template) {
		return intstr.FromInt32(0), intstr.FromInt32(1)
	}
	return atOnce, intstr.FromInt32(0)
}

// HasHostPorts reports whether a node has room for only one such pod.
func HasHostPorts(template corev1.PodTemplateSpec) bool {
	return template.Spec.HostNetwork || slices.ContainsFunc(template.Spec.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	})
}

// Autoscaler returns the Deployment's, or nil if it has none.
func (p Plan) Autoscaler() *autoscalingv2.HorizontalPodAutoscaler {
	spec := p.deployment().Autoscaling
	if !spec.On() {
		return nil
	}
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: ownedMeta(p.Gateway),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "Deployment", Name: Name(p.Gateway.Name)},
			MinReplicas:    new(max(ptr.Deref(cmp.Or(spec.MinReplicas, p.deployment().Replicas), 1), 1)),
			MaxReplicas:    spec.MaxReplicas,
			Metrics: slices.Concat(
				utilization(corev1.ResourceCPU, spec.TargetCPUUtilizationPercentage),
				utilization(corev1.ResourceMemory, spec.TargetMemoryUtilizationPercentage),
				spec.Metrics,
			),
			Behavior: spec.Behavior,
		},
	}
}

func utilization(name corev1.ResourceName, percent *int32) []autoscalingv2.MetricSpec {
	if percent == nil {
		return nil
	}
	return []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: name, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: percent},
	}}}
}

// Budget returns the Deployment's disruption budget, or nil if it has none.
func (p Plan) Budget() *policyv1.PodDisruptionBudget {
	spec := p.deployment().PodDisruptionBudget
	if spec == nil {
		return nil
	}
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: ownedMeta(p.Gateway),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: selector(p.Gateway)},
			MinAvailable:               spec.MinAvailable,
			MaxUnavailable:             spec.MaxUnavailable,
			UnhealthyPodEvictionPolicy: spec.UnhealthyPodEvictionPolicy,
		},
	}
}
