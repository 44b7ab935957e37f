package importer

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/testenv"
)

const testGroup = "/subscriptions/s/resourceGroups/g"

// azureOutcome is a line for each AzureResource, and then one for each note on a place in the input.
func azureOutcome(t *testing.T, text string) (lines []string) {
	t.Helper()
	result := mustImport(t, text, Options{ResourceGroup: testGroup, APIVersions: map[string]string{"a.b/c": "2024-01-01"}})
	for _, obj := range result.Objects {
		if obj.GetKind() == kindAzureResource {
			spec, err := json.Marshal(obj.Object["spec"])
			testenv.Must(t, err)
			lines = append(lines, obj.GetName()+" "+string(spec))
		}
	}
	for _, note := range result.Notes {
		if strings.Contains(note.Text, "hunter2") {
			t.Errorf("a note holds a secret: %s", note)
		}
		if note.Where != "" && !strings.Contains(note.Text, "are read-only") {
			lines = append(lines, note.Text)
		}
	}
	return lines
}

func TestARM(t *testing.T) {
	shown := func(id, more string) string { return fmt.Sprintf(`{"id": "%s%s", %s}`, testGroup, id, more) }
	value := func(text string) string {
		return fmt.Sprintf(`{"$schema": "https://example.test/deploymentTemplate.json#", "parameters": {"n": {"defaultValue": 3}, "loop": {"defaultValue": "[parameters('loop')]"},
			"hidden": {"type": "secureString", "defaultValue": "hunter2"}, "via": {"defaultValue": "[concat(parameters('hidden'), '!')]"}},
			"resources": [{"type": "A.B/c", "apiVersion": "2024-01-01", "name": "x", "properties": {"v": %q}}]}`, text)
	}
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"a summary would reset the resource", shown("/providers/A.B/c/x", `"properties": null`), []string{"use `az resource show"}},
		{"an extension is owned by what it extends", shown("/providers/X.Y/z/q/providers/A.B/c/x", `"properties": {}`), []string{`"armId":"` + testGroup + `/providers/X.Y/z/q"},"type":"A.B/c"`}},
		{"ARM's own list is read", `{"value": [` + shown("", `"location": "w"`) + `]}`, []string{`g {"adopt":true,"apiVersion":"2021-04-01"`}},
		{"one name for two resources", shown("", `"location": "w"`) + shown("/providers/A.B/c/G", `"properties": {}`), []string{`"azureName":"g"`, `"owner":{"name":"g-`}},
		{"one resource twice is one", shown("", `"location": "w"`) + shown("", `"location": "w"`), []string{"g {"}},
		{"half an ID is named", shown("/providers/A.B", `"properties": {}`), []string{"is not the ID"}},
		{"another owner's mark is not copied", shown("", `"location": "w", "tags": {"skein-owner": "o"}`), []string{`"body":{"location":"w"}`, `adoptFrom to "o"`}},
		{"secrets are found by name and by text", shown("/providers/A.B/c/x", `"properties": {"adminPassword": "hunter2", "env": [{"name": "API_KEY", "value": "hunter2"}], "keyType": "k", "url": "a://u:hunter2@h"}`),
			[]string{"x {", "properties.adminPassword looks", "properties.env[0].value looks", "properties.url looks"}},
		{"a parameter keeps its type", value("[parameters('N')]"), []string{`"v":3`}},
		{"quotes and brackets are text", value("[ concat( 'it''s, ' , ')]' ) ]"), []string{`"v":"it's, )]"`}},
		{"two brackets are one", value("[[a]"), []string{`"v":"[a]"`}},
		{"resourceId takes another group", value("[resourceId('h', 'A.B/c/d', 'x', 'y')]"), []string{`"/subscriptions/s/resourceGroups/h/providers/A.B/c/x/d/y"`}},
		{"resourceId needs every name", value("[resourceId('A.B/c/d', 'x')]"), []string{"one name for each level"}},
		{"a secure default is followed", value("[parameters('via')]"), []string{"hunter2!", "properties.v looks like a secret"}},
		{"a loop of defaults ends", value("[parameters('loop')]"), []string{"defined by itself"}},
		{"another function is named", value("[concat('hunter2', uniqueString('a'))]"), []string{"properties.v: uniqueString() is not converted"}},
		{"a member is not guessed", value("[parameters('n').a]"), []string{"only quoted text"}},
		{"an open call is named", value("[concat('a']"), []string{"only quoted text"}},
		{"a condition is not ignored", strings.Replace(value("a"), `"name"`, `"condition": false, "name"`, 1), []string{"condition is not converted"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, azureOutcome(t, tc.text), tc.want) })
	}
}

