package hub

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// tokenGrace is how long older tokens outlive the worker's switch to a new one, for requests under way.
const tokenGrace = 10 * time.Second

// rotateTokens keeps a worker's credential fresh, and returns how soon it must run again.
// Tokens do not expire, and one is revoked only after the worker has shown that it
// uses a newer, so no outage can lock the worker out.
func (h *hub) rotateTokens(ctx context.Context, project *v1alpha1.Project, c *v1alpha1.Cluster, lease *coordinationv1.Lease, now time.Time) (time.Duration, error) {
	tokens, err := h.tokensOf(ctx, c)
	if err != nil {
		return time.Hour, err
	}
	// A Secret that has not been used to join must stay valid, and a second token means a rotation under way.
	number, due := 0, time.Hour
	if len(tokens) == 1 && c.Status.Reported {
		number = tokenNumber(&tokens[0]) + 1
		due = tokens[0].CreationTimestamp.Add(project.Spec.CredentialRotationInterval.Duration).Sub(now)
	}
	if len(tokens) == 0 || due <= 0 {
		token := corev1.Secret{ObjectMeta: forWorker(project.Name, c, c.Status.Namespace, tokenName(number)), Type: corev1.SecretTypeServiceAccountToken}
		token.Annotations = map[string]string{corev1.ServiceAccountNameKey: workerAccount}
		if err := kube.Apply(ctx, h.managed.GetClient(), &token); err != nil {
			return time.Hour, err
		}
		tokens, due = append(tokens, token), time.Hour
	}

	pending := client.ObjectKeyFromObject(&tokens[len(tokens)-1])
	tokens = slices.DeleteFunc(tokens, func(token corev1.Secret) bool { return len(token.Data[corev1.ServiceAccountTokenKey]) == 0 })
	if len(tokens) == 0 {
		return due, kube.Waitf("NoToken", "Secret %s has no token yet; if this lasts, check the hub's kube-controller-manager", pending)
	}
	newest, older := &tokens[len(tokens)-1], tokens[:len(tokens)-1]
	if err := h.publishCredential(ctx, project.Name, c, newest); err != nil {
		return due, err
	}
	if len(older) == 0 || lease.Annotations[v1alpha1.AnnotationToken] != kube.Digest(string(newest.Data[corev1.ServiceAccountTokenKey])) {
		c.Status.TokenConfirmedAt = nil
		return due, nil
	}
	if c.Status.TokenConfirmedAt == nil {
		c.Status.TokenConfirmedAt = new(metav1.NewTime(now).Rfc3339Copy())
	}
	if wait := c.Status.TokenConfirmedAt.Add(h.opts.tokenGrace).Sub(now); wait > 0 {
		return wait, nil
	}
	for i := range older {
		if err := kube.Delete(ctx, h, &older[i]); err != nil {
			return due, err
		}
	}
	h.recorder.Eventf(c, nil, corev1.EventTypeNormal, "CredentialRotated", "Rotate", "the worker uses a new token, and the older ones are revoked")
	return due, nil
}

// tokensOf returns the Secrets that hold a worker's tokens, oldest first.
func (h *hub) tokensOf(ctx context.Context, c *v1alpha1.Cluster) ([]corev1.Secret, error) {
	var secrets corev1.SecretList
	if err := h.managed.GetClient().List(ctx, &secrets, client.InNamespace(c.Status.Namespace)); err != nil {
		return nil, err
	}
	tokens := slices.DeleteFunc(secrets.Items, func(s corev1.Secret) bool { return s.Type != corev1.SecretTypeServiceAccountToken })
	slices.SortFunc(tokens, func(a, b corev1.Secret) int { return cmp.Compare(tokenNumber(&a), tokenNumber(&b)) })
	return tokens, nil
}

// tokenName numbers tokens, so that a pass over a stale cache makes the same one again and not another.
func tokenName(number int) string {
	if number == 0 {
		return workerAccount
	}
	return workerAccount + "-" + strconv.Itoa(number)
}

func tokenNumber(token *corev1.Secret) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(token.Name, workerAccount+"-")) // zero for the first
	return number
}
