// Package cloudflaretest is a strict fake of Cloudflare's DNS API.
package cloudflaretest

import (
	"crypto/sha256"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/cloudflare"
	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/provider"
)

// Token is the one token that the fake takes.
const Token = "cloudflare-test-token"

const (
	rateCalls  = 1200
	ratePeriod = 5 * time.Minute
)

// Plan is what a zone may do.
type Plan struct {
	ID                            string
	Records, Batch, Comment, Tags int
	MinTTL                        int
}

// Cloudflare's plans.
var (
	Free       = Plan{ID: "free", Records: 200, Batch: 200, Comment: 100, MinTTL: 60}
	Pro        = Plan{ID: "pro", Records: 3500, Batch: 3500, Comment: 500, Tags: 20, MinTTL: 60}
	Enterprise = Plan{ID: "enterprise", Records: math.MaxInt, Batch: 3500, Comment: 500, Tags: 20, MinTTL: 30}
)

// Zone is the state of one zone. It starts empty, on the Pro plan.
type Zone struct {
	ID, Name string
	Plan     Plan
	Created  time.Time
	// Records are in no order. One that a test adds is given an ID.
	Records []Record
	// Hidden denies the token the permission Zone Read, and ReadOnly DNS Edit.
	Hidden, ReadOnly bool
	// PageSize is the most records in a page.
	PageSize int
}

// Server is the fake. [Start] makes one.
type Server struct {
	*faketest.Server
	zones  []*Zone
	lastID int

	spent          int
	reset, blocked time.Time
	blocks         int
}

// Start serves some zones until the test ends.
func Start(t testing.TB, zones ...string) *Server {
	s := new(Server)
	for _, name := range zones {
		s.zones = append(s.zones, &Zone{ID: ZoneID(name), Name: name, Plan: Pro, Created: time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC), PageSize: 5000})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /client/v4/zones", s.findZones)
	mux.HandleFunc("GET /client/v4/zones/{id}", s.inZone(getZone))
	mux.HandleFunc("GET /client/v4/zones/{id}/dns_records", s.inZone(listRecords))
	mux.HandleFunc("POST /client/v4/zones/{id}/dns_records/batch", s.inZone(s.batch))
	s.Server = faketest.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+Token {
			fail(w, http.StatusUnauthorized, &apiError{Code: 10000, Message: "Authentication error"})
		} else if s.admit(w) {
			mux.ServeHTTP(w, r)
		}
	}))
	return s
}

// ZoneID returns the ID that a zone starts with.
func ZoneID(zone string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(zone))) }

// Env returns the variables that lead a provider to the fake.
func (s *Server) Env() map[string]string {
	return map[string]string{"CF_API_TOKEN": Token, provider.EnvEndpoint: s.URL + "/client/v4"}
}

// Open returns the real provider, pointed at the fake and on its clock.
func (s *Server) Open(t testing.TB) provider.Provider {
	t.Helper()
	p, err := cloudflare.NewWithClock(faketest.Env(s.Env()), s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Edit lets a test read or change a zone.
func (s *Server) Edit(zone string, edit func(*Zone)) {
	s.Lock()
	defer s.Unlock()
	z := s.zones[slices.IndexFunc(s.zones, func(z *Zone) bool { return z.Name == zone })]
	edit(z)
	for i := range z.Records {
		if z.Records[i].ID == "" {
			z.Records[i].ID = s.newID()
		}
	}
}

// newID returns IDs in no order, as Cloudflare's are.
func (s *Server) newID() string {
	s.lastID++
	return ZoneID(strconv.Itoa(s.lastID))
}

// Spend counts requests of the user's other tools.
func (s *Server) Spend(calls int) {
	s.Lock()
	defer s.Unlock()
	s.spend(calls)
}

// Blocks returns how often the user has gone over the rate, and been blocked for five minutes.
func (s *Server) Blocks() int {
	s.Lock()
	defer s.Unlock()
	return s.blocks
}

func (s *Server) spend(calls int) (now time.Time) {
	if now = s.Now(); now.Before(s.blocked) {
		return now
	}
	if !now.Before(s.reset) {
		s.spent, s.reset = 0, now.Add(ratePeriod)
	}
	if s.spent += calls; s.spent > rateCalls {
		s.blocked = now.Add(ratePeriod)
		s.blocks++
	}
	return now
}

func (s *Server) admit(w http.ResponseWriter) bool {
	now := s.spend(1)
	if now.Before(s.blocked) {
		s.SetRetryAfter(w, s.blocked.Sub(now))
		fail(w, http.StatusTooManyRequests, &apiError{Code: 971, Message: "Please wait and consider throttling your request speed"})
		return false
	}
	w.Header().Set("Ratelimit", fmt.Sprintf(`"default";r=%d;t=%.0f`, rateCalls-s.spent, math.Ceil(s.reset.Sub(now).Seconds())))
	return true
}

func (s *Server) inZone(handle func(http.ResponseWriter, *http.Request, *Zone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if i := slices.IndexFunc(s.zones, func(z *Zone) bool { return z.ID == r.PathValue("id") }); i >= 0 {
			handle(w, r, s.zones[i])
		} else {
			fail(w, http.StatusNotFound, &apiError{Code: 7003, Message: "Could not route to " + r.URL.Path + ", perhaps your object identifier is invalid?"})
		}
	}
}

func (z *Zone) details() map[string]any {
	return map[string]any{"id": z.ID, "name": z.Name, "status": "active", "created_on": z.Created, "plan": map[string]string{"legacy_id": z.Plan.ID}}
}

func (s *Server) findZones(w http.ResponseWriter, r *http.Request) {
	found := []map[string]any{}
	for _, z := range s.zones {
		if !z.Hidden && z.Name == r.FormValue("name") {
			found = append(found, z.details())
		}
	}
	succeed(w, found, nil)
}

func getZone(w http.ResponseWriter, _ *http.Request, z *Zone) {
	if z.Hidden {
		fail(w, http.StatusForbidden, &apiError{Code: 9109, Message: "Unauthorized to access requested resource"})
		return
	}
	succeed(w, z.details(), nil)
}

func listRecords(w http.ResponseWriter, r *http.Request, z *Zone) {
	page, pageErr := strconv.Atoi(r.FormValue("page"))
	size, sizeErr := strconv.Atoi(r.FormValue("per_page"))
	if pageErr != nil || sizeErr != nil || page < 1 || size < 1 {
		fail(w, http.StatusBadRequest, &apiError{Code: 1004, Message: "Invalid page or per_page"})
		return
	}
	size = min(size, z.PageSize)
	all := append([]Record{}, z.Records...)
	slices.SortStableFunc(all, func(a, b Record) int { return strings.Compare(a.Type+" "+a.Name, b.Type+" "+b.Name) })
	records := all[min((page-1)*size, len(all)):min(page*size, len(all))]
	succeed(w, records, map[string]int{"page": page, "per_page": size, "count": len(records), "total_count": len(all), "total_pages": (len(all) + size - 1) / size})
}

type apiError struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Chain   []apiError `json:"error_chain,omitempty"`
}

type envelope struct {
	Success bool           `json:"success"`
	Errors  []apiError     `json:"errors"`
	Result  any            `json:"result"`
	Info    map[string]int `json:"result_info,omitempty"`
}

func succeed(w http.ResponseWriter, result any, info map[string]int) {
	faketest.WriteJSON(w, http.StatusOK, envelope{Success: true, Errors: []apiError{}, Result: result, Info: info})
}

func fail(w http.ResponseWriter, status int, err *apiError) {
	faketest.WriteJSON(w, status, envelope{Errors: []apiError{*err}})
}
