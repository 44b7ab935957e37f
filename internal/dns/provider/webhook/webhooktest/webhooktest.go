// Package webhooktest is a strict fake of an external-dns webhook provider.
//
// Like most real ones it is not atomic: it creates, then updates, then deletes,
// and at the first bad endpoint it stops and answers 500. It finds a record by
// a label that it gave it, and takes only endpoints that it has adjusted.
package webhooktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/internal/dns/provider/webhook"
	"github.com/skein-project/skein/provider"
)

const mediaType = "application/external.dns.webhook+json;version=1"

// MinTTL is what the server raises lower TTLs to.
const MinTTL = 120

// Endpoint is a record set on the wire.
type Endpoint struct {
	DNSName          string            `json:"dnsName"`
	RecordType       string            `json:"recordType"`
	SetIdentifier    string            `json:"setIdentifier,omitempty"`
	RecordTTL        int64             `json:"recordTTL,omitempty"`
	Targets          []string          `json:"targets"`
	Labels           map[string]string `json:"labels,omitempty"`
	ProviderSpecific []Property        `json:"providerSpecific,omitempty"`
}

// Property is one of an endpoint's settings. The server keeps those whose names begin with "webhook/".
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Dialect holds the ways in which real webhooks differ.
type Dialect struct {
	// Capitalised reads only the keys of external-dns v0.15, and not those of later versions.
	Capitalised bool
	// BareText takes a TXT value as its text, and not as quoted strings.
	BareText bool
	// Split lists an endpoint for each value.
	Split bool
}

// Server is a running webhook.
type Server struct {
	URL     string
	dialect Dialect
	zones   []string

	mu        sync.Mutex
	endpoints []Endpoint
	lastID    int
	calls     int
}

// Start runs a webhook whose domain filter is some zones, for as long as the test lasts.
func Start(t testing.TB, zones ...string) *Server { return Dialect{}.Start(t, zones...) }

// Start runs a webhook that speaks the dialect.
func (d Dialect) Start(t testing.TB, zones ...string) *Server {
	s := &Server{dialect: d, zones: zones}
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	s.URL = web.URL
	return s
}

