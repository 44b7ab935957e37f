package announce

import (
	"context"
	"crypto/ed25519"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/discovery/handshake"
	"github.com/skein-project/skein/internal/discovery/identity"
	"github.com/skein-project/skein/internal/discovery/token"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// The chart puts discovery.token in this field of this Secret.
	tokenSecret = "skein-join-token"
	tokenField  = "token"

	// spentPrefix and a token's name make an annotation of the identity's Secret, which outlives the credential.
	spentPrefix = "spent.skein.dev/"
)

// store is a [handshake.Store] in the cluster's Secrets.
type store struct{ cluster.Cluster }

func (s store) Key(ctx context.Context) (ed25519.PrivateKey, error) { return identity.Key(ctx, s) }

func (s store) Token(ctx context.Context) (token.Token, error) {
	secret := systemSecret(tokenSecret)
	if err := s.GetClient().Get(ctx, kube.SystemKey(tokenSecret), secret); client.IgnoreNotFound(err) != nil {
		return token.Token{}, err
	}
	t, err := token.Parse(string(secret.Data[tokenField]))
	if err != nil {
		return t, kube.Waitf("BadToken", "discovery.token: %v", err)
	}
	return t, nil
}

// Standing reads past the cache, because a hub asks again the moment that it has delivered.
// A member spends whatever token it has for its project, however it joined, or leaving would undo itself.
func (s store) Standing(ctx context.Context, t token.Token) (handshake.Standing, error) {
	credential, self := systemSecret(v1alpha1.HubSecretName), systemSecret(identity.SecretName)
	for _, secret := range []*corev1.Secret{credential, self} {
		if err := s.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
			return handshake.Standing{}, fmt.Errorf("read Secret %s: %w", secret.Name, err)
		}
	}
	name := token.Name(t.PublicKey())
	standing := handshake.Standing{Held: handshake.Credential(credential.Data).Membership(), Spent: metav1.HasAnnotation(self.ObjectMeta, spentPrefix+name)}
	if !standing.Spent && standing.Held.Project == t.Project {
		standing.Spent = true
		return standing, s.spend(ctx, name)
	}
	return standing, nil
}

func (s store) Join(ctx context.Context, t token.Token, c handshake.Credential) error {
	// A rotated token that an earlier membership left behind would be tried before the new one.
	if err := s.GetClient().Delete(ctx, systemSecret(v1alpha1.SavedTokenName)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("drop the token of an earlier hub: %w", err)
	}
	secret := systemSecret(v1alpha1.HubSecretName)
	secret.Data = c
	if err := s.GetClient().Create(ctx, secret); apierrors.IsAlreadyExists(err) {
		return handshake.ErrNotFree
	} else if err != nil {
		return fmt.Errorf("save the hub's credential: %w", err)
	}
	return s.spend(ctx, token.Name(t.PublicKey()))
}

func (s store) spend(ctx context.Context, name string) error {
	self := systemSecret(identity.SecretName)
	patch := client.MergeFrom(self.DeepCopy())
	self.Annotations = map[string]string{spentPrefix + name: "true"}
	if err := s.GetClient().Patch(ctx, self, patch); err != nil {
		return fmt.Errorf("mark the join token as spent: %w", err)
	}
	return nil
}

func systemSecret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: inSystem(name)} }

func inSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: name}
}
