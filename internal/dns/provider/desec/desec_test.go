package desec_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/desec"
	fake "github.com/skein-project/skein/internal/dns/provider/desec/desectest"
	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const zone = "example.test"

// start returns a fake whose zone has so many sets, and its provider.
func start(t *testing.T, sets int) (*fake.Server, faketest.Zone) {
	s := fake.Start(t, zone)
	fill(s, zone, sets)
	return s, faketest.Zone{T: t, Provider: s.Open(t), Name: zone}
}

func fill(s *fake.Server, name string, sets int) {
	s.Edit(name, func(z *fake.Zone) {
		for i := len(z.Sets); i < sets; i++ {
			z.Sets = append(z.Sets, fake.Set{Subname: fmt.Sprint("h", i), Type: "A", TTL: 3600, Records: []string{"192.0.2.1"}})
		}
	})
}

func TestContract(t *testing.T) {
	s := fake.Start(t, zone)
	s.SetSpeed(1e6)
	providertest.Run(t, s.Open(t), zone)
}

func TestAThousandRecordsTakeOneWrite(t *testing.T) {
	s, z := start(t, 1)
	if limits := z.Limits(); limits.MaxChanges < 2000 || limits.MaxBatchBytes < 1000*100 {
		t.Fatalf("limits %+v", limits)
	}
	z.List()
	z.MustApply(z.Burst(1000)...)
	if calls, sets := s.Calls(), len(z.List()); calls != 3 || sets != 2001 {
		t.Errorf("%d calls left %d sets, want 3 and 2001", calls, sets)
	}
}

func TestTheLeastTTLIsAskedHourly(t *testing.T) {
	s, z := start(t, 1)
	z.Limits()
	s.Edit(zone, func(z *fake.Zone) { z.MinTTL = 60 })
	before := z.Limits().MinTTL
	s.Advance(time.Hour)
	if after := z.Limits().MinTTL; before != 3600 || after != 60 {
		t.Errorf("MinTTL went from %d to %d", before, after)
	}
}

func TestPaging(t *testing.T) {
	s, z := start(t, 1001)
	s.Before(2, func() { s.Edit(zone, func(z *fake.Zone) { z.Sets = z.Sets[:900] }) }) // these were on the first page
	if n := len(z.List()); n != 1001 || s.Calls() != 3 {
		t.Errorf("%d sets in %d calls, want 1001 in 3", n, s.Calls())
	}
	s.Fail(2, http.StatusInternalServerError, "")
	faketest.WantError(t, z.ListError(), nil, "HTTP 500")
	s.Fail(2, http.StatusOK, "null")
	faketest.WantError(t, z.ListError(), nil, "not one of deSEC's API")
	s.Fail(2, http.StatusTooManyRequests, "")
	if n := len(z.List()); n != 900 {
		t.Errorf("%d sets after a short throttle, want 900", n)
	}
}

func TestANextLinkGivesOnlyItsCursor(t *testing.T) {
	s, z := start(t, 3)
	elsewhere := faketest.Start(t, http.NotFoundHandler())
	link := func(query string) {
		s.Intercept(1, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", "<"+elsewhere.URL+"/"+query+`>; rel="next"`)
			faketest.WriteJSON(w, http.StatusOK, []fake.Set{})
		})
	}
	link("?cursor=Mw%3D%3D")
	if n := len(z.List()); n != 2 {
		t.Errorf("%d sets, want the 2 before the cursor", n)
	}
	link("")
	faketest.WantError(t, z.ListError(), nil, "not one of deSEC's API")
	if elsewhere.Calls() != 0 {
		t.Error("the link's host was called")
	}
}

func TestReadsArePaced(t *testing.T) {
	s, z := start(t, 1)
	for range 120 {
		z.List()
	}
	if s.Throttled() != 0 {
		t.Errorf("%d reads were throttled", s.Throttled())
	}
}

