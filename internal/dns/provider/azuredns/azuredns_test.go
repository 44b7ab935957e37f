package azuredns_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein-project/skein/internal/dns/provider/azuredns"
	"github.com/skein-project/skein/internal/dns/provider/azuredns/azurednstest"
	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const (
	zone    = "example.test"
	address = `{"ttl": 60, "aRecords": [{"ipv4Address": "192.0.2.1"}]}`
)

type strs = map[string]string

func configure(s *azurednstest.Server, changed strs) (*azuredns.Provider, error) {
	env := s.Env()
	maps.Copy(env, changed)
	return azuredns.New(faketest.Env(env))
}

// open returns a provider for the fake, with some variables changed.
func open(t *testing.T, s *azurednstest.Server, changed strs) *azuredns.Provider {
	t.Helper()
	p, err := configure(s, changed)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// list returns the zone's sets but for its SOA.
func list(t *testing.T, p provider.Provider) []provider.RecordSet {
	t.Helper()
	sets, err := p.List(t.Context(), zone)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(sets, func(set provider.RecordSet) bool { return set.Type == "SOA" })
}

func set(name, recordType string, values ...string) *provider.RecordSet {
	return &provider.RecordSet{Name: name + "." + zone, Type: recordType, TTL: 60, Values: values}
}

func apply(t *testing.T, p provider.Provider, from, to *provider.RecordSet) error {
	return p.Apply(t.Context(), zone, []provider.Change{{Old: from, New: to}})
}

// normalize first fits the set to the provider's limits, as the engine does.
func normalize(t *testing.T, p *azuredns.Provider, set provider.RecordSet) (provider.RecordSet, error) {
	limits, err := p.Limits(t.Context(), zone)
	if err == nil {
		set, _, err = record.Fit(set, limits)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p.Normalize(t.Context(), zone, set)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "Tracking") || strings.Contains(err.Error(), "Timestamp") {
		t.Errorf("got the error %v; want one with %q and nothing that varies", err, part)
	}
}

func TestContract(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]*azurednstest.Server{"public": azurednstest.Start(t, zone), "private": azurednstest.StartPrivate(t, zone)} {
		t.Run(name, func(t *testing.T) {
			s.SetSpeed(1000)
			providertest.Run(t, s.Open(t), zone)
		})
	}
}

func TestAListingIsWholeOrFails(t *testing.T) {
	t.Parallel()
	s := azurednstest.StartPrivate(t, zone)
	p := s.Open(t)
	for i := range 250 {
		s.Put(t, zone, "A", fmt.Sprint("host", i), address)
	}
	s.Fail(2, http.StatusTooManyRequests, "")
	if got := len(list(t, p)); got != 250 || s.Calls() != 4 {
		t.Errorf("listed %d sets in %d calls; want 250 in three pages and one throttled call", got, s.Calls())
	}
	for _, tc := range []struct {
		times, status int
		body, want    string
	}{
		{1, http.StatusForbidden, "", "the role Private DNS Zone Contributor"},
		{4, http.StatusBadGateway, "<html>", "HTTP 502"},
		{1, http.StatusOK, "", "incomplete"},
		{1, http.StatusOK, "{}", "incomplete"},
		{1, http.StatusOK, `{"value": [`, "incomplete"},
		{2, http.StatusOK, `{"value": [], "nextLink": "?again"}`, "incomplete"},
	} {
		for n := range tc.times {
			s.Fail(2+n, tc.status, tc.body)
		}
		sets, err := p.List(t.Context(), zone)
		if wantError(t, err, tc.want); sets != nil {
			t.Errorf("%+v: %d sets came with the error", tc, len(sets))
		}
	}
}

func TestAListingWaitsOutTheRateOfLists(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	p := s.Open(t)
	for range 59 {
		list(t, p)
	}
	for i := range 1000 {
		s.Put(t, zone, "A", fmt.Sprint("host", i), address)
	}
	s.Before(2, func() { s.SetSpeed(60) })
	if got := len(list(t, p)); got != 1000 {
		t.Errorf("listed %d sets, want 1000", got)
	}

	// Before its first page, a listing has nothing to lose, and leaves a long wait to the engine.
	s.Intercept(1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "40")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	_, err := p.List(t.Context(), zone)
	if throttled, ok := errors.AsType[*provider.ThrottledError](err); !ok || throttled.RetryAfter != 40*time.Second {
		t.Errorf("got %#v, want to be throttled for 40s", err)
	}
}

func TestTheTokenGoesOnlyToTheEndpoint(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	p := s.Open(t)
	other := faketest.Start(t, http.NotFoundHandler())
	s.Put(t, zone, "A", "www", address)

	s.Fail(1, http.StatusOK, `{"value": [], "nextLink": "`+other.URL+`/elsewhere?api-version=2018-05-01"}`)
	if got := len(list(t, p)); got != 1 {
		t.Errorf("listed %d sets, want the one on the endpoint's next page", got)
	}
	s.Intercept(1, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP)
	_, err := p.List(t.Context(), zone)
	if wantError(t, err, "HTTP 307"); other.Calls() > 0 {
		t.Errorf("the other server got %d requests", other.Calls())
	}
}

