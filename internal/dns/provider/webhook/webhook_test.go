package webhook_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skein-project/skein/internal/dns/provider/webhook"
	"github.com/skein-project/skein/internal/dns/provider/webhook/webhooktest"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const (
	zone      = "example.test"
	mediaType = "application/external.dns.webhook+json;version=1"
)

func set(name, recordType string, values ...string) *provider.RecordSet {
	return &provider.RecordSet{Name: name + "." + zone, Type: recordType, TTL: 300, Values: values}
}

func marker(name string) *provider.RecordSet { return set(name+"._skein", "TXT", `"marker"`) }

// open returns a provider for a server that gives one route's requests to a handler, and the rest to the fake.
func open(t *testing.T, fake *webhooktest.Server, route string, handler http.HandlerFunc) *webhook.Provider {
	mux := http.NewServeMux()
	mux.Handle("/", fake)
	mux.Handle(route, handler)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p, err := webhook.New(func(name string) string { return map[string]string{provider.EnvEndpoint: server.URL + "/\n"}[name] })
	testenv.Must(t, err)
	return p
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func contents(fake *webhooktest.Server) (lines []string) {
	for _, e := range fake.Endpoints() {
		lines = append(lines, fmt.Sprint(e.DNSName, " ", e.RecordType, " ", e.Targets))
	}
	slices.Sort(lines)
	return lines
}

func TestContract(t *testing.T) {
	for name, dialect := range map[string]webhooktest.Dialect{
		"current": {}, "v0.15": {Capitalised: true}, "bare text": {BareText: true}, "an endpoint a value": {Split: true},
	} {
		t.Run(name, func(t *testing.T) { providertest.Run(t, dialect.Start(t, zone, "other.test").Open(t), zone) })
	}
}

func TestOtherSpellingsAreListedInOneAndHandedBackInTheirOwn(t *testing.T) {
	fake := webhooktest.Start(t, zone, "other.test")
	foreign := webhooktest.Endpoint{DNSName: "notexample.test", RecordType: "A", Targets: []string{"192.0.2.1"}}
	fake.Add(foreign,
		webhooktest.Endpoint{DNSName: "WWW.Example.Test.", RecordType: "CNAME", Targets: []string{"Web.Example.Net"}, Labels: map[string]string{"id": "7"}},
		webhooktest.Endpoint{DNSName: zone, RecordType: "TXT", Targets: []string{"v=spf1 -all", `"a" "b"`, `"half`}},
	)
	p := fake.Open(t)
	sets, err := p.List(t.Context(), zone)
	testenv.Must(t, err)
	got := map[string]string{}
	var deletes []provider.Change
	for _, s := range sets {
		got[s.Name], deletes = strings.Join(s.Values, ","), append(deletes, provider.Change{Old: &s})
	}
	if want := (map[string]string{"www." + zone: "web.example.net.", zone: `"\"half","ab","v=spf1 -all"`}); !maps.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
	testenv.Must(t, p.Apply(t.Context(), zone, deletes))
	if left := contents(fake); len(left) != 1 {
		t.Errorf("%q are left, want only %s", left, foreign.DNSName)
	}
}

func TestNormalizeAgreesWithTheListing(t *testing.T) {
	p := webhooktest.Start(t, zone).Open(t)
	wanted := set("www", "A", "192.0.2.1")
	wanted.TTL, wanted.Properties = 1, map[string]string{"webhook/region": "east", "proxied": "true"}
	normal, err := p.(provider.Normalizer).Normalize(t.Context(), zone, *wanted)
	if err != nil || normal.TTL != webhooktest.MinTTL || !maps.Equal(normal.Properties, map[string]string{"webhook/region": "east"}) {
		t.Fatalf("got %v, %v", normal, err)
	}
	testenv.Must(t, p.Apply(t.Context(), zone, []provider.Change{{New: &normal}}))
	if sets, err := p.List(t.Context(), zone); err != nil || fmt.Sprint(sets) != fmt.Sprint([]provider.RecordSet{normal}) {
		t.Errorf("listed %v, %v; want %v", sets, err, normal)
	}
}

func TestNormalizeTellsABadRecordFromAnOutage(t *testing.T) {
	const adjust = "POST /adjustendpoints"
	failUnlessEmpty := func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "www") {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
	for _, tc := range []struct {
		route    string
		handler  http.HandlerFunc
		rejected bool
		want     string
	}{
		{adjust, answer(200, "null"), true, "does not support"},
		{adjust, answer(200, `[{"dnsName": "www.example.test", "recordType": "A"}]`), true, "as A www.example.test"},
		{adjust, failUnlessEmpty, true, "500"},
		{adjust, answer(500, ""), false, "500"},
		{"GET /{$}", answer(200, `{"exclude": ["www.example.test"]}`), true, "leaves out www"},
	} {
		p := open(t, webhooktest.Start(t, zone), tc.route, tc.handler)
		_, err := p.Normalize(t.Context(), zone, *set("www", "CNAME", "lb.example.net."))
		if errors.Is(err, provider.ErrRejected) != tc.rejected || !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("got %v, want %q, and a rejection: %v", err, tc.want, tc.rejected)
		}
	}
}

