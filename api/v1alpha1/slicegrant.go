package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SliceGrant lets pods join slices that their own namespace is not in. The
// gateway module writes one for each Gateway that routes to ServiceImports.
// Only grants in skein-system count, so that no tenant can write one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=skein
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name="Account",type=string,JSONPath=`.spec.serviceAccountName`
// +kubebuilder:printcolumn:name="Imports",type=string,JSONPath=`.spec.importNamespaces`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SliceGrant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   SliceGrantSpec   `json:"spec"`
	Status ConditionsStatus `json:"status,omitempty"`
}

// SliceGrantSpec says which pods join which slices.
type SliceGrantSpec struct {
	// Namespace is the pods' namespace.
	Namespace Name `json:"namespace"`
	// ServiceAccountName is the account that the pods run as.
	// +kubebuilder:validation:MinLength=1
	ServiceAccountName string `json:"serviceAccountName"`
	// ImportNamespaces are the namespaces whose ServiceImports the pods use. The pods join the slices that hold them.
	// +listType=set
	ImportNamespaces []Name `json:"importNamespaces"`
}

// SliceGrantList is a list of SliceGrant objects.
//
// +kubebuilder:object:root=true
type SliceGrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SliceGrant `json:"items"`
}

// Conditions returns the status conditions, for reading or editing.
func (s *SliceGrant) Conditions() *[]metav1.Condition { return &s.Status.Conditions }

func init() { register(&SliceGrant{}, &SliceGrantList{}) }
