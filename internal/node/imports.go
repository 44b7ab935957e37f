package node

import (
	"context"
	"errors"
	"sync"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/node/router"
)

// Endpoints change all the time, so their events do not cause a whole pass. They name
// an import, which is planned again against the last pass's view of everything else.

// importsKey asks for that short pass. No node has a namespace.
var importsKey = kube.SystemKey("imports")

// byImport is the cache's index of EndpointSlices.
const byImport = "skein.dev/node-import"

// staleImports gathers names, so that a burst of events takes one transaction.
type staleImports struct {
	mu    sync.Mutex
	names []string
}

// on marks the import that each event's object belongs to.
func (s *staleImports) on(importOf func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.names = append(s.names, importOf(obj))
		return []reconcile.Request{{NamespacedName: importsKey}}
	})
}

func (s *staleImports) take() sets.Set[string] {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := sets.New(s.names...)
	s.names = nil
	return names
}

// syncImports sets the imports that have changed. It reports false if a whole pass must do that, and find any fault.
func (a *agent) syncImports(ctx context.Context) bool {
	names := a.stale.take()
	if a.importer == nil {
		return false
	}
	changed := map[string]router.Import{}
	for name := range names {
		var imp v1alpha1.WorkerServiceImport
		var sources discoveryv1.EndpointSliceList
		err := errors.Join(
			client.IgnoreNotFound(a.Get(ctx, kube.SystemKey(name), &imp, client.UnsafeDisableDeepCopy)), // a blank one plans nothing
			a.List(ctx, &sources, client.MatchingFields{byImport: name}, client.UnsafeDisableDeepCopy),
		)
		if err != nil {
			return false
		}
		changed[name] = a.importer.plan(&imp, sources.Items)
	}
	return a.router.SetImports(ctx, changed) == nil
}
