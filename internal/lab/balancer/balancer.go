// Package balancer is the lab's cloud load balancer. It gives each Service of
// type LoadBalancer an address, the one in spec.loadBalancerIP if that is set,
// and has it routed to one node, where kube-proxy takes over. So it serves every
// protocol, and any mix of them.
//
// Like a cloud's, it stands outside the cluster: it moves off a node that is
// off or cut at once, even while the API server is down. plan.go decides.
package balancer

import (
	"context"
	"fmt"
	"log"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// A Balancer serves one cluster.
type Balancer struct {
	pool      netip.Prefix
	setRoutes func(map[netip.Addr]netip.Addr) error
	wake      chan struct{}

	mu    sync.Mutex
	nodes map[string]netip.Addr
	view  *view // nil until the first Watch has synced
}

// A view is the cluster as one Watch sees it, or last saw it.
type view struct {
	client           kubernetes.Interface
	services, slices cache.Store
	ended            <-chan struct{}
}

// New returns a balancer that hands out pool. It calls setRoutes with every
// address that should be routed, and the node that each goes to.
func New(pool netip.Prefix, setRoutes func(map[netip.Addr]netip.Addr) error) *Balancer {
	return &Balancer{pool: pool, setRoutes: setRoutes, wake: make(chan struct{}, 1)}
}

// SetNodes says which nodes packets can reach.
func (b *Balancer) SetNodes(nodes map[string]netip.Addr) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.nodes = nodes
	b.poke()
}

// Watch follows the cluster until ctx ends. Calling it anew after an outage
// spares the wait that a client's back-off would add.
func (b *Balancer) Watch(ctx context.Context, client kubernetes.Interface) {
	inform := func(api cache.Getter, resource string, kind runtime.Object) (cache.Store, cache.InformerSynced) {
		store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(api, resource, metav1.NamespaceAll, fields.Everything()),
			ObjectType:    kind,
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc:    func(any) { b.poke() },
				UpdateFunc: func(any, any) { b.poke() },
				DeleteFunc: func(any) { b.poke() },
			},
		})
		go informer.RunWithContext(ctx)
		return store, informer.HasSynced
	}
	services, servicesSynced := inform(client.CoreV1().RESTClient(), "services", &corev1.Service{})
	endpoints, endpointsSynced := inform(client.DiscoveryV1().RESTClient(), "endpointslices", &discoveryv1.EndpointSlice{})
	if cache.WaitForCacheSync(ctx.Done(), servicesSynced, endpointsSynced) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.view = &view{client: client, services: services, slices: endpoints, ended: ctx.Done()}
		b.poke()
	}
}

func (b *Balancer) poke() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Run keeps routes and statuses up to date until ctx ends.
func (b *Balancer) Run(ctx context.Context) {
	var current layout
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.wake:
		}
		b.mu.Lock()
		v, nodes := b.view, b.nodes
		b.mu.Unlock()
		if v == nil {
			continue
		}
		objects := v.loadBalancers()
		current = plan(current, b.pool, v.describe(objects), slices.Sorted(maps.Keys(nodes)))
		if err := b.apply(ctx, v, objects, current, nodes); err != nil {
			log.Printf("load balancer for %s: %v", b.pool, err)
			time.AfterFunc(time.Second, b.poke)
		}
	}
}

// apply routes first, so that an address works by the time it is published.
func (b *Balancer) apply(ctx context.Context, v *view, objects []*corev1.Service, l layout, nodes map[string]netip.Addr) error {
	routes := map[netip.Addr]netip.Addr{}
	for _, p := range l.places {
		if p.node != "" {
			routes[p.address] = nodes[p.node]
		}
	}
	if err := b.setRoutes(routes); err != nil {
		return err
	}
	select {
	case <-v.ended:
		return nil // the next Watch wakes us
	default:
	}
	for _, svc := range objects {
		if err := v.publish(ctx, svc, l.places[string(svc.UID)].address); err != nil {
			return err
		}
	}
	return nil
}

// publish writes the address to the Service's status. The zero address clears it.
func (v *view) publish(ctx context.Context, svc *corev1.Service, address netip.Addr) error {
	have := svc.Status.LoadBalancer.Ingress
	ingress, current := "null", len(have) == 0
	if address.IsValid() {
		ingress, current = fmt.Sprintf(`[{"ip":%q}]`, address), len(have) == 1 && have[0].IP == address.String()
	}
	if current {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":{"loadBalancer":{"ingress":%s}}}`, svc.UID, ingress)
	if _, err := v.client.CoreV1().Services(svc.Namespace).Patch(ctx, svc.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		return fmt.Errorf("publish the address of %s/%s: %w", svc.Namespace, svc.Name, err)
	}
	return nil
}

// loadBalancers returns the Services that are ours: one with a class is another's.
func (v *view) loadBalancers() []*corev1.Service {
	var ours []*corev1.Service
	for _, obj := range v.services.List() {
		if svc := obj.(*corev1.Service); svc.Spec.Type == corev1.ServiceTypeLoadBalancer && svc.Spec.LoadBalancerClass == nil {
			ours = append(ours, svc)
		}
	}
	slices.SortFunc(ours, func(a, b *corev1.Service) int { return strings.Compare(a.Name, b.Name) })
	return ours
}

func (v *view) describe(objects []*corev1.Service) []service {
	readyOn := map[types.NamespacedName][]string{}
	for _, obj := range v.slices.List() {
		slice := obj.(*discoveryv1.EndpointSlice)
		owner := types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
		for _, e := range slice.Endpoints {
			if e.NodeName != nil && (e.Conditions.Ready == nil || *e.Conditions.Ready) {
				readyOn[owner] = append(readyOn[owner], *e.NodeName)
			}
		}
	}
	services := make([]service, len(objects))
	for i, svc := range objects {
		services[i] = service{
			id:      string(svc.UID),
			local:   svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal,
			readyOn: readyOn[types.NamespacedName{Namespace: svc.Namespace, Name: svc.Name}],
			wants:   svc.Spec.LoadBalancerIP,
		}
	}
	return services
}