func TestAStaleViewIsAConflict(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	p := s.Open(t)
	s.Put(t, zone, "A", "www", address)
	old := &list(t, p)[0]
	if id := old.RemoteInfo["recordID"]; !strings.HasSuffix(id, "/dnsZones/example.test/A/www") {
		t.Errorf("recordID is %q", id)
	}
	s.Put(t, zone, "A", "www", address)
	before := list(t, p)
	for name, err := range map[string]error{
		"update":  apply(t, p, old, set("www", "A", "192.0.2.2")),
		"delete":  apply(t, p, old, nil),
		"no etag": apply(t, p, set("www", "A", "192.0.2.1"), nil),
		"CNAME":   apply(t, p, nil, set("www", "CNAME", "example.net.")),
	} {
		if !errors.Is(err, provider.ErrConflict) {
			t.Errorf("%s: got %v, want a conflict", name, err)
		}
	}
	if diff := cmp.Diff(before, list(t, p)); diff != "" {
		t.Errorf("the zone changed:\n%s", diff)
	}
}

func TestOtherPeoplesSetsAreListedAndKept(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	p := open(t, s, strs{"AZURE_ZONE_NAME": "Example.Test."})
	s.Put(t, zone, "A", "alias", `{"TTL": 60, "targetResource": {"id": "/ip"}}`)
	s.Put(t, zone, "DS", "child", `{"TTL": 60, "DSRecords": [{"keyTag": 1}]}`)
	s.Put(t, zone, "MX", "Mail", `{"TTL": 60, "metadata": {"Team": "shop"}, "targetResource": {}, "MXRecords": [{"preference": 0, "exchange": "mx.example.net"}]}`)
	s.Put(t, zone, "A", "vm", `{"ttl": 60, "isAutoRegistered": true, "aRecords": [{"ipv4Address": "192.0.2.1"}]}`)
	with := func(set *provider.RecordSet, name, value string) provider.RecordSet {
		set.Properties = strs{name: value}
		return *set
	}
	want := []provider.RecordSet{
		with(set("alias", "A"), "targetResource", "/ip"),
		*set("child", "DS"),
		with(set("mail", "MX", "0 mx.example.net."), "metadata", `{"team":"shop"}`),
		with(set("vm", "A", "192.0.2.1"), "isAutoRegistered", "true"),
	}
	check := func() []provider.RecordSet {
		t.Helper()
		got := list(t, p)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(provider.RecordSet{}, "RemoteInfo")); diff != "" {
			t.Fatalf("-want +got:\n%s", diff)
		}
		return got
	}
	listed := check()

	_, err := normalize(t, p, listed[0])
	wantError(t, err, `set the property targetResource to ""`)
	_, err = normalize(t, p, listed[3])
	wantError(t, err, "for a virtual machine")
	wantError(t, apply(t, p, &listed[3], nil), "for a virtual machine")

	for i, wanted := range map[int]provider.RecordSet{
		0: with(set("alias", "A", "192.0.2.2"), "targetResource", ""),
		2: with(set("mail", "MX", "0 ."), "metadata", ` { "TEAM": "shop" }`),
	} {
		if want[i], err = normalize(t, p, wanted); err == nil {
			err = apply(t, p, &listed[i], &want[i])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := check()[2].Properties; !maps.Equal(got, listed[2].Properties) {
		t.Errorf("the metadata became %v", got)
	}
}

func TestRejections(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	p := s.Open(t)
	s.SetQuota(1)
	for want, bad := range map[string]*provider.RecordSet{
		"limit of 1 record sets": set("a", "A", "192.0.2.1"),
		"at most 20 records":     set("a", "A", slices.Repeat([]string{"192.0.2.1"}, 21)...),
		"4096 characters":        set("a", "TXT", provider.QuoteText(strings.Repeat("x", 4097))),
		"must be UTF-8":          set("a", "TXT", `"\255"`),
		"cannot read the value":  set("a", "CNAME", "a.example.net.", "b.example.net."),
		"no HTTPS records":       set("a", "HTTPS", "1 ."),
		`the name "a/b?c"`:       set("a/b?c", "A", "192.0.2.1"),
		"is not in the zone":     {Name: "notexample.test", Type: "A"},
		"not a JSON object":      {Name: zone, Type: "A", Properties: strs{"metadata": "team=shop"}},
	} {
		err := apply(t, p, nil, bad)
		if wantError(t, err, want); !errors.Is(err, provider.ErrRejected) {
			t.Errorf("%v is not a rejection", err)
		}
	}
}

func TestAFailedWriteIsNeverRepeated(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	p := s.Open(t)
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{http.StatusTooManyRequests, "", "throttling"},
		{http.StatusConflict, `{"code": "Conflict", "message": "Another operation is pending for requested object."}`, "throttling"},
		{http.StatusConflict, `{"error": {"code": "ScopeLocked", "message": "The scope is locked."}}`, "rejected the change: The scope is locked."},
		{http.StatusForbidden, `{"error": {"code": "AuthorizationFailed"}}`, "rejected the change: access was denied"},
		{http.StatusInternalServerError, `{"error": {"code": "InternalServerError", "message": "Tracking ID: 1"}}`, "failed with InternalServerError"},
		{http.StatusCreated, "", "incomplete"},
	} {
		before := s.Calls()
		s.Fail(1, tc.status, tc.body)
		if wantError(t, apply(t, p, nil, set("a", "A", "192.0.2.1")), tc.want); s.Calls() != before+1 {
			t.Errorf("%+v took %d calls", tc, s.Calls()-before)
		}
	}
	before := s.Calls()
	s.LoseReply(1)
	if wantError(t, apply(t, p, nil, set("a", "A", "192.0.2.1")), "unexpected EOF"); s.Calls() != before+1 {
		t.Errorf("a lost reply took %d calls", s.Calls()-before)
	}
}

