package testenv

import (
	"context"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/internal/kube"
)

// RunTokenController stands in for kube-controller-manager's until the test ends:
// it fills each ServiceAccount token Secret with a token that lasts as long as that Secret.
func (c *Cluster) RunTokenController(t testing.TB) {
	t.Helper()
	mgr, err := ctrl.NewManager(c.Config, ctrl.Options{
		Cache:      cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("type", string(corev1.SecretTypeServiceAccountToken))},
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	Must(t, err)
	Must(t, ctrl.NewControllerManagedBy(mgr).For(&corev1.Secret{}).Complete(reconcile.AsReconciler(mgr.GetClient(), kube.Func[*corev1.Secret](c.fillToken))))
	done := make(chan error, 1)
	go func() { done <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { Must(t, <-done) })
}

func (c *Cluster) fillToken(ctx context.Context, secret *corev1.Secret) (reconcile.Result, error) {
	if len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 {
		return reconcile.Result{}, nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: Named(secret.Namespace, secret.Annotations[corev1.ServiceAccountNameKey])}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Secret", Name: secret.Name, UID: secret.UID},
	}}
	if err := c.SubResource("token").Create(ctx, account, request); err != nil {
		return reconcile.Result{}, err
	}
	secret.Data = map[string][]byte{corev1.ServiceAccountTokenKey: []byte(request.Status.Token), corev1.ServiceAccountRootCAKey: c.Config.CAData}
	return kube.Retry(client.IgnoreNotFound(c.Update(ctx, secret)))
}
