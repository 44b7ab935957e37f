package cloudflare_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-project/skein/internal/dns/provider/cloudflare"
	fake "github.com/skein-project/skein/internal/dns/provider/cloudflare/cloudflaretest"
	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const (
	zone  = "example.test"
	other = "other.test"
	www   = "www." + zone
)

type properties = map[string]string

// start returns a fake whose zone has some records, and a provider with any more variables.
func start(t *testing.T, env map[string]string, records ...fake.Record) (*fake.Server, faketest.Zone) {
	s := fake.Start(t, zone, other)
	s.Edit(zone, func(z *fake.Zone) { z.Records = records })
	all := s.Env()
	maps.Copy(all, env)
	p, err := cloudflare.NewWithClock(faketest.Env(all), s)
	if err != nil {
		t.Fatal(err)
	}
	return s, faketest.Zone{T: t, Provider: p, Name: zone}
}

func records(s *fake.Server) (byID map[string]fake.Record) {
	byID = map[string]fake.Record{}
	s.Edit(zone, func(z *fake.Zone) {
		for _, r := range z.Records {
			byID[r.ID] = r
		}
	})
	return byID
}

func hosts(n int) (records []fake.Record) {
	for i := range n {
		records = append(records, fake.Record{Name: fmt.Sprintf("h%05d.%s", i, zone), Type: "A", Content: "192.0.2.1", TTL: 60})
	}
	return records
}

func with(set *provider.RecordSet, p properties) *provider.RecordSet {
	set.Properties = p
	return set
}

func TestContract(t *testing.T) {
	for _, plan := range []fake.Plan{fake.Free, fake.Pro} {
		t.Run(plan.ID, func(t *testing.T) {
			s := fake.Start(t, zone)
			s.Edit(zone, func(z *fake.Zone) { z.Plan, z.PageSize = plan, 20 })
			providertest.Run(t, s.Open(t), zone)
		})
	}
}

func TestAThousandRecordsTakeOneWrite(t *testing.T) {
	s, z := start(t, nil)
	if limits := z.Limits(); limits.MaxChanges < 2000 || limits.MaxBatchValues < 2000 {
		t.Fatalf("limits %+v", limits)
	}
	z.List()
	z.MustApply(z.Burst(1000)...)
	if s.Calls() != 3 || len(records(s)) != 2000 {
		t.Errorf("%d calls made %d records, want 3 and 2000", s.Calls(), len(records(s)))
	}
}

func TestAnUpdateTouchesOnlyWhatChanges(t *testing.T) {
	settings := map[string]bool{"ipv4_only": true}
	s, z := start(t, nil,
		fake.Record{ID: "c", Name: www, Type: "A", Content: "192.0.2.1", TTL: 3600, Comment: "east", Tags: []string{"rack:1"}},
		fake.Record{ID: "b", Name: www, Type: "A", Content: "192.0.2.2", TTL: 3600, Comment: "west", Settings: settings},
		fake.Record{ID: "a", Name: www, Type: "A", Content: "192.0.2.3", TTL: 3600})
	s.Edit(zone, func(z *fake.Zone) { z.Plan.Batch = 2 }) // one patch and one delete
	want := records(s)
	change := provider.Change{Old: z.Find("www", "A"), New: z.Set("www", "A", "192.0.2.9", "192.0.2.1"), Staged: new(provider.Staged)}
	z.MustApply(change)

	want["b"] = fake.Record{ID: "b", Name: www, Type: "A", Content: "192.0.2.9", TTL: 3600, Comment: "west", Settings: settings}
	delete(want, "a")
	if diff := cmp.Diff(want, records(s)); diff != "" {
		t.Error(diff)
	}
	if got := change.Staged.RemoteInfo["recordID"]; got != "c,b" {
		t.Errorf("recordID = %q, want c,b", got)
	}
}

func TestPropertiesAreListedAsNormalized(t *testing.T) {
	_, z := start(t, nil)
	var old *provider.RecordSet
	for _, tc := range []struct {
		given, want properties
		ttl         uint32
	}{
		{properties{"proxied": " True", "comment": "café ", "tags": "Team:Web; b ;;b:"}, properties{"proxied": "true", "comment": "café", "tags": "b;team:Web"}, 1},
		{properties{"proxied": "TRUE", "tags": "a:1"}, properties{"proxied": "true", "tags": "a:1"}, 1},
		{properties{"proxied": "False", "comment": "", "tags": ";"}, nil, 3600},
	} {
		normal, err := z.Provider.(provider.Normalizer).Normalize(t.Context(), zone, *with(z.Set("www", "A", "192.0.2.1", "192.0.2.2"), tc.given))
		if err != nil || !maps.Equal(normal.Properties, tc.want) || normal.TTL != tc.ttl {
			t.Fatalf("Normalize(%v) = %+v, %v", tc.given, normal, err)
		}
		z.MustApply(provider.Change{Old: old, New: &normal})
		if old = z.Find("www", "A"); !record.Matches(*old, normal) {
			t.Errorf("listed %+v, want %+v", *old, normal)
		}
	}
	for text, set := range map[string]*provider.RecordSet{
		"true or false": with(z.Set("x", "A", "192.0.2.1"), properties{"proxied": "yes"}),
		"not TXT":       with(z.Set("x", "TXT", `"x"`), properties{"proxied": "true"}),
		"line break":    with(z.Set("x", "TXT", `"x"`), properties{"comment": "a\nb"}),
	} {
		_, err := z.Provider.(provider.Normalizer).Normalize(t.Context(), zone, *set)
		faketest.WantError(t, err, provider.ErrRejected, text)
	}
}

