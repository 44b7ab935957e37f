package importer

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

// azErrorPattern is what az prints of a refusal: a code and a message or, from `az rest`, the reply itself.
var azErrorPattern = regexp.MustCompile(`\A(?:WARNING: .*\n)*ERROR: (?:\((\w+)\) (.*)|[\w ]+\((\{.*\})\))`)

// readAzError reports whether a file holds az's complaint in place of its output, and names it if so.
func (j *job) readAzError(f *file) bool {
	match := azErrorPattern.FindStringSubmatch(f.text)
	if match == nil {
		return false
	}
	var reply map[string]any
	if json.Unmarshal([]byte(match[3]), &reply) != nil {
		reply = map[string]any{"code": match[1], "message": match[2]}
	}
	return j.readARMError(f.name, reply)
}

// readARMError reports whether a value is Azure's refusal in place of a resource, and names it if so.
func (j *job) readARMError(where string, content map[string]any) bool {
	if content["properties"] != nil || content["apiVersion"] != nil {
		return false
	}
	if inner := objectOf(anyCase(content, "error")); inner != nil {
		content = inner
	}
	code, message := textOf(anyCase(content, "code")), strings.Join(strings.Fields(textOf(anyCase(content, "message"))), " ")
	if code != "" {
		j.notef(Lost, where, "this is an error from Azure, %s: %s; put that right, and fetch the resource again", code, cmp.Or(message, "no message"))
	}
	return code != ""
}
