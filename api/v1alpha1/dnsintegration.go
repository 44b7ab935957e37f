package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DNSIntegration connects Skein to a DNS service that holds some zones.
// It runs as a Deployment of its own, the only process that is given the service's credentials.
// Deleting it leaves its records in the zones.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=skein
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider.name`
// +kubebuilder:printcolumn:name="Zones",type=string,JSONPath=`.spec.zones`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.status.ownerID`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name: use at most 63 characters, because it becomes part of a finalizer and a label"
type DNSIntegration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   DNSIntegrationSpec   `json:"spec"`
	Status DNSIntegrationStatus `json:"status,omitempty"`
}

// DNSIntegrationSpec says which service holds which zones, and how to reach it.
type DNSIntegrationSpec struct {
	// Provider is the kind of DNS service.
	Provider DNSProvider `json:"provider"`
	// Zones must already exist at the provider. Removing one from this list leaves its records in place.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=set
	Zones []DNSZone `json:"zones"`
	// Env holds the provider's settings.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Env []DNSVariable `json:"env,omitempty"`
	// SecretRef names a Secret in skein-system that holds more settings. They win over env.
	SecretRef *DNSSecretRef `json:"secretRef,omitempty"`
	// Sources are the kinds of object from which DNSRecords are made for this integration.
	// +listType=set
	Sources []DNSSource `json:"sources,omitempty"`
	// OwnerID marks the record sets that this cluster owns. By default it is derived from the
	// cluster's identity. Set it to an earlier cluster's status.ownerID to take over that cluster's
	// sets. Two running clusters must never have the same one.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="must be lower-case letters, digits and inner hyphens, because it becomes part of a DNS name"
	OwnerID string `json:"ownerID,omitempty"`
}

// DNSProvider selects the code that talks to a DNS service.
type DNSProvider struct {
	// Name is the provider's name. rfc2136 serves BIND and other servers that take dynamic updates.
	// +kubebuilder:validation:Enum=rfc2136
	Name string `json:"name"`
}

// DNSZone is the name of a zone. Case, a trailing dot and surrounding spaces make no difference.
// Its length leaves room for the names of ownership markers.
//
// +kubebuilder:validation:MaxLength=190
// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*[\w-]{1,63}(\.[\w-]{1,63})*\.?\s*$')`,message="must be a domain name in ASCII, such as example.com"
type DNSZone string

// DNSSource is a kind of object from which DNSRecords are made.
//
// +kubebuilder:validation:Enum=gateway
type DNSSource string

// DNSSourceGateway publishes the hostnames of Gateways that carry [AnnotationDNS].
const DNSSourceGateway DNSSource = "gateway"

// DNSVariable is an environment variable of a provider.
type DNSVariable struct {
	// Name is the variable's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	Name string `json:"name"`
	// Value is passed on as it is written: $(NAME) is not expanded.
	Value string `json:"value,omitempty"`
}

// DNSSecretRef turns the keys of a Secret in skein-system into a provider's variables.
type DNSSecretRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Keys picks and renames keys. Without it, every key becomes a variable of the same name.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Keys []DNSSecretKey `json:"keys,omitempty"`
}

// DNSSecretKey makes one key of a Secret a variable.
type DNSSecretKey struct {
	// Key is the key in the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._A-Za-z0-9]+$`
	Key string `json:"key"`
	// Name is the variable's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	Name string `json:"name"`
}

// DNSIntegrationStatus says whether the provider runs and can read its zones.
type DNSIntegrationStatus struct {
	// Deployment is the name of the provider's Deployment in skein-system.
	Deployment string `json:"deployment,omitempty"`
	// OwnerID is the owner that this integration's markers name.
	OwnerID string `json:"ownerID,omitempty"`
	// Revision identifies the current settings. A provider pod with other settings writes nothing.
	Revision string `json:"revision,omitempty"`
	// Report is written by the provider's pod.
	// +optional
	Report DNSProviderReport `json:"report,omitzero"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DNSProviderReport is what a provider's pod found when it last used its zones.
type DNSProviderReport struct {
	// Revision identifies the settings that the pod ran with.
	Revision string `json:"revision,omitempty"`
	// Problem is empty if every zone works. Otherwise it names the cause and the fix.
	Problem string `json:"problem,omitempty"`
}

// DNSIntegrationList is a list of DNSIntegrations.
//
// +kubebuilder:object:root=true
type DNSIntegrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DNSIntegration `json:"items"`
}

// Conditions returns the status conditions, for reading or editing.
func (i *DNSIntegration) Conditions() *[]metav1.Condition { return &i.Status.Conditions }

func init() { register(&DNSIntegration{}, &DNSIntegrationList{}) }
