package worker

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationac "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

const (
	hubTimeout  = 10 * time.Second
	dialTimeout = 3 * time.Second
)

// hub is one connection to this worker's namespace on the hub. It reads Skein's kinds from a cache.
type hub struct {
	client.Client
	credential
	informers cache.Cache
	hangUp    func()
}

// hubKinds maps the kinds that a worker watches on the hub to their resources.
// Knowing them spares discovery.
var hubKinds = map[string]string{
	"WorkerOrders": "workerorders", "WorkerSliceConfig": "workersliceconfigs", "WorkerSliceGateway": "workerslicegateways",
	"WorkerServiceImport": "workerserviceimports", "WorkerReport": "workerreports", "ServiceExportConfig": "serviceexportconfigs",
}

// newHub sends nothing yet.
func newHub(scheme *runtime.Scheme, cred credential) (*hub, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	for kind, plural := range hubKinds {
		gv := v1alpha1.GroupVersion
		mapper.Add(gv.WithKind(kind+"List"), meta.RESTScopeNamespace) // the cache asks for a list's scope by its own kind
		mapper.AddSpecific(gv.WithKind(kind), gv.WithResource(plural), gv.WithResource(strings.ToLower(kind)), meta.RESTScopeNamespace)
	}
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: dialTimeout}).DialContext)
	config := &rest.Config{Host: cred.endpoint, BearerToken: cred.token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(cred.ca)}, Dial: dialer.DialContext, QPS: -1}
	watches, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	informers, err := cache.New(config, cache.Options{
		HTTPClient: watches, Scheme: scheme, Mapper: mapper,
		DefaultNamespaces: map[string]cache.Config{cred.namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	// Calls share the watches' connection, so a renewal that succeeds vouches for them too.
	calls := *watches
	calls.Timeout = hubTimeout
	c, err := client.New(config, client.Options{
		HTTPClient: &calls, Scheme: scheme, Mapper: mapper,
		Cache: &client.CacheOptions{Reader: informers, DisableFor: []client.Object{&corev1.Secret{}}},
	})
	return &hub{Client: c, credential: cred, informers: informers, hangUp: dialer.CloseAll}, err
}

// watch fills the cache, and calls changed for each object that changes until ctx ends.
func (h *hub) watch(ctx context.Context, changed func(client.Object)) error {
	notify := func(item any) {
		if tombstone, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		changed(item.(client.Object))
	}
	for kind := range hubKinds {
		informer, err := h.informers.GetInformerForKind(ctx, v1alpha1.GroupVersion.WithKind(kind))
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, item any) { notify(item) }})
		}
		if err != nil {
			return err
		}
	}
	go func() {
		if err := h.informers.Start(ctx); err != nil {
			log.FromContext(ctx).Error(err, "Could not watch the hub")
		}
	}()
	filling, cancel := context.WithTimeout(ctx, 3*hubTimeout)
	defer cancel()
	if !h.informers.WaitForCacheSync(filling) {
		return errors.New("its orders cannot be listed")
	}
	return nil
}

// renew shows the hub that this worker is alive, which orders it holds, and which token it uses.
func (h *hub) renew(ctx context.Context, inForce v1alpha1.WorkerOrdersSpec) error {
	lease := coordinationac.Lease(v1alpha1.ReportName, h.namespace).
		WithLabels(map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}).
		WithAnnotations(map[string]string{
			v1alpha1.AnnotationHubID:  inForce.HubID,
			v1alpha1.AnnotationSerial: strconv.FormatInt(inForce.Serial, 10),
			v1alpha1.AnnotationToken:  kube.Digest(h.token),
		}).
		WithSpec(coordinationac.LeaseSpec().WithHolderIdentity(h.cluster).WithRenewTime(metav1.NowMicro()))
	return h.Apply(ctx, lease, client.FieldOwner(v1alpha1.ManagedBy), client.ForceOwnership)
}

// offeredToken returns the token that the hub wants this worker to use, or "" if it cannot be read now.
func (h *hub) offeredToken(ctx context.Context) string {
	var secret corev1.Secret
	if h.Get(ctx, client.ObjectKey{Namespace: h.namespace, Name: v1alpha1.OfferedTokenName}, &secret) != nil {
		return ""
	}
	return string(secret.Data[v1alpha1.CredentialToken])
}
