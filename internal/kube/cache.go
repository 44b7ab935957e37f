package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Managed selects the objects that [Apply] wrote.
func Managed() labels.Selector {
	return labels.SelectorFromSet(labels.Set{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy})
}

// SystemOnly limits a cache to Skein's own namespace.
func SystemOnly() map[string]cache.Config {
	return map[string]cache.Config{v1alpha1.SystemNamespace: {}}
}

// OperatorCache is the view that the operator's modules share. A kind is
// watched only once a module asks for it, so a module that is off needs no
// rights. A module that needs another view of a kind makes a cache of its own.
func OperatorCache() cache.Options {
	return cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}:                         {Namespaces: SystemOnly()},
			&corev1.ConfigMap{}:                      {Label: Managed()},
			&corev1.Pod{}:                            {Label: Managed()},
			&corev1.ServiceAccount{}:                 {Label: Managed()},
			&appsv1.Deployment{}:                     {Label: Managed()},
			&appsv1.DaemonSet{}:                      {Label: Managed()},
			&autoscalingv2.HorizontalPodAutoscaler{}: {Label: Managed()},
			&policyv1.PodDisruptionBudget{}:          {Label: Managed()},
			&networkingv1.NetworkPolicy{}:            {Label: Managed()},
			&rbacv1.Role{}:                           {Label: Managed()},
			&rbacv1.RoleBinding{}:                    {Label: Managed()},
		},
	}
}