func TestASO(t *testing.T) {
	object := func(group, kind, annotations, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: %s.azure.com/v1api20240101, kind: %s, metadata: {name: x, namespace: ns, annotations: {%s}}, spec: {%s}}\n", group, kind, annotations, spec)
	}
	const owner = "owner: {armId: " + testGroup + "}, "
	storage := func(spec string) string { return object("storage", "StorageAccount", "", owner+spec) }
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"every unknown field is named, at any depth", storage("tier: a, sku: {nam: b}"), []string{"spec.sku.nam is not in", "spec.tier is not in"}},
		{"an object is not a plain value", storage("accessTier: {a: b}"), []string{"spec.accessTier is not of the type"}},
		{"CEL is named", storage("operatorSpec: {secretExpressions: [{name: s, key: k, value: self.id}]}"), []string{"CEL expression for s/k"}},
		{"a key goes to no ConfigMap", storage("operatorSpec: {configMaps: {key1: {name: s, key: k}}}"), []string{"does not know this output"}},
		{"a map key cannot wait for its ID", storage("identity: {userAssignedIdentities: [{reference: {group: a.azure.com, kind: B, name: c}}]}"), []string{"the ID of B c is needed"}},
		{"an owner is needed", object("storage", "StorageAccount", "", "location: w"), []string{"spec.owner: set exactly one"}},
		{"an absent owner keeps its name", object("storage", "StorageAccount", "", "owner: {name: x}"), []string{`"azureName":"x","owner":{"name":"x"}`, "now called x-storageaccount", "ResourceGroup x is not in the output"}},
		{"a password is never a plain value", object("dbforpostgresql", "FlexibleServer", "", owner+"administratorLoginPassword: hunter2"), []string{"must have a name and a key"}},
		{"a derived name is not guessed", object("authorization", "RoleAssignment", "", owner), []string{"a UUID that the operator derived"}},
		{"nor is a role's ID", object("authorization", "RoleAssignment", "", owner+"azureName: a, roleDefinitionReference: {wellKnownName: Reader}"), []string{`ID of "Reader"`}},
		{"a Secret has one writer", object("servicebus", "Namespace", "", owner+"operatorSpec: {secrets: {endpoint: {name: s, key: a}, primaryKey: {name: s, key: b}}}"), []string{"cannot share the Secret s"}},
		{"a purge is asked for again", object("keyvault", "Vault", "", owner+"properties: {createMode: purgeThenCreate}"), []string{`"onSoftDeleted":"Purge"`}},
		{"a misspelt policy does not become Manage", object("resources", "ResourceGroup", asoPrefix+"reconcile-policy: Skip", ""), []string{`reconcile-policy "Skip"`}},
		{"an unknown annotation is named", object("resources", "ResourceGroup", asoPrefix+"reconcile-policy-if-exists: skip", ""), []string{"has no counterpart"}},
		{"a namespace gives its policy", storage("") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: ns, annotations: {" + asoPrefix + "reconcile-policy: skip}}}", []string{`"policy":"Observe"`}},
		{"and its credential", storage("") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: aso-credential, namespace: ns}}", []string{`"account":"ns.aso-credential"`, "an AzureAccount replaces"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, azureOutcome(t, tc.text), tc.want) })
	}
}

func TestASOTablesAreWellFormed(t *testing.T) {
	for name, kind := range asoKinds {
		if rest := strings.TrimSpace(fieldToken.ReplaceAllString(kind.fields, "")); rest != "" || strings.Count(kind.fields, "{") != strings.Count(kind.fields, "}") {
			t.Errorf("%s: unbalanced braces, or stray text %q", name, rest)
		}
		if _, ok := asoKinds[kind.owner]; !ok && kind.owner != "" {
			t.Errorf("%s: its owner %s has no table", name, kind.owner)
		}
	}
}
