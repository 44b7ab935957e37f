package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Cluster is a worker's membership of a project. It lives in the project's
// namespace on the hub; `skein join` makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=skein
// +kubebuilder:printcolumn:name="Gateway",type=string,JSONPath=`.status.gateways[0].endpoint`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')",message="metadata.name: use at most 63 characters and no dot, because it becomes a DNS label"
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterSpec   `json:"spec,omitempty"`
	Status ClusterStatus `json:"status,omitempty"`
}

// ClusterSpec has no fields: all that the hub knows of a worker comes from the worker's report.
type ClusterSpec struct{}

// ClusterStatus holds the worker's credential and the parts of its report that the hub has checked.
type ClusterStatus struct {
	// SecretName names the Secret, beside this object, that holds the worker's credential.
	// Copying it to skein-system/skein-hub on the worker joins that worker.
	SecretName string `json:"secretName,omitempty"`
	// Namespace is the worker's own namespace on the hub, for its orders and reports.
	Namespace string `json:"namespace,omitempty"`
	// Reported is true once the worker has sent a sound report. Until then it gets no blocks.
	Reported bool `json:"reported,omitempty"`
	// Ranges are the addresses that the cluster uses for itself. No slice of its may overlap them.
	Ranges []string `json:"ranges,omitempty"`
	// Gateways are where other clusters send their packets, one for each lane.
	Gateways []LaneEndpoint `json:"gateways,omitempty"`
	// Slices is the state of each slice in this cluster.
	Slices []SliceReport `json:"slices,omitempty"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ClusterList is a list of Cluster objects.
//
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Cluster `json:"items"`
}

// Conditions returns the status conditions, for reading or editing.
func (c *Cluster) Conditions() *[]metav1.Condition { return &c.Status.Conditions }

func init() { register(&Cluster{}, &ClusterList{}) }

// The keys of the Secret that a Cluster's status names.
const (
	CredentialEndpoint  = "endpoint"
	CredentialCA        = "ca.crt"
	CredentialToken     = "token"
	CredentialNamespace = "namespace"
	CredentialProject   = "project"
	CredentialCluster   = "cluster"
	CredentialHubID     = "hubID"
)
