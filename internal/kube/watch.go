package kube

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
)

// SystemKey is the key of an object in Skein's own namespace.
func SystemKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: name}
}

// Enqueue answers every event with a pass over one key.
func Enqueue(key client.ObjectKey) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: key}}
	})
}

// Requests returns a request for each object that a cache lists. It is for
// event handlers, which cannot return an error.
func Requests(ctx context.Context, c client.Reader, list client.ObjectList, opts ...client.ListOption) []reconcile.Request {
	var requests []reconcile.Request
	err := c.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not list the objects that an event concerns")
	}
	return requests
}

// Trigger is a controller's source of events from outside the API server. Its
// zero value is ready. Firing never blocks, and may precede the controller's start.
type Trigger struct {
	mu      sync.Mutex
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
	pending map[client.ObjectKey]struct{}
}

// Fire asks for a pass over key.
func (t *Trigger) Fire(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queue != nil {
		t.queue.Add(reconcile.Request{NamespacedName: key})
		return
	}
	if t.pending == nil {
		t.pending = map[client.ObjectKey]struct{}{}
	}
	t.pending[key] = struct{}{}
}

// FireAfter asks for a pass at a later time, from within a pass. Of several such times for a key, the earliest counts.
func (t *Trigger) FireAfter(key client.ObjectKey, delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue.AddAfter(reconcile.Request{NamespacedName: key}, delay)
}

// Start implements source.Source.
func (t *Trigger) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range t.pending {
		queue.Add(reconcile.Request{NamespacedName: key})
	}
	t.queue, t.pending = queue, nil
	return nil
}

// String keeps the trigger's state out of the controller's log.
func (*Trigger) String() string { return "trigger" }
