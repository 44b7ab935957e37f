// Package gcoretest is a strict fake of Gcore's DNS API.
//
// Gcore documents neither its errors nor a rate. The fake answers 400 where it
// is unsure, which tells a client least, and has a rate only if a test sets one.
package gcoretest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/provider/gcore"
	"github.com/skein-project/skein/provider"
)

// Token is the one token that the fake takes.
const Token = "1234$gcore-test-token"

// Zone is the state of one zone. It starts with its NS set, on the Free plan.
type Zone struct {
	MinTTL int
	Sets   []Set
	// PageSize is the most sets in a page.
	PageSize int
	// ReadOnly denies the token every write.
	ReadOnly bool
}

// Server is the fake. [Start] makes one.
type Server struct {
	*faketest.Server
	zones map[string]*Zone
	rates []*faketest.Window
}

// Start serves some zones until the test ends.
func Start(t testing.TB, zones ...string) *Server {
	s := &Server{zones: map[string]*Zone{}}
	for _, name := range zones {
		s.zones[name] = &Zone{MinTTL: 120, PageSize: 1000, Sets: []Set{
			{Name: name, Type: "NS", TTL: 3600, Records: []Record{{Content: []any{"ns1.example.net"}, Enabled: true}}},
		}}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /dns/v2/zones/{zone}/rrsets", s.inZone(list))
	mux.HandleFunc("/dns/v2/zones/{zone}/{name}/{type}", s.inZone(serveSet))
	s.Server = faketest.Start(t, mux)
	return s
}

// Env returns the variables that lead a provider to the fake.
func (s *Server) Env() map[string]string {
	return map[string]string{"GCORE_API_TOKEN": Token, provider.EnvEndpoint: s.URL + "/dns/v2"}
}

// Open returns the real provider, pointed at the fake and on its clock.
func (s *Server) Open(t testing.TB) provider.Provider {
	t.Helper()
	p, err := gcore.NewWithClock(faketest.Env(s.Env()), s)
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
}

// SetRate throttles the requests beyond so many in any period.
func (s *Server) SetRate(calls int, per time.Duration) {
	s.Lock()
	defer s.Unlock()
	s.rates = []*faketest.Window{{Calls: calls, Per: per}}
}

func (s *Server) inZone(handle func(http.ResponseWriter, *http.Request, *Zone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch z, wait := s.zones[r.PathValue("zone")], s.Admit(s.rates...); {
		case wait > 0:
			s.SetRetryAfter(w, wait)
			fail(w, http.StatusTooManyRequests, "too many requests")
		case r.Header.Get("Authorization") != "APIKey "+Token:
			fail(w, http.StatusUnauthorized, "invalid token")
		case z == nil:
			fail(w, http.StatusNotFound, "zone is not found")
		case z.ReadOnly && r.Method != http.MethodGet:
			fail(w, http.StatusForbidden, "permission denied")
		default:
			handle(w, r, z)
		}
	}
}

func list(w http.ResponseWriter, r *http.Request, z *Zone) {
	limit, limitErr := strconv.Atoi(r.FormValue("limit"))
	offset, offsetErr := strconv.Atoi(r.FormValue("offset"))
	if limitErr != nil || offsetErr != nil || limit < 1 || offset < 0 {
		fail(w, http.StatusBadRequest, "invalid limit or offset")
		return
	}
	page := z.Sets[min(offset, len(z.Sets)):min(offset+min(limit, z.PageSize), len(z.Sets))]
	faketest.WriteJSON(w, http.StatusOK, map[string]any{"rrsets": page, "total_amount": len(z.Sets)})
}

func serveSet(w http.ResponseWriter, r *http.Request, z *Zone) {
	name, recordType := r.PathValue("name"), r.PathValue("type")
	i := slices.IndexFunc(z.Sets, func(set Set) bool { return set.Name == name && set.Type == recordType })
	switch {
	case !strings.HasSuffix("."+name, "."+r.PathValue("zone")):
		fail(w, http.StatusBadRequest, "the name is not in the zone")
	case i >= 0 && r.Method == http.MethodPost:
		fail(w, http.StatusBadRequest, "rrset already exists")
	case i < 0 && r.Method != http.MethodPost:
		fail(w, http.StatusNotFound, "record is not found")
	case r.Method == http.MethodGet:
		faketest.WriteJSON(w, http.StatusOK, z.Sets[i])
	case r.Method == http.MethodDelete:
		z.Sets = slices.Delete(z.Sets, i, i+1)
		faketest.WriteJSON(w, http.StatusOK, struct{}{})
	case r.Method == http.MethodPost, r.Method == http.MethodPut:
		set, err := z.readSet(r, name, recordType)
		if err != nil {
			fail(w, http.StatusBadRequest, err.Error())
			return
		}
		if i < 0 {
			z.Sets = append(z.Sets, set)
		} else {
			z.Sets[i] = set
		}
		faketest.WriteJSON(w, http.StatusOK, set)
	default:
		fail(w, http.StatusMethodNotAllowed, "method not allowed")
	}
}

func fail(w http.ResponseWriter, status int, message string) {
	faketest.WriteJSON(w, status, map[string]string{"error": message})
}
