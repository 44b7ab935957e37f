package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

const apex = "z.test"

var (
	// Some labels make object names that read the same, some mean something else to YAML, and some repeat the zone.
	labels = rapid.OneOf(rapid.SampledFrom([]string{"a", "a-a", "_a", "no", "1e3", "010", "null", "z", "test", "wildcard", strings.Repeat("x", 63)}), rapid.StringMatching(`[a-z0-9][a-z0-9_-]{0,8}`))
	hosts  = rapid.Map(labels, func(label string) string { return label + "." + apex + "." })
	texts  = rapid.OneOf(rapid.String(), rapid.StringOfN(rapid.RuneFrom([]rune("ab1 \"\\;()\n\t#:-é\u0085\x7f")), 0, 700, -1),
		rapid.SampledFrom([]string{"yes", "~", "<<", "=", "---", "1:20", "0x1f", "0o7", "1_000", "2001-01-01", ".inf", " a ", "a: b"}))
	values = map[string]*rapid.Generator[string]{
		"A":     rapid.Map(rapid.Byte(), func(b byte) string { return fmt.Sprint("192.0.2.", b) }),
		"AAAA":  rapid.Map(rapid.Byte(), func(b byte) string { return netip.AddrFrom16([16]byte{0: 0x20, 1: 1, 15: b}).String() }),
		"CNAME": hosts,
		"NS":    hosts,
		"PTR":   hosts,
		"MX":    rapid.Map(hosts, func(host string) string { return "10 " + host }),
		"SRV":   rapid.Map(hosts, func(host string) string { return "0 5 443 " + host }),
		"CAA":   rapid.SampledFrom([]string{`0 issue "ca.test; account=1"`, `128 issuewild ";"`}),
		"HTTPS": rapid.SampledFrom([]string{`1 . alpn="h2,h3" port="443"`, "0 svc.test."}),
		"SVCB":  rapid.SampledFrom([]string{`2 svc.test. ipv4hint="192.0.2.1"`}),
		"TXT":   rapid.Map(texts, provider.QuoteText),
	}
)

// randomZone returns sets that can stand together: a CNAME or a delegation has its branch of the zone to itself.
func randomZone(t *rapid.T) map[string]provider.RecordSet {
	sets := map[string]provider.RecordSet{}
	for range rapid.IntRange(1, 8).Draw(t, "sets") {
		set := provider.RecordSet{Type: rapid.SampledFrom(recordTypes).Draw(t, "type"), TTL: rapid.Uint32Range(0, 1<<31-1).Draw(t, "ttl")}
		name, most := rapid.SliceOfN(labels, 0, 2).Draw(t, "name"), 3
		switch set.Type {
		case "NS":
			name = []string{fmt.Sprint("delegation-number-", len(sets))}
		case "CNAME":
			name, most = append(name, "canonical-names"), 1
		}
		if set.Type != "NS" && rapid.Bool().Draw(t, "wildcard") {
			name = slices.Insert(name, 0, "*")
		}
		set.Name = strings.Join(append(name, apex), ".")
		set.Values = slices.Sorted(slices.Values(rapid.SliceOfNDistinct(values[set.Type], 1, most, rapid.ID).Draw(t, "values")))
		sets[set.Name+" "+set.Type] = set
	}
	return sets
}

// randomFile writes a zone in any order, and in the ways that people do.
func randomFile(t *rapid.T, sets map[string]provider.RecordSet) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(sets)) {
		set := sets[key]
		for _, value := range set.Values {
			relative := strings.TrimSuffix(set.Name, "."+apex)
			if set.Name == apex {
				relative = "@"
			}
			name := rapid.SampledFrom([]string{relative, strings.ToUpper(set.Name) + "."}).Draw(t, "owner")
			format := rapid.SampledFrom([]string{"%s %d %s %s", "%s\tIN %d %s ( ; a comment\n %s )", "$TTL %[2]d\n%[1]s %[3]s %[4]s ; \"("}).Draw(t, "format")
			lines = append(lines, fmt.Sprintf(format, name, set.TTL, set.Type, value))
		}
	}
	return strings.Join(rapid.Permutation(lines).Draw(t, "order"), "\n")
}

// TestAZoneSurvives reads the output as kubectl does, and its records as the engine does. Replay a failure with -rapid.seed.
func TestAZoneSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := randomZone(t)
		result, err := Import([]string{"-"}, strings.NewReader(randomFile(t, want)), Options{Zone: apex})
		if err != nil || result.Count(Lost) > 0 {
			t.Fatal(err, result)
		}
		var out bytes.Buffer
		if err := result.WriteYAML(&out); err != nil {
			t.Fatal(err)
		}
		got := map[string]provider.RecordSet{}
		for document := range strings.SplitSeq(out.String(), "\n---\n") {
			var rec v1alpha1.DNSRecord
			data, err := yaml.YAMLToJSON([]byte(document))
			if err := errors.Join(err, json.Unmarshal(data, &rec)); err != nil {
				t.Fatalf("%v in:\n%s", err, document)
			}
			set, err := record.Set(&rec.Spec, apex)
			if err != nil {
				t.Fatal(err)
			}
			got[set.Name+" "+set.Type] = set
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}
