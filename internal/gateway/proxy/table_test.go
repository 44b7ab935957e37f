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

func TestListenerKeepsItsCertificatesUntilNewOnesAreIssued(t *testing.T) {
	const key, a, b, c = "listener 443 *", "secret a", "secret b", "secret c"
	good, keep := routing.Entry{Secret: &routing.Secret{Certificate: "good"}}, routing.Entry{Secret: &routing.Secret{Keep: true}}
	naming := func(keys ...string) routing.Entry {
		return routing.Entry{Listener: &routing.Listener{Certificates: keys}}
	}
	table := newTable(routing.Settings{})
	for _, step := range []struct {
		name                 string
		full                 bool
		put                  entries
		remove, serves, held []string
	}{
		{"the first", true, entries{key: naming(a), a: good}, nil, []string{a}, []string{key, a}},
		{"a move to one that is not issued", false, entries{key: naming(b), b: keep}, []string{a}, []string{a}, []string{key, a, b}},
		{"a reconnection", true, entries{key: naming(b), b: keep}, nil, []string{a}, []string{key, a, b}},
		{"it is issued", false, entries{b: good}, nil, []string{b}, []string{key, b}},
		{"another move", false, entries{key: naming(c), c: keep}, []string{b}, []string{b}, []string{key, b, c}},
		{"a revoked grant", false, entries{key: naming()}, []string{c}, nil, []string{key}},
		{"one of two is issued", false, entries{key: naming(a, c), a: good, c: keep}, nil, []string{a, c}, []string{key, a, c}},
		{"its grant is revoked", false, entries{key: naming(c)}, []string{a}, []string{c}, []string{key, c}},
	} {
		put := map[string]json.RawMessage{}
		for key, entry := range step.put {
			put[key] = must(json.Marshal(entry))
		}
		testenv.Must(t, table.apply(wire.Update[json.RawMessage]{Full: step.full, Put: put, Delete: step.remove}))
		serves, held := table.entry(key).Listener.Certificates, slices.Sorted(maps.Keys(table.entries))
		if !slices.Equal(serves, step.serves) || !slices.Equal(held, step.held) {
			t.Errorf("%s: serves %q and holds %q, want %q and %q", step.name, serves, held, step.serves, step.held)
		}
	}
}