func TestARejectedBatchIsTakenBack(t *testing.T) {
	for _, dialect := range []webhooktest.Dialect{{}, {Split: true}} {
		fake := dialect.Start(t, zone)
		p, a, b := fake.Open(t), set("a", "A", "192.0.2.1", "192.0.2.2"), set("b", "A", "192.0.2.3")
		testenv.Must(t, p.Apply(t.Context(), zone, []provider.Change{{New: marker("old")}, {New: a}, {New: b}}))
		before := contents(fake)

		err := p.Apply(t.Context(), zone, []provider.Change{
			{New: marker("new")}, {Old: a}, {New: set("a", "CNAME", "web.example.net.")}, {Old: marker("old")},
			{Old: b, New: set("b", "A", "192.0.2.4", "bad")},
		})
		if after := contents(fake); !errors.Is(err, provider.ErrRejected) || !slices.Equal(after, before) {
			t.Errorf("%+v: got %v and %q, want a rejection and %q", dialect, err, after, before)
		}
	}
}

// The first request writes the marker, and the second the set.
func TestOnlyAnUnchangedZoneIsReportedAsUnchanged(t *testing.T) {
	type fault func(*webhooktest.Server, http.ResponseWriter, *http.Request)
	status := func(code int) fault {
		return func(_ *webhooktest.Server, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	hangUp := func(_ *webhooktest.Server, _ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	}
	for _, tc := range []struct {
		name    string
		fault   fault
		lasting bool
		want    string
		sets    int
	}{
		{"a 500", status(500), false, "rejected", 0},
		{"a 422", status(422), false, "rejected", 0},
		{"a panic", hangUp, false, "rejected", 0},
		{"a 500 that also stops the undoing", status(500), true, "failed", 1},
		{"an outage", status(503), false, "failed", 1},
		{"a throttle", status(429), false, "failed", 1},
		{"a redirect", status(302), false, "failed", 1},
		{"a 401", status(401), false, "failed", 1},
		{"a hang-up after the work", func(fake *webhooktest.Server, w http.ResponseWriter, r *http.Request) {
			fake.ServeHTTP(httptest.NewRecorder(), r)
			hangUp(fake, w, r)
		}, false, "done", 2},
		{"a stranger's write meanwhile", func(fake *webhooktest.Server, w http.ResponseWriter, r *http.Request) {
			fake.Add(webhooktest.Endpoint{DNSName: "www." + zone, RecordType: "A", Targets: []string{"192.0.2.99"}})
			fake.ServeHTTP(w, r)
		}, false, "failed", 2},
	} {
		fake := webhooktest.Start(t, zone)
		var posts atomic.Int32
		p := open(t, fake, "POST /records", func(w http.ResponseWriter, r *http.Request) {
			if n := posts.Add(1); n == 2 || n > 2 && tc.lasting {
				tc.fault(fake, w, r)
			} else {
				fake.ServeHTTP(w, r)
			}
		})
		err := p.Apply(t.Context(), zone, []provider.Change{{New: marker("www")}, {New: set("www", "A", "192.0.2.1")}})
		got := "failed"
		switch _, throttled := errors.AsType[*provider.ThrottledError](err); {
		case err == nil:
			got = "done"
		case errors.Is(err, provider.ErrRejected):
			got = "rejected"
		case throttled, errors.Is(err, provider.ErrConflict):
			got = "unchanged"
		}
		if got != tc.want || len(fake.Endpoints()) != tc.sets {
			t.Errorf("%s: %s (%v) with %q, want %s with %d sets", tc.name, got, err, contents(fake), tc.want, tc.sets)
		}
	}
}

func TestAStaleOldSetIsAConflict(t *testing.T) {
	p := webhooktest.Start(t, zone).Open(t)
	testenv.Must(t, p.Apply(t.Context(), zone, []provider.Change{{New: set("www", "A", "192.0.2.1")}}))
	for _, old := range []*provider.RecordSet{set("www", "A", "192.0.2.2"), set("gone", "A", "192.0.2.1")} {
		if err := p.Apply(t.Context(), zone, []provider.Change{{Old: old}}); !errors.Is(err, provider.ErrConflict) {
			t.Errorf("deleting %v: got %v, want a conflict", old, err)
		}
	}
}

func TestAThousandRecordsTakeFewCalls(t *testing.T) {
	fake := webhooktest.Start(t, zone)
	p := fake.Open(t)
	limits, err := p.Limits(t.Context(), zone)
	testenv.Must(t, err)
	_, err = p.List(t.Context(), zone)
	testenv.Must(t, err)
	var changes []provider.Change
	for i := range 1000 {
		changes = append(changes, provider.Change{New: marker(fmt.Sprint(i))}, provider.Change{New: set(fmt.Sprint("n", i), "A", "192.0.2.1")})
	}
	for batch := range slices.Chunk(changes, limits.MaxChanges) {
		testenv.Must(t, p.Apply(t.Context(), zone, batch))
	}
	if calls, sets := fake.Calls(), len(fake.Endpoints()); calls > 7 || sets != 2000 {
		t.Errorf("%d calls made %d sets, want 7 and 2000", calls, sets)
	}
}

func TestAListingIsWholeOrAnError(t *testing.T) {
	for _, tc := range []struct {
		route   string
		handler http.HandlerFunc
		want    string
	}{
		{"GET /records", answer(200, `[{"dnsName": "a.example.test"}, `), "cannot be read"},
		{"GET /records", answer(200, ""), "cannot be read"},
		{"GET /records", answer(200, `{"error": "no"}`), "cannot be read"},
		{"GET /records", answer(500, "[]"), "500 Internal Server Error"},
		{"GET /records", answer(429, "[]"), "throttling"},
		{"GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }, "does not offer"},
		{"GET /{$}", answer(200, `{"include": ["apps.example.test"]}`), "add the whole zone"},
		{"GET /{$}", answer(200, `{"regexInclude": "("}`), "cannot be read"},
	} {
		sets, err := open(t, webhooktest.Start(t, zone), tc.route, tc.handler).List(t.Context(), zone)
		if sets != nil || !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("got %v, %v; want %q", sets, err, tc.want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for variable, value := range map[string]string{provider.EnvEndpoint: "localhost:8888", webhook.EnvText: "raw"} {
		if _, err := webhook.New(func(name string) string { return map[string]string{variable: value}[name] }); !strings.Contains(fmt.Sprint(err), variable) {
			t.Errorf("%s=%s: got %v", variable, value, err)
		}
	}
}
