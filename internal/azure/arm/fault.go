package arm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Bounds on the causes that are read from one reply.
const (
	maxDepth  = 6
	maxCauses = 16
)

// fault is an error as a service wrote it.
type fault struct {
	code, message string
	causes        []fault
}

func readFault(resp *http.Response) fault {
	f := parseFault(bytes.TrimPrefix(payload(resp), []byte("\ufeff")), maxDepth)
	f.code = cmp.Or(f.code, resp.Header.Get("X-Ms-Error-Code"))
	return f
}

// parseFault takes what it can. Services differ in the wrapper, the case of keys and the type of each value.
func parseFault(text []byte, depth int) fault {
	var f fault
	if depth == 0 || json.Unmarshal(text, &f.message) == nil {
		return f
	}
	var parts struct {
		Code                                string
		Message, Error, Details, InnerError json.RawMessage
		Properties                          struct{ Error json.RawMessage }
	}
	_ = json.Unmarshal(text, &parts) // a field of another type is skipped, and the rest are read
	f.code, f.message = parts.Code, parseFault(parts.Message, depth-1).message

	var nested []json.RawMessage
	if json.Unmarshal(parts.Details, &nested) != nil {
		nested = []json.RawMessage{parts.Details}
	}
	for _, text := range append(nested[:min(len(nested), maxCauses)], parts.Error, parts.InnerError, parts.Properties.Error) {
		if len(text) == 0 {
			continue
		}
		if cause := parseFault(text, depth-1); cause.code != "" || cause.message != "" || cause.causes != nil {
			f.causes = append(f.causes, cause)
		}
	}
	if f.code == "" && f.message == "" && len(f.causes) == 1 {
		return f.causes[0] // it was only a wrapper
	}
	return f
}

// reportsFailure reports whether a reply is the status of a failed operation, whatever its HTTP status.
func reportsFailure(resp *http.Response) bool {
	var body struct {
		Status string
		Error  *struct{}
	}
	return json.Unmarshal(payload(resp), &body) == nil && strings.EqualFold(body.Status, "Failed") && body.Error != nil &&
		resp.StatusCode != http.StatusNotFound && resp.StatusCode != http.StatusTooManyRequests
}

// all returns the fault and then its causes, at any depth.
func (f fault) all() []fault {
	all := []fault{f}
	for _, cause := range f.causes {
		all = append(all, cause.all()...)
	}
	return all
}

func (f fault) firstCode() string {
	for _, f := range f.all() {
		if f.code != "" {
			return f.code
		}
	}
	return ""
}

// text says each thing once.
func (f fault) text() string {
	var lines []string
	first := f.firstCode()
	for _, f := range f.all() {
		line := stable(f.message)
		if slices.Contains(lines, line) {
			line = ""
		}
		if f.code != "" && f.code != first {
			line = strings.TrimSuffix(f.code+": "+line, ": ")
		}
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}

// fleeting matches what differs between two reports of one failure.
var fleeting = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`\b(correlation|tracking|trace|tracing|request|activity|operation|stream)[ _-]?(request[ _-]?)?id\b(\W{0,3}is)?[\s:='"\\]*[\w|:-]*\d[\w|:-]*['"]?[.,;]?`,
	`(\btime(stamp)?[\s:='"]*)?(\b\d{4}-\d\d-\d\d[T ]|\b\d\d?/\d\d?/\d{4} )\d\d?:\d\d:\d\d(\.\d+)?( [AP]M)?(Z| ?[+-]\d\d:\d\d| UTC)?['"]?`,
	`\b\d{8}T\d{6}Z\b`,
	`\b(after|in) '?\d+'? (seconds?|minutes?)\b`,
}, "|"))

// stable returns a message on one line, with nothing fleeting in it.
func stable(message string) string {
	return strings.Join(strings.Fields(fleeting.ReplaceAllString(clip(message, 8192), "")), " ")
}

func clip(text string, n int) string {
	return strings.ToValidUTF8(text[:min(len(text), n)], "")
}
