package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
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
	// waiting has the operator's version of each listener that may have to go on with its last certificates.
	waiting map[string]routing.Listener
	// retired are the keys that the operator has deleted. They stay in entries only while such a listener uses them.
	retired sets.Set[string]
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
		waiting: map[string]routing.Listener{},
		retired: sets.New[string](),
	}
}

// apply takes an update from the operator. A full one that restates the table owes nothing.
func (t *table) apply(update wire.Update[json.RawMessage]) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, text := range update.Put {
		t.retired.Delete(key)
		if err := t.receive(key, text); err != nil {
			return fmt.Errorf("read %q: %w", key, err)
		}
	}
	gone := update.Delete
	if update.Full {
		gone = sets.KeySet(t.entries).Difference(sets.KeySet(update.Put)).UnsortedList()
	}
	for _, key := range gone {
		delete(t.waiting, key)
		t.retired.Insert(key)
	}
	lent, err := t.settleListeners()
	if err != nil {
		return err
	}
	for key := range t.retired.Difference(lent) {
		delete(t.entries, key)
		t.owed.Insert(key)
	}
	t.retired = t.retired.Intersection(lent)
	select {
	case t.changed <- struct{}{}:
	default:
	}
	return nil
}

// receive stores an entry, and fills in what the operator has no valid version of: the settings, or a certificate.
func (t *table) receive(key string, text json.RawMessage) error {
	var entry routing.Entry
	if key == routing.GatewayKey || strings.HasPrefix(key, "secret ") || strings.HasPrefix(key, "listener ") {
		if err := json.Unmarshal(text, &entry); err != nil {
			return err
		}
	}
	switch {
	case entry.Gateway != nil:
		entry.Gateway.Settings = cmp.Or(entry.Gateway.Settings, t.gateway.Settings)
		t.gateway = *entry.Gateway
		return t.encode(key, entry)
	case entry.Listener != nil:
		t.waiting[key] = *entry.Listener
	case entry.Secret == nil || !entry.Secret.Keep || t.entries[key] == nil:
		t.set(key, text)
	}
	return nil
}

// settleListeners stores the waiting listeners. One that has moved to certificates of which none
// is issued yet keeps its last ones, and goes on waiting. It returns the keys of those certificates.
func (t *table) settleListeners() (sets.Set[string], error) {
	lent := sets.New[string]()
	issued := func(key string) bool {
		secret := t.entry(key).Secret
		return secret != nil && !secret.Keep
	}
	for key, listener := range t.waiting {
		last := t.entry(key).Listener
		// A list that has only shrunk is no move: that is how a revoked grant shows.
		moved := last != nil && !sets.New(last.Certificates...).HasAll(listener.Certificates...)
		if moved && !slices.ContainsFunc(listener.Certificates, issued) && slices.ContainsFunc(last.Certificates, issued) {
			listener.Certificates = last.Certificates
			lent.Insert(last.Certificates...)
		} else {
			delete(t.waiting, key)
		}
		if err := t.encode(key, routing.Entry{Listener: &listener}); err != nil {
			return nil, fmt.Errorf("write %q: %w", key, err)
		}
	}
	return lent, nil
}

// entry returns a listener's or a secret's entry, which is empty if there is none.
func (t *table) entry(key string) (entry routing.Entry) {
	_ = json.Unmarshal(t.entries[key], &entry) // receive has read it
	return entry
}

func (t *table) encode(key string, entry routing.Entry) error {
	text, err := json.Marshal(entry)
	if err == nil {
		t.set(key, text)
	}
	return err
}

func (t *table) set(key string, text json.RawMessage) {
	if !bytes.Equal(t.entries[key], text) {
		t.entries[key] = text
		t.owed.Insert(key)
	}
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
