package scope_test

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/scope"
)

const (
	guid      = "0000000a-0000-0000-0000-000000000000"
	home      = "/subscriptions/" + guid
	abroad    = "/subscriptions/0000000b-0000-0000-0000-000000000000"
	shop      = home + "/resourceGroups/shop"
	bank      = home + "/resourceGroups/bank"
	zoneType  = "Microsoft.Network/dnsZones"
	inZone    = "/providers/" + zoneType + "/z"
	zone      = shop + inZone
	groupType = "Microsoft.Resources/resourceGroups"
	roleType  = "Microsoft.Authorization/roleAssignments"
	reader    = "/providers/Microsoft.Authorization/roleDefinitions/reader"
	corp      = "/providers/Microsoft.Management/managementGroups/corp"
)

func TestResolve(t *testing.T) {
	for _, tc := range []struct{ kind, name, owner, want string }{
		{groupType, "shop", "", shop},
		{groupType, "Café (1)", home, home + "/resourceGroups/Café (1)"},
		{" " + zoneType + " ", " z ", " " + shop[1:] + "/ ", zone},
		{zoneType, "z", home + "/resourceGroups/providers", home + "/resourceGroups/providers" + inZone},
		{zoneType + "/A", "*", zone, zone + "/A/*"},
		{"microsoft.network/dnszones/TXT", "@", zone, zone + "/TXT/@"},
		{"Microsoft.Insights/metricAlerts", "CPU (high) 2", shop, shop + "/providers/Microsoft.Insights/metricAlerts/CPU (high) 2"},
		{roleType, "r", zone, zone + "/providers/" + roleType + "/r"},
		{roleType, "r", "", home + "/providers/" + roleType + "/r"},
		{roleType, "r", "/", "/providers/" + roleType + "/r"},
		{roleType, "r", corp, corp + "/providers/" + roleType + "/r"},
		{"Microsoft.Management/managementGroups", "corp", "", corp},

		{groupType, "g", shop, ""},
		{groupType, "g", "/", ""},
		{groupType + "/things", "g", shop, ""},
		{zoneType, "z", zone, ""},
		{zoneType + "/A", "a", shop, ""},
		{zoneType + "/A", "a", "", ""},
		{"Microsoft.Network/virtualNetworks/subnets", "s", zone, ""},
		{zoneType + "/providers", "Microsoft.Authorization", zone, ""},
		{zoneType + "/roleAssignments", "r", zone + "/providers/Microsoft.Authorization", ""},
		{zoneType + "/../x", "z", shop, ""},
		{zoneType, "z", abroad + "/resourceGroups/shop", ""},
		{zoneType, "z", shop + "/../bank", ""},
		{zoneType, "z", shop + "/resourceGroups/bank", ""},
		{zoneType, "z", home + "//resourceGroups/shop/", ""},
		{zoneType, "z", home + "/resourceGroups", ""},
		{zoneType, "z", shop + "/providers/" + roleType + "/r?", ""},
		{zoneType, "z", "https://arm.example" + shop, ""},
	} {
		if got, err := scope.Resolve(guid, tc.kind, tc.name, tc.owner); got != tc.want || (err != nil) != (tc.want == "") {
			t.Errorf("Resolve(%q, %q, %q) = %q, %v, want %q", tc.kind, tc.name, tc.owner, got, err, tc.want)
		}
	}
	for _, name := range []string{
		"", ".", "..", ". .", "z/providers/" + roleType + "/r", "a%2Fb", "a%252Fb", `a\b`, "a?b", "a#b", "..;", "a\x00", "a\nb", "a\x7f",
		"a／b", "a∕b", "．．", "‥", "ａ", "a\u200bb", "a\u202eb", "a\u00a0b", "a\u3164", "a\xff",
	} {
		if got, err := scope.Resolve(guid, zoneType, name, shop); err == nil {
			t.Errorf("the name %q gives %q", name, got)
		}
	}
}

func TestRelations(t *testing.T) {
	for rule, holds := range map[string]bool{
		"case and slashes at the ends do not count": scope.Key(" "+strings.ToUpper(zone)[1:]+"/") == scope.Key(zone),
		"the Kelvin sign is no K":                   scope.Key(home+"/resourceGroups/ban\u212a") != scope.Key(bank),
		"a group contains its zone":                 scope.Contains(strings.ToUpper(shop)+"/", zone),
		"nothing contains itself":                   !scope.Contains(shop, shop+"/"),
		"a prefix ends with a segment":              !scope.Contains(shop, shop+"2"+inZone),
		"dots lead nowhere":                         !scope.Contains(shop, shop+"/../bank"),
		"an unknown ID contains nothing":            !scope.Contains("", zone),
		"a group is a group":                        scope.IsGroup(strings.ToLower(shop)),
		"nothing else is":                           !scope.IsGroup(zone) && !scope.IsGroup(home) && !scope.IsGroup(""),
	} {
		if !holds {
			t.Errorf("it is not so that %s", rule)
		}
	}
}

