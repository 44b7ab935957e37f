package provision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// annotationClass holds the loadBalancerClass that Skein asked for, which tells it from one that a webhook gave.
const annotationClass = "skein.dev/load-balancer-class"

// Service returns the Service that gives the Gateway its address. It never has
// externalIPs, with which a Gateway's author could take the traffic of any address.
func (p Plan) Service() (*corev1.Service, error) {
	spec := ptr.Deref(p.kubernetes().Service, v1alpha1.ProxyService{})
	svc := &corev1.Service{
		ObjectMeta: ownedMeta(p.Gateway),
		Spec:       corev1.ServiceSpec{Type: cmp.Or(spec.Type, corev1.ServiceTypeLoadBalancer), Selector: selector(p.Gateway)},
	}
	if svc.Spec.Type == corev1.ServiceTypeClusterIP {
		spec.NodePorts, spec.ExternalTrafficPolicy = nil, ""
	}
	svc.Spec.ExternalTrafficPolicy = spec.ExternalTrafficPolicy
	for _, port := range p.Ports {
		svc.Spec.Ports = append(svc.Spec.Ports, servicePort(port, spec.NodePorts))
	}
	if svc.Spec.Type == corev1.ServiceTypeLoadBalancer {
		p.askLoadBalancer(&svc.Spec, spec)
	}
	setFamily(&svc.Spec, p.Parameters.IPFamily)

	svc, err := patched(svc, "service", spec.Patches)
	if err != nil {
		return nil, err
	}
	if delete(svc.Annotations, annotationClass); svc.Spec.LoadBalancerClass != nil {
		metav1.SetMetaDataAnnotation(&svc.ObjectMeta, annotationClass, *svc.Spec.LoadBalancerClass)
	}
	return svc, nil
}

func servicePort(port routing.Port, fixed []v1alpha1.ProxyNodePort) corev1.ServicePort {
	out := corev1.ServicePort{Name: fmt.Sprintf("port-%d", port.Number), Protocol: corev1.ProtocolTCP, Port: port.Number, TargetPort: intstr.FromInt32(port.Number)}
	if port.Protocol == routing.UDP {
		out.Name, out.Protocol = out.Name+"-udp", corev1.ProtocolUDP
	}
	if i := slices.IndexFunc(fixed, func(n v1alpha1.ProxyNodePort) bool { return int32(n.ListenerPort) == port.Number }); i >= 0 {
		out.NodePort = int32(fixed[i].Port)
	}
	return out
}

func (p Plan) askLoadBalancer(svc *corev1.ServiceSpec, spec v1alpha1.ProxyService) {
	svc.LoadBalancerIP = strings.TrimSpace(spec.LoadBalancerIP)
	if len(p.Addresses) > 0 {
		svc.LoadBalancerIP = p.Addresses[0].String()
	}
	if class := strings.TrimSpace(spec.LoadBalancerClass); class != "" {
		svc.LoadBalancerClass = &class
	}
	for _, source := range spec.LoadBalancerSourceRanges {
		svc.LoadBalancerSourceRanges = append(svc.LoadBalancerSourceRanges, source.Prefix().String())
	}
}

func setFamily(svc *corev1.ServiceSpec, family v1alpha1.IPFamily) {
	switch family {
	case v1alpha1.IPFamilyDual:
		svc.IPFamilyPolicy = new(corev1.IPFamilyPolicyPreferDualStack)
	case v1alpha1.IPFamilyIPv4:
		svc.IPFamilyPolicy, svc.IPFamilies = new(corev1.IPFamilyPolicySingleStack), []corev1.IPFamily{corev1.IPv4Protocol}
	case v1alpha1.IPFamilyIPv6:
		svc.IPFamilyPolicy, svc.IPFamilies = new(corev1.IPFamilyPolicySingleStack), []corev1.IPFamily{corev1.IPv6Protocol}
	}
}

// ChangesClass reports whether Skein now asks for another loadBalancerClass than the one it asked for, which only a new Service can have.
func ChangesClass(have, want *corev1.Service) bool {
	class := ptr.Deref(want.Spec.LoadBalancerClass, "")
	return have.Spec.Type == corev1.ServiceTypeLoadBalancer && want.Spec.Type == corev1.ServiceTypeLoadBalancer &&
		class != have.Annotations[annotationClass] && class != ptr.Deref(have.Spec.LoadBalancerClass, "")
}

// Addresses returns where a Service takes connections on its listeners' own ports, as a Gateway's status lists them.
func Addresses(svc *corev1.Service) []gatewayv1.GatewayStatusAddress {
	const maxAddresses = 16 // of the CRD
	var addresses []gatewayv1.GatewayStatusAddress
	add := func(kind gatewayv1.AddressType, value string) {
		addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: &kind, Value: value})
	}
	if svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
		for _, ip := range svc.Spec.ClusterIPs {
			if ip != corev1.ClusterIPNone {
				add(gatewayv1.IPAddressType, ip)
			}
		}
		return addresses
	}
	for _, ingress := range svc.Status.LoadBalancer.Ingress {
		switch {
		case ingress.IP != "":
			add(gatewayv1.IPAddressType, ingress.IP)
		case ingress.Hostname != "":
			add(gatewayv1.HostnameAddressType, ingress.Hostname)
		}
	}
	return addresses[:min(len(addresses), maxAddresses)]
}