// Open returns the real provider, pointed at the server.
func (s *Server) Open(t testing.TB) provider.Provider {
	t.Helper()
	env := map[string]string{provider.EnvEndpoint: s.URL}
	if s.dialect.BareText {
		env[webhook.EnvText] = "bare"
	}
	p, err := webhook.New(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Calls counts the requests to /records, which are those that a real webhook passes on to its DNS service.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Add stores endpoints as they are, as an administrator would.
func (s *Server) Add(endpoints ...Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = append(s.endpoints, endpoints...)
}

// Endpoints returns what is stored.
func (s *Server) Endpoints() []Endpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.endpoints)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Path == "/records" {
		s.calls++
	}
	if r.Header.Get("Accept") != mediaType {
		w.WriteHeader(http.StatusNotAcceptable)
		return
	}
	if r.Method == http.MethodPost && r.Header.Get("Content-Type") != mediaType {
		w.WriteHeader(http.StatusUnsupportedMediaType)
		return
	}
	w.Header().Set("Content-Type", mediaType)
	var err error
	switch reply := json.NewEncoder(w); r.Method + " " + r.URL.Path {
	case "GET /":
		err = reply.Encode(map[string][]string{"include": s.zones})
	case "GET /records":
		err = reply.Encode(s.endpoints)
	case "POST /adjustendpoints":
		var endpoints []Endpoint
		if err = decode(r.Body, &endpoints); err == nil {
			err = reply.Encode(adjust(endpoints))
		}
	case "POST /records":
		var changes map[string][]Endpoint
		if err = decode(r.Body, &changes); err == nil {
			err = s.apply(changes)
		}
		if err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func decode[T any](body io.Reader, into *T) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func adjust(endpoints []Endpoint) []Endpoint {
	for i := range endpoints {
		e := &endpoints[i]
		e.RecordTTL = max(e.RecordTTL, MinTTL)
		e.Labels = map[string]string{"adjusted": "true"}
		e.ProviderSpecific = slices.DeleteFunc(e.ProviderSpecific, func(p Property) bool { return !strings.HasPrefix(p.Name, "webhook/") })
	}
	return endpoints
}

func (s *Server) apply(changes map[string][]Endpoint) error {
	list := func(key string) []Endpoint {
		if s.dialect.Capitalised {
			key = strings.ToUpper(key[:1]) + key[1:]
		}
		return changes[key]
	}
	if len(list("updateOld")) != len(list("updateNew")) {
		return errors.New("the updates are not paired")
	}
	for _, e := range list("create") {
		if err := s.create(e); err != nil {
			return err
		}
	}
	for i, old := range list("updateOld") {
		// As in many real ones, a bad update loses the old record.
		if err := s.remove(old); err != nil {
			return err
		}
		if err := s.create(list("updateNew")[i]); err != nil {
			return err
		}
	}
	for _, e := range list("delete") {
		if err := s.remove(e); err != nil {
			return err
		}
	}
	return nil
}

func sameSet(a, b Endpoint) bool {
	return a.DNSName == b.DNSName && a.RecordType == b.RecordType && a.SetIdentifier == b.SetIdentifier
}

func (s *Server) create(e Endpoint) error {
	if e.Labels["adjusted"] == "" || len(e.Targets) == 0 {
		return errors.New("not adjusted, or empty")
	}
	if !slices.ContainsFunc(s.zones, func(zone string) bool { return strings.HasSuffix("."+e.DNSName, "."+zone) }) {
		return errors.New("no such zone")
	}
	for _, other := range s.endpoints {
		if other.DNSName != e.DNSName {
			continue
		}
		overlaps := slices.ContainsFunc(e.Targets, func(target string) bool { return slices.Contains(other.Targets, target) })
		if sameSet(other, e) && (overlaps || !s.dialect.Split) || (other.RecordType == "CNAME") != (e.RecordType == "CNAME") {
			return errors.New("the name is taken")
		}
	}
	size := len(e.Targets)
	if s.dialect.Split {
		size = 1
	}
	for targets := range slices.Chunk(e.Targets, size) {
		for _, target := range targets {
			if err := s.check(e.RecordType, target); err != nil {
				return err
			}
		}
		s.lastID++
		e.Targets, e.Labels = targets, map[string]string{"adjusted": "true", "id": fmt.Sprint(s.lastID)}
		s.endpoints = append(s.endpoints, e)
	}
	return nil
}

func (s *Server) check(recordType, target string) error {
	switch dotted := strings.HasSuffix(target, "."); {
	case recordType == "TXT" && s.dialect.BareText:
		return nil
	case recordType == "TXT" && !strings.HasPrefix(target, `"`):
		return errors.New("TXT must be quoted")
	case recordType == "SRV" && !dotted, recordType == "CNAME" && dotted:
		return errors.New("external-dns would not write the host so")
	}
	_, err := dns.NewRR(". " + recordType + " " + target)
	return err
}

// remove takes an endpoint only as it was listed, or with the targets of all that were listed for its set.
func (s *Server) remove(e Endpoint) error {
	i := slices.IndexFunc(s.endpoints, func(stored Endpoint) bool { return sameSet(stored, e) && stored.Labels["id"] == e.Labels["id"] })
	if i < 0 {
		return errors.New("no record has that ID")
	}
	listed := s.endpoints[i]
	if s.dialect.Split {
		listed.Targets = e.Targets
	}
	if !reflect.DeepEqual(listed, e) {
		return errors.New("the old endpoint is not as it was listed")
	}
	s.endpoints = slices.DeleteFunc(s.endpoints, func(stored Endpoint) bool { return sameSet(stored, e) && slices.Contains(e.Targets, stored.Targets[0]) })
	return nil
}
