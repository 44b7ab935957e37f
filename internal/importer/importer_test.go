package importer

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/testenv"
)

// outcome is a line for each record, and then one for each note of at least some level.
func outcome(r *Result, least Level) (lines []string) {
	for _, rec := range r.Records {
		line := fmt.Sprintf("%s %s %q", record.FQDN(&rec.Spec), rec.Spec.RecordType, rec.Spec.Targets)
		if rec.Spec.TTL != nil {
			line += fmt.Sprint(" ", *rec.Spec.TTL)
		}
		lines = append(lines, line)
	}
	for _, note := range r.Notes {
		if note.Level >= least {
			lines = append(lines, note.String())
		}
	}
	return lines
}

// expect fails unless each line holds the text that is wanted of it.
func expect(t *testing.T, got, want []string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.Contains(got[i], want[i])
	}
	if !ok {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func mustImport(t *testing.T, text string, opts Options) *Result {
	t.Helper()
	result, err := Import([]string{"-"}, strings.NewReader(text), opts)
	testenv.Must(t, err)
	return result
}

func manifests(t *testing.T, r *Result) string {
	t.Helper()
	var out bytes.Buffer
	testenv.Must(t, r.WriteYAML(&out))
	return out.String()
}

func TestZoneFiles(t *testing.T) {
	const head = "$ORIGIN z.test.\n$TTL 5m\n"
	for _, tc := range []struct {
		name, zone, text string
		want             []string
	}{
		{"the SOA names the zone, is the first origin, and without $TTL has the default", "",
			"z.test. SOA ns admin 1 2 3 4 77\nwww CNAME @\n", []string{`www.z.test CNAME ["z.test."] 77`}},
		{"--zone is the first origin, and a TTL carries over", "Z.test.", "a 30 A 192.0.2.1\nb A 192.0.2.2", []string{`a.z.test A ["192.0.2.1"] 30`, `b.z.test A ["192.0.2.2"] 30`}},
		{"a relative name with no origin is one fault", "", "a A 192.0.2.1\nb A 192.0.2.2", []string{"stdin:1: the name is relative"}},
		{"full names do not say where the zone is cut", "", "a.z.test. 60 A 192.0.2.1", []string{"pass --zone"}},
		{"--zone may not contradict the SOA", "y.test", "z.test. 60 SOA a. b. 1 2 3 4 5\nwww A 192.0.2.1", []string{"its SOA is that of z.test"}},
		{"an SOA's name may lack its dot", "z.test", "z.test 60 SOA a. b. 1 2 3 4 5\nwww.z.test. 1 IN A 192.0.2.1 ; proxied", []string{"www.z.test A"}},
		{"$GENERATE has the default TTL", "", head + "$GENERATE 1-2 h${0,2} A 192.0.2.$\n$GENERATE 1-1 m$ 9 MX \"0 h$\"",
			[]string{`h01.z.test A ["192.0.2.1"] 300`, `h02.z.test A ["192.0.2.2"] 300`, `m1.z.test MX ["0 h1.z.test."] 9`}},
		{"records gather in a set, with the lowest TTL", "", head + "a A 192.0.2.2\nb TXT x\nA 60 a 192.0.2.1\n\tIN A 192.0.2.2",
			[]string{`a.z.test A ["192.0.2.1" "192.0.2.2"] 60`, "b.z.test TXT"}},
		{"TXT is bare and exact", "", head + `t TXT ( "a;\"b\" (" ; comment` + "\n" + ` "\\\195\169 " )`, []string{`t.z.test TXT ["a;\"b\" (\\é "]`}},
		{"TXT that is not text is named", "", head + `t TXT "\200"`, []string{"stdin:3: t.z.test TXT: its text is not UTF-8"}},
		{"one bad value takes its set with it, and no other", "", head + "a A 192.0.2.1\na A 192.0.2.300\nb A 192.0.2.2", []string{"b.z.test A", "stdin:4: a.z.test A: bad A"}},
		{"an open quote ends with its line", "", head + "a TXT \"x\nb A 192.0.2.2", []string{"b.z.test A", "stdin:3: a.z.test TXT: a quote is not closed"}},
		{"an open parenthesis is named, even in a record that is skipped", "", head + "@ SOA a b ( 1 2 3 4 5\nb A 192.0.2.2", []string{"stdin:3: a parenthesis is never closed"}},
		{"a type that the library lacks hides nothing after it", "", head + "a WKS 192.0.2.1 6 ( 25 )\n  TYPE1 \\# 4 c0000201", []string{`a.z.test A ["192.0.2.1"]`, "stdin:3: a.z.test WKS: the type WKS is not one of Skein's"}},
		{"what servers and controllers keep for themselves is skipped", "", head + "@ NS ns\n@ DNSKEY 256 3 8 AAAA\nx-east._skein TXT v=skein1\n" +
			"w CNAME a\nw TXT \"heritage=external-dns,external-dns/owner=a\"", []string{"w.z.test CNAME"}},
		{"a delegation keeps its glue and nothing else", "", head + "d NS ns.d\nns.d A 192.0.2.1\nx.d A 192.0.2.2", []string{"d.z.test NS", "ns.d.z.test A", "delegates d.z.test"}},
		{"a CNAME and its neighbour both go", "", head + "c CNAME a\nc TXT x", []string{"cannot share its name", "cannot share its name"}},
		{"at the apex only the CNAME goes", "", head + "@ CNAME a\n@ MX 0 .", []string{`z.test MX ["0 ."]`, "apex"}},
		{"a name that repeats its zone stays as it is", "", head + "www.z.test A 192.0.2.1", []string{"www.z.test.z.test A"}},
		{"an international name becomes Punycode", "", head + "Bücher A 192.0.2.1", []string{"xn--bcher-kva.z.test A"}},
		{"what the API would refuse is named", "", head + "$GENERATE 1-101 many A 192.0.2.$\nc CNAME a\nc CNAME b\ny.test. A 192.0.2.1\nv CH TXT x\nt 99999999999 A 192.0.2.1",
			[]string{"at most 100 items", "has one target", "outside the zone", "class CH", "is not a TTL"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			expect(t, outcome(mustImport(t, tc.text, Options{Zone: tc.zone}), Lost), tc.want)
		})
	}
}

func TestIncludeReadsOnlyWhatTheUserNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"zones/db.z":   "$TTL 60\n$ORIGIN z.test.\n$INCLUDE hosts sub\nlast A 192.0.2.2\n$INCLUDE ../private\n$INCLUDE db.z\n",
		"zones/hosts":  "www A 192.0.2.1\n",
		"zones/README": "Our zones.\n",
		"private":      "private TXT x\n",
	} {
		testenv.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		testenv.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	result, err := Import([]string{"zones"}, nil, Options{})
	testenv.Must(t, err)
	expect(t, outcome(result, Warning), []string{"www.sub.z.test A", "last.z.test A", "README: not read", "db.z:5: $INCLUDE ../private is not followed", "leads back", "must grant adopt"})
}

