// Package provision says which objects a Gateway needs. It only builds them,
// from a [Plan]; the gateway package writes them.
//
// The pod template depends on neither listeners, routes nor nginx's settings,
// which reach a running proxy as data. So changing them restarts no pod.
package provision

import (
	"maps"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// LabelName holds [Name] on each of a Gateway's objects.
	LabelName = "app.kubernetes.io/name"
	// annotationGateway names the Gateway of a SliceGrant, since no owner reference can cross namespaces.
	annotationGateway = "skein.dev/gateway"
)

// Plan is all that a Gateway's objects depend on.
type Plan struct {
	Config
	Gateway *gatewayv1.Gateway
	// Account is the UID of the proxies' ServiceAccount.
	Account types.UID
	// Parameters are the sum of its NginxProxies.
	Parameters v1alpha1.NginxProxySpec
	Ports      []routing.Port
	// Addresses are those that it asks for.
	Addresses []netip.Addr
}

// Name returns the name of a Gateway's objects, but for its pull secrets and its grant.
// It starts with a letter, as a Service's must and a Gateway's need not.
func Name(gateway string) string { return kube.UniqueName("skein", gateway) }

// Username returns who a Gateway's proxies are to the API server.
func Username(gateway types.NamespacedName) string {
	return "system:serviceaccount:" + gateway.Namespace + ":" + Name(gateway.Name)
}

// ServiceAccount returns the proxies' identity. It has no rights, but for those of [Plan.Role].
func ServiceAccount(gw *gatewayv1.Gateway) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: ownedMeta(gw), AutomountServiceAccountToken: new(false)}
}

// Role returns the right to use one of OpenShift's SecurityContextConstraints, and its binding. Both are nil if none is configured.
func (p Plan) Role() (*rbacv1.Role, *rbacv1.RoleBinding) {
	if p.SCC == "" {
		return nil, nil
	}
	role := &rbacv1.Role{ObjectMeta: ownedMeta(p.Gateway), Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"security.openshift.io"}, Resources: []string{"securitycontextconstraints"}, ResourceNames: []string{p.SCC}, Verbs: []string{"use"},
	}}}
	return role, &rbacv1.RoleBinding{
		ObjectMeta: ownedMeta(p.Gateway),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: role.Namespace, Name: role.Name}},
	}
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
	return map[string]string{LabelName: Name(gw.Name), v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}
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
			// Kubernetes' own controllers write these, and would fight over them for ever.
			if !strings.HasPrefix(string(key), "deployment.kubernetes.io/") && key != "deprecated.daemonset.template.generation" {
				m.Annotations[string(key)] = string(value)
			}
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
