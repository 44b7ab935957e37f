// Package providertest checks that a provider keeps the contract of package
// provider. This file holds the rules; zone.go calls the provider as the engine does.
package providertest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/provider"
)

// label is the name, under the zone, below which [Run] writes.
const label = "skein-contract"

// Run tests a provider on a zone that it may write to. It leaves out what the
// provider's Limits rule out, and waits out a [provider.ThrottledError].
//
// It writes at and below skein-contract.ZONE, one name below _skein.ZONE, and an
// address and a TXT set at the apex unless there are such. After each rule it
// compares the whole zone with what it should be, so nothing else may write
// meanwhile. It removes what it wrote, also after a failure. That takes under 20
// calls of Apply, or under 90 where MaxChanges is 1.
func Run(t *testing.T, p provider.Provider, zone string) {
	t.Helper()
	z := open(t, p, zone)
	t.Cleanup(func() { z.restore(t) })
	for _, rule := range []struct {
		name  string
		check func(*testing.T, *testZone)
	}{
		{"an unknown zone is an error", unknownZone},
		{"every type is listed as written", everyType},
		{"every kind of name is listed as written", everyName},
		{"text is listed as written", everyText},
		{"values and TTLs can be replaced", update},
		{"staged remote info serves the next change", noListingBetween},
		{"an address becomes a CNAME and back", changeOfType},
		{"sets with IDs are independent", setIDs},
		{"a rejected batch changes nothing", rejection},
		{"creating a set that exists is a conflict", conflict},
		{"a delete spares the other sets of its name", deleteOne},
		{"the zone ends as it began", func(t *testing.T, z *testZone) { z.apply(t, z.deletes()...) }},
	} {
		// Each rule builds on the zone that the last one left.
		if !t.Run(rule.name, func(t *testing.T) { rule.check(t, z); z.verify(t) }) {
			return
		}
	}
}

func unknownZone(t *testing.T, z *testZone) {
	const unknown = "skein-no-such-zone.invalid"
	if sets, err := z.list(t.Context(), unknown); err == nil {
		t.Errorf("List(%s) returned %d sets and no error; the engine would take that for an empty zone", unknown, len(sets))
	}
}

func everyType(t *testing.T, z *testZone) {
	z.create(t,
		z.set("host", "A", "192.0.2.2", "192.0.2.1", "192.0.2.3"),
		z.set("host", "AAAA", "2001:db8::1", "2001:db8:0:1::2"),
		z.set("host", "TXT", `"one"`, `"two"`),
		z.set("host", "MX", "10 mx1.example.net.", "20 mx2.example.net."),
		z.set("host", "CAA", `0 issue "ca.example.net; account=1"`, `128 issuewild ";"`),
		z.set("host", "HTTPS", `1 . alpn="h2,h3" port="8443"`, `2 alt.example.net. ipv4hint="192.0.2.1,192.0.2.2"`),
		z.set("_8443._api", "SVCB", "0 svc.example.net."),
		z.set("_sip._tcp", "SRV", "0 5 5060 sip1.example.net.", "10 0 5061 sip2.example.net."),
		z.set("alias", "CNAME", "web.example.net."),
		z.set("child", "NS", "ns1.example.net.", "ns2.example.net."),
		z.set("pointer", "PTR", "host.example.net."),
	)
}

func everyName(t *testing.T, z *testZone) {
	at := func(name string, set provider.RecordSet) provider.RecordSet { set.Name = name; return set }
	sets := []provider.RecordSet{
		at(z.name, z.set("", "TXT", `"v=spf1 -all"`)),
		at(z.name, z.set("", "A", "192.0.2.4")),
		at("0123456789abcdef-"+label+"._skein."+z.name, z.set("", "TXT", `"skein=1 set=A/www record=shop/www"`)),
		z.set("*", "A", "192.0.2.5"),
		z.set(strings.Repeat("a", 63), "A", "192.0.2.6"),
		z.set("xn--bcher-kva", "A", "192.0.2.7"),
		z.set("_acme-challenge.host", "TXT", `"Mixed-Case_Token"`),
	}
	z.create(t, slices.DeleteFunc(sets, func(set provider.RecordSet) bool { return z.sets[keyOf(set)] != nil })...)
}

func everyText(t *testing.T, z *testZone) {
	z.create(t,
		z.set("long", "TXT", provider.QuoteText("v=DKIM1; p="+strings.Repeat("Ab0/", 150))),
		z.set("quotes", "TXT", provider.QuoteText(`say "a" "b"; C:\dir\065 (x) <&>`), provider.QuoteText(`"wrapped"`)),
		z.set("unicode", "TXT", provider.QuoteText("café ✓")),
		// The first string ends in a backslash, and the second in half a character.
		z.set("seams", "TXT", provider.QuoteText(strings.Repeat("x", 254)+`\"`+strings.Repeat("y", 253)+"é.")),
	)
}

