package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/wire"
)

// gatherDelay lets one write of a Gateway's status cover a burst of routes.
const gatherDelay = 100 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// view keeps the graph in step with the cluster, and passes on what changes:
// to the proxies' tables at once, and to the controllers through their queues.
type view struct {
	cache  cache.Cache
	listed []toolscache.InformerSynced
	// whole is closed once the graph has seen every object.
	whole chan struct{}

	mu    sync.Mutex // never held across I/O
	graph *graph.Graph
	feeds map[graph.Name]*feed
	// The queues are nil until this replica leads.
	gateways, routes queue
}

// feed is what passes between the operator and one Gateway's proxies.
type feed struct {
	table wire.Table[routing.Entry]
	// gone ends when the Gateway is deleted, or stops being Skein's.
	gone context.Context
	end  context.CancelFunc
	// reports is guarded by the view's mutex.
	reports map[*http.Request]routing.Report
}

func newView(ctx context.Context, mgr ctrl.Manager, imports bool) (*view, error) {
	g := graph.New()
	v := &view{cache: mgr.GetCache(), whole: make(chan struct{}), graph: g, feeds: map[graph.Name]*feed{}}
	err := cmp.Or(follow(ctx, v, g.SetClass), follow(ctx, v, g.SetGateway), follow(ctx, v, g.SetRoute), follow(ctx, v, g.SetGrant))
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("%w; install the CRDs of Gateway API v1.6, or set modules.gateway.enabled=false", err)
	}
	err = errors.Join(err, follow(ctx, v, g.SetNamespace), follow(ctx, v, g.SetService), follow(ctx, v, g.SetSlice))
	if imports {
		err = errors.Join(err, follow(ctx, v, g.SetImport))
	}
	return v, err
}

// follow hands every change of one kind to its setter in the graph.
func follow[T any, P interface {
	*T
	client.Object
}](ctx context.Context, v *view, set func(graph.Name, P)) error {
	informer, err := v.cache.GetInformer(ctx, P(new(T)))
	if err != nil {
		return fmt.Errorf("watch %T: %w", *new(T), err)
	}
	put := func(obj any) { v.edit(func() { set(client.ObjectKeyFromObject(obj.(P)), obj.(P)) }) }
	handle, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    put,
		UpdateFunc: func(_, obj any) { put(obj) },
		DeleteFunc: func(obj any) {
			if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
				v.edit(func() { set(name.AsNamespacedName(), nil) })
			}
		},
	})
	if err != nil {
		return fmt.Errorf("watch %T: %w", *new(T), err)
	}
	v.listed = append(v.listed, handle.HasSynced)
	return nil
}

// fill waits until the graph has seen every object, and publishes the first
// tables. It reports false if ctx ends first.
func (v *view) fill(ctx context.Context) bool {
	if !toolscache.WaitForCacheSync(ctx.Done(), v.listed...) {
		return false
	}
	v.edit(func() { close(v.whole) })
	return true
}

// edit makes a change to the graph and, once the view is whole, publishes its effects.
func (v *view) edit(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if change(); !closed(v.whole) {
		return
	}
	changes := v.graph.Flush()
	for name, edit := range changes.Tables {
		if v.feeds[name] == nil {
			gone, end := context.WithCancel(context.Background())
			v.feeds[name] = &feed{gone: gone, end: end, reports: map[*http.Request]routing.Report{}}
		}
		v.feeds[name].table.Change(edit.Put, edit.Delete...)
	}
	for name := range changes.Gateways {
		if _, ours := v.graph.Gateway(name); !ours && v.feeds[name] != nil {
			v.feeds[name].end()
			delete(v.feeds, name)
		}
		enqueue(v.gateways, name, gatherDelay)
	}
	for name := range changes.Routes {
		enqueue(v.routes, name, 0)
	}
}

func enqueue(q queue, name graph.Name, delay time.Duration) {
	if q != nil {
		q.AddAfter(ctrl.Request{NamespacedName: name}, delay)
	}
}

// source is a controller's way to hear of changes: it stores the controller's
// queue in slot. Earlier changes are not lost, since a controller starts by
// visiting every object.
func (v *view) source(slot *queue) source.Source {
	return source.Func(func(_ context.Context, q queue) error {
		v.mu.Lock()
		defer v.mu.Unlock()
		*slot = q
		return nil
	})
}

// wait returns once the view is whole.
func (v *view) wait(ctx context.Context) error {
	select {
	case <-v.whole:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// check is the module's readiness probe.
func (v *view) check(*http.Request) error {
	if !closed(v.whole) {
		return errors.New("still reading Gateways, routes and endpoints")
	}
	return nil
}

// feed returns nil for a Gateway that is not Skein's.
func (v *view) feed(name graph.Name) *feed {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.feeds[name]
}

// gateway returns what is known of a Gateway. It reports false if the graph is
// at another version of it; one of the two then catches up, which queues it again.
func (v *view) gateway(gw *gatewayv1.Gateway) (graph.Gateway, []routing.Report, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	name := client.ObjectKeyFromObject(gw)
	state, ok := v.graph.Gateway(name)
	if !ok || !state.Describes(gw) {
		return graph.Gateway{}, nil, false
	}
	return state, slices.Collect(maps.Values(v.feeds[name].reports)), true
}

// routeParents is to a route what gateway is to a Gateway. The result must not be modified.
func (v *view) routeParents(route *gatewayv1.HTTPRoute) ([]gatewayv1.RouteParentStatus, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.graph.RouteParents(route)
}

// editReports changes a feed's reports, and has its Gateway's status looked at.
func (v *view) editReports(name graph.Name, change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	enqueue(v.gateways, name, gatherDelay)
}

func closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
