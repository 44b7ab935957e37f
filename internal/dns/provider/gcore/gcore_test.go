package gcore_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/provider/gcore"
	fake "github.com/skein-project/skein/internal/dns/provider/gcore/gcoretest"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const (
	zone = "example.test"
	www  = "www." + zone
)

type object = map[string]any

// start returns a fake whose zone has some sets after its NS, and its provider.
func start(t *testing.T, sets ...fake.Set) (*fake.Server, faketest.Zone) {
	s := fake.Start(t, zone)
	s.Edit(zone, func(z *fake.Zone) { z.Sets = append(z.Sets, sets...) })
	return s, faketest.Zone{T: t, Provider: s.Open(t), Name: zone}
}

func wantLast(t *testing.T, s *fake.Server, want fake.Set) {
	t.Helper()
	s.Edit(zone, func(z *fake.Zone) {
		if diff := cmp.Diff(want, z.Sets[len(z.Sets)-1]); diff != "" {
			t.Error(diff)
		}
	})
}

func on(content ...any) fake.Record { return fake.Record{Content: content, Enabled: true} }

func TestContract(t *testing.T) {
	for _, name := range []string{zone, "2.0.192.in-addr.arpa"} {
		t.Run(name, func(t *testing.T) {
			s := fake.Start(t, name)
			s.Edit(name, func(z *fake.Zone) { z.PageSize = 7 })
			providertest.Run(t, s.Open(t), name)
		})
	}
}

func TestANewSetTakesOneCall(t *testing.T) {
	s, z := start(t)
	z.Limits()
	for _, change := range z.Burst(1000) {
		z.MustApply(change)
	}
	if sets := len(z.List()); sets != 2001 || s.Calls() != 2003 {
		t.Errorf("%d sets after %d calls, want 2001 after 2000 writes and 3 pages", sets, s.Calls())
	}
}

func TestValuesAreWrittenAsFields(t *testing.T) {
	s, z := start(t)
	for _, tc := range []struct {
		recordType, value string
		want              fake.Record
	}{
		{"TXT", `"say \"a\"" " b"`, on(`say "a" b`)},
		{"CAA", `0 issue "ca.test; a=1"`, on(0.0, "issue", "ca.test; a=1")},
		{"HTTPS", `1 . alpn="h3,h2" no-default-alpn port="1443"`, on(1.0, ".", []any{"alpn", "h3", "h2"}, []any{"no-default-alpn"}, []any{"port", 1443.0})},
	} {
		z.MustApply(provider.Change{New: z.Set("www", tc.recordType, tc.value)})
		wantLast(t, s, fake.Set{Name: www, Type: tc.recordType, TTL: 3600, Records: []fake.Record{tc.want}})
	}
}

func TestAnUpdateKeepsWhatSkeinCannotExpress(t *testing.T) {
	europe, asia := object{"continents": []any{"eu"}}, object{"continents": []any{"as"}}
	set := fake.Set{
		Name: www, Type: "A", TTL: 120,
		Pickers: []object{{"type": "geodns", "strict": true}},
		Meta:    object{"failover": object{"protocol": "ICMP"}},
		Records: []fake.Record{
			{Content: []any{"192.0.2.1", "192.0.2.2"}, Enabled: true, Meta: europe},
			{Content: []any{"192.0.2.3", "192.0.2.4"}, Meta: asia},
			{Content: []any{"192.0.2.1"}, Meta: asia},
			on("192.0.2.5"),
		},
	}
	s, z := start(t, set)
	old := z.Find("www", "A")
	if want := []string{"192.0.2.1", "192.0.2.2", "192.0.2.5"}; !slices.Equal(old.Values, want) {
		t.Fatalf("listed %v, want %v", old.Values, want)
	}
	faketest.WantError(t, z.Apply(provider.Change{Old: old, New: z.Set("www", "A", "192.0.2.1")}), provider.ErrRejected, "192.0.2.2 has rules")
	faketest.WantError(t, z.Apply(provider.Change{Old: old}), provider.ErrRejected, "has rules")
	wantLast(t, s, set)

	z.MustApply(provider.Change{Old: old, New: z.Set("www", "A", "192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.6")})
	set.TTL, set.Records = 3600, []fake.Record{
		set.Records[0],
		{Content: []any{"192.0.2.3"}, Enabled: true, Meta: asia},
		{Content: []any{"192.0.2.4"}, Meta: asia},
		set.Records[2],
		on("192.0.2.6"),
	}
	wantLast(t, s, set)
}