func TestPhonebook(t *testing.T) {
	integration := func(provider, more string) string {
		return fmt.Sprintf("---\n{apiVersion: se.quencer.io/v1alpha1, kind: DNSIntegration, metadata: {name: %s}, spec: {zones: [z.test], provider: {name: %[1]s%s}}}\n", provider, more)
	}
	rec := func(name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: se.quencer.io/v1alpha1, kind: DNSRecord, metadata: {name: %s}, spec: {zone: z.test, name: www, %s}}\n", name, spec)
	}
	txt := func(target string) string { return rec("r", "recordType: TXT, targets: ['"+target+"']") }
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"deSEC's TXT loses the user's quotes, and has its TTL", txt(`"a \"b\"" "c"`) + integration("desec", ""), []string{`["a \"b\"c"] 3600`}},
		{"Route 53's TXT may be split by hand", txt(`a" "b`) + integration("aws", ""), []string{`["ab"]`}},
		{"Azure's TXT is as written", txt(`"a"`) + integration("azure", ""), []string{`["\"a\""]`}},
		{"quotes mean nothing without the provider", txt(`"a"`), []string{"add the record's DNSIntegration"}},
		{"providers that disagree are named", txt(`"a"`) + integration("azure", "") + integration("desec", ""), []string{"azure and desec serve different text"}},
		{"records of one set become one", rec("b", "recordType: A, targets: [192.0.2.2]") + rec("a", "recordType: a, targets: [192.0.2.1]"), []string{`["192.0.2.1" "192.0.2.2"]`}},
		{"or none, if they differ", rec("a", "recordType: A, targets: [192.0.2.1]") + rec("b", "recordType: A, targets: [192.0.2.2], ttl: 5"), []string{"it shares", "it shares"}},
		{"or if one is faulty", rec("a", "recordType: A, targets: [192.0.2.1]") + rec("b", "recordType: A, targets: [x]"), []string{"not an IPv4 address", "it shares"}},
		{"split horizon stays split", rec("a", "recordType: A, targets: [192.0.2.1], integration: a") + rec("b", "recordType: A, targets: [10.0.0.1], integration: b"), []string{"192.0.2.1", "10.0.0.1"}},
		{"a custom image cannot move", integration("aws", ", image: example.test/mine:1"), []string{"built for Phonebook"}},
		{"an unknown field is not dropped", rec("r", "recordType: A, targets: [192.0.2.1], tll: 5"), []string{`unknown field "tll"`}},
		{"a broken document hides no other, and has its line", txt("a") + "---\nkind: x\n  y: [\n", []string{"www.z.test TXT", "stdin:4: yaml: line 5"}},
		{"two objects of one name are not one", txt("a") + rec("r", "recordType: A, targets: [192.0.2.1]"), []string{"TXT", "another DNSRecord of this name comes from stdin:2"}},
		{"Skein's own record passes, empty fields and all", "{apiVersion: skein.dev/v1alpha1, kind: DNSRecord, metadata: {name: r}, spec: {name: a.z.test, recordType: TXT, targets: ['\"a\"'], ttl: }}", []string{`["\"a\""]`}},
		{"a kind with no converter is named", "apiVersion: v1\nkind: Pod\nmetadata: {name: p}", []string{"stdin:1: Pod p: Skein has no converter"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, outcome(mustImport(t, tc.text, Options{}), Foreign), tc.want) })
	}
}

