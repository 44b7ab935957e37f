package kube

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/api/v1alpha1"
)

// ReasonWaitingForValue is that of an object which refers to a value that does not exist yet.
const ReasonWaitingForValue = "WaitingForValue"

// Values reads keys of users' ConfigMaps and Secrets in any namespace. It holds only their
// names and versions, in a cache of its own, and the few values that were asked for.
// It needs get, list and watch on each kind that it is used for.
type Values struct {
	versions cache.Cache
	live     client.Reader

	mu   sync.Mutex
	held map[holder]map[string]value
}

// holder names a ConfigMap or a Secret.
type holder struct {
	kind string
	client.ObjectKey
}

// value is what one version of a holder has under a key.
type value struct {
	text    string
	found   bool
	uid     types.UID
	version string
}

const (
	kindConfigMap = "ConfigMap"
	kindSecret    = "Secret"
)

// NewValues returns a reader that runs with a manager. It watches a kind only once that is used.
func NewValues(mgr ctrl.Manager) (*Values, error) {
	versions, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultTransform: versionOnly,
	})
	if err != nil {
		return nil, fmt.Errorf("make a cache for ConfigMaps and Secrets: %w", err)
	}
	return &Values{versions: versions, live: mgr.GetAPIReader(), held: map[holder]map[string]value{}}, mgr.Add(versions)
}

// versionOnly drops the annotations above all: kubectl's holds a Secret's values.
func versionOnly(obj any) (any, error) {
	if m, ok := obj.(*metav1.PartialObjectMetadata); ok {
		m.ObjectMeta = metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion}
	}
	return obj, nil
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// Source reports the changes of a kind, which is &corev1.ConfigMap{} or &corev1.Secret{}.
// The handler's objects have only a namespace, a name, a UID and a resourceVersion.
func (v *Values) Source(kind client.Object, h handler.EventHandler) source.Source {
	name := kindConfigMap
	if _, ok := kind.(*corev1.Secret); ok {
		name = kindSecret
	}
	forget := func(obj client.Object) bool {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.held, holder{name, client.ObjectKeyFromObject(obj)})
		return true
	}
	return source.Kind[client.Object](v.versions, metadataOf(name), h, predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool {
			return e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion() && forget(e.ObjectNew)
		},
		DeleteFunc: func(e event.DeleteEvent) bool { return forget(e.Object) },
	})
}

// ConfigMapKey returns a value of a ConfigMap. A missing object or key is a [Waiting] error.
func (v *Values) ConfigMapKey(ctx context.Context, namespace string, ref v1alpha1.KeyRef) (string, error) {
	val, err := v.get(ctx, holder{kindConfigMap, client.ObjectKey{Namespace: namespace, Name: ref.Name}}, ref.Key)
	return val.text, err
}

// SecretKey returns a value of a Secret, and the Secret's UID. A missing object or key is a [Waiting] error.
func (v *Values) SecretKey(ctx context.Context, namespace string, ref v1alpha1.KeyRef) (string, types.UID, error) {
	val, err := v.get(ctx, holder{kindSecret, client.ObjectKey{Namespace: namespace, Name: ref.Name}}, ref.Key)
	return val.text, val.uid, err
}

// ReadConfigMapKey is [Values.ConfigMapKey] for a program that has no cache.
func ReadConfigMapKey(ctx context.Context, c client.Reader, namespace string, ref v1alpha1.KeyRef) (string, error) {
	h := holder{kindConfigMap, client.ObjectKey{Namespace: namespace, Name: ref.Name}}
	val, err := h.read(ctx, c, ref.Key)
	return val.text, h.explain(ref.Key, val, err)
}

func (v *Values) get(ctx context.Context, h holder, key string) (value, error) {
	latest := metadataOf(h.kind)
	if err := v.versions.Get(ctx, h.ObjectKey, latest); err != nil {
		return value{}, h.explain(key, value{}, err)
	}
	v.mu.Lock()
	val := v.held[h][key]
	v.mu.Unlock()
	if val.version == latest.ResourceVersion {
		return val, h.explain(key, val, nil)
	}
	val, err := h.read(ctx, v.live, key)
	if err == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.held[h] == nil {
			v.held[h] = map[string]value{}
		}
		v.held[h][key] = val
	}
	return val, h.explain(key, val, err)
}

func (h holder) read(ctx context.Context, c client.Reader, key string) (value, error) {
	if h.kind == kindSecret {
		var secret corev1.Secret
		err := c.Get(ctx, h.ObjectKey, &secret)
		data, found := secret.Data[key]
		return value{string(data), found, secret.UID, secret.ResourceVersion}, err
	}
	var configMap corev1.ConfigMap
	err := c.Get(ctx, h.ObjectKey, &configMap)
	text, found := configMap.Data[key]
	if data, binary := configMap.BinaryData[key]; binary {
		text, found = string(data), true
	}
	return value{text, found, configMap.UID, configMap.ResourceVersion}, err
}

// explain says why a read gave no value, or returns nil if it gave one.
func (h holder) explain(key string, val value, err error) error {
	switch {
	case apierrors.IsNotFound(err):
		return Waitf(ReasonWaitingForValue, "the namespace %s has no %s %s; create it with the key %s", h.Namespace, h.kind, h.Name, key)
	case err != nil:
		return fmt.Errorf("read %s %s: %w", h.kind, h.ObjectKey, err)
	case !val.found:
		return Waitf(ReasonWaitingForValue, "%s %s has no key %s; add it, or name another", h.kind, h.Name, key)
	}
	return nil
}
