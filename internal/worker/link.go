package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	coordinationac "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

const (
	renewEvery = 10 * time.Second
	// hubRetry is the pause after the hub has failed to answer.
	hubRetry   = 2 * time.Second
	hubTimeout = 10 * time.Second
)

// credential is the contents of the Secret that joins this cluster to a hub.
type credential struct{ endpoint, ca, token, namespace, project, cluster, hubID string }

func parseCredential(secret *corev1.Secret) (credential, error) {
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

// hub is a connection to this worker's namespace on the hub. It reads from a cache.
type hub struct {
	client.Client
	credential
}

// link keeps the connection to the hub, and the Lease that shows this worker is alive.
type link struct {
	scheme *runtime.Scheme
	// changed is called with each object that changes on the hub, and with nil when the link itself does.
	changed func(client.Object)

	mu      sync.Mutex
	current *hub
	stop    context.CancelFunc
	problem error
}

var errConnecting = &kube.Waiting{Reason: "Connecting", Message: "the worker is connecting to the hub", Retry: hubRetry}

// hub returns the connection, if the hub is answering and its cache is full.
func (l *link) hub() (*hub, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil && l.problem == nil {
		return nil, errConnecting
	}
	if l.problem != nil {
		return nil, l.problem
	}
	return l.current, nil
}

// connect starts using a credential, unless it is in use. The connection lasts until ctx ends.
func (l *link) connect(ctx context.Context, cred credential) error {
	l.mu.Lock()
	inUse := l.current != nil && l.current.credential == cred
	l.mu.Unlock()
	if inUse {
		return nil
	}
	h, informers, err := l.dial(ctx, cred)
	if err != nil {
		return badCredential("cannot be used: " + err.Error())
	}
	ctx, stop := context.WithCancel(ctx)
	l.replace(h, stop, errConnecting)
	go l.run(ctx, h, informers)
	return nil
}

// replace ends the current connection, and puts another, or none, in its place.
func (l *link) replace(h *hub, stop context.CancelFunc, problem error) {
	l.mu.Lock()
	if l.stop != nil {
		l.stop()
	}
	l.current, l.stop = h, stop
	l.mu.Unlock()
	l.setProblem(h, problem)
}

func (l *link) setProblem(h *hub, problem error) {
	l.mu.Lock()
	changed := l.current == h && fmt.Sprint(l.problem) != fmt.Sprint(problem)
	if changed {
		l.problem = problem
	}
	l.mu.Unlock()
	if changed {
		l.changed(nil)
	}
}

// hubKinds maps the kinds that a worker watches on the hub to their resources.
// Knowing them spares discovery, so that a connection can be made while the hub is down.
var hubKinds = map[string]string{
	"WorkerOrders": "workerorders", "WorkerSliceConfig": "workersliceconfigs", "WorkerSliceGateway": "workerslicegateways",
	"WorkerServiceImport": "workerserviceimports", "WorkerReport": "workerreports", "ServiceExportConfig": "serviceexportconfigs",
}

func (l *link) dial(ctx context.Context, cred credential) (*hub, cache.Cache, error) {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{v1alpha1.GroupVersion, coordinationv1.SchemeGroupVersion})
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	for kind, plural := range hubKinds {
		gv := v1alpha1.GroupVersion
		mapper.AddSpecific(gv.WithKind(kind), gv.WithResource(plural), gv.WithResource(strings.ToLower(kind)), meta.RESTScopeNamespace)
	}
	config := &rest.Config{Host: cred.endpoint, BearerToken: cred.token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(cred.ca)}, QPS: -1}
	informers, err := cache.New(config, cache.Options{
		Scheme: l.scheme, Mapper: mapper,
		DefaultNamespaces: map[string]cache.Config{cred.namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, nil, err
	}
	notify := func(item any) {
		if tombstone, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		l.changed(item.(client.Object))
	}
	for kind := range hubKinds {
		informer, err := informers.GetInformerForKind(ctx, v1alpha1.GroupVersion.WithKind(kind))
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, item any) { notify(item) }})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	writes := rest.CopyConfig(config)
	writes.Timeout = hubTimeout
	c, err := client.New(writes, client.Options{Scheme: l.scheme, Mapper: mapper, Cache: &client.CacheOptions{Reader: informers}})
	return &hub{c, cred}, informers, err
}

// run renews the Lease until ctx ends. Each renewal also tells whether the hub answers.
func (l *link) run(ctx context.Context, h *hub, informers cache.Cache) {
	start := sync.OnceFunc(func() {
		go func() {
			if err := informers.Start(ctx); err != nil {
				log.FromContext(ctx).Error(err, "Could not watch the hub")
			}
		}()
	})
	for {
		err := h.renew(ctx)
		if err == nil {
			start() // not before, or the informers would begin with a long back-off
			err = awaitSync(ctx, informers)
		}
		pause := renewEvery
		if err != nil {
			pause = hubRetry
			err = &kube.Waiting{Reason: "HubUnreachable", Retry: hubRetry, Message: fmt.Sprintf(
				"the hub at %s does not answer this worker (%s), so the last orders stay in force; check the hub and its chart value hub.endpoint, or run `skein join` again",
				h.endpoint, rootCause(err))}
		}
		l.setProblem(h, err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func awaitSync(ctx context.Context, informers cache.Cache) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	if !informers.WaitForCacheSync(ctx) {
		return errors.New("its orders cannot be listed")
	}
	return nil
}

func (h *hub) renew(ctx context.Context) error {
	lease := coordinationac.Lease(v1alpha1.ReportName, h.namespace).
		WithLabels(map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}).
		WithSpec(coordinationac.LeaseSpec().WithHolderIdentity(h.cluster).WithRenewTime(metav1.NowMicro()))
	return h.Apply(ctx, lease, client.FieldOwner(v1alpha1.ManagedBy), client.ForceOwnership)
}

// rootCause strips the layers that name a port or a time, which would change a condition on every try.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
