package record

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/provider"
)

const zone = "example.test"

func TestFQDN(t *testing.T) {
	for _, tc := range []struct{ zone, name, want string }{
		{zone, "www", "www.example.test"},
		{" Example.Test. ", " WWW ", "www.example.test"},
		{zone, "www.example.test", "www.example.test"},
		{zone, "www.Example.test.", "www.example.test"},
		{"", "www.example.test.", "www.example.test"},
		{zone, "@", "example.test"},
		{zone, "example.test", "example.test"},
		{zone, "*", "*.example.test"},
		{zone, "*.Bücher", "*.xn--bcher-kva.example.test"},
		{"xn--bcher-kva.test", "_dmarc.BÜCHER.test.", "_dmarc.xn--bcher-kva.test"},
		{"straße.test", "www", "www.xn--strae-oqa.test"},
		{zone, "notexample.test", "notexample.test.example.test"},
	} {
		if got := FQDN(&v1alpha1.DNSRecordSpec{Zone: v1alpha1.DNSZone(tc.zone), Name: tc.name}); got != tc.want {
			t.Errorf("FQDN(%q in %q) = %q, want %q", tc.name, tc.zone, got, tc.want)
		}
	}
}

func TestValues(t *testing.T) {
	for _, tc := range []struct{ recordType, target, want string }{ // an empty want is an error
		{"A", " 192.0.2.1\n", "192.0.2.1"},
		{"A", "2001:db8::1", ""},
		{"AAAA", "2001:DB8:0:0::0001", "2001:db8::1"},
		{"AAAA", "::ffff:192.0.2.1", ""},
		{"CNAME", "Web.Example.test", "web.example.test."},
		{"CNAME", "a.test\nb.test", ""},
		{"cname", "bücher.test", "xn--bcher-kva.test."},
		{"CNAME", "WWW.example.test", ""},
		{"NS", "@", ""},
		{"MX", "10 192.0.2.1", ""},
		{"HTTPS", "1 . port=443  alpn=h2,h3 no-default-alpn", `1 . alpn="h2,h3" no-default-alpn port="443"`},
		{"HTTPS", "0 Web.Example.test", "0 web.example.test."},
		{"SVCB", `1 . ipv6hint="2001:DB8:0::1"`, `1 . ipv6hint="2001:db8::1"`},
		{"SVCB", "1 . alpn=h2 ; port=1", ""},
		{"SVCB", "1 . alpn=h2\n. A 192.0.2.1", ""},
		{"SVCB", "1 . port=1 port=2", ""},
		{"SVCB", "1 . colour=red", ""},
		{"MX", "010  Mail.example.test.", "10 mail.example.test."},
		{"MX", "0 .", "0 ."},
		{"MX", "65536 mail.example.test", ""},
		{"SRV", "0 5 443 web.example.test", "0 5 443 web.example.test."},
		{"SRV", "0 443 web.example.test", ""},
		{"CAA", "0 ISSUE ca.example; a=B", `0 issue "ca.example; a=B"`},
		{"CAA", `128 issue ""`, `128 issue ""`},
		{"CAA", "256 issue ca.example", ""},
		{"TXT", ` Say "é"; \ `, `" Say \"\195\169\"; \\ "`},
		{"TXT", "", `""`},
		{"TXT", strings.Repeat("x", 256), `"` + strings.Repeat("x", 255) + `" "x"`},
	} {
		set, err := Set(&v1alpha1.DNSRecordSpec{Zone: zone, Name: "www", RecordType: tc.recordType, Targets: []string{tc.target, tc.target}}, zone)
		if tc.want == "" {
			if err == nil || !strings.HasPrefix(err.Error(), "spec.targets[0]") {
				t.Errorf("%s %q: got %v, want an error that names the field", tc.recordType, tc.target, err)
			}
		} else if err != nil || !slices.Equal(set.Values, []string{tc.want}) {
			t.Errorf("%s %q: got %q, %v; want %q", tc.recordType, tc.target, set.Values, err, tc.want)
		}
	}
}

func TestFit(t *testing.T) {
	alias := map[string]string{"aliashostedzoneid": "Z1"}
	for _, tc := range []struct {
		name   string
		set    provider.RecordSet
		limits provider.Limits
		want   provider.RecordSet
		unused []string
		fault  string
	}{
		{name: "a TTL is raised", set: provider.RecordSet{TTL: 60}, limits: provider.Limits{MinTTL: 3600}, want: provider.RecordSet{TTL: 3600}},
		{name: "and lowered", set: provider.RecordSet{TTL: 9999}, limits: provider.Limits{MaxTTL: 100}, want: provider.RecordSet{TTL: 100}},
		{
			name: "properties take the provider's spelling", set: provider.RecordSet{Properties: map[string]string{"PROXIED": "true", "Weight": "1"}},
			limits: provider.Limits{Properties: []string{"proxied"}}, want: provider.RecordSet{Properties: map[string]string{"proxied": "true"}}, unused: []string{"Weight"},
		},
		{name: "an alias needs its provider", set: provider.RecordSet{Type: "A", Properties: alias}, fault: "spec.properties"},
		{name: "so does an identifier", set: provider.RecordSet{SetID: "blue"}, fault: "spec.setIdentifier"},
		{name: "and a type", set: provider.RecordSet{Type: "CAA"}, limits: provider.Limits{Types: []string{"A"}}, fault: "spec.recordType"},
		{name: "too many values", set: provider.RecordSet{Values: []string{"a", "b"}}, limits: provider.Limits{MaxValues: 1}, fault: "spec.targets"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, unused, err := Fit(tc.set, tc.limits)
			if tc.fault != "" {
				if err == nil || !strings.HasPrefix(err.Error(), tc.fault) {
					t.Errorf("got %v, want an error about %s", err, tc.fault)
				}
			} else if err != nil || !cmp.Equal(got, tc.want) || !slices.Equal(unused, tc.unused) {
				t.Errorf("got %+v, %q, %v", got, unused, err)
			}
		})
	}
}

