package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DefaultQoSName is the SliceQoSConfig that the hub makes in each project. It sets no limits until someone edits it.
const DefaultQoSName = "default"

// SliceQoSConfig is a profile that slices name in standardQosProfileName. It lives in the project's namespace on the hub.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=skein
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Guaranteed",type=integer,JSONPath=`.spec.bandwidthGuaranteedKbps`
// +kubebuilder:printcolumn:name="Ceiling",type=integer,JSONPath=`.spec.bandwidthCeilingKbps`
// +kubebuilder:printcolumn:name="DSCP",type=string,JSONPath=`.spec.dscpClass`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SliceQoSConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	Spec QoSProfile `json:"spec,omitempty"`
}

// DefaultPriority is that of a slice with no profile, or one that sets none.
const DefaultPriority = 1

// QoSProfile shapes what a slice sends from each cluster to the others. Each slice that uses it has the rates to itself.
//
// +kubebuilder:validation:XValidation:rule="!has(self.bandwidthGuaranteedKbps) || !has(self.bandwidthCeilingKbps) || self.bandwidthCeilingKbps == 0 || self.bandwidthGuaranteedKbps <= self.bandwidthCeilingKbps",fieldPath=".bandwidthGuaranteedKbps",message="is more than bandwidthCeilingKbps; lower it, or raise the ceiling"
type QoSProfile struct {
	// Priority says who gets the uplink beyond the guarantees: 0 first, and 3 last. Equals share it.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3
	Priority *int32 `json:"priority,omitempty"`
	// BandwidthCeilingKbps is the most that the slice may send, in kilobits a second. 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000000
	BandwidthCeilingKbps int32 `json:"bandwidthCeilingKbps,omitempty"`
	// BandwidthGuaranteedKbps is what it gets however much other slices send. It needs the Cluster's spec.gateway.uplinkKbps.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000000
	BandwidthGuaranteedKbps int32 `json:"bandwidthGuaranteedKbps,omitempty"`
	// DSCPClass is set on the slice's packets, inside the tunnel. If empty, they keep the one that their pod gave them.
	DSCPClass DSCPClass `json:"dscpClass,omitempty"`
}

// DSCPClass is a class of RFC 2597 or RFC 3246.
//
// +kubebuilder:validation:Enum=Default;AF11;AF12;AF13;AF21;AF22;AF23;AF31;AF32;AF33;AF41;AF42;AF43;EF
type DSCPClass string

// SliceQoSConfigList is a list of SliceQoSConfig objects.
//
// +kubebuilder:object:root=true
type SliceQoSConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SliceQoSConfig `json:"items"`
}

func init() { register(&SliceQoSConfig{}, &SliceQoSConfigList{}) }
