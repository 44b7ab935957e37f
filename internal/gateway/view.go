package gateway

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/wire"
)

// gatherDelay lets one write of a Gateway's or a policy's status cover a burst of routes.
const gatherDelay = 100 * time.Millisecond

// reportPatience is how long a ready pod may go without a report, as it does while it finds a new leader.
const reportPatience = 30 * time.Second

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// view keeps the graph in step with the cluster (watch.go), and passes on what changes:
// to the proxies' tables at once, and to the controllers through their queues.
type view struct {
	listed []toolscache.InformerSynced
	// whole is closed once the graph has seen every object.
	whole chan struct{}

	mu    sync.Mutex // never held across I/O
	graph *graph.Graph
	feeds map[graph.Name]*feed
	// queues are the controllers', by kind. There are none until this replica leads.
	queues map[string]queue
}

// feed is what passes between the operator and one Gateway's proxies.
type feed struct {
	table wire.Table[routing.Entry]
	// gone ends when the Gateway is deleted, or stops being Skein's.
	gone context.Context
	end  context.CancelFunc
	// reports and shortSince are guarded by the view's mutex.
	reports map[*http.Request]routing.Report
	// shortSince is since when there have been fewer reports than ready pods, if there are.
	shortSince time.Time
}

func newView() *view {
	return &view{whole: make(chan struct{}), graph: graph.New(), feeds: map[graph.Name]*feed{}, queues: map[string]queue{}}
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
	for id := range changes.Objects {
		if id.Kind == graph.KindGateway && v.feeds[id.Name] != nil && !v.graph.Serves(id.Name) {
			v.feeds[id.Name].end()
			delete(v.feeds, id.Name)
		}
		v.enqueue(id)
	}
}

func (v *view) enqueue(id graph.Ref) {
	var delay time.Duration
	if _, isRoute := routeKinds[id.Kind]; !isRoute {
		delay = gatherDelay
	}
	if q := v.queues[id.Kind]; q != nil {
		q.AddAfter(ctrl.Request{NamespacedName: id.Name}, delay)
	}
}

// source is how the controller of a kind hears of changes. Earlier ones are
// not lost, since a controller starts by visiting every object.
func (v *view) source(kind string) source.Source {
	return source.Func(func(_ context.Context, q queue) error {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.queues[kind] = q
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

// ask puts a question to the graph. The answer must not be modified. It is not current if the graph
// is at another version of the object; one of the two then catches up, which queues the object again.
func ask[T any](v *view, question func(*graph.Graph) (T, bool)) (answer T, current bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return question(v.graph)
}

// reports returns what a Gateway's proxies say.
func (v *view) reports(name graph.Name) []routing.Report {
	v.mu.Lock()
	defer v.mu.Unlock()
	if f := v.feeds[name]; f != nil {
		return slices.Collect(maps.Values(f.reports))
	}
	return nil
}

// overdue reports whether a Gateway has long had fewer reports than ready pods. If it may yet, it is queued for then.
func (v *view) overdue(name graph.Name, readyPods int) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	f := v.feeds[name]
	if f == nil {
		return false
	}
	if len(f.reports) >= readyPods {
		f.shortSince = time.Time{}
		return false
	}
	if f.shortSince.IsZero() {
		f.shortSince = time.Now()
	}
	left := reportPatience - time.Since(f.shortSince)
	if left > 0 {
		v.queues[graph.KindGateway].AddAfter(ctrl.Request{NamespacedName: name}, left)
	}
	return left <= 0
}

// editReports changes a feed's reports, and has its Gateway's status looked at.
func (v *view) editReports(name graph.Name, change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	v.enqueue(graph.Ref{Kind: graph.KindGateway, Name: name})
}

func closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
