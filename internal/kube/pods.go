package kube

import corev1 "k8s.io/api/core/v1"

// LeaveDeadNodes returns tolerations under which a pod is replaced seconds after
// its node is found dead, and not after Kubernetes' default of five minutes.
func LeaveDeadNodes() (tolerations []corev1.Toleration) {
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		tolerations = append(tolerations, corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(10))})
	}
	return tolerations
}
