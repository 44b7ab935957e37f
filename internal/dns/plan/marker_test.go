package plan

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// These strings are in users' zones. If this test fails, the code is wrong.
func TestMarkerFormat(t *testing.T) {
	m := marker{"shop/www", provider.RecordSet{Name: "www.example.test", Type: "MX", TTL: 60, Values: []string{"10 a.test.", "20 b.test."}}}
	const (
		name = "c32775e566f2003bdce7-east._skein.example.test"
		text = "v=skein1 name=www.example.test type=MX ttl=60 record=shop/www value=10%20a.test. value=20%20b.test."
	)
	if got := markerName(keyOf(m.set), "east", "example.test"); got != name {
		t.Errorf("name is %s, want %s", got, name)
	}
	if got := m.text(); got != text {
		t.Errorf("text is %s, want %s", got, text)
	}
	got, err := parseMarker([]string{provider.QuoteText(text + " shared=shop counter=3 suspect=west@2 flag")})
	if diff := cmp.Diff(m, got, cmp.AllowUnexported(marker{})); err != nil || diff != "" {
		t.Errorf("unknown fields are not skipped: %v %s", err, diff)
	}
	if _, err := parseMarker([]string{`"v=skein2 anything"`}); !errors.Is(err, errNewerMarker) {
		t.Errorf("a later version gives %v", err)
	}
}

func TestMarkerRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := marker{"shop/www", provider.RecordSet{
			Name:   rapid.StringMatching(`(\*|[a-z_]{1,63})\.example\.test`).Draw(t, "name"),
			Type:   "TXT",
			TTL:    rapid.Uint32().Draw(t, "ttl"),
			Values: rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "values"),
		}}
		if strings.ContainsAny(want.text(), "\"\\\n") {
			t.Fatalf("%q needs quoting", want.text())
		}
		got, err := parseMarker([]string{provider.QuoteText(want.text())})
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(marker{})); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		owner := rapid.StringMatching(`[a-z0-9][-a-z0-9]{0,31}`).Draw(t, "owner")
		hash, gotOwner, ok := splitMarkerName(markerName(keyOf(want.set), owner, "example.test"), "example.test")
		if !ok || hash != setHash(keyOf(want.set)) || gotOwner != owner {
			t.Fatalf("split into %q, %q, %v", hash, gotOwner, ok)
		}
	})
}
