package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// IsolationPolicy is the name of the NetworkPolicy in each namespace of an isolated slice.
const IsolationPolicy = "skein-isolation"

// labelGateway is on the pods of every Gateway API implementation.
const labelGateway = "gateway.networking.k8s.io/gateway-name"

// Isolation returns a slice's NetworkPolicies. Each admits the slice's own
// namespaces, the allowed ones and kube-system. It leaves gateway pods open,
// because being reached from outside is their job.
func Isolation(slice *v1alpha1.WorkerSliceConfigSpec, namespaces []corev1.Namespace) (policies []*networkingv1.NetworkPolicy) {
	if slice.Isolation == nil {
		return nil
	}
	var members, admitted []string
	for _, ns := range namespaces {
		if slice.Holds(ns.Name) && ns.DeletionTimestamp.IsZero() {
			members = append(members, ns.Name)
		}
		if slice.Holds(ns.Name) || ns.Name == metav1.NamespaceSystem || v1alpha1.Closeness(slice.Isolation.AllowedNamespaces, ns.Name) > 0 {
			admitted = append(admitted, ns.Name)
		}
	}
	slices.Sort(admitted)
	for _, name := range members {
		policies = append(policies, &networkingv1.NetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: IsolationPolicy},
			Spec: networkingv1.NetworkPolicySpec{
				PodSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: labelGateway, Operator: metav1.LabelSelectorOpDoesNotExist}}},
				PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
				Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{
					MatchExpressions: []metav1.LabelSelectorRequirement{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: admitted}},
				}}}}},
			},
		})
	}
	return policies
}
