package arm

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func (r reply) response() *http.Response {
	resp := &http.Response{StatusCode: r.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(r.body))}
	for i := 0; i < len(r.headers); i += 2 {
		resp.Header.Set(r.headers[i], r.headers[i+1])
	}
	return resp
}

func TestErrors(t *testing.T) {
	for _, tc := range []struct {
		name  string
		reply reply
		want  string
		class Class
	}{
		{"a 400 that clears", refusal(400, "PrincipalNotFound"), "PrincipalNotFound: no", Retry},
		{"a lock", refusal(409, "ScopeLocked"), "ScopeLocked: no", Hourly},
		{"fatal in any case", refusal(400, "locationRequired"), "locationRequired: no", Fatal},
		{"an unknown 400", refusal(400, "Odd"), "Odd: no", Hourly},
		{"an unknown 409", refusal(409, "Odd"), "Odd: no", Retry},
		{"an outage", refusal(500, "BadRequest"), "BadRequest: no", Retry},
		{"not JSON", answer(502, "<html>"), "UnknownError: Azure answered HTTP 502 Bad Gateway", Retry},
		{"a code in a header", answer(403, "", "x-ms-error-code", "Denied"), "Denied: Azure answered HTTP 403 Forbidden", Retry},
		{"unwrapped and capitalised", answer(400, `{"Code":"LocationRequired","Message":"where?","Details":[{"Message":"where?"},{"Code":"LocationRequired"}]}`), "LocationRequired: where?", Fatal},
		{"only text", answer(400, `{"error":"no"}`), "UnknownError: no", Hourly},
		{"a number for a code", answer(409, `{"error":{"code":409,"message":"no"}}`), "UnknownError: no", Retry},
		{"a code unfit for a reason", refusal(409, "Bad.Name (x)"), "BadNamex: no", Retry},
		{"the cause decides", answer(200, `{"status":"Failed","error":{"code":"DeploymentFailed","message":"see details","details":[{"code":"Conflict","innererror":{"code":"PasswordTooLong","message":"shorter"}}]}}`),
			"DeploymentFailed: see details; Conflict; PasswordTooLong: shorter", Fatal},
		{"the most hopeful cause decides", answer(400, `{"error":{"code":"BadRequest","details":[{"code":"InvalidTemplate"},{"code":"NotFound"}]}}`), "BadRequest: InvalidTemplate; NotFound", Retry},
		{"one detail with no list", answer(400, `{"error":{"details":{"code":"Conflict","message":"busy"}}}`), "Conflict: busy", Retry},
	} {
		if e := newError(tc.reply.response()); e.Error() != tc.want || e.Class != tc.class { //nolint:bodyclose // it is a string
			t.Errorf("%s: got %q of class %d, want %q of class %d", tc.name, e, e.Class, tc.want, tc.class)
		}
	}
}

func TestMessagesAreStable(t *testing.T) {
	for message, want := range map[string]string{
		"No.\nRequestId:" + tenant + "\nTime:2024-03-01T10:11:12.1234567Z":                   "No.",
		"No. Tracking ID: 'westus:20240301T101112Z:" + tenant + "'. Correlation id: abc-123": "No.",
		"No. TrackingId:" + tenant + "_G1, Timestamp:3/1/2024 10:11:12 AM":                   "No.",
		"No. The request ID is " + tenant + ".":                                              "No. The",
		"Try again after '17' seconds please":                                                "Try again please",
		"Principal " + tenant + " lacks version 2024-03-01":                                  "Principal " + tenant + " lacks version 2024-03-01",
	} {
		if got := stable(message); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}
