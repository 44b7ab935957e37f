package plan

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/provider"
)

const (
	zoneName = "example.test"
	www      = "www.example.test"
)

func set(name, recordType string, values ...string) provider.RecordSet {
	return provider.RecordSet{Name: name, Type: recordType, TTL: 60, Values: values}
}

func markClaim(owner string, c Claim) provider.RecordSet {
	return set(markerName(KeyOf(c.Set), owner, zoneName), "TXT", provider.QuoteText(marker{}.with(c).text()))
}

func mark(owner, rec string, of provider.RecordSet) provider.RecordSet {
	return markClaim(owner, Claim{Record: rec, Set: of})
}

// describe abbreviates steps: + creates, ~ replaces and - deletes.
func describe(steps []Step) string {
	var words []string
	for _, step := range steps {
		words = append(words, step.Record+":")
		for _, change := range step.Changes {
			sign, what := "~", change.Set().Type
			if change.Old == nil {
				sign = "+"
			} else if change.New == nil {
				sign = "-"
			}
			if _, _, ok := splitMarkerName(change.Set().Name, zoneName); ok {
				what = "marker"
			} else if step.Shared && change.New != nil {
				what += "=" + strings.Join(change.New.Values, ",")
			}
			words = append(words, sign+what)
		}
	}
	return strings.Join(words, " ")
}

func heritage(owner string) string { return "heritage=external-dns,external-dns/owner=" + owner }