func TestListShowsWhatOthersWrote(t *testing.T) {
	_, z := start(t, nil,
		fake.Record{ID: "1", Name: www, Type: "A", Content: "192.0.2.1", TTL: 60},
		fake.Record{ID: "2", Name: www, Type: "A", Content: "192.0.2.2", TTL: 1, Proxied: true},
		fake.Record{ID: "3", Name: www, Type: "MX", Content: ".", Priority: new(0), TTL: 1},
		fake.Record{ID: "4", Name: www, Type: "NAPTR", Content: `1 1 "U" "" "" .`, Data: map[string]any{"flags": "U"}, TTL: 1},
		fake.Record{ID: "5", Name: www, Type: "TXT", Content: `v=spf1 "bare" -all`, TTL: 1})
	want := []provider.RecordSet{
		{Name: www, Type: "A", Values: []string{"192.0.2.1", "192.0.2.2"}, Properties: properties{"proxied": "true"}, RemoteInfo: properties{"recordID": "1,2"}},
		{Name: www, Type: "MX", TTL: 1, Values: []string{"0 ."}, RemoteInfo: properties{"recordID": "3"}},
		{Name: www, Type: "NAPTR", TTL: 1, Values: []string{`1 1 "U" "" "" .`}, RemoteInfo: properties{"recordID": "4"}},
		{Name: www, Type: "TXT", TTL: 1, Values: []string{`"v=spf1 \"bare\" -all"`}, RemoteInfo: properties{"recordID": "5"}},
	}
	if diff := cmp.Diff(want, z.List()); diff != "" {
		t.Error(diff)
	}
}

func TestPaging(t *testing.T) {
	s, z := start(t, nil, hosts(10_001)...)
	if n := len(z.List()); n != 10_001 || s.Calls() != 4 {
		t.Errorf("%d sets in %d calls, want 10001 in a lookup and 3 pages", n, s.Calls())
	}

	s, z = start(t, nil, hosts(25)...)
	s.Edit(zone, func(z *fake.Zone) { z.PageSize = 10 })
	z.Limits()
	s.Fail(2, http.StatusBadGateway, "")
	faketest.WantError(t, z.ListError(), nil, "HTTP 502")
	s.Fail(1, http.StatusOK, "{}")
	faketest.WantError(t, z.ListError(), nil, "not one of Cloudflare's API")

	// The total stays the same, and every record moves up by one.
	s.Before(2, func() { s.Edit(zone, func(z *fake.Zone) { z.Records[0].Name = www }) })
	if sets := z.List(); len(sets) != 25 || sets[0].Name != "h00001."+zone || sets[24].Name != www {
		t.Errorf("listed %+v", sets)
	}
	for _, n := range []int{2, 4, 6} {
		s.Before(n, func() { s.Edit(zone, func(z *fake.Zone) { z.Records = slices.Delete(z.Records, 1, 2) }) })
	}
	faketest.WantError(t, z.ListError(), nil, "kept changing")
}

func TestLimitsFollowThePlan(t *testing.T) {
	for _, tc := range []struct {
		name                string
		edit                func(*fake.Zone)
		batch, records, ttl int
	}{
		{"Free", func(z *fake.Zone) { z.Plan = fake.Free }, 200, 200, 60},
		{"an older Free zone", func(z *fake.Zone) { z.Plan, z.Created = fake.Free, z.Created.AddDate(-1, 0, 0) }, 200, 1000, 60},
		{"Pro", func(*fake.Zone) {}, 3500, 3500, 60},
		{"Enterprise", func(z *fake.Zone) { z.Plan = fake.Enterprise }, 3500, 0, 30},
		{"a plan that the token may not read", func(z *fake.Zone) { z.Hidden = true }, 200, 0, 60},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, z := start(t, map[string]string{"CF_ZONE_ID": strings.ToUpper(fake.ZoneID(zone)) + "\n"})
			s.Edit(zone, tc.edit)
			if got := z.Limits(); got.MaxChanges != tc.batch || got.MaxBatchValues != tc.batch || got.MaxRecords != tc.records || int(got.MinTTL) != tc.ttl {
				t.Errorf("got %+v", got)
			}
			z.MustApply(z.Burst(100)...)
			z.Limits()
			s.Advance(time.Hour)
			if z.Limits(); s.Calls() != 3 {
				t.Errorf("%d calls, want a write and a lookup an hour", s.Calls())
			}
		})
	}
}

