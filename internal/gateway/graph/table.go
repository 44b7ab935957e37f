package graph

import (
	"maps"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// claim is all that one accepted route adds to one Gateway.
type claim struct {
	rules *rules
	sites map[gatewayv1.SectionName][]routing.Site
}

// table is the sum of a Gateway's claims. It counts who needs each key, so that
// one route can leave without the others being looked at.
type table struct {
	endpoints func(backend) []routing.Endpoint

	frame            map[string]routing.Entry // the keys that the Gateway itself gives
	sites            counts[string]
	paths            map[string]counts[*match]
	backends         map[ref]counts[int32]
	importNamespaces counts[string]
	attached         counts[gatewayv1.SectionName]

	// stale holds, for each key that may have changed, how to find its value and whether it still has one.
	stale map[string]func() (routing.Entry, bool)
}

func newTable(endpoints func(backend) []routing.Endpoint) *table {
	return &table{
		endpoints:        endpoints,
		sites:            counts[string]{},
		paths:            map[string]counts[*match]{},
		backends:         map[ref]counts[int32]{},
		importNamespaces: counts[string]{},
		attached:         counts[gatewayv1.SectionName]{},
		stale:            map[string]func() (routing.Entry, bool){},
	}
}

func (t *table) setFrame(frame map[string]routing.Entry) {
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(t.frame)), maps.Keys(frame)) {
		t.stale[key] = func() (routing.Entry, bool) {
			entry, ok := t.frame[key]
			return entry, ok
		}
	}
	t.frame = frame
}

// count adds a claim when by is +1, and takes it away when by is -1.
func (t *table) count(c *claim, by int) {
	for listener, sites := range c.sites {
		t.attached.add(listener, by)
		for _, site := range sites {
			key := site.Key()
			t.sites.add(key, by)
			t.stale[key] = func() (routing.Entry, bool) { return routing.Entry{}, t.sites[key] > 0 }
			for _, m := range c.rules.matches {
				t.countMatch(m.key(site), m, by)
			}
		}
	}
	for _, b := range c.rules.backends {
		addUnder(t.backends, b.ref, b.port, by)
		t.staleBackend(b)
		if b.kind == kindImport {
			t.importNamespaces.add(b.Namespace, by)
		}
	}
}

func (t *table) countMatch(key string, m *match, by int) {
	addUnder(t.paths, key, m, by)
	t.stale[key] = func() (routing.Entry, bool) {
		var entry routing.Entry
		for _, m := range slices.SortedFunc(maps.Keys(t.paths[key]), precedence) {
			entry.Matches = append(entry.Matches, m.Match)
		}
		return entry, len(entry.Matches) > 0
	}
}

// touchBackend notes that the endpoints of a Service or ServiceImport have changed.
func (t *table) touchBackend(id ref) {
	for port := range t.backends[id] {
		t.staleBackend(backend{id, port})
	}
}

func (t *table) staleBackend(b backend) {
	t.stale[b.key()] = func() (routing.Entry, bool) {
		if t.backends[b.ref][b.port] == 0 {
			return routing.Entry{}, false
		}
		return routing.Entry{Endpoints: t.endpoints(b)}, true
	}
}

func (t *table) flush() Edit {
	edit := Edit{Put: map[string]routing.Entry{}}
	for key, value := range t.stale {
		if entry, ok := value(); ok {
			edit.Put[key] = entry
		} else {
			edit.Delete = append(edit.Delete, key)
		}
	}
	// A cleared map keeps its size, and ranging over it would cost as much as the largest flush so far.
	t.stale = map[string]func() (routing.Entry, bool){}
	return edit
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
