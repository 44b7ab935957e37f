package gateway

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// certificateKey is the Secret with the stream's certificate. Proxies pin the
// certificate through their pod template, so deleting the Secret rotates it:
// the leader makes another, and the proxies roll.
var certificateKey = client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: "skein-gateway-tls"}

var isCertificate = builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool {
	return client.ObjectKeyFromObject(obj) == certificateKey
}))

// setupCertificate has the leader make the Secret whenever it is missing.
func setupCertificate(mgr ctrl.Manager) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).
		Named("gateway-certificate").
		For(&corev1.Secret{}, isCertificate).
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error {
			q.Add(ctrl.Request{NamespacedName: certificateKey})
			return nil
		})).
		Complete(reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
			return ctrl.Result{}, ensureCertificate(ctx, c)
		}))
}

func ensureCertificate(ctx context.Context, c client.Client) error {
	if err := c.Get(ctx, certificateKey, &corev1.Secret{}); !apierrors.IsNotFound(err) {
		return err
	}
	secret, err := newCertificate()
	if err != nil {
		return fmt.Errorf("make the stream's certificate: %w", err)
	}
	// Create and not apply, so that a stale cache cannot replace a certificate in use.
	if err := c.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("create Secret %s: %w", certificateKey, err)
	}
	return nil
}

func newCertificate() (*corev1.Secret, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: routing.OperatorHost},
		DNSNames:    []string{routing.OperatorHost},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		NotBefore:   time.Now().Add(-24 * time.Hour),
		// No expiry (RFC 5280, 4.1.2.5): a pinned certificate gains nothing from one but an outage.
		NotAfter: time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: certificateKey.Namespace,
			Name:      certificateKey.Name,
			Labels:    map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy},
		},
		Type:      corev1.SecretTypeTLS,
		Immutable: new(true),
		Data: map[string][]byte{
			corev1.TLSCertKey:       certificatePEM(certificate),
			corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		},
	}, nil
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func loadCertificate(ctx context.Context, c client.Reader) (*tls.Certificate, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, certificateKey, &secret); err != nil {
		return nil, fmt.Errorf("read the stream's certificate: %w", err)
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, fmt.Errorf("read Secret %s: %w; delete it, and Skein makes another", certificateKey, err)
	}
	return &pair, nil
}
