package balancer

import (
	"net/netip"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPlan(t *testing.T) {
	pool := netip.MustParsePrefix("192.0.2.0/30") // .1 and .2
	one, two := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	type places = map[string]placement
	both := []string{"n1", "n2"}
	onSecond := layout{places{"a": {one, "n2"}}, one}

	for _, tc := range []struct {
		name     string
		prev     layout
		services []service
		live     []string
		want     places
	}{
		{"a new service gets the first address and node", layout{}, []service{{id: "a"}}, both, places{"a": {one, "n1"}}},
		{"a service stays where it is", onSecond, []service{{id: "a"}}, both, places{"a": {one, "n2"}}},
		{"it moves off a dead node", onSecond, []service{{id: "a"}}, both[:1], places{"a": {one, "n1"}}},
		{"Local follows the endpoints", onSecond, []service{{id: "a", local: true, readyOn: []string{"n1"}}}, both, places{"a": {one, "n1"}}},
		{"Local with no live endpoint keeps only its address", onSecond, []service{{id: "a", local: true, readyOn: []string{"n2"}}}, both[:1], places{"a": {one, ""}}},
		{"a freed address is reused last", onSecond, []service{{id: "b"}}, both, places{"b": {two, "n1"}}},
		{"the search wraps", layout{places{"a": {two, "n1"}}, two}, []service{{id: "b"}, {id: "a"}}, both, places{"a": {two, "n1"}, "b": {one, "n1"}}},
		{"a full pool leaves the newcomer waiting", onSecond, []service{{id: "b"}, {id: "c"}, {id: "a"}}, both, places{"a": {one, "n2"}, "b": {two, "n1"}}},
		{"a wanted address is not given to another", layout{}, []service{{id: "a"}, {id: "b", wants: "192.0.2.1"}}, both, places{"a": {two, "n1"}, "b": {one, "n1"}}},
		{"a service moves to the address that it wants", onSecond, []service{{id: "a", wants: "192.0.2.2"}}, both, places{"a": {two, "n2"}}},
		{"an address in use is refused", onSecond, []service{{id: "b", wants: "192.0.2.1"}, {id: "a", wants: "192.0.2.1"}}, both, places{"a": {one, "n2"}}},
		{"an address outside the pool costs the old one", onSecond, []service{{id: "a", wants: "198.51.100.1"}}, both, places{}},
		{"the pool's ends and nonsense are refused", layout{}, []service{{id: "a", wants: "192.0.2.0"}, {id: "b", wants: "192.0.2.3"}, {id: "c", wants: "x"}}, both, places{}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := plan(tc.prev, pool, tc.services, tc.live)
			if diff := cmp.Diff(tc.want, got.places, cmp.Comparer(func(a, b placement) bool { return a == b })); diff != "" {
				t.Error(diff)
			}
		})
	}
}
