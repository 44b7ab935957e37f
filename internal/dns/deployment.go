package dns

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// labelIntegration names the DNSIntegration of a provider's Deployment and pods.
	labelIntegration = "skein.dev/dns-integration"
	// providerAccount is the ServiceAccount of provider pods. The chart makes it.
	providerAccount = "skein-dns-provider"
	healthPort      = 8081
	imageUser       = 65532
)

// providerEnv returns a provider's variables, sorted. The Secret's are
// references, so that its values appear in no other object. They are listed
// one by one, since envFrom would lose to env.
func providerEnv(in *v1alpha1.DNSIntegration, secret *corev1.Secret) ([]corev1.EnvVar, error) {
	env := map[string]corev1.EnvVar{}
	for _, v := range in.Spec.Env {
		// The kubelet expands $(NAME), and turns $$ back into $.
		env[v.Name] = corev1.EnvVar{Name: v.Name, Value: strings.ReplaceAll(v.Value, "$", "$$")}
	}
	for _, k := range secretKeys(in, secret) {
		if _, ok := secret.Data[k.Key]; !ok {
			return nil, kube.Waitf("SecretKeyMissing", "the Secret %s/%s has no key %s; add it, or correct spec.secretRef.keys", secret.Namespace, secret.Name, k.Key)
		}
		env[k.Name] = corev1.EnvVar{Name: k.Name, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret.Name}, Key: k.Key},
		}}
	}
	return slices.SortedFunc(maps.Values(env), func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) }), nil
}

// secretKeys returns the keys that the spec picks, or else all that can name a variable.
func secretKeys(in *v1alpha1.DNSIntegration, secret *corev1.Secret) []v1alpha1.DNSSecretKey {
	if ref := in.Spec.SecretRef; ref != nil && len(ref.Keys) > 0 {
		return ref.Keys
	}
	var keys []v1alpha1.DNSSecretKey
	for key := range secret.Data {
		if len(validation.IsEnvVarName(key)) == 0 {
			keys = append(keys, v1alpha1.DNSSecretKey{Key: key, Name: key})
		}
	}
	return keys
}

// revision digests all that a provider pod takes in once, at its start. It is
// one of the pod's arguments, so a change of any of it replaces the pod.
func revision(in *v1alpha1.DNSIntegration, env []corev1.EnvVar, secret *corev1.Secret) string {
	// The Secret's UID salts its values: a reader of the status cannot test guesses against them.
	parts := []string{string(in.UID), string(secret.UID), in.Spec.Provider.Name, in.Status.OwnerID, strings.Join(record.Zones(in), ",")}
	for _, v := range env {
		value := v.Value
		if v.ValueFrom != nil {
			value = string(secret.Data[v.ValueFrom.SecretKeyRef.Key])
		}
		parts = append(parts, v.Name, value)
	}
	return kube.Digest(parts...)
}

func providerDeployment(in *v1alpha1.DNSIntegration, env []corev1.EnvVar, image string) *appsv1.Deployment {
	labels := map[string]string{
		"app.kubernetes.io/name":      "skein",
		"app.kubernetes.io/component": "dns-provider",
		labelIntegration:              in.Name,
	}
	probe := func(path string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(healthPort)}},
			PeriodSeconds:    period,
			TimeoutSeconds:   10,
			FailureThreshold: failures,
		}
	}
	container := corev1.Container{
		Name:  "provider",
		Image: image,
		Args:  []string{"provider", in.Spec.Provider.Name, "--integration=" + in.Name, "--revision=" + in.Status.Revision},
		Env:   env,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("10m"),
			corev1.ResourceMemory: resource.MustParse("48Mi"),
		}},
		StartupProbe:             probe("/readyz", 1, 600),
		LivenessProbe:            probe("/healthz", 20, 3),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot:             new(true),
			RunAsUser:                new(int64(imageUser)),
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name:            kube.UniqueName("skein-dns", in.Name),
			Namespace:       v1alpha1.SystemNamespace,
			Labels:          labels,
			OwnerReferences: kube.ControlledBy(in, v1alpha1.GroupVersion.WithKind("DNSIntegration")),
		},
		Spec: appsv1.DeploymentSpec{
			// With replicas left at its default of one, a person can scale a provider to zero.
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					ServiceAccountName: providerAccount,
					NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
					EnableServiceLinks: new(false),
					Tolerations:        kube.LeaveDeadNodes(),
					Containers:         []corev1.Container{container},
				},
			},
		},
	}
}