func TestListShowsWhatOthersWrote(t *testing.T) {
	_, z := start(t,
		fake.Set{Name: www, Type: "A", TTL: 120, Records: []fake.Record{{Content: []any{"192.0.2.1"}}}},
		fake.Set{Name: www, Type: "MX", TTL: 120, Records: []fake.Record{on(10, "MX.example.net")}},
		fake.Set{Name: www, Type: "TLSA", TTL: 120, Records: []fake.Record{on(3, 1, 1, "ab")}})
	want := []provider.RecordSet{
		{Name: zone, Type: "NS", TTL: 3600, Values: []string{"ns1.example.net."}},
		{Name: www, Type: "A", TTL: 120},
		{Name: www, Type: "MX", TTL: 120, Values: []string{"10 mx.example.net."}},
		{Name: www, Type: "TLSA", TTL: 120, Values: []string{"3 1 1 ab"}},
	}
	if diff := cmp.Diff(want, z.List()); diff != "" {
		t.Error(diff)
	}
}

func TestPaging(t *testing.T) {
	s, z := start(t)
	for _, change := range z.Burst(6) {
		z.MustApply(change)
	}
	s.Edit(zone, func(z *fake.Zone) { z.PageSize = 5 })
	s.Fail(2, http.StatusInternalServerError, "")
	faketest.WantError(t, z.ListError(), nil, "HTTP 500")
	s.Fail(1, http.StatusOK, "{}")
	faketest.WantError(t, z.ListError(), nil, "not one of Gcore's API")

	// The total stays the same, and every set moves up by one.
	want := z.List()
	s.Before(2, func() { s.Edit(zone, func(z *fake.Zone) { z.Sets = append(z.Sets[1:], z.Sets[0]) }) })
	if diff := cmp.Diff(append(want[1:], want[0]), z.List()); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsOfAWrite(t *testing.T) {
	s, z := start(t, fake.Set{Name: www, Type: "A", TTL: 3600, Records: []fake.Record{on("192.0.2.1")}})
	gone, brief := z.Set("gone", "A", "192.0.2.1"), z.Set("www", "A", "192.0.2.1")
	brief.TTL = 60
	for _, tc := range []struct {
		change provider.Change
		kind   error
		text   string
	}{
		{provider.Change{New: z.Set("www", "A", "192.0.2.2")}, provider.ErrConflict, "exists"},
		{provider.Change{Old: z.Set("www", "A", "192.0.2.9"), New: z.Set("www", "A", "192.0.2.2")}, provider.ErrConflict, "not as it was listed"},
		{provider.Change{Old: gone, New: gone}, provider.ErrConflict, "not found"},
		{provider.Change{Old: gone}, provider.ErrConflict, "not found"},
		{provider.Change{Old: z.Find("www", "A"), New: brief}, provider.ErrRejected, "at least 120"},
		{provider.Change{New: z.Set("www", "CNAME", "a.test.")}, provider.ErrRejected, "coexist"},
		{provider.Change{New: z.Set("www", "TXT", `"\255"`)}, provider.ErrRejected, "UTF-8"},
	} {
		faketest.WantError(t, z.Apply(tc.change), tc.kind, tc.text)
	}
	faketest.WantError(t, z.Apply(z.Burst(1)...), provider.ErrRejected, "one change")
	s.LoseReply(1)
	faketest.WantError(t, z.Apply(provider.Change{New: gone}), nil, "cannot reach")
	s.Edit(zone, func(z *fake.Zone) { z.ReadOnly = true })
	faketest.WantError(t, z.Apply(provider.Change{Old: z.Find("www", "A")}), nil, "a role that may change DNS")
}

func TestThrottling(t *testing.T) {
	s, z := start(t)
	s.SetRate(1, 30*time.Second)
	z.List()
	z.List()
	faketest.WantThrottled(t, z.Apply(z.Burst(1)[0]), time.Second, 30*time.Second)
	if s.Calls() != 4 {
		t.Errorf("%d calls, want 4: only the read is sent again", s.Calls())
	}
}

func TestSettings(t *testing.T) {
	s, z := start(t)
	env := s.Env()
	env["GCORE_API_TOKEN"], env["GCORE_MIN_TTL"] = "expired", "30\n"
	var err error
	if z.Provider, err = gcore.New(faketest.Env(env)); err != nil {
		t.Fatal(err)
	}
	if got := z.Limits().MinTTL; got != 30 {
		t.Errorf("MinTTL = %d, want 30", got)
	}
	faketest.WantError(t, z.ListError(), nil, "put a valid token in GCORE_API_TOKEN")
	env["GCORE_MIN_TTL"] = "2m"
	_, err = gcore.New(faketest.Env(env))
	faketest.WantError(t, err, nil, "GCORE_MIN_TTL")
}