func update(t *testing.T, z *testZone) {
	longer := z.set("host", "AAAA", "2001:db8::1", "2001:db8:0:1::2")
	longer.TTL = z.ttl(7200)
	z.replace(t,
		z.set("host", "A", "192.0.2.2", "192.0.2.9"),
		longer,
		z.set("host", "TXT", `"one"`, `"three"`, `"two"`),
		z.set("alias", "CNAME", "other.example.net."),
		z.set("*", "A", "192.0.2.10"),
		z.set("quotes", "TXT", provider.QuoteText(`"wrapped"`), provider.QuoteText(`\`)),
	)
}

func noListingBetween(t *testing.T, z *testZone) {
	z.create(t, z.set("brief", "A", "192.0.2.1"), z.set("lasting", "A", "192.0.2.1"))
	z.replace(t, z.set("brief", "A", "192.0.2.2", "192.0.2.3"), z.set("lasting", "A", "192.0.2.1", "192.0.2.2"))
	z.apply(t, z.deletion("brief", "A"), z.change(t, z.set("lasting", "A", "192.0.2.4")))
}

func changeOfType(t *testing.T, z *testZone) {
	z.need(t, z.takes("CNAME"), "CNAME records")
	z.apply(t, z.deletion("lasting", "A"), z.change(t, z.set("lasting", "CNAME", "web.example.net.")))
	z.verify(t)
	z.apply(t, z.deletion("lasting", "CNAME"), z.change(t, z.set("lasting", "A", "192.0.2.5")))
}

func setIDs(t *testing.T, z *testZone) {
	z.need(t, z.limits.SetIDs, "set IDs")
	member := func(id, address string) provider.RecordSet {
		set := z.set("pool", "A", address)
		set.SetID = id
		if slices.Contains(z.limits.Properties, "Weight") { // such a service has no ID without a routing rule
			set.Properties = map[string]string{"Weight": "10"}
		}
		return set
	}
	z.create(t, member("blue", "192.0.2.1"), member("green", "192.0.2.2"), member("red", "192.0.2.3"))
	z.verify(t)
	z.apply(t, z.change(t, member("blue", "192.0.2.4")), provider.Change{Old: z.sets[keyOf(member("red", ""))]})
}

func rejection(t *testing.T, z *testZone) {
	bad := provider.Change{New: new(z.set("bad", "A", "192.0.2.256"))}
	batch := z.amid(t, bad)
	if err := z.call(t, batch); !errors.Is(err, provider.ErrRejected) {
		t.Errorf("Apply with the address 192.0.2.256 returned %v, want ErrRejected", err)
	}
	for _, change := range batch {
		if change.New != bad.New && change.Staged.Rejection != "" {
			t.Errorf("a rejection was staged for %s, which is sound", keyOf(*change.Set()))
		}
	}
}

func conflict(t *testing.T, z *testZone) {
	z.need(t, z.limits.Conditional, "conditional writes")
	again := z.change(t, z.set("lasting", "A", "192.0.2.99"))
	again.Old = nil
	if err := z.call(t, z.amid(t, again)); !errors.Is(err, provider.ErrConflict) {
		t.Errorf("Apply returned %v, want ErrConflict", err)
	}
}

func deleteOne(t *testing.T, z *testZone) {
	changes := []provider.Change{z.deletion("host", "A"), z.deletion("*", "A")}
	if apex := (key{name: z.name, recordType: "A"}); !z.original[apex] {
		changes = append(changes, provider.Change{Old: z.sets[apex]})
	}
	z.apply(t, changes...)
}

// amid puts a change that must fail among as many sound ones as a batch holds, so that any that take effect show.
func (z *testZone) amid(t *testing.T, failing provider.Change) []provider.Change {
	batch := []provider.Change{
		z.deletion("xn--bcher-kva", "A"),
		z.change(t, z.set("*", "A", "192.0.2.11")),
		z.change(t, z.set("before", "A", "192.0.2.1")),
		failing,
		z.change(t, z.set("later", "A", "192.0.2.1")),
	}
	if most := z.limits.MaxChanges; most > 0 && most < len(batch) {
		return batch[4-most : 4]
	}
	return batch
}

// set returns a set below the contract's own name, with as many of the values as the service takes.
func (z *testZone) set(name, recordType string, values ...string) provider.RecordSet {
	if most := z.limits.MaxValues; most > 0 && most < len(values) {
		values = values[:most]
	}
	return provider.RecordSet{Name: fmt.Sprintf("%s.%s.%s", name, label, z.name), Type: recordType, TTL: z.ttl(300), Values: values}
}
