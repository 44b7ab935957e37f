package importer

import (
	"fmt"
	"strings"
	"testing"
)

func asoObject(kind, metadata, spec string) string {
	group, kind, _ := strings.Cut(kind, "/")
	return fmt.Sprintf("\n---\n{apiVersion: %s.azure.com/v1api20240101, kind: %s, metadata: {%s}, spec: {%s}}\n", group, kind, metadata, spec)
}

func TestAnImportReachesOnlyWhatItsSourceDid(t *testing.T) {
	const (
		owner   = "owner: {armId: /subscriptions/s/resourceGroups/other}, "
		skipped = "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: ns, annotations: {" + asoPrefix + "reconcile-policy: skip}}}\n"
	)
	shown := func(id, properties string) string {
		return fmt.Sprintf(`{"id": "%s/providers/%s", "apiVersion": "2024-01-01", "properties": {%s}}`, testGroup, id, properties)
	}
	live := func(namespace, subscription string) string {
		return asoObject(asoGroupKind, fmt.Sprintf("name: g, namespace: %s, annotations: {%sresource-id: /subscriptions/%s/resourceGroups/g}", namespace, asoPrefix, subscription), "")
	}
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"two subscriptions are two accounts", groupJSON + `{"id": "/subscriptions/T/resourceGroups/h", "location": "w"}`, []string{`g {"account":"s"`, `h {"account":"t"`}},
		{"one credential is one subscription", live("a", "s") + live("b", "t"), []string{"subscriptions s and t", "subscriptions s and t"}},
		{"in any case", live("a", "s") + live("b", "S"), []string{"g {", "g {"}},
		{"a child does not pass to a namesake", shown("Microsoft.Network/virtualNetworks/net", "") +
			asoObject("network/VirtualNetwork", "name: net", owner) + asoObject("network/VirtualNetworksSubnet", "name: sub", "owner: {name: net}"),
			[]string{"net {", "another AzureResource of this name", "refers to VirtualNetwork net, whose name is taken"}},
		{"a child is applied before the parent that no longer lists it", shown("A.B/c/x", `"rules": [{"name": "r"}]`) + shown("A.B/c/x/rules/r", ""), []string{"x-r {", "x {"}},
		{"a child that is listed by its full name has one writer", shown("A.B/c/x/rules/r", "") + shown("A.B/c/x", `"rules": [{"name": "x/r"}]`),
			[]string{"x-r {", `x {"adopt":true,"apiVersion":"2024-01-01","owner"`}},
		{"an owner's tag in capitals", `{"id": "` + testGroup + `", "location": "w", "tags": {"Skein-Owner": "o"}}`, []string{`"body":{"location":"w"}`, `adoptFrom to "o"`}},
		{"a namespace's policy may be this object's", asoObject(asoGroupKind, "name: g", "") + skipped, []string{"pass -n"}},
		{"a misplaced policy", strings.Replace(asoObject(asoGroupKind, "name: g", ""), "spec:", "annotations: {"+asoPrefix+"reconcile-policy: skip}, spec:", 1), []string{"annotations is not a field"}},
		{"a label that gets it pruned", asoObject(asoGroupKind, "name: g, labels: {app.kubernetes.io/instance: shop}", ""), []string{"g {", "may prune it"}},
		{"another controller's object", asoObject(asoGroupKind, "name: g, ownerReferences: [{apiVersion: a.test/v1, kind: Cluster, name: c, uid: u, controller: true}]", ""),
			[]string{"g {", "made by the Cluster c"}},
		{"a value and its ConfigMap", asoObject("storage/StorageAccount", "name: x", owner+"accessTier: Hot, accessTierFromConfig: {name: a, key: b}"), []string{"set only one"}},
		{"a field beside an identity", asoObject("storage/StorageAccount", "name: x", owner+"identity: {userAssignedIdentities: [{reference: {armId: /a}, more: 1}]}"), []string{"[0].more is not in"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, azureOutcome(t, tc.text), tc.want) })
	}
}

func TestAnUnseenNamespacePolicyIsNamed(t *testing.T) {
	group := asoObject(asoGroupKind, "name: g, namespace: ns", "")
	for text, want := range map[string]bool{
		group: true,
		group + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: ns}}":                                      false,
		asoObject(asoGroupKind, "name: g, namespace: ns, annotations: {"+asoPrefix+"reconcile-policy: manage}", ""): false,
	} {
		notes := fmt.Sprint(mustImport(t, text, Options{}).Notes)
		if strings.Contains(notes, "Namespace is not in the input") != want {
			t.Errorf("%s\ngave %s", text, notes)
		}
	}
}

func TestASOCredentialsStayOutOfTheOutput(t *testing.T) {
	secret := func(name string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: " + name + ", namespace: ns}, stringData: {k: value-of-" + name + "}}\n"
	}
	out := manifests(t, mustImport(t, asoObject(asoGroupKind, "name: g, namespace: ns, annotations: {"+asoPrefix+"credential-from: mine}", "")+
		secret("mine")+secret(asoCredential)+secret("database"), Options{}))
	if strings.Count(out, "value-of-") != 1 || !strings.Contains(out, "value-of-database") {
		t.Errorf("want only the database's Secret in:\n%s", out)
	}
}
