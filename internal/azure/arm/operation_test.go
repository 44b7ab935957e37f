package arm

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	async = "Azure-AsyncOperation"
	opURL = "SELF/operations/1?api-version=1"
)

func state(s string) string  { return `{"properties":{"provisioningState":"` + s + `"}}` }
func status(s string) string { return `{"status":"` + s + `"}` }

// Each reply is asked for once, and the operation runs until the last.
func TestOperations(t *testing.T) {
	const put, del, post = http.MethodPut, http.MethodDelete, http.MethodPost
	const failed = `{"status":"Failed","error":{"code":"Broke","message":"it broke"}}`
	byStatus, byLocation := answer(201, state("Updating"), async, opURL), answer(202, "", "Location", opURL)
	for _, tc := range []struct {
		name, method, want string
		replies            []reply
	}{
		{"no provisioningState is done", put, "done", []reply{answer(201, `{}`)}},
		{"done at once despite a header", put, "done", []reply{answer(200, state("Succeeded"), async, opURL)}},
		{"failed at once", put, "final OperationFailed", []reply{answer(200, state("Failed"))}},
		{"a relative Location names the resource", put, "done", []reply{answer(201, `{}`, "Location", thing)}},
		{"a relative polling URL is followed", del, "done", []reply{answer(202, "", "Location", "/operations/1"), answer(204, "")}},
		{"the resource is polled", put, "done", []reply{answer(200, state("Created")), answer(200, state("RegisteringDns")), answer(200, state("succeeded"))}},
		{"the resource vanishes", put, "lost", []reply{answer(201, state("Creating")), refusal(404, "NotFound")}},
		{"a status succeeds with no further read", put, "done", []reply{byStatus, answer(200, status("InProgress")), answer(200, status("Succeeded"))}},
		{"Operation-Location", put, "done", []reply{answer(202, "", "Operation-Location", opURL), answer(200, status("Running")), answer(200, status("Succeeded"))}},
		{"a status poll answers 202", put, "done", []reply{byStatus, answer(202, status("InProgress")), answer(202, ""), answer(200, status("Succeeded"))}},
		{"failure as HTTP 200", put, "final Broke", []reply{byStatus, answer(200, failed)}},
		{"failure as HTTP 500", put, "final Broke", []reply{byStatus, answer(500, failed)}},
		{"cancelled", put, "final OperationFailed", []reply{byStatus, answer(200, status("CANCELLED"))}},
		{"a status has expired", put, "lost", []reply{byStatus, refusal(404, "NotFound")}},
		{"a status may not be read", put, "lost", []reply{byStatus, refusal(403, "AuthorizationFailed")}},
		{"a status says nothing", put, "lost", []reply{byStatus, answer(200, `{}`)}},
		{"a poll meets an outage", put, "open Down", []reply{byStatus, refusal(503, "Down")}},
		{"a poll is throttled", del, "open Slow", []reply{byLocation, refusal(429, "Slow")}},
		{"a poll's token is refused", del, "open Expired", []reply{byLocation, refusal(401, "Expired")}},
		{"a Location succeeds", post, "done", []reply{byLocation, answer(202, ""), answer(200, "OK")}},
		{"a Location fails", del, "final InUse", []reply{byLocation, refusal(409, "InUse")}},
		{"a Location fails with HTTP 200", del, "final Broke", []reply{byLocation, answer(200, failed)}},
		{"a Location has expired", del, "lost", []reply{byLocation, refusal(404, "NotFound")}},
		{"a 202 is not done whatever its body says", del, "done", []reply{answer(202, state("Succeeded"), "Location", opURL), answer(200, "")}},
		{"a 202 with nothing to follow", del, "lost", []reply{answer(202, "")}},
		{"deleting what is missing", del, "done", []reply{refusal(404, "ResourceGroupNotFound")}},
		{"deleting what has failed", del, "done", []reply{answer(200, state("Failed"))}},
		{"a refusal", put, "final Conflict", []reply{refusal(409, "Conflict")}},
		{"a 5xx is not repeated", put, "open Down", []reply{refusal(500, "Down")}},
		{"a lost reply is not repeated", put, "open Unreachable", []reply{{}}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := serve(t, tc.replies...)
			var err error
			var progress Progress
			switch tc.method {
			case put:
				progress, err = s.client(t).Put(t.Context(), thing, version, []byte(`{}`), "")
			case del:
				progress, err = s.client(t).Delete(t.Context(), thing, version)
			case post:
				progress, err = s.client(t).Post(t.Context(), thing+"/purge", version)
			}
			for progress.Token != "" && s.count("") <= len(tc.replies) {
				progress, err = s.client(t).Poll(t.Context(), progress.Token) // a new client, as after a restart
			}
			if got := outcome(err); got != tc.want || s.count("") != len(tc.replies) {
				t.Errorf("got %s (%v) after %d requests, want %s after %d", got, err, s.count(""), tc.want, len(tc.replies))
			}
		})
	}
}

func TestHeadersOfAnOperation(t *testing.T) {
	s := serve(t, answer(202, "", "Location", opURL, "Retry-After", "17"), answer(202, "", "Location", "/moved?x=1"), answer(200, ""))
	c := s.client(t)
	p, err := c.Put(t.Context(), thing, version, []byte(`{}`), `W/"1"`)
	if requests, _ := s.seen(); err != nil || p.RetryAfter != 17*time.Second || requests[0].Header.Get("If-Match") != `W/"1"` {
		t.Fatalf("got %+v, %v, after %v", p, err, requests)
	}
	for p.Token != "" {
		p, err = c.Poll(t.Context(), p.Token)
	}
	if err != nil || s.count("/moved") != 1 {
		t.Errorf("the new Location was not followed: %v", err)
	}
}

func TestTheTokenGoesOnlyToTheEndpoint(t *testing.T) {
	other := serve(t, answer(200, status("Succeeded"))) // its certificate is trusted too
	away := other.URL + "/operations/1?api-version=1"
	expect := func(what string, err error, want string) {
		t.Helper()
		if got := outcome(err); got != want || other.count("") != 0 {
			t.Errorf("%s: got %s, and %d requests went astray; want %s", what, got, other.count(""), want)
		}
	}
	for _, header := range pollingHeaders {
		for _, address := range []string{away, strings.TrimPrefix(away, "https:"), "SELF@" + strings.TrimPrefix(away, "https://")} {
			_, err := serve(t, answer(202, "", header, address)).client(t).Delete(t.Context(), thing, version)
			expect(header+" "+address, err, "lost")
		}
	}
	_, err := serve(t, answer(307, "", "Location", away)).client(t).Get(t.Context(), thing, version)
	expect("a redirect", err, "open UnknownError")
	_, err = serve(t, answer(200, `{"value":[],"nextLink":"`+away+`"}`)).client(t).List(t.Context(), thing, version)
	expect("a nextLink", err, "open BadReply")

	s := serve(t, answer(202, "", "Location", opURL), answer(202, "", "Location", away))
	c := s.client(t)
	p, _ := c.Delete(t.Context(), thing, version)
	for _, token := range []string{
		p.Token, strings.ReplaceAll(p.Token, s.URL, other.URL), strings.ReplaceAll(p.Token, "https:", "http:"),
		strings.ReplaceAll(p.Token, s.URL, "%"), strings.ReplaceAll(p.Token, "InProgress", "Succeeded"),
		"", "{", `{"type":"operation","token":null}`,
	} {
		_, err := c.Poll(t.Context(), token)
		expect("the token "+token, err, "lost")
	}
	if s.count("") != 2 {
		t.Errorf("got %d requests, want the delete and one poll", s.count(""))
	}
}
