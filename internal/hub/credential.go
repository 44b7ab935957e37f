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
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// workerAccount names the account, role, binding and first token in each worker's namespace.
const workerAccount = "worker"

// workerRules let a worker read its orders and write its reports, and nothing else.
func workerRules() []rbacv1.PolicyRule {
	skein := []string{v1alpha1.GroupVersion.Group}
	return []rbacv1.PolicyRule{
		{APIGroups: skein, Resources: []string{"workerorders", "workersliceconfigs", "workerslicegateways", "workerserviceimports"}, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: skein, Resources: []string{"workerreports", "serviceexportconfigs"}, Verbs: []string{"get", "list", "watch", "create", "patch", "delete"}},
		{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, ResourceNames: []string{v1alpha1.ReportName}, Verbs: []string{"create", "patch"}},
		{APIGroups: []string{corev1.GroupName}, Resources: []string{"secrets"}, ResourceNames: []string{v1alpha1.OfferedTokenName}, Verbs: []string{"get"}},
	}
}

func workerNamespace(c *v1alpha1.Cluster) string { return kube.UniqueName(c.Namespace, c.Name) }

// forWorker returns the metadata of an object that the hub makes for a worker.
func forWorker(project string, c *v1alpha1.Cluster, namespace, name string) metav1.ObjectMeta {
	labels := map[string]string{v1alpha1.LabelProject: project, v1alpha1.LabelCluster: c.Name}
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
}

// houseWorker gives a worker a namespace, and an account that is good there only.
func (h *hub) houseWorker(ctx context.Context, project *v1alpha1.Project, c *v1alpha1.Cluster) error {
	namespace := workerNamespace(c)
	var existing corev1.Namespace
	if err := h.Get(ctx, client.ObjectKey{Name: namespace}, &existing); client.IgnoreNotFound(err) != nil {
		return err
	}
	if owner := existing.Labels[v1alpha1.LabelProject]; owner != "" && owner != project.Name {
		return kube.Waitf("NameTaken", "namespace %s belongs to another project; give the Cluster another name", namespace)
	}
	if err := h.applyNamespace(ctx, &corev1.Namespace{ObjectMeta: forWorker(project.Name, c, "", namespace)}); err != nil {
		return err
	}
	c.Status.Namespace = namespace

	worker := forWorker(project.Name, c, namespace, workerAccount)
	if err := kube.Apply(ctx, h, &corev1.ServiceAccount{ObjectMeta: *worker.DeepCopy()}); err != nil {
		return err
	}
	if err := h.grant(ctx, worker, workerRules(), accounts(namespace, workerAccount)); err != nil {
		return err
	}
	return h.grant(ctx, forWorker(project.Name, c, namespace, onlookerRole), onlookerRules(), allUsers(project))
}

// publishCredential puts a token where the worker looks for a new one, and in the Secret that joins it.
func (h *hub) publishCredential(ctx context.Context, project string, c *v1alpha1.Cluster, token *corev1.Secret) error {
	offer := &corev1.Secret{
		ObjectMeta: forWorker(project, c, c.Status.Namespace, v1alpha1.OfferedTokenName),
		Data:       map[string][]byte{v1alpha1.CredentialToken: token.Data[corev1.ServiceAccountTokenKey]},
	}
	if err := kube.Apply(ctx, h.managed.GetClient(), offer); err != nil {
		return err
	}
	credential := &corev1.Secret{ObjectMeta: forWorker(project, c, c.Namespace, "skein-worker-"+c.Name), Data: map[string][]byte{
		v1alpha1.CredentialEndpoint:  []byte(h.opts.Endpoint),
		v1alpha1.CredentialCA:        token.Data[corev1.ServiceAccountRootCAKey],
		v1alpha1.CredentialToken:     token.Data[corev1.ServiceAccountTokenKey],
		v1alpha1.CredentialNamespace: []byte(c.Status.Namespace),
		v1alpha1.CredentialProject:   []byte(project),
		v1alpha1.CredentialCluster:   []byte(c.Name),
		v1alpha1.CredentialHubID:     []byte(plan.HubID(c)),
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
