// Package identity keeps the key by which other clusters know this one.
package identity

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/token"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups="",namespace=skein-system,resources=secrets,verbs=list;watch;create
// +kubebuilder:rbac:groups="",namespace=skein-system,resources=secrets,resourceNames=skein-identity,verbs=get

const (
	// SecretName is the Secret, in Skein's namespace, that holds the key.
	SecretName = "skein-identity"
	seedField  = "seed"
)

// Key returns the cluster's key, and makes one if there is none. Of several replicas, the first to write decides.
func Key(ctx context.Context, c cluster.Cluster) (ed25519.PrivateKey, error) {
	name := kube.SystemKey(SecretName)
	secret := &corev1.Secret{}
	err := c.GetClient().Get(ctx, name, secret)
	if apierrors.IsNotFound(err) {
		secret = fresh()
		if err = c.GetClient().Create(ctx, secret); apierrors.IsAlreadyExists(err) {
			secret = &corev1.Secret{}
			err = c.GetAPIReader().Get(ctx, name, secret)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("get this cluster's key from Secret %s: %w", name, err)
	}
	if len(secret.Data[seedField]) != ed25519.SeedSize {
		return nil, kube.Waitf("BadKey", "Secret %s holds no key; restore it, or delete it to give this cluster a new ID", name)
	}
	return ed25519.NewKeyFromSeed(secret.Data[seedField]), nil
}

// ID returns the ID of the cluster that has a key.
func ID(key ed25519.PrivateKey) string { return token.KeyID(key.Public().(ed25519.PublicKey)) }

func fresh() *corev1.Secret {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: SecretName, Labels: map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}},
		Data:       map[string][]byte{seedField: seed},
	}
}
