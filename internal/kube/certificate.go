package kube

import (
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

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	certificateLife = 10 * 365 * 24 * time.Hour
	renewalMargin   = 365 * 24 * time.Hour
)

// ServingCertificate is the self-signed certificate of a Service that the API server calls.
// Every replica keeps it: the first to write the Secret decides, and the others load what it wrote.
type ServingCertificate struct {
	// Service names the Service in Skein's namespace, and the Secret that holds its certificate.
	Service string
	// Trust makes the API server trust the certificate, which it is given in PEM.
	Trust func(ctx context.Context, bundle []byte) error

	writer  client.Writer
	live    client.Reader
	current atomic.Pointer[tls.Certificate]
}

// Get is for [tls.Config.GetCertificate].
func (s *ServingCertificate) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := s.current.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, fmt.Errorf("%s has no certificate yet", s.Service)
}

// Keep adds the certificate's controller to a manager, which is not ready until there is a certificate.
// The cache must see the Secret, and the object that Trust writes to, which is of the same kind as truster.
func (s *ServingCertificate) Keep(mgr ctrl.Manager, view cache.Cache, truster client.Object) error {
	s.writer, s.live = mgr.GetClient(), mgr.GetAPIReader()
	key := SystemKey(s.Service)
	isOurs := predicate.NewPredicateFuncs(func(obj client.Object) bool { return client.ObjectKeyFromObject(obj) == key })
	var start Trigger
	start.Fire(key)
	return errors.Join(
		mgr.AddReadyzCheck(s.Service, func(*http.Request) error {
			_, err := s.Get(nil)
			return err
		}),
		ctrl.NewControllerManagedBy(mgr).Named(s.Service+"-certificate").
			WithOptions(controller.Options{NeedLeaderElection: new(false)}).
			WatchesRawSource(&start).
			WatchesRawSource(source.Kind[client.Object](view, &corev1.Secret{}, Enqueue(key), isOurs)).
			WatchesRawSource(source.Kind(view, truster, Enqueue(key))).
			Complete(reconcile.Func(s.load)))
}

// load reads the certificate, and makes the API server trust it.
func (s *ServingCertificate) load(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	secret, err := s.secret(ctx, req.NamespacedName)
	if err != nil {
		return Retry(err)
	}
	certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return Retry(err)
	}
	if err := s.Trust(ctx, secret.Data[corev1.TLSCertKey]); err != nil {
		return Retry(err)
	}
	s.current.Store(&certificate)
	return reconcile.Result{RequeueAfter: 24 * time.Hour}, nil
}

// secret returns the Secret, with a new certificate if it had none that will last.
func (s *ServingCertificate) secret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: corev1.SecretTypeTLS}
	if err := s.live.Get(ctx, key, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err == nil && time.Until(pair.Leaf.NotAfter) > renewalMargin {
		return secret, nil
	}
	patch := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.LabelManagedBy, v1alpha1.ManagedBy)
	var err error
	if secret.Data, err = selfSigned(key.Name + "." + key.Namespace + ".svc"); err != nil {
		return nil, fmt.Errorf("make a certificate for %s: %w", s.Service, err)
	}
	if secret.UID != "" {
		return secret, s.writer.Patch(ctx, secret, patch)
	}
	if err = s.writer.Create(ctx, secret); apierrors.IsAlreadyExists(err) {
		return secret, s.live.Get(ctx, key, secret)
	}
	return secret, err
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