func TestFindingTheZone(t *testing.T) {
	_, err := cloudflare.New(faketest.Env(map[string]string{"CF_API_TOKEN": "t", "CF_ZONE_ID": zone}))
	faketest.WantError(t, err, nil, "CF_ZONE_ID is not")

	wrong := map[string]string{"CF_ZONE_ID": fake.ZoneID(other)}
	_, z := start(t, wrong)
	faketest.WantError(t, z.ListError(), nil, "another zone")

	s, z := start(t, wrong)
	s.Edit(other, func(z *fake.Zone) { z.Hidden = true })
	faketest.WantError(t, z.Apply(z.Burst(1)...), nil, "another zone")
	faketest.WantError(t, z.ListError(), nil, "another zone")

	_, z = start(t, map[string]string{"CF_ZONE_ID": fake.ZoneID("gone.test")})
	faketest.WantError(t, z.ListError(), nil, "check CF_ZONE_ID")

	_, z = start(t, map[string]string{"CF_API_TOKEN": "expired"})
	faketest.WantError(t, z.ListError(), nil, "put a valid token in CF_API_TOKEN")

	s, z = start(t, nil, hosts(1)...)
	s.Edit(zone, func(z *fake.Zone) { z.Hidden = true })
	faketest.WantError(t, z.ListError(), nil, "Zone Read")
	s.Edit(zone, func(z *fake.Zone) { z.Hidden = false })
	z.List()
	s.Edit(zone, func(z *fake.Zone) { z.ID = fake.ZoneID("made anew") })
	faketest.WantError(t, z.ListError(), nil, "7003")
	z.Find("h00000", "A")
}

func TestErrorsOfABatch(t *testing.T) {
	s, z := start(t, nil, fake.Record{Name: www, Type: "A", Content: "192.0.2.1", TTL: 60})
	s.Edit(zone, func(z *fake.Zone) { z.Plan = fake.Free })
	create := func(set *provider.RecordSet) []provider.Change { return append(z.Burst(1), provider.Change{New: set}) }
	stale := z.Find("www", "A")
	stale.RemoteInfo = properties{"recordID": "gone"}
	for _, tc := range []struct {
		changes []provider.Change
		kind    error
		text    string
	}{
		{create(z.Set("www", "A", "192.0.2.1")), provider.ErrConflict, "81058"},
		{[]provider.Change{{Old: stale}}, provider.ErrConflict, "81044"},
		{[]provider.Change{{Old: z.Set("www", "A", "192.0.2.1")}}, provider.ErrConflict, "not known"},
		{create(z.Set("www", "CNAME", "a.test.")), provider.ErrRejected, "81053"},
		{create(z.Set("x", "MX", "ten a.test.")), provider.ErrRejected, "type MX"},
		{create(with(z.Set("x", "A", "192.0.2.1"), properties{"tags": "a:b"})), provider.ErrRejected, "exceeding the quota of 0"},
		{create(with(z.Set("x", "A", "192.0.2.1"), properties{"comment": strings.Repeat("c", 101)})), provider.ErrRejected, "100 characters"},
		{z.Burst(100), provider.ErrRejected, "larger plan"},
		{z.Burst(101), provider.ErrRejected, "200 operations"},
	} {
		if faketest.WantError(t, z.Apply(tc.changes...), tc.kind, tc.text); len(records(s)) != 1 {
			t.Fatalf("the batch that says %q changed the zone", tc.text)
		}
	}
	s.Fail(1, http.StatusBadRequest, `{"errors":[{"code":6003,"message":"Invalid request headers"}]}`)
	faketest.WantError(t, z.Apply(z.Burst(1)...), nil, "CF_API_TOKEN")
	s.LoseReply(1)
	faketest.WantError(t, z.Apply(z.Burst(1)...), nil, "cannot reach")
	s.Edit(zone, func(z *fake.Zone) { z.ReadOnly = true })
	faketest.WantError(t, z.Apply(z.Burst(1)...), nil, "DNS Edit")
}

func TestTheBlockIsNeverTripped(t *testing.T) {
	for _, tc := range []struct{ others, want int }{{0, 600}, {1100, 70}} {
		s, z := start(t, nil)
		s.Spend(tc.others)
		var err error
		for err == nil {
			_, err = z.Provider.List(t.Context(), zone)
		}
		faketest.WantThrottled(t, err, 4*time.Minute, 5*time.Minute)
		faketest.WantThrottled(t, z.Apply(z.Burst(1)...), 4*time.Minute, 5*time.Minute)
		if s.Calls() != tc.want || s.Blocks() != 0 {
			t.Errorf("after %d by others: %d calls and %d blocks, want %d and none", tc.others, s.Calls(), s.Blocks(), tc.want)
		}
		throttled, _ := errors.AsType[*provider.ThrottledError](err)
		s.Advance(throttled.RetryAfter)
		z.List()
	}
}

func TestABlockThatOthersTrippedIsSatOut(t *testing.T) {
	s, z := start(t, nil)
	s.Spend(1201)
	for range 3 {
		faketest.WantThrottled(t, z.ListError(), 4*time.Minute, 5*time.Minute)
	}
	if s.Calls() != 1 {
		t.Errorf("%d calls while blocked, want 1", s.Calls())
	}
	s.Advance(5 * time.Minute)
	z.List()
}
