package plan

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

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

	// AllowFrom lists the other clusters that may connect; nil means all. It is not sent.
	AllowFrom []string `json:"-"`
	// Lack says why no endpoint is ready, and is zero if one is. It is not sent.
	Lack Lack `json:"-"`
}

// Lack is the reason and message of a condition.
type Lack struct{ Reason, Message string }

// Allows reports whether another cluster may connect.
func (e Exported) Allows(cluster string) bool {
	return e.AllowFrom == nil || slices.Contains(e.AllowFrom, cluster)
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

// Export translates a Service's endpoints to slice addresses. It covers only
// attached pods of the Service's own namespace, and knows them by UID, so a pod
// remade under the same name never inherits an address.
func Export(slice string, service *corev1.Service, sources []discoveryv1.EndpointSlice, pods map[string]v1alpha1.SlicePod) Exported {
	exported := Exported{Slice: slice, Groups: map[string]Group{}}
	var selected, attached, ready bool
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
			selected = true
			pod := pods[string(ptr.Deref(e.TargetRef, corev1.ObjectReference{}).UID)]
			if addr, err := netip.ParseAddr(pod.Addresses[slice]); err == nil && pod.Namespace == service.Namespace {
				attached, ready = true, ready || ptr.Deref(e.Conditions.Ready, true)
				group.Endpoints = append(group.Endpoints, Endpoint{
					Address:     addr,
					Hostname:    hostname(service, e),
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
	switch {
	case ready && len(service.Spec.Ports) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(exported.Groups)), func(g Group) bool { return len(g.Ports) > 0 }):
		exported.Lack = Lack{"NoPorts", "no pod has a port that the Service's targetPort names; correct the name in one of them"}
	case ready:
	case attached:
		exported.Lack = Lack{"NoReadyPods", "none of the Service's pods is ready; check their readiness probes"}
	case selected:
		exported.Lack = Lack{"NotInSlice", "none of the Service's endpoints is a pod in the slice; host-network pods, pods labelled " + v1alpha1.LabelExclude + " and hand-written addresses cannot be exported"}
	default:
		exported.Lack = Lack{"NoPods", "the Service has no endpoints in this cluster; check its selector, and that its pods are running"}
	}
	return exported
}

// hostname names a headless Service's pod as the cluster's own DNS does: by its address there, if by nothing better.
func hostname(service *corev1.Service, e discoveryv1.Endpoint) string {
	if e.Hostname != nil || !headless(service) {
		return ptr.Deref(e.Hostname, "")
	}
	return strings.NewReplacer(".", "-", ":", "-").Replace(e.Addresses[0]) // the API server requires one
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

// LeaveOut marks the endpoints of dead clusters as not ready, which takes them
// out of DNS and out of gateways. They stay serving, as a node's last resort. If
// that would leave a balanced Service with none, all stay: a wrong verdict must not be an outage.
func LeaveOut(imported []*discoveryv1.EndpointSlice, kind mcsv1beta1.ServiceImportType, dead []string) {
	isDead := func(s *discoveryv1.EndpointSlice) bool {
		return slices.Contains(dead, s.Labels[mcsv1beta1.LabelSourceCluster])
	}
	serves := func(s *discoveryv1.EndpointSlice) bool {
		return !isDead(s) && slices.ContainsFunc(s.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Serving, true) })
	}
	if kind != mcsv1beta1.Headless && !slices.ContainsFunc(imported, serves) {
		return
	}
	for _, s := range imported {
		if isDead(s) {
			for i := range s.Endpoints {
				s.Endpoints[i].Conditions.Ready = new(false)
			}
		}
	}
}
