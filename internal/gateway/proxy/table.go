package proxy

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/wire"
)

// table is the proxy's copy of the routing table, and a note of which keys nginx has yet to be given.
type table struct {
	// changed has a value whenever there may be something to take.
	changed chan struct{}

	mu      sync.Mutex
	entries map[string]routing.Entry
	owed    sets.Set[string]
}

// batch is what nginx lacks.
type batch struct {
	gateway routing.Gateway
	put     map[string]routing.Entry
	remove  []string
}

func newTable() *table {
	return &table{changed: make(chan struct{}, 1), entries: map[string]routing.Entry{}, owed: sets.New[string]()}
}

// apply takes an update from the operator. A full one that restates the table owes nginx nothing.
func (t *table) apply(update wire.Update[routing.Entry]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	gone := update.Delete
	if update.Full {
		gone = sets.KeySet(t.entries).Difference(sets.KeySet(update.Put)).UnsortedList()
	}
	for _, key := range gone {
		delete(t.entries, key)
		t.owed.Insert(key)
	}
	for key, entry := range update.Put {
		if old, ok := t.entries[key]; !ok || !reflect.DeepEqual(old, entry) {
			t.entries[key] = entry
			t.owed.Insert(key)
		}
	}
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// take returns what nginx is owed, and counts it as given. It reports false until the operator has sent a table.
func (t *table) take() (batch, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	gateway := t.entries[routing.GatewayKey].Gateway
	if gateway == nil {
		return batch{}, false
	}
	b := batch{gateway: *gateway, put: map[string]routing.Entry{}}
	for key := range t.owed {
		if entry, ok := t.entries[key]; ok {
			b.put[key] = entry
		} else {
			b.remove = append(b.remove, key)
		}
	}
	t.owed = sets.New[string]()
	return b, true
}

// owe notes keys that nginx did not take.
func (t *table) owe(keys ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.owed.Insert(keys...)
}

// oweAll is for a new nginx, which holds nothing.
func (t *table) oweAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.owed = sets.KeySet(t.entries)
}