func TestTheStatedWriteRateIsTheServices(t *testing.T) {
	t.Parallel()
	for _, s := range []*azurednstest.Server{azurednstest.Start(t, zone), azurednstest.StartPrivate(t, zone)} {
		p := s.Open(t)
		limits, err := p.Limits(t.Context(), zone)
		written := -1
		for ; err == nil; written++ {
			err = apply(t, p, nil, set(fmt.Sprint("host", written), "A", "192.0.2.1"))
		}
		throttled, ok := errors.AsType[*provider.ThrottledError](err)
		if !ok || written != limits.Writes[0].Calls || throttled.RetryAfter <= 0 {
			t.Fatalf("got %#v after %d writes; want to be throttled after %v", err, written, limits.Writes)
		}
		s.Advance(throttled.RetryAfter)
		if err := apply(t, p, nil, set("later", "A", "192.0.2.1")); err != nil {
			t.Errorf("after the wait: %v", err)
		}
	}
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t, zone)
	workload := func(token string) strs {
		file := filepath.Join(t.TempDir(), "token")
		if token != "" {
			if err := os.WriteFile(file, []byte(token), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return strs{"AZURE_CLIENT_SECRET": "", "AZURE_FEDERATED_TOKEN_FILE": file}
	}
	list(t, open(t, s, workload(azurednstest.FederatedToken)))

	for want, env := range map[string]strs{
		"(AADSTS7000215); check":       {"AZURE_CLIENT_SECRET": "wrong"},
		"(AADSTS700016)":               {"AZURE_CLIENT_ID": "other"},
		"(AADSTS90002)":                {"AZURE_TENANT_ID": "other"},
		"(AADSTS700213)":               workload("forged"),
		"no such file":                 workload(""),
		"(InvalidAuthenticationToken)": {"AZURE_CLOUD": "AzureChina"}, // the fake's addresses, and China's audience
		"(SubscriptionNotFound)":       {"AZURE_SUBSCRIPTION_ID": "other"},
		"(AuthorizationFailed)":        {"AZURE_RESOURCE_GROUP": "other"},
		"no private zone example.test": {"AZURE_ZONE_TYPE": "Private"},
		"is other.test, not":           {"AZURE_ZONE_NAME": "other.test"},
	} {
		_, err := open(t, s, env).List(t.Context(), zone)
		wantError(t, err, want)
	}
}

func TestBadSettings(t *testing.T) {
	t.Parallel()
	s := azurednstest.Start(t)
	for want, changed := range map[string]strs{
		"set AZURE_SUBSCRIPTION_ID and AZURE_RESOURCE_GROUP": {"AZURE_SUBSCRIPTION_ID": "", "AZURE_RESOURCE_GROUP": " "},
		"set AZURE_TENANT_ID":                                {"AZURE_TENANT_ID": ""},
		"no credentials":                                     {"AZURE_CLIENT_SECRET": ""},
		"neither public nor private":                         {"AZURE_ZONE_TYPE": "both"},
		"neither true nor false":                             {"AZURE_USE_MANAGED_IDENTITY": "maybe"},
		"AZURE_CLOUD is not known":                           {"AZURE_CLOUD": "Mars"},
		"ENDPOINT is not an https URL":                       {provider.EnvEndpoint: "http://azure.example.test"},
		"HOST is not an https URL":                           {"AZURE_AUTHORITY_HOST": s.URL},
		"holds no certificate":                               {"AZURE_CA_BUNDLE": "ca.pem"},
	} {
		_, err := configure(s, changed)
		wantError(t, err, want)
	}
}
