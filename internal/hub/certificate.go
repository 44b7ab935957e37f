package hub

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// webhookName is the chart's ValidatingWebhookConfiguration.
	webhookName = "skein-hub"
	// webhookService is the chart's Service for the webhook, and the Secret that holds its certificate.
	webhookService = "skein-webhook"

	certificateLife = 10 * 365 * 24 * time.Hour
	renewalMargin   = 365 * 24 * time.Hour
)

// servingCertificate is the webhook's self-signed certificate. Every replica keeps
// it: the first to write the Secret decides, and the others load what it wrote.
type servingCertificate struct {
	hub     *hub
	current atomic.Pointer[tls.Certificate]
}

func (s *servingCertificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := s.current.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

func (s *servingCertificate) watch(mgr ctrl.Manager) error {
	key, cache := kube.SystemKey(webhookService), s.hub.managed.GetCache()
	isOurs := predicate.NewPredicateFuncs(func(obj client.Object) bool { return client.ObjectKeyFromObject(obj) == key })
	var start kube.Trigger
	start.Fire(key)
	return errors.Join(
		mgr.AddReadyzCheck("webhook", func(*http.Request) error {
			_, err := s.get(nil)
			return err
		}),
		ctrl.NewControllerManagedBy(mgr).Named("hub-certificate").
			WithOptions(controller.Options{NeedLeaderElection: new(false)}).
			WatchesRawSource(&start).
			WatchesRawSource(source.Kind[client.Object](cache, &corev1.Secret{}, kube.Enqueue(key), isOurs)).
			WatchesRawSource(source.Kind[client.Object](cache, &admissionregistrationv1.ValidatingWebhookConfiguration{}, kube.Enqueue(key))).
			Complete(s))
}

// Reconcile loads the certificate, and makes the API server trust it.
func (s *servingCertificate) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	secret, err := s.secret(ctx, req.NamespacedName)
	if err != nil {
		return kube.Retry(err)
	}
	certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return kube.Retry(err)
	}
	if err := s.trust(ctx, secret.Data[corev1.TLSCertKey]); err != nil {
		return kube.Retry(err)
	}
	s.current.Store(&certificate)
	return reconcile.Result{RequeueAfter: 24 * time.Hour}, nil
}

// secret returns the Secret, with a new certificate if it had none that will last.
func (s *servingCertificate) secret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: corev1.SecretTypeTLS}
	if err := s.hub.live.Get(ctx, key, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err == nil && time.Until(pair.Leaf.NotAfter) > renewalMargin {
		return secret, nil
	}
	patch := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.LabelManagedBy, v1alpha1.ManagedBy)
	var err error
	if secret.Data, err = selfSigned(key.Name + "." + key.Namespace + ".svc"); err != nil {
		return nil, fmt.Errorf("make the webhook's certificate: %w", err)
	}
	if secret.UID != "" {
		return secret, s.hub.Patch(ctx, secret, patch)
	}
	if err = s.hub.Create(ctx, secret); apierrors.IsAlreadyExists(err) {
		return secret, s.hub.live.Get(ctx, key, secret)
	}
	return secret, err
}

func (s *servingCertificate) trust(ctx context.Context, bundle []byte) error {
	var config admissionregistrationv1.ValidatingWebhookConfiguration
	if err := s.hub.live.Get(ctx, client.ObjectKey{Name: webhookName}, &config); err != nil {
		return client.IgnoreNotFound(err)
	}
	patch, stale := client.StrategicMergeFrom(config.DeepCopy(), client.MergeFromWithOptimisticLock{}), false
	for i := range config.Webhooks {
		stale = stale || !bytes.Equal(config.Webhooks[i].ClientConfig.CABundle, bundle)
		config.Webhooks[i].ClientConfig.CABundle = bundle
	}
	if !stale {
		return nil
	}
	return s.hub.Patch(ctx, &config, patch)
}

// selfSigned returns the data of a TLS Secret for one host name.
func selfSigned(host string) (map[string][]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: host},
		DNSNames:    []string{host},
		NotBefore:   time.Now().Add(-time.Hour), // the API server's clock may be behind
		NotAfter:    time.Now().Add(certificateLife),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{
		corev1.TLSCertKey:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, nil
}
