package proxy

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/internal/wire"
)

func TestTableOwesOnlyTheDifference(t *testing.T) {
	full := func(keys ...string) wire.Update[json.RawMessage] {
		put := map[string]json.RawMessage{routing.GatewayKey: []byte(`{"gateway":{}}`)}
		for _, key := range keys {
			put[key] = []byte("{}")
		}
		return wire.Update[json.RawMessage]{Full: true, Put: put}
	}
	table := newTable(routing.Settings{})
	if _, ok := table.take(); ok {
		t.Fatal("there is a batch before any table has come")
	}
	for _, step := range []struct {
		name        string
		do          func()
		put, remove []string
	}{
		{"the first table is owed whole", func() { testenv.Must(t, table.apply(full("a", "b"))) }, []string{"a", "b", routing.GatewayKey}, nil},
		{"a reconnection owes nothing", func() { testenv.Must(t, table.apply(full("a", "b"))) }, nil, nil},
		{"what was missed meanwhile is made up", func() { testenv.Must(t, table.apply(full("a", "c"))) }, []string{"c"}, []string{"b"}},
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

func TestTableInheritsWhatIsBroken(t *testing.T) {
	const key, keep = "secret certificate Secret shop tls", `{"secret":{"keep":true}}`
	table := newTable(routing.Settings{Workers: 1})
	for _, step := range []struct {
		name, gateway, secret string
		workers               int
		certificate           string
	}{
		{"a new pod has its file's settings, and no certificate", `{}`, keep, 1, ""},
		{"valid ones replace them", `{"settings":{"workers":2}}`, `{"secret":{"certificate":"good"}}`, 2, "good"},
		{"broken ones do not", `{}`, keep, 2, "good"},
		{"a revoked certificate goes", `{}`, "", 2, ""},
		{"and does not come back", `{}`, keep, 2, ""},
	} {
		put := map[string]json.RawMessage{routing.GatewayKey: []byte(`{"gateway":` + step.gateway + `}`)}
		if step.secret != "" {
			put[key] = []byte(step.secret)
		}
		testenv.Must(t, table.apply(wire.Update[json.RawMessage]{Full: true, Put: put}))
		table.oweAll()
		b, _ := table.take()
		entries, err := b.decode(slices.Collect(maps.Keys(b.put)))
		testenv.Must(t, err)
		var certificate string
		if s := entries[key].Secret; s != nil {
			certificate = s.Certificate
		}
		if workers := entries[routing.GatewayKey].Gateway.Settings.Workers; workers != step.workers || certificate != step.certificate {
			t.Errorf("%s: %d workers and the certificate %q, want %d and %q", step.name, workers, certificate, step.workers, step.certificate)
		}
	}
}
