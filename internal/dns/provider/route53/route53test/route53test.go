// Package route53test is a fake of Route 53, and of the STS call that trades a
// web identity for keys. It checks signatures (auth.go), pages (list.go), applies
// batches atomically and refuses bad ones in Route 53's words (change.go), and
// throttles both requests and changes. Its XML types are its own, not the SDK's.
package route53test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/provider/route53"
	"github.com/skein-project/skein/provider"
)

// Server is one AWS account. [Start] makes one.
type Server struct {
	*faketest.Server
	sts *faketest.Server

	zones             []*zone
	quota             int
	requests, changes bucket
}

type zone struct {
	ID      string `xml:"Id"`
	Name    string
	Private bool `xml:"Config>PrivateZone"`

	sets map[setKey]set
}

// Start serves an account with some public zones until the test ends.
func Start(t testing.TB, zones ...string) *Server {
	s := &Server{quota: 10000, requests: bucket{size: 50, rate: 10}, changes: bucket{size: 1500, rate: 100}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2013-04-01/hostedzonesbyname", s.listZones)
	mux.HandleFunc("GET /2013-04-01/hostedzone/{id}", s.inZone(getZone))
	mux.HandleFunc("GET /2013-04-01/hostedzone/{id}/rrset", s.inZone(listSets))
	mux.HandleFunc("POST /2013-04-01/hostedzone/{id}/rrset", s.inZone(s.changeSets))
	s.Server = faketest.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch code := authenticate(r); {
		case code != "":
			s.refuse(w, http.StatusForbidden, code, "The request is not signed with a valid key.")
		case !s.requests.take(1, s.Now()):
			s.refuse(w, http.StatusBadRequest, "Throttling", "Rate exceeded")
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	s.sts = faketest.Start(t, http.HandlerFunc(s.assumeRole))
	for _, name := range zones {
		s.AddZone(name, false)
	}
	return s
}

// Env returns the variables that point a provider at the fake, with its keys.
func (s *Server) Env() map[string]string {
	return map[string]string{
		provider.EnvEndpoint:        s.URL,
		"AWS_ENDPOINT_URL_STS":      s.sts.URL,
		"AWS_EC2_METADATA_DISABLED": "true",
		"AWS_REGION":                region,
		"AWS_ACCESS_KEY_ID":         userKey.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY":     userKey.SecretAccessKey,
	}
}

// Open returns the real provider, pointed at the fake.
func (s *Server) Open(t testing.TB) provider.Provider {
	t.Helper()
	p, err := route53.New(faketest.Env(s.Env()))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// AddZone makes a hosted zone and returns its ID.
func (s *Server) AddZone(name string, private bool) string {
	s.Lock()
	defer s.Unlock()
	id := fmt.Sprintf("Z%06d", len(s.zones)+1)
	z := &zone{ID: "/hostedzone/" + id, Name: canonicalName(name), Private: private, sets: map[setKey]set{}}
	for recordType, value := range map[string]string{
		"NS":  "ns-1.awsdns.example.",
		"SOA": "ns-1.awsdns.example. hostmaster.example. 1 7200 900 1209600 86400",
	} {
		apex := set{Name: z.Name, Type: recordType, TTL: new(int64(900)), Records: &records{Values: []record{{value}}}}
		z.sets[apex.key()] = apex
	}
	s.zones = append(s.zones, z)
	return id
}

// DeleteZone removes a hosted zone.
func (s *Server) DeleteZone(id string) {
	s.Lock()
	defer s.Unlock()
	s.zone(id).sets = nil
}

// Put stores a set as someone else might have, unchecked. It is given as the XML inside a ResourceRecordSet element.
func (s *Server) Put(t testing.TB, zoneID, fields string) {
	t.Helper()
	var in set
	if err := xml.Unmarshal([]byte("<set>"+fields+"</set>"), &in); err != nil {
		t.Fatal(err)
	}
	s.Lock()
	defer s.Unlock()
	in = in.canonical()
	s.zone(zoneID).sets[in.key()] = in
}

// SetQuota sets how many sets a zone may hold.
func (s *Server) SetQuota(sets int) {
	s.Lock()
	defer s.Unlock()
	s.quota = sets
}

// SpendChanges empties the account's bucket of changes, as another busy client would.
func (s *Server) SpendChanges() {
	s.Lock()
	defer s.Unlock()
	s.changes.spent, s.changes.at = s.changes.size, s.Now()
}

// FailWith answers the nth request from now with one of Route 53's errors.
func (s *Server) FailWith(n, status int, code string) {
	s.Intercept(n, func(w http.ResponseWriter, _ *http.Request) { s.refuse(w, status, code, "The test asked for it.") })
}

func (s *Server) zone(id string) *zone {
	if i := slices.IndexFunc(s.zones, func(z *zone) bool { return z.ID == "/hostedzone/"+id && z.sets != nil }); i >= 0 {
		return s.zones[i]
	}
	return nil
}

func (s *Server) inZone(handle func(http.ResponseWriter, *http.Request, *zone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if z := s.zone(r.PathValue("id")); z != nil {
			handle(w, r, z)
			return
		}
		s.refuse(w, http.StatusNotFound, "NoSuchHostedZone", "No hosted zone found with ID: "+r.PathValue("id"))
	}
}

func (s *Server) refuse(w http.ResponseWriter, status int, code, message string) {
	id := fmt.Sprint("request-", s.Calls())
	w.Header().Set("X-Amzn-Requestid", id)
	reply(w, status, "ErrorResponse", struct {
		Code      string `xml:"Error>Code"`
		Message   string `xml:"Error>Message"`
		RequestID string `xml:"RequestId"`
	}{code, message, id})
}

func reply(w http.ResponseWriter, status int, element string, body any) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).EncodeElement(body, xml.StartElement{Name: xml.Name{Local: element}}) // the client's test notices
}

// bucket holds size tokens, and regains rate of them a second.
type bucket struct {
	size, rate, spent float64
	at                time.Time
}

func (b *bucket) take(n int, now time.Time) bool {
	b.spent, b.at = max(0, b.spent-now.Sub(b.at).Seconds()*b.rate), now
	if b.spent+float64(n) > b.size {
		return false
	}
	b.spent += float64(n)
	return true
}
