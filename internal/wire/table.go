package wire

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"sync"
	"time"
)

// Table is the sending end. Its zero value is an empty table, safe for
// concurrent use. A value must not be modified once it is in the table.
type Table[V any] struct {
	mu       sync.Mutex
	values   map[string]V
	revision uint64
	readers  map[*reader]struct{}
}

// reader is what one stream has yet to send.
type reader struct {
	full  bool
	dirty map[string]struct{}
	wake  chan struct{}
}

// Change stores and removes values as one step, which readers see whole, and
// returns the table's revision. Storing an equal value is no change.
func (t *Table[V]) Change(put map[string]V, remove ...string) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[string]V{}
	}
	var changed []string
	for key, value := range put {
		if old, ok := t.values[key]; !ok || !reflect.DeepEqual(old, value) {
			t.values[key] = value
			changed = append(changed, key)
		}
	}
	for _, key := range remove {
		if _, ok := t.values[key]; ok {
			delete(t.values, key)
			changed = append(changed, key)
		}
	}
	if len(changed) > 0 {
		t.revision++
		for r := range t.readers {
			for _, key := range changed {
				r.dirty[key] = struct{}{}
			}
			r.signal()
		}
	}
	return t.revision
}

// Get returns the value of a key.
func (t *Table[V]) Get(key string) (V, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.values[key]
	return value, ok
}

// Resend makes every stream start over with the whole table. Call it when what
// a reader may see has changed.
func (t *Table[V]) Resend() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for r := range t.readers {
		r.full = true
		r.signal()
	}
}

// Serve streams the table until the request ends. The reader learns nothing,
// not even the key, of values for which visible is false; nil shows all.
func (t *Table[V]) Serve(w http.ResponseWriter, req *http.Request, visible func(V) bool) {
	r := t.subscribe()
	defer t.unsubscribe(r)

	w.Header().Set("Content-Type", "application/x-ndjson")
	control, encoder := http.NewResponseController(w), json.NewEncoder(w)
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	sent := map[string]struct{}{}
	for {
		update := restrict(t.take(r), sent, visible)
		if control.SetWriteDeadline(time.Now().Add(silence)) != nil || encoder.Encode(update) != nil || control.Flush() != nil {
			return
		}
		select {
		case <-r.wake:
		case <-tick.C:
		case <-req.Context().Done():
			return
		}
	}
}

// restrict cuts an update down to what a reader may see, and keeps sent, the keys that it holds, in step.
func restrict[V any](u Update[V], sent map[string]struct{}, visible func(V) bool) Update[V] {
	if u.Full {
		clear(sent)
	}
	gone := u.Delete
	for key, value := range u.Put {
		if visible == nil || visible(value) {
			sent[key] = struct{}{}
		} else {
			delete(u.Put, key)
			gone = append(gone, key)
		}
	}
	u.Delete = nil
	for _, key := range gone {
		if _, ok := sent[key]; ok {
			delete(sent, key)
			u.Delete = append(u.Delete, key)
		}
	}
	return u
}

func (t *Table[V]) take(r *reader) Update[V] {
	t.mu.Lock()
	defer t.mu.Unlock()
	u := Update[V]{Full: r.full, Revision: t.revision, Put: map[string]V{}}
	if r.full {
		maps.Copy(u.Put, t.values)
	}
	for key := range r.dirty {
		if value, ok := t.values[key]; ok {
			u.Put[key] = value
		} else {
			u.Delete = append(u.Delete, key)
		}
	}
	r.full = false
	clear(r.dirty)
	return u
}

func (t *Table[V]) subscribe() *reader {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.readers == nil {
		t.readers = map[*reader]struct{}{}
	}
	r := &reader{full: true, dirty: map[string]struct{}{}, wake: make(chan struct{}, 1)}
	t.readers[r] = struct{}{}
	return r
}

func (t *Table[V]) unsubscribe(r *reader) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.readers, r)
}

func (r *reader) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}
