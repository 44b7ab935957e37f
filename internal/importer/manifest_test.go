package importer

import (
	"testing"
)

const groupJSON = `{"id": "` + testGroup + `", "location": "w"}` + "\n"

func TestInputThatIsNoResource(t *testing.T) {
	const denied = "this is an error from Azure, AuthorizationFailed"
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"an error has its code and message", `{"error":{"code":"AuthorizationFailed","message":"No\naccess."}}`, []string{denied + ": No access."}},
		{"without its wrapper, in capitals", `{"Code":"AuthorizationFailed","Message":"No."}`, []string{denied}},
		{"of an operation, which has an ID", `{"id": "/subscriptions/s/providers/A.B/operations/1", "status": "Failed", "error":{"code":"AuthorizationFailed"}}`, []string{denied}},
		{"as az prints it", "ERROR: (AuthorizationFailed) No: access.\r\nCode: AuthorizationFailed\r\nMessage: No: access.\r\n", []string{denied + ": No: access."}},
		{"as az rest prints it", `ERROR: Forbidden({"error":{"code":"AuthorizationFailed","message":"No."}})`, []string{denied + ": No."}},
		{"among resources", groupJSON + `{"error":{"code":"AuthorizationFailed"}}`, []string{"g {", denied}},
		{"a resource may have an error", `{"id": "` + testGroup + `/providers/A.B/c/x", "properties": {}, "error": {"code": "Old"}}`, []string{"x {"}},
		{"a resource of the tenant", `{"id": "/providers/A.B/c/x", "properties": {}}`, []string{"not the ID of a resource in a subscription"}},
		{"PowerShell's own objects", `{"ResourceId": "` + testGroup + `", "Location": "w"}`, []string{"`az resource show`"}},
		{"a piece of a template", `{"type": "A.B/c", "apiVersion": "2024-01-01", "kind": "V2", "name": "x"}`, []string{"`az resource show`"}},
		{"a template with no schema", `{"contentVersion": "1.0.0.0", "resources": []}`, []string{"$schema"}},
		{"a template with nothing in it", `{"$schema": "https://example.test/deploymentTemplate.json#", "resources": []}`, []string{"has no resources"}},
		{"a reference to a group", `{"id": "` + testGroup + `"}`, []string{"`az group show`"}},
		{"properties that were flattened to text", `{"id": "` + testGroup + `/providers/A.B/c/x", "properties": "@{a=b}"}`, []string{"it has no properties"}},
		{"a deployment would run again", `{"id": "` + testGroup + `/providers/Microsoft.Resources/deployments/x", "apiVersion": "2024-01-01", "properties": {"mode": "Complete"}}`, []string{"a deployment is not converted"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, azureOutcome(t, tc.text), tc.want) })
	}
}

func TestNoTextIsLostInReading(t *testing.T) {
	latin1 := `{"id": "` + testGroup + `", "location": "w", "tags": {"city": "Z` + "\xfc" + `rich"}}`
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"a Windows code page", latin1, []string{"not UTF-8"}},
		{"the same after a byte order mark", "\ufeff" + latin1, []string{"not UTF-8"}},
		{"a second list that was cut short", "[" + groupJSON + `] [{"id": `, []string{"JSON value 2"}},
		{"a value after a comment", groupJSON + "# next\n" + groupJSON, []string{"put --- between"}},
		{"a document after an end mark", "id: " + testGroup + "\nlocation: w\nkind: null\n...\nid: x\n", []string{"put --- between"}},
		{"a key given twice", `{"id": "` + testGroup + `", "location": "w", "tags": {"a": "b"}, "tags": {}}`, []string{`duplicate field "tags"`}},
		{"az's YAML on standard input", "id: " + testGroup + "\nlocation: w\n", []string{"g {"}},
		{"az's YAML list", "- id: " + testGroup + "\n  location: w\n", []string{"g {"}},
	} {
		t.Run(tc.name, func(t *testing.T) { expect(t, azureOutcome(t, tc.text), tc.want) })
	}
}
