package provision

import (
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/kube"
)

// user is the image's unprivileged account.
const user int64 = 65532

// Deployment returns the proxies, which trust the operator by its certificate, given in PEM.
// It leaves replicas unset, so that `kubectl scale` or an autoscaler can own them.
func Deployment(gw *gatewayv1.Gateway, image, certificate string) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: ownedMeta(gw),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector(gw)},
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0))},
			},
			Template: corev1.PodTemplateSpec{ObjectMeta: commonMeta(gw), Spec: pod(gw, image, certificate)},
		},
	}
}

func pod(gw *gatewayv1.Gateway, image, certificate string) corev1.PodSpec {
	token := corev1.ServiceAccountTokenProjection{Audience: routing.Audience, Path: path.Base(routing.TokenFile)}
	return corev1.PodSpec{
		ServiceAccountName:           Name(gw.Name),
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		NodeSelector:                 map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations:                  kube.LeaveDeadNodes(),
		// Longer than the proxy takes to drain.
		TerminationGracePeriodSeconds: new(int64(40)),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			RunAsUser:      new(user),
			RunAsGroup:     new(user),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			Sysctls:        []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}},
		},
		Containers: []corev1.Container{container(gw, image, certificate)},
		Volumes: []corev1.Volume{
			{Name: "work", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
			{Name: "token", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
				Sources: []corev1.VolumeProjection{{ServiceAccountToken: &token}},
			}}},
		},
	}
}

// container has no liveness probe: the proxy restarts nginx itself, and a
// restarted container would have no routes while the operator is down.
func container(gw *gatewayv1.Gateway, image, certificate string) corev1.Container {
	return corev1.Container{
		Name:  "proxy",
		Image: image,
		Args:  []string{"proxy", "--gateway=" + gw.Namespace + "/" + gw.Name},
		Env:   []corev1.EnvVar{{Name: routing.CertificateVariable, Value: certificate}},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("20m"),
			corev1.ResourceMemory: resource.MustParse("64Mi"),
		}},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:   corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: routing.ReadyPath, Port: intstr.FromInt32(routing.HealthPort)}},
			PeriodSeconds:  2,
			TimeoutSeconds: 5,
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "work", MountPath: routing.WorkDir},
			{Name: "token", MountPath: path.Dir(routing.TokenFile), ReadOnly: true},
		},
	}
}
