//go:build bench && linux

package bench

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationac "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

const renewEvery = 10 * time.Second

var scheme = kube.NewScheme()

// simulatedWorker makes a worker's requests of the hub, on its own connection and
// with its own credential. It has no cluster behind it, and reads from its watches.
type simulatedWorker struct {
	client.Client
	name, namespace, token string

	mu sync.Mutex
	// changed is closed and replaced whenever a watch delivers something.
	changed chan struct{}
}

// simulateWorker runs a worker until the test ends.
func simulateWorker(t *testing.T, credential map[string][]byte) (*simulatedWorker, error) {
	ctx := t.Context()
	w := &simulatedWorker{
		name: string(credential[v1alpha1.CredentialCluster]), namespace: string(credential[v1alpha1.CredentialNamespace]),
		token: string(credential[v1alpha1.CredentialToken]), changed: make(chan struct{}),
	}
	hub, err := cluster.New(&rest.Config{
		Host: string(credential[v1alpha1.CredentialEndpoint]), BearerToken: w.token, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: credential[v1alpha1.CredentialCA]},
		Dial:            new(net.Dialer).DialContext, // or all would share one connection
	}, func(o *cluster.Options) {
		o.Scheme = scheme
		o.Cache = cache.Options{DefaultNamespaces: map[string]cache.Config{w.namespace: {}}, DefaultTransform: cache.TransformStripManagedFields()}
		o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
	})
	if err != nil {
		return nil, err
	}
	w.Client = hub.GetClient()
	for _, kind := range []client.Object{
		&v1alpha1.WorkerOrders{}, &v1alpha1.WorkerSliceConfig{}, &v1alpha1.WorkerSliceGateway{},
		&v1alpha1.WorkerServiceImport{}, &v1alpha1.WorkerReport{}, &v1alpha1.ServiceExportConfig{},
	} {
		informer, err := hub.GetCache().GetInformer(ctx, kind)
		if err == nil {
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: w.wake, UpdateFunc: func(_, obj any) { w.wake(obj) }})
		}
		if err != nil {
			return nil, err
		}
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, loop := range []func(context.Context) error{hub.Start, w.renew, w.report} {
		running.Go(func() {
			if err := loop(ctx); ctx.Err() == nil {
				t.Errorf("%s: %v", w.name, err)
			}
		})
		hub.GetCache().WaitForCacheSync(ctx)
	}
	return w, nil
}

func (w *simulatedWorker) wake(any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.changed)
	w.changed = make(chan struct{})
}

// onChange calls done now and after each change, until it returns true or an error.
func (w *simulatedWorker) onChange(ctx context.Context, done func() (bool, error)) error {
	for {
		w.mu.Lock()
		changed := w.changed
		w.mu.Unlock()
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%s awaits its orders: %w", w.name, ctx.Err())
		}
	}
}

func (w *simulatedWorker) has(ctx context.Context, name string, obj client.Object) bool {
	return w.Get(ctx, client.ObjectKey{Namespace: w.namespace, Name: name}, obj, client.UnsafeDisableDeepCopy) == nil
}

// index is empty until the first orders come.
func (w *simulatedWorker) index(ctx context.Context) v1alpha1.WorkerOrdersSpec {
	var index v1alpha1.WorkerOrders
	w.has(ctx, v1alpha1.OrdersName, &index)
	return *index.Spec.DeepCopy()
}

func (w *simulatedWorker) await(ctx context.Context, holds func(v1alpha1.WorkerOrdersSpec) bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return w.onChange(ctx, func() (bool, error) { return holds(w.index(ctx)), nil })
}

func (w *simulatedWorker) awaitImport(ctx context.Context, name string) error {
	return w.await(ctx, func(index v1alpha1.WorkerOrdersSpec) bool {
		return slices.Contains(index.Imports, name) && w.has(ctx, name, &v1alpha1.WorkerServiceImport{})
	})
}

// renew keeps the Lease, and looks for a new token each time.
func (w *simulatedWorker) renew(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, renewEvery, true, func(ctx context.Context) (bool, error) {
		index := w.index(ctx)
		lease := coordinationac.Lease(v1alpha1.ReportName, w.namespace).
			WithLabels(map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}).
			WithAnnotations(map[string]string{
				v1alpha1.AnnotationHubID:  index.HubID,
				v1alpha1.AnnotationSerial: strconv.FormatInt(index.Serial, 10),
				v1alpha1.AnnotationToken:  kube.Digest(w.token),
			}).
			WithSpec(coordinationac.LeaseSpec().WithHolderIdentity(w.name).WithRenewTime(metav1.NowMicro()))
		w.has(ctx, v1alpha1.OfferedTokenName, &corev1.Secret{})
		return false, w.Apply(ctx, lease, client.FieldOwner(v1alpha1.ManagedBy), client.ForceOwnership)
	})
}

// report says that each slice is set up as soon as it is ordered.
func (w *simulatedWorker) report(ctx context.Context) error {
	var sent v1alpha1.WorkerReportSpec
	return w.onChange(ctx, func() (bool, error) {
		index := w.index(ctx)
		spec := v1alpha1.WorkerReportSpec{HubID: index.HubID, NodeIPs: []string{"192.0.2.1"}, Ranges: []string{"10.96.0.0/16", "10.244.0.0/16"}, Gateways: lanes(w.name)}
		for _, name := range index.Slices {
			if order := (&v1alpha1.WorkerSliceConfig{}); w.has(ctx, name, order) {
				spec.Slices = append(spec.Slices, v1alpha1.SliceReport{Name: name, Subnet: order.Spec.SliceSubnet, Blocks: order.Spec.Blocks, WantBlocks: 1})
			}
		}
		if reflect.DeepEqual(spec, sent) {
			return false, nil
		}
		sent = *spec.DeepCopy()
		return false, kube.Apply(ctx, w, &v1alpha1.WorkerReport{ObjectMeta: testenv.Named(w.namespace, v1alpha1.ReportName), Spec: spec})
	})
}

// export returns the name of the import that it should cause.
func (w *simulatedWorker) export(ctx context.Context, service v1alpha1.ServiceDefinition) (string, error) {
	name := v1alpha1.ServiceObjectName(service.ServiceNamespace, service.ServiceName)
	return name, kube.Apply(ctx, w, &v1alpha1.ServiceExportConfig{
		ObjectMeta: testenv.Named(w.namespace, name),
		Spec:       v1alpha1.ServiceExportConfigSpec{ServiceDefinition: service, ExportedAt: metav1.Now()},
	})
}

func definition(slice, service string) v1alpha1.ServiceDefinition {
	return v1alpha1.ServiceDefinition{
		SliceName: slice, ServiceNamespace: slice, ServiceName: service, Type: mcsv1beta1.ClusterSetIP,
		Ports: []mcsv1beta1.ServicePort{{Name: "http", Protocol: "TCP", Port: 80}, {Name: "metrics", Protocol: "TCP", Port: 9090}},
	}
}

func lanes(worker string) []v1alpha1.LaneEndpoint {
	key := sha256.Sum256([]byte(worker))
	return []v1alpha1.LaneEndpoint{{PublicKey: base64.StdEncoding.EncodeToString(key[:]), Endpoint: "192.0.2.1:51900"}}
}
