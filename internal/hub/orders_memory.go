package hub

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
)

// work is what has happened to one worker since its last pass.
type work struct {
	// all stands for every name.
	all bool
	// The names of the orders that may be wrong, by kind.
	indexes, slices, gateways, imports sets.Set[string]
	// renewed says that the worker was seen to renew its Lease.
	renewed bool
}

// add leaves out renewed, which is news only once.
func (w *work) add(more work) {
	w.all = w.all || more.all
	insert(&w.indexes, more.indexes.UnsortedList()...)
	insert(&w.slices, more.slices.UnsortedList()...)
	insert(&w.gateways, more.gateways.UnsortedList()...)
	insert(&w.imports, more.imports.UnsortedList()...)
}

func insert(set *sets.Set[string], names ...string) {
	if *set == nil {
		*set = sets.New[string]()
	}
	set.Insert(names...)
}

// docket is what the issuer remembers of one worker. Only that worker's pass uses it.
type docket struct {
	hubID string
	// fresh says that this process has seen the worker renew its Lease, or gave it its first orders.
	fresh bool
	// index is as last written or read, or nil if there is none.
	index *v1alpha1.WorkerOrders
	// serial is how far the orders have counted, even if the index is deleted or edited.
	serial int64
	// What the index should list.
	slices, gateways, imports plan.Listing
}

// dockets holds each worker's docket and waiting work, by the key of its Cluster.
type dockets struct {
	mu      sync.Mutex
	workers map[client.ObjectKey]*docketAndWork
}

type docketAndWork struct {
	docket docket
	work   work
}

func (d *dockets) of(key client.ObjectKey) *docketAndWork {
	if d.workers[key] == nil {
		d.workers[key] = &docketAndWork{}
	}
	return d.workers[key]
}

func (d *dockets) note(key client.ObjectKey, edit func(*work)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit(&d.of(key).work)
}

func (d *dockets) take(key client.ObjectKey) (*docket, work) {
	d.mu.Lock()
	defer d.mu.Unlock()
	worker := d.of(key)
	todo := worker.work
	worker.work = work{}
	return &worker.docket, todo
}

// forget loses nothing that matters: a docket's first pass looks at every order.
func (d *dockets) forget(key client.ObjectKey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.workers, key)
}

// planners keeps a planner for each project's namespace until something in that project changes.
// A controller that uses one must call drop in its own event handlers, before it asks for a pass.
type planners struct {
	hub  *hub
	mu   sync.Mutex
	kept map[string]*plan.Planner
}

func (p *planners) get(ctx context.Context, namespace string) (*plan.Planner, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kept[namespace] == nil {
		project, err := p.hub.projectIn(ctx, namespace)
		if err != nil {
			return nil, err
		}
		p.kept[namespace] = plan.NewPlanner(project)
	}
	return p.kept[namespace], nil
}

func (p *planners) drop(namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.kept, namespace)
}
