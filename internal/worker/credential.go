package worker

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// credential is the contents of the Secret that joins this cluster to a hub.
type credential struct{ endpoint, ca, token, namespace, project, cluster, hubID string }

var errNotJoined = kube.Waitf("NotJoined", "there is no Secret %s, so any orders here are the last ones received; run `skein join`", kube.SystemKey(v1alpha1.HubSecretName))

func (w *worker) credential(ctx context.Context) (credential, error) {
	var secret corev1.Secret
	if err := w.Get(ctx, kube.SystemKey(v1alpha1.HubSecretName), &secret); apierrors.IsNotFound(err) {
		return credential{}, errNotJoined
	} else if err != nil {
		return credential{}, err
	}
	var missing []string
	get := func(key string) string {
		value := strings.TrimSpace(string(secret.Data[key]))
		if value == "" {
			missing = append(missing, key)
		}
		return value
	}
	c := credential{
		endpoint: get(v1alpha1.CredentialEndpoint), ca: get(v1alpha1.CredentialCA), token: get(v1alpha1.CredentialToken),
		namespace: get(v1alpha1.CredentialNamespace), project: get(v1alpha1.CredentialProject),
		cluster: get(v1alpha1.CredentialCluster), hubID: get(v1alpha1.CredentialHubID),
	}
	if len(missing) > 0 {
		return credential{}, badCredential("lacks " + strings.Join(missing, ", "))
	}
	return c, nil
}

func badCredential(what string) error {
	return kube.Waitf("BadCredential", "Secret %s %s; run `skein join`, or copy the whole Secret that the Cluster's status names", kube.SystemKey(v1alpha1.HubSecretName), what)
}

// A rotated token is kept in a Secret of its own, because the first may belong
// to a sync tool that would put the old token back. It is tied to its hub by
// the key savedFor, so that it is never shown to another.
const savedFor = "for"

func (c credential) audience() string { return kube.Digest(c.endpoint, c.ca, c.namespace) }

// savedToken returns the last token that this hub offered, or "".
func (w *worker) savedToken(ctx context.Context, cred credential) string {
	var secret corev1.Secret
	if w.Get(ctx, kube.SystemKey(v1alpha1.SavedTokenName), &secret) != nil || string(secret.Data[savedFor]) != cred.audience() {
		return ""
	}
	return string(secret.Data[v1alpha1.CredentialToken])
}

func (w *worker) saveToken(ctx context.Context, cred credential, token string) error {
	return kube.Apply(ctx, w, &corev1.Secret{ObjectMeta: localMeta(v1alpha1.SavedTokenName), Data: map[string][]byte{
		v1alpha1.CredentialToken: []byte(token),
		savedFor:                 []byte(cred.audience()),
	}})
}

func (w *worker) forgetCredential(ctx context.Context) error {
	var errs []error
	for _, name := range []string{v1alpha1.SavedTokenName, v1alpha1.HubSecretName} {
		errs = append(errs, client.IgnoreNotFound(w.Delete(ctx, &corev1.Secret{ObjectMeta: localMeta(name)})))
	}
	return errors.Join(errs...)
}
