package plan

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// Exported is one Service's endpoints in one cluster. It is what workers stream to one another.
type Exported struct {
	Slice string `json:"slice"`
	// Groups mirror the Service's EndpointSlices, by name, so that a pod's change rewrites one small object.
	Groups map[string]Group `json:"groups,omitempty"`
}

// Group is endpoints that have the same ports.
type Group struct {
	Ports     []Port     `json:"ports,omitempty"`
	Endpoints []Endpoint `json:"endpoints"`
}

// Port maps one of the Service's ports to the pods'.
type Port struct {
	Protocol corev1.Protocol `json:"protocol"`
	Port     int32           `json:"port"`
	Target   uint16          `json:"target"`
}

// Endpoint is a pod, at its slice address.
type Endpoint struct {
	Address     netip.Addr `json:"address"`
	Hostname    string     `json:"hostname,omitempty"`
	Ready       bool       `json:"ready,omitempty"`
	Serving     bool       `json:"serving,omitempty"`
	Terminating bool       `json:"terminating,omitempty"`
}

// Definition describes a Service for the hub.
func Definition(slice string, export *mcsv1beta1.ServiceExport, service *corev1.Service) v1alpha1.ServiceDefinition {
	def := v1alpha1.ServiceDefinition{
		SliceName:        v1alpha1.Name(slice),
		ServiceNamespace: v1alpha1.Name(service.Namespace),
		ServiceName:      v1alpha1.Name(service.Name),
		Type:             mcsv1beta1.ClusterSetIP,
		Labels:           export.Spec.ExportedLabels,
		Annotations:      export.Spec.ExportedAnnotations,
	}
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		def.Type = mcsv1beta1.Headless
	}
	for _, p := range service.Spec.Ports {
		def.Ports = append(def.Ports, mcsv1beta1.ServicePort{Name: p.Name, Protocol: p.Protocol, AppProtocol: p.AppProtocol, Port: p.Port})
	}
	return def
}

// Export translates a Service's endpoints to slice addresses. It covers only
// attached pods of the Service's own namespace, and knows them by UID, so a pod
// remade under the same name never inherits an address.
func Export(slice string, service *corev1.Service, sources []discoveryv1.EndpointSlice, pods map[string]v1alpha1.SlicePod) Exported {
	exported := Exported{Slice: slice, Groups: map[string]Group{}}
	for _, source := range sources {
		if families := service.Spec.IPFamilies; len(families) > 0 && string(source.AddressType) != string(families[0]) {
			continue // a dual-stack Service lists each pod twice
		}
		var group Group
		for _, target := range source.Ports {
			for _, p := range service.Spec.Ports {
				if p.Name == ptr.Deref(target.Name, "") && target.Port != nil {
					group.Ports = append(group.Ports, Port{Protocol: p.Protocol, Port: p.Port, Target: uint16(*target.Port)})
				}
			}
		}
		for _, e := range source.Endpoints {
			pod := pods[string(ptr.Deref(e.TargetRef, corev1.ObjectReference{}).UID)]
			if addr, err := netip.ParseAddr(pod.Addresses[slice]); err == nil && pod.Namespace == service.Namespace {
				group.Endpoints = append(group.Endpoints, Endpoint{
					Address:     addr,
					Hostname:    ptr.Deref(e.Hostname, ""),
					Ready:       ptr.Deref(e.Conditions.Ready, true),
					Serving:     ptr.Deref(e.Conditions.Serving, true),
					Terminating: ptr.Deref(e.Conditions.Terminating, false),
				})
			}
		}
		if len(group.Endpoints) > 0 {
			slices.SortFunc(group.Endpoints, func(a, b Endpoint) int { return a.Address.Compare(b.Address) })
			exported.Groups[source.Name] = group
		}
	}
	return exported
}

// Import turns what a cluster sent into the bodies of EndpointSlices, by group.
// It drops every endpoint outside that cluster's blocks, and gives a port only
// to endpoints whose own Service has that number.
func Import(def v1alpha1.ServiceDefinition, sent Exported, blocks []netip.Prefix) map[string]*discoveryv1.EndpointSlice {
	imported := map[string]*discoveryv1.EndpointSlice{}
	for name, group := range sent.Groups {
		slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4}
		for _, p := range def.Ports {
			if i := slices.IndexFunc(group.Ports, func(g Port) bool { return g.Protocol == p.Protocol && g.Port == p.Port && g.Target != 0 }); i >= 0 {
				slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &p.Name, Protocol: &p.Protocol, AppProtocol: p.AppProtocol, Port: new(int32(group.Ports[i].Target))})
			}
		}
		for _, e := range group.Endpoints {
			if !ipam.Covers(blocks, e.Address) {
				continue
			}
			endpoint := discoveryv1.Endpoint{
				Addresses:  []string{e.Address.String()},
				Conditions: discoveryv1.EndpointConditions{Ready: &e.Ready, Serving: &e.Serving, Terminating: &e.Terminating},
			}
			if len(validation.IsDNS1123Label(e.Hostname)) == 0 {
				endpoint.Hostname = &e.Hostname
			}
			slice.Endpoints = append(slice.Endpoints, endpoint)
		}
		if len(slice.Endpoints) > 0 {
			imported[name] = slice
		}
	}
	return imported
}
