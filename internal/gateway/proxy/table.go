package proxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/wire"
)

// table is the proxy's copy of the routing table, and a note of which keys nginx and the relay have yet to be given.
// Entries stay JSON, which is several times smaller than what it decodes to.
type table struct {
	// changed has a value whenever there may be something to take.
	changed chan struct{}

	mu      sync.Mutex
	entries map[string]json.RawMessage
	owed    sets.Set[string]
	// gateway is the decoded entry. It has the last valid settings, even before the operator has sent it.
	gateway routing.Gateway
}

// batch is what nginx and the relay lack.
type batch struct {
	gateway routing.Gateway
	put     map[string]json.RawMessage
	remove  []string
}

func newTable(settings routing.Settings) *table {
	return &table{
		changed: make(chan struct{}, 1),
		entries: map[string]json.RawMessage{},
		owed:    sets.New[string](),
		gateway: routing.Gateway{Settings: &settings},
	}
}

// apply takes an update from the operator. A full one that restates the table owes nothing.
func (t *table) apply(update wire.Update[json.RawMessage]) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, text := range update.Put {
		text, err := t.inherit(key, text)
		if err != nil {
			return fmt.Errorf("read %q: %w", key, err)
		}
		if !bytes.Equal(t.entries[key], text) {
			t.entries[key] = text
			t.owed.Insert(key)
		}
	}
	gone := update.Delete
	if update.Full {
		gone = sets.KeySet(t.entries).Difference(sets.KeySet(update.Put)).UnsortedList()
	}
	for _, key := range gone {
		delete(t.entries, key)
		t.owed.Insert(key)
	}
	select {
	case t.changed <- struct{}{}:
	default:
	}
	return nil
}

// inherit fills in what the operator has no valid version of: the settings, or a certificate.
func (t *table) inherit(key string, text json.RawMessage) (json.RawMessage, error) {
	if key != routing.GatewayKey && !strings.HasPrefix(key, "secret ") {
		return text, nil
	}
	var entry routing.Entry
	if err := json.Unmarshal(text, &entry); err != nil {
		return nil, err
	}
	if gw := entry.Gateway; gw != nil {
		if gw.Settings == nil {
			gw.Settings = t.gateway.Settings
		}
		t.gateway = *gw
		return json.Marshal(entry)
	}
	if old, ok := t.entries[key]; ok && entry.Secret != nil && entry.Secret.Keep {
		return old, nil
	}
	return text, nil
}

// take returns what is owed, and counts it as given. It reports false until the operator has sent a table.
func (t *table) take() (batch, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries[routing.GatewayKey] == nil {
		return batch{}, false
	}
	b := batch{gateway: t.gateway, put: map[string]json.RawMessage{}}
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

func (t *table) settings() *routing.Settings {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.gateway.Settings
}

// owe notes keys that nginx did not take.
func (t *table) owe(keys ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.owed.Insert(keys...)
}

// oweAll is for a new nginx, which holds nothing. The relay is still owed any removals.
func (t *table) oweAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key := range t.entries {
		t.owed.Insert(key)
	}
}

// decode returns some of the entries to put.
func (b batch) decode(keys []string) (map[string]routing.Entry, error) {
	entries := make(map[string]routing.Entry, len(keys))
	for _, key := range keys {
		var entry routing.Entry
		if err := json.Unmarshal(b.put[key], &entry); err != nil {
			return nil, fmt.Errorf("read %q: %w", key, err)
		}
		entries[key] = entry
	}
	return entries, nil
}