func TestOrdinarySpellingsGiveTheSameBytes(t *testing.T) {
	const (
		item   = `"metadata": {"name": "r"}, "spec": {"zone": "z.test", "name": "www", "recordType": "A", "targets": ["192.0.2.1"], "ttl": 1000000}`
		object = `{"apiVersion": "se.quencer.io/v1alpha1", "kind": "DNSRecord", ` + item + "}\n"
		zone   = "$ORIGIN z.test.\nwww 60 A 192.0.2.1\n"
	)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(object)
	testenv.Must(t, err)
	for plain, spellings := range map[string][]string{
		object: {
			"\ufeff" + object, utf16, object + object, object + "# a comment", "[" + object + "]", "---\r\n# nothing\r\n--- # here\r\n" + object + "---\r\n",
			`{"apiVersion": "v1", "kind": "List", "items": [` + object + "]}",
			`{"apiVersion": "se.quencer.io/v1alpha1", "kind": "DNSRecordList", "items": [{` + item + "}]}",
		},
		zone: {"\ufeff$origin Z.Test.\r\n\r\n  ; comment\r\nWWW in 1m a 192.0.2.1", "$ORIGIN z.test.\nwww.z.test. ( 60\n A 192.0.2.1 )\n"},
	} {
		want := manifests(t, mustImport(t, plain, Options{}))
		for _, text := range append(spellings, want) {
			result := mustImport(t, text, Options{})
			if diff := cmp.Diff(want, manifests(t, result)); diff != "" || len(result.Records) != 1 || result.Count(Lost) > 0 {
				t.Errorf("%q gave %v and (-want +got):\n%s", text, result.Notes, diff)
			}
		}
	}
}
