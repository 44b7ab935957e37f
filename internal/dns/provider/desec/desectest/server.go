// Package desectest is a strict fake of deSEC's API.
package desectest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/desec"
	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/provider"
)

// Token is the one token that the fake takes.
const Token = "desec-test-token"

const pageSize = 500

// Zone is the state of one domain. It starts with its NS set and a least TTL of an hour.
type Zone struct {
	MinTTL int
	// Sets are in the order in which they were made.
	Sets []Set
	// Forbidden is a subname that the token's policy does not let it write.
	Forbidden string

	writes []*faketest.Window
}

// Set is a record set, as the API shows it.
type Set struct {
	Subname string   `json:"subname"`
	Type    string   `json:"type"`
	TTL     int      `json:"ttl"`
	Records []string `json:"records"`

	serial int // stands for the time of its making
}

// Server is the fake. [Start] makes one.
type Server struct {
	*faketest.Server
	zones     map[string]*Zone
	serial    int
	daily     *faketest.Window
	reads     []*faketest.Window
	throttled int
}

// Start serves some zones until the test ends.
func Start(t testing.TB, zones ...string) *Server {
	s := &Server{zones: map[string]*Zone{}, daily: &faketest.Window{Calls: 2000, Per: 24 * time.Hour}}
	s.reads = []*faketest.Window{s.daily, {Calls: 10, Per: time.Second}, {Calls: 50, Per: time.Minute}}
	for _, name := range zones {
		s.zones[name] = &Zone{
			MinTTL: 3600,
			Sets:   []Set{{Type: "NS", TTL: 3600, Records: []string{"ns1.example.net.", "ns2.example.org."}}},
			writes: []*faketest.Window{s.daily, {Calls: 2, Per: time.Second}, {Calls: 15, Per: time.Minute}, {Calls: 100, Per: time.Hour}, {Calls: 300, Per: 24 * time.Hour}},
		}
		s.number(s.zones[name])
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/domains/{zone}/{$}", s.inZone(getDomain))
	mux.HandleFunc("GET /api/v1/domains/{zone}/rrsets/{$}", s.inZone(s.list))
	mux.HandleFunc("PATCH /api/v1/domains/{zone}/rrsets/{$}", s.inZone(s.patch))
	s.Server = faketest.Start(t, mux)
	return s
}

// Env returns the variables that lead a provider to the fake.
func (s *Server) Env() map[string]string {
	return map[string]string{"DESEC_TOKEN": Token, provider.EnvEndpoint: s.URL + "/api/v1"}
}

// Open returns the real provider, pointed at the fake and on its clock.
func (s *Server) Open(t testing.TB) provider.Provider {
	t.Helper()
	p, err := desec.NewWithClock(faketest.Env(s.Env()), s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Edit lets a test read or change a zone.
func (s *Server) Edit(zone string, edit func(*Zone)) {
	s.Lock()
	defer s.Unlock()
	edit(s.zones[zone])
	s.number(s.zones[zone])
}

// Throttled returns how many requests were over a rate.
func (s *Server) Throttled() int {
	s.Lock()
	defer s.Unlock()
	return s.throttled
}

func (s *Server) number(z *Zone) {
	for i := range z.Sets {
		if z.Sets[i].serial == 0 {
			s.serial++
			z.Sets[i].serial = s.serial
		}
	}
}

func (s *Server) inZone(handle func(http.ResponseWriter, *http.Request, *Zone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Token "+Token {
			fail(w, http.StatusUnauthorized, "Invalid token.")
			return
		}
		z, windows := s.zones[r.PathValue("zone")], s.reads
		if z != nil && r.Method != http.MethodGet {
			windows = z.writes
		}
		switch wait := s.Admit(windows...); {
		case wait > 0:
			s.throttled++
			s.SetRetryAfter(w, wait)
			fail(w, http.StatusTooManyRequests, fmt.Sprintf("Request was throttled. Expected available in %.0f seconds.", wait.Seconds()))
		case z == nil:
			fail(w, http.StatusNotFound, "Not found.")
		default:
			handle(w, r, z)
		}
	}
}

func getDomain(w http.ResponseWriter, r *http.Request, z *Zone) {
	faketest.WriteJSON(w, http.StatusOK, map[string]any{"name": r.PathValue("zone"), "minimum_ttl": z.MinTTL})
}

// list gives the newest sets first.
func (s *Server) list(w http.ResponseWriter, r *http.Request, z *Zone) {
	if !r.URL.Query().Has("cursor") && len(z.Sets) > pageSize {
		fail(w, http.StatusBadRequest, "Pagination required.")
		return
	}
	text, decodeErr := base64.StdEncoding.DecodeString(r.FormValue("cursor"))
	before, err := strconv.Atoi(cmp.Or(string(text), strconv.Itoa(math.MaxInt)))
	if decodeErr != nil || err != nil {
		fail(w, http.StatusNotFound, "Invalid cursor")
		return
	}
	page := slices.DeleteFunc(append([]Set{}, z.Sets...), func(set Set) bool { return set.serial >= before })
	slices.Reverse(page)
	link := fmt.Sprintf(`<%s%s?cursor=>; rel="first"`, s.URL, r.URL.Path)
	if len(page) > pageSize {
		page = page[:pageSize]
		cursor := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%07d", page[pageSize-1].serial))
		link += fmt.Sprintf(`, <%s%s?cursor=%s>; rel="next"`, s.URL, r.URL.Path, url.QueryEscape(cursor))
	}
	w.Header().Set("Link", link)
	faketest.WriteJSON(w, http.StatusOK, page)
}

func fail(w http.ResponseWriter, status int, detail string) {
	faketest.WriteJSON(w, status, map[string]string{"detail": detail})
}