func TestDecide(t *testing.T) {
	a, a2, alias := set(www, "A", "192.0.2.1"), set(www, "A", "192.0.2.2"), set(www, "CNAME", "a.test.")
	type sets = []provider.RecordSet
	older := func(s provider.RecordSet) Claim {
		return Claim{Record: "old", Created: time.Unix(1, 0), Set: s, Saved: true}
	}
	newer := func(s provider.RecordSet) Claim {
		return Claim{Record: "new", Created: time.Unix(2, 0), Set: s, Saved: true}
	}
	unsaved := older(a)
	unsaved.Saved = false
	withText := func(owner, text string) provider.RecordSet {
		return set(markerName(KeyOf(a), owner, zoneName), "TXT", text)
	}
	sharing := func(namespace string, c Claim) Claim {
		c.Shared = namespace
		return c
	}
	both := set(www, "A", "192.0.2.1", "192.0.2.2")
	mine, partner := markClaim("m", sharing("shop", older(a))), markClaim("z", sharing("shop", newer(a2)))
	emptied := markClaim("m", sharing("shop", older(set(www, "A"))))
	adopter, blue, green := older(a), a, a2
	adopter.Adopt, blue.SetID, green.SetID = true, "blue", "green"
	external := func(label, owner string) provider.RecordSet {
		return set(label+"."+zoneName, "TXT", provider.QuoteText(heritage(owner)))
	}
	forged := external("a-www", "prod")
	ours := sets{a, mark("m", "old", a)} // the owner under test is "m"

	for _, tc := range []struct {
		name     string
		zone     sets
		claims   []Claim
		standing Standing
		step     string
		refused  string
	}{
		{name: "the marker is written first", claims: []Claim{older(a)}, step: "old: +marker +A"},
		{name: "nothing is written before the finalizer", claims: []Claim{unsaved, newer(a2)}, refused: "new Held"},
		{name: "a second pass writes nothing", zone: ours, claims: []Claim{older(a)}},
		{name: "another spelling writes nothing", zone: sets{set(www, "CNAME", "A.Test."), mark("m", "old", alias)}, claims: []Claim{older(alias)}},
		{name: "a change leaves no gap", zone: ours, claims: []Claim{older(a2)}, step: "old: ~A"},
		{name: "drift is repaired", zone: sets{a2, ours[1]}, claims: []Claim{older(a)}, step: "old: ~A"},
		{name: "a set deleted by hand returns", zone: ours[1:], claims: []Claim{older(a)}, standing: Leaving, step: "old: +A"},
		{name: "a garbled marker is repaired", zone: sets{a, withText("m", `"x"`)}, claims: []Claim{older(a)}, step: "old: ~marker"},
		{name: "the marker is deleted last", zone: ours, standing: Leaving, step: "old: -A -marker"},
		{name: "a moving record keeps its set", zone: ours, standing: Moving},
		{name: "an absent record deletes nothing", zone: ours, standing: Absent},
		{name: "a marker with no set and no record goes", zone: ours[1:], standing: Absent, step: "old: -marker"},
		{name: "an abandoned set is taken over", zone: ours, claims: []Claim{newer(a)}, standing: Absent, step: "new: ~marker"},
		{name: "a set is handed over with no gap", zone: ours, claims: []Claim{newer(a2)}, standing: Leaving, step: "new: ~marker ~A"},
		{name: "a stuck record keeps its set", zone: ours, claims: []Claim{newer(a2)}, standing: Stuck, refused: "new Held"},
		{name: "with no holder the older wins", claims: []Claim{newer(a2), older(a)}, step: "old: +marker +A", refused: "new Held"},
		{name: "the holder beats the older", zone: sets{a, mark("m", "new", a)}, claims: []Claim{older(a2), newer(a)}, refused: "old Held"},
		{name: "a hand-made set is left alone", zone: sets{a}, claims: []Claim{older(a)}, refused: "old NotOwned"},
		{name: "another owner's set is left alone", zone: sets{a, mark("z", "old", a)}, claims: []Claim{older(a2)}, refused: "old Held"},
		{name: "another's marker holds whatever it says", zone: sets{withText("z", `"v=skein9"`)}, claims: []Claim{older(a)}, refused: "old Held"},
		{name: "a newer version's marker is left alone", zone: sets{a, withText("m", `"v=skein2"`)}, claims: []Claim{older(a2)}, refused: "old Held"},
		{name: "the lower owner wins a tie", zone: sets{a2, ours[1], mark("z", "x", a2)}, claims: []Claim{older(a)}, step: "old: ~A"},
		{name: "the higher owner backs out", zone: sets{a, ours[1], mark("b", "x", a2)}, claims: []Claim{older(a)}, step: "old: -marker", refused: "old Held"},
		{name: "A becomes CNAME in one step", zone: ours, claims: []Claim{older(alias)}, standing: Moving, step: "old: +marker -A +CNAME -marker"},
		{name: "no CNAME beside a hand-made set", zone: sets{a}, claims: []Claim{older(alias)}, refused: "old CNAMEConflict"},
		{name: "no set beside a hand-made CNAME", zone: sets{alias}, claims: []Claim{older(a)}, refused: "old CNAMEConflict"},
		{name: "no CNAME beside another record", zone: ours, claims: []Claim{older(a), newer(alias)}, refused: "new CNAMEConflict"},
		{name: "signatures may stand beside a CNAME", zone: sets{set(www, "RRSIG", "x")}, claims: []Claim{older(alias)}, step: "old: +marker +CNAME"},
		{name: "a delegated name is refused", zone: sets{set(www, "NS", "ns.test.")}, claims: []Claim{older(a)}, refused: "old Delegated"},
		{name: "glue is not", zone: sets{set(www, "NS", www+".")}, claims: []Claim{older(a)}, step: "old: +marker +A"},

		{name: "a shared set is the union", zone: sets{a2, partner}, claims: []Claim{sharing("shop", older(a))}, step: "old: +marker ~A=192.0.2.1,192.0.2.2"},
		{name: "two records of one owner share", zone: sets{a, mine}, claims: []Claim{sharing("shop", older(a)), sharing("shop", newer(a2))}, step: "new: ~marker ~A=192.0.2.1,192.0.2.2"},
		{name: "a settled union writes nothing", zone: sets{both, mine, partner}, claims: []Claim{sharing("shop", older(a))}},
		{name: "another namespace cannot share", zone: sets{a2, partner}, claims: []Claim{sharing("team", older(a))}, refused: "old Held"},
		{name: "a set that is not shared cannot be joined", zone: sets{a2, mark("z", "x", a2)}, claims: []Claim{sharing("shop", older(a))}, refused: "old Held"},
		{name: "a partner cannot take the set for itself", zone: sets{both, mine, partner}, claims: []Claim{older(a)}, refused: "old Held"},
		{name: "a leaving partner empties its marker", zone: sets{both, mine, partner}, standing: Leaving, step: "old: ~marker ~A=192.0.2.2"},
		{name: "and deletes it once the set is right", zone: sets{a2, emptied, partner}, step: "old: -marker"},
		{name: "the last one out deletes the set", zone: sets{a, mine}, standing: Leaving, step: "old: -A -marker"},

		{name: "sets with identifiers stand side by side", zone: sets{blue, mark("z", "x", blue)}, claims: []Claim{older(green)}, step: "old: +marker +A"},
		{name: "but not beside one with none", zone: sets{a}, claims: []Claim{older(green)}, refused: "old Held"},
		{name: "a set gains an identifier in one step", zone: ours, claims: []Claim{older(blue)}, standing: Moving, step: "old: +marker -A +A -marker"},

		{name: "adoption takes a set with no owner", zone: sets{a}, claims: []Claim{adopter}, step: "old: +marker"},
		{name: "but not another Skein's", zone: sets{a, mark("z", "x", a)}, claims: []Claim{adopter}, refused: "old Held"},
		{name: "nor another external-dns's", zone: sets{a, external("a-www", "staging")}, claims: []Claim{adopter}, refused: "old Held"},
		{name: "a marker that a DNSRecord wrote bequeaths nothing", zone: sets{a, forged, mark("m", "x", forged)}, claims: []Claim{older(a)}, refused: "old NotOwned"},
		{name: "a delegation may not hide a stranger's set", zone: sets{set("pay."+www, "A", "192.0.2.1")}, claims: []Claim{older(set(www, "NS", "ns.test."))}, refused: "old Held"},
		{name: "the predecessor's set is taken over", zone: sets{a, external("a-www", "prod")}, claims: []Claim{older(a)}, step: "old: +marker"},
		{name: "and then its markers go", zone: sets{a, ours[1], external("a-www", "prod"), external("www", "prod")}, claims: []Claim{older(a)}, step: "old: -TXT -TXT"},
		{name: "unless another set needs them", zone: sets{a, ours[1], set(www, "AAAA", "2001:db8::1"), external("www", "prod")}, claims: []Claim{older(a)}},
		{name: "or they share a set with other text", zone: sets{a, ours[1], set(www, "TXT", `"v=spf1"`, provider.QuoteText(heritage("prod")))}, claims: []Claim{older(a)}},
		{name: "what no record claims stays the predecessor's", zone: sets{a, external("a-www", "prod")}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			zone := NewZone(zoneName, Owner{ID: "m", Predecessor: ExternalDNS{Owner: "prod"}}, provider.Limits{}, tc.zone)
			d := Decide(Snapshot{Zone: zone, Name: www, Claims: tc.claims, Standing: func(string) Standing { return tc.standing }})
			var refused string
			for rec, refusal := range d.Refused {
				refused += rec + " " + refusal.Reason
			}
			if step := describe(d.Steps); step != tc.step || refused != tc.refused {
				t.Errorf("got step %q and refusal %q, want %q and %q", step, refused, tc.step, tc.refused)
			}
		})
	}
}

