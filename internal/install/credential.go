package install

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// credential is the data of a worker's Secret, on the hub or on the worker.
type credential map[string][]byte

var credentialKeys = []string{
	v1alpha1.CredentialEndpoint, v1alpha1.CredentialCA, v1alpha1.CredentialToken, v1alpha1.CredentialNamespace,
	v1alpha1.CredentialProject, v1alpha1.CredentialCluster, v1alpha1.CredentialHubID,
}

func (c credential) member() Member {
	return Member{Project: string(c[v1alpha1.CredentialProject]), Name: string(c[v1alpha1.CredentialCluster])}
}

func (c credential) hubID() string    { return string(c[v1alpha1.CredentialHubID]) }
func (c credential) endpoint() string { return string(c[v1alpha1.CredentialEndpoint]) }

// issuedFor reports whether the credential came from this very object: every hub ID starts with its Cluster's UID.
func (c credential) issuedFor(cluster *v1alpha1.Cluster) bool {
	return strings.HasPrefix(c.hubID(), string(cluster.UID))
}

// standsFor reports whether a Cluster on the hub is this worker's, or nobody's yet. A Cluster that was restored
// has a new UID, and a worker may have lost its Secret, but a gateway's public key still tells whose report it holds.
func standsFor(ctx context.Context, cluster *v1alpha1.Cluster, worker *remote.Cluster, held credential) (bool, error) {
	if !cluster.Status.Reported || held.issuedFor(cluster) {
		return true, nil
	}
	nodes, err := sliceNodes(ctx, worker)
	for _, node := range nodes {
		for _, lane := range node.Spec.Lanes {
			if slices.ContainsFunc(cluster.Status.Gateways, func(g v1alpha1.LaneEndpoint) bool { return g.PublicKey == lane.PublicKey }) {
				return true, nil
			}
		}
	}
	return false, err
}

// issuedCredential reloads cluster, and reads the Secret that it names.
func issuedCredential(ctx context.Context, hub *remote.Cluster, cluster *v1alpha1.Cluster) (credential, error) {
	if err := hub.Ready(ctx, cluster); cluster.Status.SecretName == "" {
		return nil, orElse(err, "the Cluster names no Secret")
	}
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Status.SecretName}
	if err := hub.Get(ctx, key, &secret); apierrors.IsForbidden(err) {
		// Not wrapped, which would end the wait: a user gets this right a moment after the Secret is named.
		return nil, fmt.Errorf("you may not read Secret %s; that takes one of the project's read-write users", key)
	} else if err != nil {
		return nil, fmt.Errorf("read Secret %s: %w", key, err)
	}
	for _, field := range credentialKeys {
		if _, ok := secret.Data[field]; !ok {
			return nil, fmt.Errorf("the Secret %s has no key %s", key, field)
		}
	}
	if issued := credential(secret.Data); issued.issuedFor(cluster) {
		return issued, nil
	}
	return nil, fmt.Errorf("the Secret %s is still that of an earlier Cluster", key)
}

func systemSecret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: name}}
}

func hubSecret() *corev1.Secret { return systemSecret(v1alpha1.HubSecretName) }

// heldCredential returns nil if the worker has joined no hub.
func heldCredential(ctx context.Context, worker *remote.Cluster) (credential, error) {
	secret := hubSecret()
	if err := worker.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("read the hub's credential in %s: %w", worker.Context, err)
	}
	return secret.Data, nil
}

// saveCredential also drops any other token that the worker has saved, which a restored hub would not know.
func saveCredential(ctx context.Context, worker *remote.Cluster, issued credential) error {
	secret := hubSecret()
	_, err := controllerutil.CreateOrUpdate(ctx, worker, secret, func() error {
		secret.Data = issued
		return nil
	})
	if err != nil {
		return fmt.Errorf("save the hub's credential in %s: %w", worker.Context, err)
	}
	saved := systemSecret(v1alpha1.SavedTokenName)
	err = worker.Get(ctx, client.ObjectKeyFromObject(saved), saved)
	if err == nil && !bytes.Equal(saved.Data[v1alpha1.CredentialToken], issued[v1alpha1.CredentialToken]) {
		err = kube.Delete(ctx, worker, saved)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("drop the earlier token in %s: %w", worker.Context, err)
	}
	return nil
}