func TestBadNames(t *testing.T) {
	for _, name := range []string{"@", "example.test.", "x._skein", "a.*", "www.other.test.", strings.Repeat("abcdefghi.", 24) + "x"} {
		_, err := Set(&v1alpha1.DNSRecordSpec{Zone: zone, Name: name, RecordType: "CNAME", Targets: []string{"a.test"}}, zone)
		if err == nil || !strings.HasPrefix(err.Error(), "spec.name") {
			t.Errorf("a CNAME at %q: got %v, want an error that names the field", name, err)
		}
	}
}

// Any bytes reach the wire as they are, as judged by an independent parser, and however they are split they match.
func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")), rapid.IntRange(1, 40).Draw(t, "times"))
		rr, err := dns.NewRR(". 0 IN TXT " + provider.QuoteText(text))
		if err != nil {
			t.Fatal(err)
		}
		wire := make([]byte, dns.MaxMsgSize)
		end, err := dns.PackRR(rr, wire, 0, nil, false)
		if err != nil {
			t.Fatal(err)
		}
		var served []byte
		const lengthAt = 9 // after the root name, the type, the class and the TTL
		for data := wire[end-int(binary.BigEndian.Uint16(wire[lengthAt:])) : end]; len(data) > 0; data = data[1+int(data[0]):] {
			served = append(served, data[1:1+int(data[0])]...)
		}
		if string(served) != text {
			t.Fatalf("served %q", served)
		}
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		have := provider.RecordSet{Type: "TXT", Values: []string{provider.QuoteText(text[:cut]) + " " + provider.QuoteText(text[cut:])}}
		if !Matches(have, provider.RecordSet{Type: "TXT", Values: []string{provider.QuoteText(text)}}) {
			t.Fatalf("%q does not match", have.Values)
		}
	})
}

func TestSpellingMakesNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		label := rapid.StringMatching(`[a-z0-9]{1,63}`).Draw(t, "label")
		plain := v1alpha1.DNSRecordSpec{Zone: zone, Name: label, RecordType: "AAAA"}
		loose := plain
		loose.Name = " " + strings.ToUpper(label+rapid.SampledFrom([]string{"", "." + zone, "." + zone + "."}).Draw(t, "suffix"))
		for _, tail := range rapid.SliceOfNDistinct(rapid.Byte(), 1, 5, rapid.ID).Draw(t, "addresses") {
			addr := netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 15: tail})
			plain.Targets = append(plain.Targets, addr.String())
			loose.Targets = append(loose.Targets, strings.ToUpper(addr.StringExpanded())+" ")
		}
		loose.Targets = rapid.Permutation(loose.Targets).Draw(t, "order")
		want, _ := Set(&plain, zone)
		got, err := Set(&loose, zone)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		if !Matches(provider.RecordSet{Type: "AAAA", TTL: DefaultTTL, Values: loose.Targets}, want) {
			t.Fatal("a listing in the loose spelling does not match")
		}
	})
}

func TestRoutes(t *testing.T) {
	integration := func(name string, zones ...v1alpha1.DNSZone) v1alpha1.DNSIntegration {
		return v1alpha1.DNSIntegration{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.DNSIntegrationSpec{Zones: zones}}
	}
	leaving := integration("leaving", zone)
	leaving.DeletionTimestamp = new(metav1.Now())
	routes := NewRoutes([]v1alpha1.DNSIntegration{
		integration("public", zone, "Example.Test."), integration("private", zone), integration("sub", "sub.example.test"), leaving,
	})
	for _, tc := range []struct {
		name string
		spec v1alpha1.DNSRecordSpec
		want Route
	}{
		{"every integration of the zone", v1alpha1.DNSRecordSpec{Name: "www.example.test"}, Route{zone, []string{"private", "public"}}},
		{"the longest zone wins", v1alpha1.DNSRecordSpec{Name: "a.sub.example.test"}, Route{"sub.example.test", []string{"sub"}}},
		{"a named integration's longest zone", v1alpha1.DNSRecordSpec{Name: "a.sub.example.test", Integration: "public"}, Route{zone, []string{"public"}}},
		{"a named zone is exact", v1alpha1.DNSRecordSpec{Zone: "a.example.test", Name: "www"}, Route{}},
		{"a suffix is whole labels", v1alpha1.DNSRecordSpec{Name: "notexample.test"}, Route{}},
		{"an integration without the zone", v1alpha1.DNSRecordSpec{Name: "www.example.test", Integration: "sub"}, Route{}},
	} {
		if diff := cmp.Diff(tc.want, routes.Find(&tc.spec)); diff != "" {
			t.Errorf("%s: %s", tc.name, diff)
		}
	}
}
