// Package provision says which objects a Gateway needs: a ServiceAccount, a
// Deployment of proxies, a Service and, to reach other clusters, a SliceGrant.
// It only builds them; the gateway package writes them.
//
// The pod template depends on neither listeners nor routes, which reach a
// running proxy as data. So changing them restarts no pod.
package provision

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

const (
	labelName = "app.kubernetes.io/name"
	// annotationGateway names the Gateway of a SliceGrant, since no owner reference can cross namespaces.
	annotationGateway = "skein.dev/gateway"
)

// Name returns the name of a Gateway's ServiceAccount, Deployment and Service.
// It starts with a letter, as a Service's must and a Gateway's need not.
func Name(gateway string) string { return kube.UniqueName("skein", gateway) }

// Username returns who a Gateway's proxies are to the API server.
func Username(gateway types.NamespacedName) string {
	return "system:serviceaccount:" + gateway.Namespace + ":" + Name(gateway.Name)
}

// ServiceAccount returns the proxies' identity. It has no rights.
func ServiceAccount(gw *gatewayv1.Gateway) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: ownedMeta(gw), AutomountServiceAccountToken: new(false)}
}

// Service returns the Service that gives the Gateway its address.
func Service(gw *gatewayv1.Gateway, ports []int32) *corev1.Service {
	svc := &corev1.Service{
		ObjectMeta: ownedMeta(gw),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Selector: selector(gw)},
	}
	for _, port := range ports {
		svc.Spec.Ports = append(svc.Spec.Ports, corev1.ServicePort{
			Name:       fmt.Sprintf("port-%d", port),
			Protocol:   corev1.ProtocolTCP,
			Port:       port,
			TargetPort: intstr.FromInt32(port),
		})
	}
	return svc
}

// Addresses returns a Service's addresses as a Gateway's status lists them.
func Addresses(svc *corev1.Service) []gatewayv1.GatewayStatusAddress {
	const maxAddresses = 16 // of the CRD
	var addresses []gatewayv1.GatewayStatusAddress
	for _, ingress := range svc.Status.LoadBalancer.Ingress {
		switch {
		case ingress.IP != "":
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: ingress.IP})
		case ingress.Hostname != "":
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.HostnameAddressType), Value: ingress.Hostname})
		}
	}
	return addresses[:min(len(addresses), maxAddresses)]
}

// GrantKey returns where a Gateway's SliceGrant is.
func GrantKey(gateway types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: v1alpha1.SystemNamespace, Name: kube.UniqueName("gateway", gateway.Namespace, gateway.Name)}
}

// Grant returns the SliceGrant that lets the proxies reach the ServiceImports of some namespaces.
// It is in Skein's namespace, so it takes none of the labels and annotations that the Gateway asks for.
func Grant(gw *gatewayv1.Gateway, importNamespaces []string) *v1alpha1.SliceGrant {
	gateway := types.NamespacedName{Namespace: gw.Namespace, Name: gw.Name}
	key := GrantKey(gateway)
	grant := &v1alpha1.SliceGrant{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   key.Namespace,
			Name:        key.Name,
			Labels:      map[string]string{},
			Annotations: map[string]string{annotationGateway: gateway.String()},
		},
		Spec: v1alpha1.SliceGrantSpec{Namespace: gw.Namespace, ServiceAccountName: Name(gw.Name), ImportNamespaces: importNamespaces},
	}
	markFor(gw, &grant.ObjectMeta)
	return grant
}

// GatewayOf returns the Gateway that a SliceGrant was made for, if there is one.
func GatewayOf(grant metav1.Object) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(grant.GetAnnotations()[annotationGateway], "/")
	gateway := types.NamespacedName{Namespace: namespace, Name: name}
	return gateway, GrantKey(gateway) == types.NamespacedName{Namespace: grant.GetNamespace(), Name: grant.GetName()}
}

func selector(gw *gatewayv1.Gateway) map[string]string {
	return map[string]string{labelName: Name(gw.Name), v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}
}

func ownedMeta(gw *gatewayv1.Gateway) metav1.ObjectMeta {
	m := commonMeta(gw)
	m.Namespace, m.Name = gw.Namespace, Name(gw.Name)
	m.OwnerReferences = kube.ControlledBy(gw, schema.GroupVersion(gatewayv1.GroupVersion).WithKind("Gateway"))
	return m
}

// commonMeta returns the labels and annotations of spec.infrastructure, with Skein's own on top.
func commonMeta(gw *gatewayv1.Gateway) metav1.ObjectMeta {
	m := metav1.ObjectMeta{Labels: map[string]string{}, Annotations: map[string]string{}}
	if infra := gw.Spec.Infrastructure; infra != nil {
		for key, value := range infra.Labels {
			m.Labels[string(key)] = string(value)
		}
		for key, value := range infra.Annotations {
			m.Annotations[string(key)] = string(value)
		}
	}
	markFor(gw, &m)
	return m
}

func markFor(gw *gatewayv1.Gateway, m *metav1.ObjectMeta) {
	maps.Copy(m.Labels, selector(gw))
	if len(gw.Name) <= validation.LabelValueMaxLength {
		m.Labels[gatewayv1.GatewayNameLabelKey] = gw.Name
	} else {
		delete(m.Labels, gatewayv1.GatewayNameLabelKey)
		m.Annotations[gatewayv1.GatewayNameLabelKey] = gw.Name
	}
}
