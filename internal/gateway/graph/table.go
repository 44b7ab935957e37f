package graph

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// claim is all that one route adds to one Gateway.
type claim struct {
	rules *rules
	sites map[section][]routing.Site
}

// section is one listener of a Gateway or a ListenerSet.
type section struct {
	parent Ref
	name   gatewayv1.SectionName
}

// table is the sum of a Gateway's claims. It counts who needs each key, so that
// one route can leave without the others being looked at.
type table struct {
	backendEntry func(backend) (routing.Entry, []secret)
	secretEntry  func(secret) (routing.Entry, bool)

	// frame holds the keys that the Gateway and its ListenerSets give.
	frame            map[string]routing.Entry
	frameSecrets     []secret
	sites            counts[string]
	paths            map[string]counts[*match]
	backends         map[Ref]counts[port]
	backendSecrets   map[backend][]secret
	secrets          map[Ref]counts[use]
	importNamespaces counts[string]
	attached         counts[section]

	// stale holds, for each key that may have changed, how to find its value and whether it still has one.
	// Backends are apart, since their values say which secrets are needed.
	stale         map[string]func() (routing.Entry, bool)
	staleBackends sets.Set[backend]
}

func newTable(backendEntry func(backend) (routing.Entry, []secret), secretEntry func(secret) (routing.Entry, bool)) *table {
	return &table{
		backendEntry:     backendEntry,
		secretEntry:      secretEntry,
		sites:            counts[string]{},
		paths:            map[string]counts[*match]{},
		backends:         map[Ref]counts[port]{},
		backendSecrets:   map[backend][]secret{},
		secrets:          map[Ref]counts[use]{},
		importNamespaces: counts[string]{},
		attached:         counts[section]{},
		stale:            map[string]func() (routing.Entry, bool){},
		staleBackends:    sets.New[backend](),
	}
}

func (t *table) setFrame(frame map[string]routing.Entry, secrets []secret) {
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(t.frame)), maps.Keys(frame)) {
		if !reflect.DeepEqual(t.frame[key], frame[key]) {
			t.stale[key] = func() (routing.Entry, bool) {
				entry, ok := t.frame[key]
				return entry, ok
			}
		}
	}
	t.countSecrets(secrets, +1)
	t.countSecrets(t.frameSecrets, -1)
	t.frame, t.frameSecrets = frame, secrets
}

// count adds a claim when by is +1, and takes it away when by is -1.
func (t *table) count(c *claim, by int) {
	for listener, sites := range c.sites {
		if c.rules.refused == nil {
			t.attached.add(listener, by)
		}
		for _, site := range sites {
			for _, m := range c.rules.matches {
				t.countMatch(site, m, by)
			}
		}
	}
	for _, b := range c.rules.backends {
		addUnder(t.backends, b.Ref, b.port, by)
		t.staleBackends.Insert(b)
		if b.Kind == kindImport {
			t.importNamespaces.add(b.Namespace, by)
		}
	}
	t.countSecrets(c.rules.secrets, by)
}

func (t *table) countMatch(site routing.Site, m *match, by int) {
	if key := site.Key(); m.stream == nil {
		t.sites.add(key, by)
		t.stale[key] = func() (routing.Entry, bool) { return routing.Entry{}, t.sites[key] > 0 }
	}
	key := m.key(site)
	addUnder(t.paths, key, m, by)
	t.stale[key] = func() (entry routing.Entry, ok bool) {
		for _, m := range slices.SortedFunc(maps.Keys(t.paths[key]), precedence) {
			if m.stream != nil {
				return routing.Entry{Stream: m.stream}, true // the oldest takes every connection
			}
			entry.Matches = append(entry.Matches, m.Match)
		}
		return entry, len(entry.Matches) > 0
	}
}

func (t *table) countSecrets(secrets []secret, by int) {
	for _, s := range secrets {
		before := t.secrets[s.Ref][s.use]
		if addUnder(t.secrets, s.Ref, s.use, by); before == 0 || before+by == 0 {
			t.staleSecret(s)
		}
	}
}

// touchSecret notes that the data of a Secret or ConfigMap has changed.
func (t *table) touchSecret(id Ref) {
	for use := range t.secrets[id] {
		t.staleSecret(secret{use, id})
	}
}

func (t *table) staleSecret(s secret) {
	t.stale[s.key()] = func() (routing.Entry, bool) {
		if t.secrets[s.Ref][s.use] == 0 {
			return routing.Entry{}, false
		}
		return t.secretEntry(s)
	}
}

// touchBackend notes that the endpoints or the policies of a Service or ServiceImport have changed.
func (t *table) touchBackend(id Ref) {
	for port := range t.backends[id] {
		t.staleBackends.Insert(backend{id, port})
	}
}

func (t *table) touchBackends() {
	for id := range t.backends {
		t.touchBackend(id)
	}
}

// flush reports false if nothing has been touched.
func (t *table) flush() (Edit, bool) {
	if len(t.stale)+len(t.staleBackends) == 0 {
		return Edit{}, false
	}
	edit := Edit{Put: map[string]routing.Entry{}}
	for b := range t.staleBackends {
		var secrets []secret
		if t.backends[b.Ref][b.port] > 0 {
			edit.Put[b.key()], secrets = t.backendEntry(b)
		} else {
			edit.Delete = append(edit.Delete, b.key())
		}
		t.countSecrets(secrets, +1)
		t.countSecrets(t.backendSecrets[b], -1)
		if t.backendSecrets[b] = secrets; len(secrets) == 0 {
			delete(t.backendSecrets, b)
		}
	}
	for key, value := range t.stale {
		if entry, ok := value(); ok {
			edit.Put[key] = entry
		} else {
			edit.Delete = append(edit.Delete, key)
		}
	}
	// A cleared map keeps its size, and ranging over it would cost as much as the largest flush so far.
	t.stale, t.staleBackends = map[string]func() (routing.Entry, bool){}, sets.New[backend]()
	return edit, true
}

// counts is a multiset. It holds no zeros.
type counts[K comparable] map[K]int

func (c counts[K]) add(key K, by int) {
	if c[key] += by; c[key] == 0 {
		delete(c, key)
	}
}

// addUnder counts in the multiset m[outer], which exists only while it holds something.
func addUnder[O, K comparable](m map[O]counts[K], outer O, key K, by int) {
	if m[outer] == nil {
		m[outer] = counts[K]{}
	}
	if m[outer].add(key, by); len(m[outer]) == 0 {
		delete(m, outer)
	}
}
