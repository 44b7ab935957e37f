package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// AccessPolicy admits clients by their address. Every policy on a route and on its Gateway must admit one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=skein
// +kubebuilder:metadata:labels="gateway.networking.k8s.io/policy=inherited"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.ancestors[0].conditions[?(@.type=="Accepted")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AccessPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AccessPolicySpec       `json:"spec"`
	Status gatewayv1.PolicyStatus `json:"status,omitempty,omitzero"`
}

// AccessPolicySpec names the targets and the addresses.
//
// +kubebuilder:validation:XValidation:rule="has(self.allow) || has(self.deny)",message="set allow, deny or both"
type AccessPolicySpec struct {
	// TargetRefs are Gateways or routes, in this namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(t, t.group == 'gateway.networking.k8s.io' && t.kind in ['Gateway', 'HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'])",message="each must be one of Gateways or routes, with its group"
	// +listType=atomic
	TargetRefs []gatewayv1.LocalPolicyTargetReference `json:"targetRefs"`
	// Allow, if set, are the only addresses that are admitted.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Allow []AddressRange `json:"allow,omitempty"`
	// Deny are never admitted.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Deny []AddressRange `json:"deny,omitempty"`
}

// AccessPolicyList is a list of AccessPolicies.
//
// +kubebuilder:object:root=true
type AccessPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AccessPolicy `json:"items"`
}

// Ancestors returns the status, for reading or editing.
func (p *AccessPolicy) Ancestors() *[]gatewayv1.PolicyAncestorStatus { return &p.Status.Ancestors }

func init() { register(&AccessPolicy{}, &AccessPolicyList{}) }