func TestExternalDNSMarkersAreFound(t *testing.T) {
	aead, err := NewCipher(base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32))))
	if err != nil {
		t.Fatal(err)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(heritage("prod"))) // a buffer takes all
	_ = w.Close()
	nonce := make([]byte, aead.NonceSize())
	sealed := base64.StdEncoding.EncodeToString(aead.Seal(nonce, nonce, zipped.Bytes(), nil))

	a, alias := set(www, "A", "192.0.2.1"), set(www, "A", "lb.test.")
	alias.Properties = map[string]string{provider.PropertyAliasZone: "Z1"}
	for _, tc := range []struct {
		flags    ExternalDNS
		set      provider.RecordSet
		at, text string
	}{
		{ExternalDNS{}, a, "www", heritage("prod")},
		{ExternalDNS{}, a, "a-www", `"` + heritage("prod") + `"`},
		{ExternalDNS{}, alias, "cname-www", heritage("prod")},
		{ExternalDNS{Prefix: "txt."}, a, "txt.a-www", heritage("prod")},
		{ExternalDNS{Prefix: "txt."}, set(zoneName, "A", "192.0.2.1"), "txt", heritage("prod")},
		{ExternalDNS{Suffix: "-%{record_type}-txt"}, a, "www-a-txt", heritage("prod")},
		{ExternalDNS{WildcardReplacement: "any"}, set("*."+zoneName, "CNAME", "a.test."), "cname-any", heritage("prod")},
		{ExternalDNS{Cipher: aead}, a, "a-www", sealed},
	} {
		tc.flags.Owner = "prod"
		listing := []provider.RecordSet{tc.set, set(tc.at+"."+zoneName, "TXT", provider.QuoteText(tc.text))}
		if got := NewZone(zoneName, Owner{ID: "m", Predecessor: tc.flags}, provider.Limits{}, listing).Unclaimed(); len(got) != 1 || KeyOf(got[0]) != KeyOf(tc.set) {
			t.Errorf("with a marker at %s, the predecessor has %v", tc.at, got)
		}
	}
}
