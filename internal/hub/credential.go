package hub

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// workerAccount names the account, role, binding and token in each worker's namespace.
const workerAccount = "worker"

// workerRules let a worker read its orders and write its reports, and nothing else.
func workerRules() []rbacv1.PolicyRule {
	skein := []string{v1alpha1.GroupVersion.Group}
	return []rbacv1.PolicyRule{
		{APIGroups: skein, Resources: []string{"workerorders", "workersliceconfigs", "workerslicegateways", "workerserviceimports"}, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: skein, Resources: []string{"workerreports", "serviceexportconfigs"}, Verbs: []string{"get", "list", "watch", "create", "patch", "delete"}},
		{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, ResourceNames: []string{v1alpha1.ReportName}, Verbs: []string{"create", "patch"}},
	}
}

func workerNamespace(c *v1alpha1.Cluster) string { return kube.UniqueName(c.Namespace, c.Name) }

// issueCredential gives a worker a namespace and a token that is good there only.
// The token does not expire, so no outage can lock the worker out.
func (h *hub) issueCredential(ctx context.Context, project string, c *v1alpha1.Cluster) error {
	named := func(namespace, name string) metav1.ObjectMeta {
		labels := map[string]string{v1alpha1.LabelProject: project, v1alpha1.LabelCluster: c.Name}
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
	}
	namespace := workerNamespace(c)
	if err := h.applyNamespace(ctx, &corev1.Namespace{ObjectMeta: named("", namespace)}); err != nil {
		return err
	}
	c.Status.Namespace = namespace

	for _, obj := range []client.Object{
		&corev1.ServiceAccount{ObjectMeta: named(namespace, workerAccount)},
		&rbacv1.Role{ObjectMeta: named(namespace, workerAccount), Rules: workerRules()},
		&rbacv1.RoleBinding{
			ObjectMeta: named(namespace, workerAccount),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: workerAccount},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: workerAccount}},
		},
	} {
		if err := kube.Apply(ctx, h, obj); err != nil {
			return err
		}
	}

	token := &corev1.Secret{ObjectMeta: named(namespace, workerAccount), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: workerAccount}
	if err := kube.Apply(ctx, h.managed.GetClient(), token); err != nil {
		return err
	}
	if len(token.Data[corev1.ServiceAccountTokenKey]) == 0 {
		return kube.Waitf("NoToken", "Secret %s has no token yet; if this lasts, check the hub's kube-controller-manager", client.ObjectKeyFromObject(token))
	}

	credential := &corev1.Secret{ObjectMeta: named(c.Namespace, "skein-worker-"+c.Name), Data: map[string][]byte{
		v1alpha1.CredentialEndpoint:  []byte(h.endpoint),
		v1alpha1.CredentialCA:        token.Data[corev1.ServiceAccountRootCAKey],
		v1alpha1.CredentialToken:     token.Data[corev1.ServiceAccountTokenKey],
		v1alpha1.CredentialNamespace: []byte(namespace),
		v1alpha1.CredentialProject:   []byte(project),
		v1alpha1.CredentialCluster:   []byte(c.Name),
		v1alpha1.CredentialHubID:     []byte(c.UID),
	}}
	credential.OwnerReferences = kube.ControlledBy(c, v1alpha1.GroupVersion.WithKind("Cluster"))
	if err := kube.Apply(ctx, h.managed.GetClient(), credential); err != nil {
		return err
	}
	c.Status.SecretName = credential.Name
	return nil
}

// advertisedEndpoint returns the URL behind the Service `kubernetes`.
func (h *hub) advertisedEndpoint(ctx context.Context) (string, error) {
	const fix = "set the chart value hub.endpoint"
	var slice discoveryv1.EndpointSlice
	if err := h.live.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &slice); err != nil {
		return "", fmt.Errorf("find the API server's address (or %s): %w", fix, err)
	}
	var addresses []string
	for _, endpoint := range slice.Endpoints {
		addresses = append(addresses, endpoint.Addresses...)
	}
	if len(addresses) == 0 || len(slice.Ports) == 0 || slice.Ports[0].Port == nil {
		return "", errors.New("the API server advertises no address; " + fix)
	}
	return "https://" + net.JoinHostPort(slices.Min(addresses), strconv.Itoa(int(*slice.Ports[0].Port))), nil
}