var account = &v1alpha1.AzureAccount{Spec: v1alpha1.AzureAccountSpec{
	SubscriptionID: v1alpha1.AzureGUID(" " + strings.ToUpper(guid)),
	Allow: []v1alpha1.AzureGrant{
		{Namespaces: []string{"shop"}, Types: []string{groupType, " microsoft.network/* "}, ResourceGroups: []string{"Shop", "shop-*"}},
		{Namespaces: []string{"shop"}, Types: []string{roleType}, Scopes: []string{home + "/resourceGroups/lent/", corp}, References: []string{reader, abroad + "/resourceGroups/hub", ""}},
		{Namespaces: []string{"ops-*"}, Types: []string{"*"}},
		{Namespaces: []string{"blank"}, Types: []string{"*"}, ResourceGroups: []string{""}, Scopes: []string{" "}},
	},
}}

func TestCheck(t *testing.T) {
	const assignment = "/providers/" + roleType + "/r"
	for _, tc := range []struct{ name, namespace, id, inBody, fix string }{
		{"the group itself", "shop", shop, "", ""},
		{"a group by prefix, in any case", "shop", strings.ToUpper(shop + "-2" + inZone), "", ""},
		{"a scope at the tenant", "shop", corp + assignment, reader, ""},
		{"the whole subscription", "ops-1", home + assignment, bank, ""},
		{"a place of another grant in the body", "shop", zone, home + "/resourceGroups/lent" + inZone, ""},
		{"a reference of another grant", "shop", zone, "https://arm.example" + abroad + "/resourceGroups/HUB" + inZone + "?v=1", ""},

		{"another namespace", "shopper", zone, "", "namespaces"},
		{"another type", "shop", shop + "/providers/Microsoft.NetworkCloud/racks/r", "", "types"},
		{"another group", "shop", bank + inZone, "", "resourceGroups"},
		{"half a group's name", "shop", shop + "ping", "", "resourceGroups"},
		{"half a scope's segment", "shop", corp + "se" + assignment, "", "scopes"},
		{"a look-alike group", "shop", home + "/resourceGroups/ſhop", "", "resourceGroups"},
		{"the type of one grant in the place of another", "shop", zone + assignment, "", "scopes"},
		{"blank places", "blank", zone, "", "scopes"},
		{"the tenant is not the subscription", "ops-1", corp, "", "scopes"},
		{"another subscription", "ops-1", abroad + "/resourceGroups/shop", "", "use an account"},
		{"the subscription itself", "ops-1", home, "", "not the ID"},
		{"dots", "shop", zone + "/../..", "", "dots"},
		{"another group in the body", "shop", zone, "  " + bank + " ", "references"},
		{"the same group elsewhere", "shop", zone, abroad + "/resourceGroups/shop", "references"},
		{"the group's subscription", "shop", zone, home, "references"},
		{"a built-in role", "shop", zone, home + reader, "references"},
		{"a built-in policy", "ops-1", zone, "/providers/Microsoft.Authorization/policyDefinitions/p", "references"},
		{"a second ID", "shop", zone, zone + "," + bank, "references"},
		{"JSON text", "shop", zone, `["` + strings.ReplaceAll(bank, "/", `\u002f`) + `"]`, "references"},
		{"encoded dots", "shop", zone, shop + "%252F..%252Fbank", "plainly"},
		{"look-alike slashes", "shop", zone, shop + "-x／..／bank", "plainly"},
		{"a key after the ID", "shop", zone, bank + " key=hunter2", "references"},
		{"a key after a bad ID", "shop", zone, shop + "/..;key=hunter2/..", "plainly"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := scope.Check(account, tc.namespace, tc.id, body.IDs(body.Document{"a": tc.inBody}))
			if (err == nil) != (tc.fix == "") || err != nil && (!strings.Contains(err.Error(), tc.fix) || strings.Contains(err.Error(), "hunter2")) {
				t.Errorf("Check = %v, want %q", err, tc.fix)
			}
		})
	}
}

// lenient reads an ID as the most forgiving server would.
func lenient(id string) string {
	for range 3 {
		if plain, err := url.PathUnescape(id); err == nil {
			id = plain
		}
	}
	id = strings.NewReplacer(`\`, "/", "／", "/", "\t", "", "\n", "").Replace(id)
	id, _, _ = strings.Cut(strings.ReplaceAll(id, "#", "?"), "?")
	return strings.ToLower(path.Clean("/" + strings.TrimSpace(id)))
}

// Replay a failure with -rapid.seed.
func TestWhatIsAllowedStaysInItsPlace(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"/", "/", "..", "/..", ".", "%2f", "%252F", "%2e", `\`, "／", "?", "#", ";", " ", "\t", "\n", "a", "bank", inZone, bank, "/providers/" + roleType})
	noise := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	inside := func(id string) bool { return strings.HasPrefix(lenient(id)+"/", strings.ToLower(shop)+"/") }
	rapid.Check(t, func(t *rapid.T) {
		owner, name := shop+noise.Draw(t, "owner"), "z"+noise.Draw(t, "name")
		if id, err := scope.Resolve(guid, zoneType, name, owner); err == nil && scope.Check(account, "shop", id, nil) == nil {
			if !inside(id) || !strings.HasSuffix(path.Dir(lenient(id)), strings.ToLower(zoneType)) {
				t.Fatalf("%q is allowed, and may be read as %q", id, lenient(id))
			}
		}
		named := shop + "/" + noise.Draw(t, "named")
		if scope.Check(account, "shop", zone, body.IDs(body.Document{"id": named})) == nil && !inside(named) {
			t.Fatalf("%q is allowed in a body, and may be read as %q", named, lenient(named))
		}
	})
}