func TestLimitsFitTheDay(t *testing.T) {
	for _, tc := range []struct{ zones, pages int }{{1, 1}, {1, 5}, {1, 20}, {30, 1}} {
		var names []string
		for i := range tc.zones {
			names = append(names, fmt.Sprintf("z%d.test", i))
		}
		s := fake.Start(t, names...)
		z := faketest.Zone{T: t, Provider: s.Open(t)}
		for _, z.Name = range names {
			fill(s, z.Name, 500*tc.pages)
			z.List()
		}
		limits := z.Limits()
		rounds := int(24 * time.Hour / limits.ListInterval)
		daily := limits.Writes[slices.IndexFunc(limits.Writes, func(r provider.Rate) bool { return r.Per == 24*time.Hour })].Calls
		if calls := tc.zones*(rounds*tc.pages+min(rounds, 24)) + daily*(tc.pages+1); calls > 1900 || daily > 300 || rounds < 12 || daily < 40 {
			t.Errorf("%+v: %d listings and %d writes a day make %d calls", tc, rounds, daily, calls)
		}
	}
}

func TestASpentDailyQuotaSaysWhenToReturn(t *testing.T) {
	s, z := start(t, 1)
	change := z.Burst(1)
	for range 300 {
		z.MustApply(change...)
		s.Advance(37 * time.Second)
	}
	faketest.WantThrottled(t, z.Apply(change...), 20*time.Hour, 21*time.Hour)
	if s.Throttled() != 1 {
		t.Errorf("a write was sent %d times", s.Throttled())
	}
	z.List() // the quota is the zone's writes alone
}

func TestEveryBadItemIsNamedAtOnce(t *testing.T) {
	_, z := start(t, 2)
	brief := z.Set("brief", "A", "192.0.2.1")
	brief.TTL = 60
	var changes []provider.Change
	var want []string
	for text, set := range map[string]*provider.RecordSet{
		"":                 z.Set("good", "A", "192.0.2.1"),
		"ttl: Ensure":      brief,
		"records: Record":  z.Set("bad", "A", "192.0.2.256"),
		"records: Total":   z.Set("big", "TXT", provider.QuoteText(strings.Repeat("x", 64000))),
		"subname: Subname": z.Set(strings.Repeat("abcdefghi.", 18)+"x", "A", "192.0.2.1"),
		"RRset with":       z.Set("h1", "CNAME", "a.test."),
	} {
		changes, want = append(changes, provider.Change{New: set, Staged: new(provider.Staged)}), append(want, text)
	}
	faketest.WantError(t, z.Apply(changes...), provider.ErrRejected, "HTTP 400")
	for i, change := range changes {
		if got := change.Staged.Rejection; !strings.HasPrefix(got, want[i]) || (got == "") != (want[i] == "") {
			t.Errorf("%s: staged %q, want %q", change.New.Name, got, want[i])
		}
	}
	if n := len(z.List()); n != 2 {
		t.Errorf("%d sets, want the 2 from before", n)
	}
}

func TestErrorsThatNameNoItem(t *testing.T) {
	s, z := start(t, 1)
	s.Edit(zone, func(z *fake.Zone) { z.Forbidden = "mail" })
	change := provider.Change{New: z.Set("mail", "A", "192.0.2.1"), Staged: new(provider.Staged)}
	faketest.WantError(t, z.Apply(change), provider.ErrRejected, "policies of the token")
	for _, tc := range []struct {
		status     int
		body, text string
		kind       error
	}{
		{400, `["Bad content."]`, ": Bad content", provider.ErrRejected},
		{400, `[{}, {"ttl": ["Of another request."]}]`, "ttl: Of another", provider.ErrRejected},
		{413, "<html>", "HTTP 413", provider.ErrRejected},
		{404, `{"detail": "Not found."}`, "has no domain " + zone, nil},
		{503, "", "HTTP 503", nil},
	} {
		s.Fail(1, tc.status, tc.body)
		faketest.WantError(t, z.Apply(change), tc.kind, tc.text)
	}
	if change.Staged.Rejection != "" {
		t.Errorf("staged %q", change.Staged.Rejection)
	}
	change.New.Name = "notexample.test"
	faketest.WantError(t, z.Apply(change), provider.ErrRejected, "not in the zone")
}

func TestABadToken(t *testing.T) {
	s, z := start(t, 1)
	env := s.Env()
	env["DESEC_TOKEN"] = "expired"
	var err error
	if z.Provider, err = desec.New(faketest.Env(env)); err != nil {
		t.Fatal(err)
	}
	const want = "Invalid token; put a valid token in DESEC_TOKEN"
	faketest.WantError(t, z.ListError(), nil, want)
	faketest.WantError(t, z.Apply(z.Burst(1)...), nil, want)
}
