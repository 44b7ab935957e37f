package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/wire"
	"github.com/skein-project/skein/internal/worker/plan"
)

const endpointsPath = "/v1/endpoints"

// publisher streams this cluster's exported endpoints to its peers.
type publisher struct {
	*worker
	listen func() (net.Listener, error)
	// table is keyed by v1alpha1.ServiceObjectName.
	table wire.Table[plan.Exported]
	// publishing keeps an older reading of the cache from overwriting a newer.
	publishing sync.Mutex
}

func listenForPeers() (net.Listener, error) {
	return net.Listen("tcp4", fmt.Sprintf(":%d", ipam.OperatorPort))
}

func (p *publisher) watch(mgr ctrl.Manager) error {
	return errors.Join(
		mgr.Add(p),
		ctrl.NewControllerManagedBy(mgr).Named("worker-publish").
			For(&mcsv1beta1.ServiceExport{}).
			Watches(&corev1.Service{}, &handler.EnqueueRequestForObject{}).
			Watches(&v1alpha1.WorkerSliceConfig{}, p.exportsOfSlice(), localSpec).
			Watches(&discoveryv1.EndpointSlice{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: obj.GetLabels()[discoveryv1.LabelServiceName]}}}
			})).
			Watches(&v1alpha1.SliceNode{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
				namespaces := map[string]bool{}
				for _, pod := range obj.(*v1alpha1.SliceNode).Status.Pods {
					namespaces[pod.Namespace] = true
				}
				return p.exportsIn(ctx, slices.Collect(maps.Keys(namespaces)))
			})).
			Complete(p),
		// A change of membership changes what each peer may see.
		ctrl.NewControllerManagedBy(mgr).Named("worker-audience").
			Watches(&v1alpha1.WorkerSliceConfig{}, kube.Enqueue(ordersKey), localSpec).
			Complete(singleton(func(context.Context) error { p.table.Resend(); return nil })),
	)
}

func (p *publisher) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	return reconcile.Result{}, p.publish(ctx, req.NamespacedName)
}

func (p *publisher) publish(ctx context.Context, service client.ObjectKey) error {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	exported, err := p.exported(ctx, service)
	if err != nil {
		return err
	}
	imp := importKey(service)
	if exported.Slice == "" {
		p.table.Change(nil, imp.Name)
	} else {
		p.table.Change(map[string]plan.Exported{imp.Name: exported})
		p.wake.exports.Fire(service) // its status says whether it has endpoints
	}
	p.wake.imports.Fire(imp) // this cluster imports its own endpoints too
	return nil
}

// exported returns a Service's endpoints, or the zero value if it is not shared.
func (w *worker) exported(ctx context.Context, service client.ObjectKey) (plan.Exported, error) {
	e, err := w.export(ctx, service)
	if err != nil || !e.shared() {
		return plan.Exported{}, err
	}
	var sources discoveryv1.EndpointSliceList
	if err := w.List(ctx, &sources, client.InNamespace(service.Namespace), client.MatchingFields{byService: service.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return plan.Exported{}, err
	}
	pods, seen := map[string]v1alpha1.SlicePod{}, map[string]bool{}
	for _, source := range sources.Items {
		for _, endpoint := range source.Endpoints {
			if endpoint.NodeName == nil || seen[*endpoint.NodeName] {
				continue
			}
			seen[*endpoint.NodeName] = true
			var node v1alpha1.SliceNode
			if err := w.Get(ctx, client.ObjectKey{Name: *endpoint.NodeName}, &node, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
				return plan.Exported{}, err
			}
			for _, pod := range node.Status.Pods {
				pods[pod.UID] = pod
			}
		}
	}
	exported := plan.Export(e.slice, &e.service, sources.Items, pods)
	exported.AllowFrom = plan.AllowFrom(e.object)
	return exported, nil
}

// Start serves peers, once the table is full: a partial one would tell them that the rest is gone.
func (p *publisher) Start(ctx context.Context) error {
	var exports mcsv1beta1.ServiceExportList
	err := p.List(ctx, &exports, client.UnsafeDisableDeepCopy)
	for _, e := range exports.Items {
		err = errors.Join(err, p.publish(ctx, client.ObjectKeyFromObject(&e)))
	}
	if err != nil {
		return fmt.Errorf("read the exports: %w", err)
	}
	listener, err := p.listen()
	if err != nil {
		return fmt.Errorf("listen for peers: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+endpointsPath, p.serve)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// serve gives a peer the exports of the slices that it is in, and that allow it.
func (p *publisher) serve(w http.ResponseWriter, req *http.Request) {
	peer := p.caller(req)
	if peer == "" {
		http.Error(w, "the caller's address is not in a peer's blocks of the system slice", http.StatusForbidden)
		return
	}
	p.table.Serve(w, req, func(e plan.Exported) bool {
		var slice v1alpha1.WorkerSliceConfig
		return e.Allows(peer) && p.Get(req.Context(), kube.SystemKey(e.Slice), &slice, client.UnsafeDisableDeepCopy) == nil && len(slice.Spec.Peers[peer]) > 0
	})
}

// caller names the cluster that a request came from, or returns "". The source
// address proves it: replies to it leave by slice0, where WireGuard ties it to that cluster.
func (p *publisher) caller(req *http.Request) string {
	var system v1alpha1.WorkerSliceConfig
	from, err := netip.ParseAddrPort(req.RemoteAddr)
	if err != nil || p.Get(req.Context(), kube.SystemKey(v1alpha1.SystemSlice), &system) != nil {
		return ""
	}
	// Until this pod has slice0, replies would leave by the pod network instead.
	to, ok := req.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !ipam.Covers(ipam.Prefixes(system.Spec.Blocks), ipam.FromIP(to.IP)) {
		return ""
	}
	for peer, blocks := range system.Spec.Peers {
		if ipam.Covers(ipam.Prefixes(blocks), from.Addr()) {
			return peer
		}
	}
	return ""
}
