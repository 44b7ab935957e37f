package relay

import (
	"crypto/tls"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// retirement is how long a backend or a secret outlasts its removal, for the errands that nginx has begun.
const retirement = 3 * time.Second

// table is the part of the routing table that the relay reads.
type table struct {
	mu      sync.RWMutex
	entries map[string]*entry
}

// entry is replaced whole, so whoever holds one has a steady view.
type entry struct {
	routing.Entry
	// turn is where a backend's round robin stands.
	turn atomic.Uint32
	// keyPair is a secret's certificate, parsed when it is first used.
	keyPair func() (tls.Certificate, error)
}

// Put stores the entries that concern the relay. Call it before nginx gets them.
func (r *Relay) Put(entries map[string]routing.Entry) {
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	for key, value := range entries {
		switch kindOf(key) {
		case "listener", "stream", "backend", "secret":
			e := &entry{Entry: value}
			e.turn.Store(rand.Uint32())
			if s := value.Secret; s != nil {
				e.keyPair = sync.OnceValues(func() (tls.Certificate, error) { return tls.X509KeyPair([]byte(s.Certificate), []byte(s.Key)) })
			}
			r.table.entries[key] = e
		}
	}
}

// Remove deletes keys. Call it once nginx has done so. Those that an errand can name last a little longer.
func (r *Relay) Remove(keys []string) {
	for _, key := range keys {
		switch e, kind := r.table.get(key), kindOf(key); {
		case e == nil:
		case kind == "backend" || kind == "secret":
			time.AfterFunc(retirement, func() { r.forget(key, e) })
		default:
			r.forget(key, e)
		}
	}
}

// forget deletes an entry, unless its key has been put again.
func (r *Relay) forget(key string, e *entry) {
	r.table.mu.Lock()
	same := r.table.entries[key] == e
	if same {
		delete(r.table.entries, key)
	}
	r.table.mu.Unlock()
	if same {
		r.pools.drop(key)
	}
}

func kindOf(key string) string {
	kind, _, _ := strings.Cut(key, " ")
	return kind
}

func (t *table) get(key string) *entry {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.entries[key]
}

// backend returns one without endpoints if there is none.
func (t *table) backend(key string) *entry {
	if e := t.get(key); e != nil {
		return e
	}
	return &entry{}
}

func (t *table) secret(key string) *routing.Secret {
	if e := t.get(key); e != nil {
		return e.Secret
	}
	return nil
}

func (t *table) certificate(key string) (tls.Certificate, error) {
	if e := t.get(key); e != nil && e.Secret != nil && e.Secret.Certificate != "" {
		return e.keyPair()
	}
	return tls.Certificate{}, fmt.Errorf("%s is missing or broken; the Gateway's status says why", key)
}

// listener returns the narrowest that covers a server name, and its hostname.
func (t *table) listener(port int32, name string) (*routing.Listener, string) {
	for hostname := range covering(name) {
		if e := t.get(routing.ListenerKey(port, hostname)); e != nil {
			return e.Listener, hostname
		}
	}
	return nil, ""
}

// stream returns the narrowest of a listener's routes that covers a server name.
func (t *table) stream(protocol routing.Protocol, port int32, listener, name string) *routing.Stream {
	for host := range covering(name) {
		if e := t.get(routing.Site{Port: port, Listener: listener, Host: host}.StreamKey(protocol)); e != nil {
			return e.Stream
		}
	}
	return nil
}

// routes returns the names of those that have a stream.
func (t *table) routes() map[string]bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	routes := map[string]bool{}
	for _, e := range t.entries {
		if e.Stream != nil {
			routes[e.Stream.Route] = true
		}
	}
	return routes
}

// covering yields the hostnames that match a name, narrowest first.
func covering(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if name != "" && !yield(name) {
			return
		}
		for i := 1; i < len(name); i++ {
			if name[i] == '.' && !yield("*"+name[i:]) {
				return
			}
		}
		yield(routing.AnyHost)
	}
}
