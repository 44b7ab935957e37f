package proxy

import (
	"maps"
	"slices"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/wire"
)

func TestTableOwesOnlyTheDifference(t *testing.T) {
	full := func(keys ...string) wire.Update[routing.Entry] {
		put := map[string]routing.Entry{routing.GatewayKey: {Gateway: &routing.Gateway{}}}
		for _, key := range keys {
			put[key] = routing.Entry{}
		}
		return wire.Update[routing.Entry]{Full: true, Put: put}
	}
	table := newTable()
	if _, ok := table.take(); ok {
		t.Fatal("there is a batch before any table has come")
	}
	for _, step := range []struct {
		name        string
		do          func()
		put, remove []string
	}{
		{"the first table is owed whole", func() { table.apply(full("a", "b")) }, []string{"a", "b", routing.GatewayKey}, nil},
		{"a reconnection owes nothing", func() { table.apply(full("a", "b")) }, nil, nil},
		{"what was missed meanwhile is made up", func() { table.apply(full("a", "c")) }, []string{"c"}, []string{"b"}},
		{"a refused key is offered again", func() { table.owe("c") }, []string{"c"}, nil},
		{"a new nginx is owed everything", table.oweAll, []string{"a", "c", routing.GatewayKey}, nil},
	} {
		step.do()
		b, _ := table.take()
		if put := slices.Sorted(maps.Keys(b.put)); !slices.Equal(put, step.put) || !slices.Equal(b.remove, step.remove) {
			t.Errorf("%s: put %v and remove %v, want %v and %v", step.name, put, b.remove, step.put, step.remove)
		}
	}
}
