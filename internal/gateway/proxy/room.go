package proxy

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// makeRoom does some of a batch's deletions early, if that leaves room for all the refused keys.
// It then puts those again, and returns the ones that are still left.
func (s *supervisor) makeRoom(ctx context.Context, p *nginx.Process, b batch, refused []string) ([]string, error) {
	held, free, err := p.Load(ctx, slices.Concat(refused, b.remove))
	if err != nil {
		return refused, err
	}
	spare, lack := b.spare(refused, held), -free
	for _, key := range refused {
		lack += len(key) + len(b.put[key])
	}
	for _, key := range spare {
		lack -= len(key) + len(held[key])
	}
	if len(spare) == 0 || lack > 0 {
		return refused, nil
	}
	if err := s.remove(ctx, p, spare); err != nil {
		return refused, err
	}
	return s.put(ctx, p, b, refused)
}

// spare returns the keys to remove that nginx holds and no old route needs. A route whose
// new version is refused needs its old keys, and any entry that stays needs the leaves that it names.
func (b batch) spare(refused []string, held map[string]string) (spare []string) {
	waiting, named := sets.New[string](), sets.New[string]()
	stay := func(key string) { named.Insert(strings.Split(held[key], `"`)...) } // a leaf's key has nothing to escape
	for _, key := range refused {
		waiting.Insert(routesOf(b.put[key])...)
		stay(key)
	}
	keys := slices.Clone(b.remove)
	routing.SortForStore(keys)
	for _, key := range slices.Backward(keys) { // each entry comes before those that it names
		text, ok := held[key]
		if !ok {
			continue
		}
		routes := routesOf([]byte(text))
		if routing.IsLeaf(key) && !named.Has(key) || len(routes) > 0 && !waiting.HasAny(routes...) {
			spare = append(spare, key)
		} else {
			stay(key)
		}
	}
	return spare
}

// routesOf returns the routes that have a share in an entry.
func routesOf(text []byte) (routes []string) {
	var entry routing.Entry
	_ = json.Unmarshal(text, &entry) // put reports a broken one
	for _, match := range entry.Matches {
		if match.Rule != nil {
			routes = append(routes, match.Route)
		}
	}
	if entry.Stream != nil {
		routes = append(routes, entry.Stream.Route)
	}
	return routes
}
