package plan

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/provider"
)

// These strings are in users' zones. If this test fails, the code is wrong.
func TestMarkerFormat(t *testing.T) {
	key := Key{Name: "www.example.test", Type: "MX"}
	weighted := Key{Name: "www.example.test", Type: "A", SetID: "eu west"}
	for key, want := range map[Key]string{key: "c32775e566f2003bdce7-east._skein.example.test", weighted: "91d36e277df7b9cf42f8-east._skein.example.test"} {
		if got := markerName(key, "east", "example.test"); got != want {
			t.Errorf("the name is %s, want %s", got, want)
		}
	}
	alone := marker{key: key, parts: []part{{record: "shop/www"}}}
	for text, m := range map[string]marker{
		"v=skein1 name=www.example.test type=MX record=shop/www": alone,
		"v=skein1 name=www.example.test type=A id=eu%20west keep=proxied=true record=shop/www": {
			key: weighted, kept: map[string]string{"proxied": "true"}, parts: alone.parts,
		},
		"v=skein1 name=www.example.test type=MX shared=shop record=shop/a ttl=60 value=10%20a.test. value=20%20b.test. record=shop/b": {
			key: key, shared: "shop", parts: []part{{record: "shop/a", ttl: 60, values: []string{"10 a.test.", "20 b.test."}}, {record: "shop/b"}},
		},
		"v=skein1 name=www.example.test type=A shared=shop counter=3 dead=north@0 suspect=west@2 " +
			"record=shop/a ttl=10 probe=HTTP:80 value=192.0.2.1 record=shop/b ttl=10 probe=none withdrawn=Drained value=192.0.2.2": {
			key: Key{Name: key.Name, Type: "A"}, shared: "shop", stance: Stance{3, map[string]Charge{"north": {Dead: true}, "west": {At: 2}}},
			parts: []part{
				{"shop/a", 10, []string{"192.0.2.1"}, &v1alpha1.DNSFailover{Port: 80, Protocol: v1alpha1.DNSProbeHTTP}},
				{"shop/b", 10, []string{"192.0.2.2"}, &v1alpha1.DNSFailover{Withdrawn: v1alpha1.DNSDrained}},
			},
		},
	} {
		if got := m.text(); got != text {
			t.Errorf("the text is %s, want %s", got, text)
		}
		if got, err := parseMarker([]string{provider.QuoteText(text + " weight=3 flag")}); err != nil || !got.equal(m) {
			t.Errorf("with unknown fields, %s reads as %+v, %v", text, got, err)
		}
	}
	if got, err := parseMarker([]string{`"v=skein1 name=www.example.test type=MX ttl=60 record=shop/www value=10%20a.test."`}); err != nil || !got.equal(alone) {
		t.Errorf("values in a marker that is not shared read as %+v, %v", got, err)
	}
	if _, err := parseMarker([]string{`"v=skein2 anything"`}); !errors.Is(err, errNewerMarker) {
		t.Errorf("a later version gives %v", err)
	}
}

func TestMarkerRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := marker{
			key:    Key{Name: rapid.StringMatching(`(\*|[a-z_]{1,63})\.example\.test`).Draw(t, "name"), Type: "TXT", SetID: rapid.String().Draw(t, "id")},
			shared: "shop",
			kept:   map[string]string{"comment": rapid.String().Draw(t, "comment")},
			parts:  []part{{"shop/www", rapid.Uint32().Draw(t, "ttl"), rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "values"), nil}},
		}
		if strings.ContainsAny(want.text(), "\"\\\n") {
			t.Fatalf("%q needs quoting", want.text())
		}
		if got, err := parseMarker([]string{provider.QuoteText(want.text())}); err != nil || !got.equal(want) {
			t.Fatalf("%s reads as %+v, %v", want.text(), got, err)
		}
		owner := rapid.StringMatching(`[a-z0-9][-a-z0-9]{0,31}`).Draw(t, "owner")
		hash, gotOwner, ok := splitMarkerName(markerName(want.key, owner, "example.test"), "example.test")
		if !ok || hash != setHash(want.key) || gotOwner != owner {
			t.Fatalf("split into %q, %q, %v", hash, gotOwner, ok)
		}
	})
}
