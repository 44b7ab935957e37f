package importer

import (
	"fmt"
	"testing"
)

func templateOf(parameters, resource string) string {
	return fmt.Sprintf(`{"$schema": "https://example.test/deploymentTemplate.json#", "parameters": {%s}, "resources": [{%s}]}`+"\n", parameters, resource)
}

func TestTemplatesAreReadAsARMReadsThem(t *testing.T) {
	const head = `"type": "A.B/c", "apiVersion": "2024-01-01", "name": "x", `
	named := templateOf(`"n": {"defaultValue": "test"}`, `"type": "A.B/c", "apiVersion": "2024-01-01", "name": "[parameters('n')]"`)
	values := func(n string) string {
		return `{"$schema": "https://example.test/deploymentParameters.json#", "parameters": {"N": ` + n + `}}`
	}
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"a condition in capitals", templateOf("", head+`"Condition": false`), []string{"condition is not converted"}},
		{"a scope in capitals", templateOf("", head+`"Scope": "A.B/c/y"`), []string{"scope is not converted"}},
		{"a loop in capitals", templateOf("", head+`"properties": {"Copy": []}`), []string{"loops are not converted"}},
		{"other keys in capitals", templateOf(`"p": {"Type": "SecureString", "DefaultValue": "a"}`,
			`"Type": "A.B/c", "ApiVersion": "2024-01-01", "Name": "x", "DependsOn": ["[variables('v')]"], "Properties": {"v": "[parameters('p')]"}`),
			[]string{`"body":{"properties":{"v":"a"}}`, "properties.v looks like a secret"}},
		{"a key in two spellings", templateOf("", head+`"tags": {"a": "b"}, "Tags": {}`), []string{"tags is given twice"}},
		{"a key that is no text", templateOf(`"n": {"defaultValue": 3}`, head+`"tags": {"[parameters('n')]": "a"}`), []string{"a key must be text"}},
		{"no nested resources", templateOf("", head+`"resources": []`), []string{`x {"adopt":true,"apiVersion":"2024-01-01","owner"`}},
		{"a default does not stand in for a given value", named + values(`{"value": "hunter2"}`), []string{"parameter files are not applied", "gives the parameter n another value"}},
		{"a given value may be the default", named + values(`{"value": "test"}`), []string{"test {", "parameter files are not applied"}},
		{"a default does not stand in for a vault's secret", named + values(`{"reference": {}}`), []string{"parameter files are not applied", "gives the parameter n another value"}},
		{"the portal's parameter file gives none", named + values(`{"value": null}`), []string{"test {", "parameter files are not applied"}},
		{"two templates may be of two groups", named + templateOf("", head+`"location": "w"`), []string{"test {", "x {", "also put in the group g"}},
		{"a vault's secret", templateOf("", `"type": "Microsoft.KeyVault/vaults/secrets", "apiVersion": "2024-01-01", "name": "v/s", "properties": {"value": "hunter2"}`),
			[]string{"v-s {", "properties.value looks like a secret"}},
		{"protected settings at any depth", templateOf("", head+`"properties": {"protectedSettings": {"a": {"b": ["hunter2"]}}}`), []string{"x {", "protectedSettings.a.b[0] looks"}},
		{"every field of a list of secrets", templateOf("", head+`"properties": {"secrets": [{"name": "n", "value": "hunter2", "password": "hunter2"}]}`),
			[]string{"x {", "secrets[0].password looks", "secrets[0].value looks"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, azureOutcome(t, tc.text), tc.want) })
	}
}
