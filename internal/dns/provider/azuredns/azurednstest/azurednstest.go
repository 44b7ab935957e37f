// Package azurednstest is a fake of Azure DNS and Azure Private DNS, and of the
// sign-in that they need (login.go). It pages, keeps etags, throttles each kind
// of call by zone, and takes only the exact spelling of each service (check.go).
package azurednstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/azuredns"
	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/provider"
)

const (
	subscription = "00000000-0000-0000-0000-000000000001"
	group        = "dns (prod)"
)

// Server is one resource group, whose zones are all public or all private. [Start] and [StartPrivate] make one.
type Server struct {
	*faketest.Server
	service
	login *httptest.Server
	zones map[string]*zone
	etags int
}

type service struct {
	zoneType, resourceType, version, listPath string
	writes, lists, maxTop, quota              int
	// ttl and records are the names of properties; the latter by type.
	ttl     string
	records map[string]string
}

type zone struct {
	id      string
	sets    map[string]recordSet // by setKey
	windows map[string]*faketest.Window
}

type recordSet struct {
	ID         string                     `json:"id"`
	Name       string                     `json:"name"`
	Type       string                     `json:"type"`
	Etag       string                     `json:"etag"`
	Properties map[string]json.RawMessage `json:"properties"`
}

func setKey(recordType, name string) string { return strings.ToLower(name) + "/" + recordType }

// Start serves some public zones until the test ends.
func Start(t testing.TB, zones ...string) *Server {
	return start(t, zones, service{
		zoneType: "public", resourceType: "dnsZones", version: "2018-05-01", listPath: "recordsets",
		writes: 200, lists: 60, maxTop: 1000, quota: 10000, ttl: "TTL",
		records: map[string]string{
			"A": "ARecords", "AAAA": "AAAARecords", "CAA": "caaRecords", "CNAME": "CNAMERecord", "MX": "MXRecords",
			"NS": "NSRecords", "PTR": "PTRRecords", "SOA": "SOARecord", "SRV": "SRVRecords", "TXT": "TXTRecords",
		},
	})
}

// StartPrivate serves some private zones until the test ends.
func StartPrivate(t testing.TB, zones ...string) *Server {
	return start(t, zones, service{
		zoneType: "private", resourceType: "privateDnsZones", version: "2024-06-01", listPath: "ALL",
		writes: 60, lists: 100, maxTop: 100, quota: 25000, ttl: "ttl",
		records: map[string]string{
			"A": "aRecords", "AAAA": "aaaaRecords", "CNAME": "cnameRecord", "MX": "mxRecords",
			"PTR": "ptrRecords", "SOA": "soaRecord", "SRV": "srvRecords", "TXT": "txtRecords",
		},
	})
}

func start(t testing.TB, zones []string, service service) *Server {
	s := &Server{service: service, login: startLogin(t), zones: map[string]*zone{}}
	const prefix = "/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.Network/{resourceType}/{zone}/"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+prefix+"{list}", s.inZone(s.list))
	mux.HandleFunc("PUT "+prefix+"{type}/{name}", s.inZone(s.put))
	mux.HandleFunc("DELETE "+prefix+"{type}/{name}", s.inZone(s.delete))
	s.Server = faketest.Start(t, mux)
	for _, name := range zones {
		perMinute := func(calls int) *faketest.Window { return &faketest.Window{Calls: calls, Per: time.Minute} }
		s.zones[name] = &zone{
			id:      fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/%s/%s", subscription, group, s.resourceType, name),
			sets:    map[string]recordSet{},
			windows: map[string]*faketest.Window{"list": perMinute(s.lists), "create": perMinute(s.writes), "update": perMinute(s.writes), "delete": perMinute(s.writes)},
		}
		s.Put(t, name, "SOA", "@", fmt.Sprintf(`{%q: 3600, %q: {"host": "ns1.azure.example.", "email": "hostmaster.azure.example",
			"serialNumber": 1, "refreshTime": 3600, "retryTime": 300, "expireTime": 2419200, "minimumTTL": 300}}`, s.ttl, s.records["SOA"]))
	}
	return s
}

// Env returns the variables that point a provider at the fake, with a client secret.
func (s *Server) Env() map[string]string {
	return map[string]string{
		provider.EnvEndpoint:    s.URL,
		"AZURE_AUTHORITY_HOST":  s.login.URL,
		"AZURE_CA_BUNDLE":       certificate(s.login),
		"AZURE_SUBSCRIPTION_ID": subscription,
		"AZURE_RESOURCE_GROUP":  group,
		"AZURE_ZONE_TYPE":       s.zoneType,
		"AZURE_TENANT_ID":       tenant,
		"AZURE_CLIENT_ID":       client,
		"AZURE_CLIENT_SECRET":   secret,
	}
}

// Open returns the real provider, pointed at the fake.
func (s *Server) Open(t testing.TB) provider.Provider {
	t.Helper()
	p, err := azuredns.New(faketest.Env(s.Env()))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Put stores a set as someone else might have, unchecked. Its name is relative, and its properties are JSON.
func (s *Server) Put(t testing.TB, zone, recordType, name, properties string) {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(properties), &fields); err != nil {
		t.Fatal(err)
	}
	s.Lock()
	defer s.Unlock()
	s.store(s.zones[zone], recordType, name, fields)
}

// SetQuota sets how many sets a zone may hold.
func (s *Server) SetQuota(sets int) {
	s.Lock()
	defer s.Unlock()
	s.quota = sets
}

func (s *Server) store(z *zone, recordType, name string, properties map[string]json.RawMessage) recordSet {
	s.etags++
	set := recordSet{
		ID: z.id + "/" + recordType + "/" + name, Name: name, Type: "Microsoft.Network/" + s.resourceType + "/" + recordType,
		Etag: fmt.Sprint("etag-", s.etags), Properties: properties,
	}
	z.sets[setKey(recordType, name)] = set
	return set
}

// inZone does Resource Manager's part, whose errors are wrapped in an object; the service's own are bare.
func (s *Server) inZone(handle func(http.ResponseWriter, *http.Request, *zone)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fail := func(status int, code string) {
			faketest.WriteJSON(w, status, map[string]problem{"error": {code, fmt.Sprint("Tracking ID: ", s.Calls())}})
		}
		switch z := s.zones[r.PathValue("zone")]; {
		case r.Header.Get("Authorization") != "Bearer "+tokenFor(scope):
			fail(http.StatusUnauthorized, "InvalidAuthenticationToken")
		case r.PathValue("subscription") != subscription:
			fail(http.StatusNotFound, "SubscriptionNotFound")
		case r.PathValue("group") != group:
			fail(http.StatusForbidden, "AuthorizationFailed")
		case z == nil || r.PathValue("resourceType") != s.resourceType:
			fail(http.StatusNotFound, "ParentResourceNotFound")
		case r.URL.Query().Get("api-version") != s.version:
			fail(http.StatusBadRequest, "InvalidApiVersionParameter")
		default:
			handle(w, r, z)
		}
	}
}

type problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	faketest.WriteJSON(w, status, problem{strings.ReplaceAll(http.StatusText(status), " ", ""), message})
}

// admit counts a call, or refuses it.
func (s *Server) admit(w http.ResponseWriter, z *zone, kind string) bool {
	wait := s.Admit(z.windows[kind])
	if wait > 0 {
		s.SetRetryAfter(w, wait)
		refuse(w, http.StatusTooManyRequests, "Too many operations are requested.")
	}
	return wait == 0
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, z *zone) {
	query := r.URL.Query()
	top, err := strconv.Atoi(cmp.Or(query.Get("$top"), "100"))
	if err != nil || top < 1 || top > s.maxTop || r.PathValue("list") != s.listPath {
		refuse(w, http.StatusBadRequest, "Invalid path or $top value.")
		return
	}
	if !s.admit(w, z, "list") {
		return
	}
	page := struct {
		Value    []recordSet `json:"value"`
		NextLink string      `json:"nextLink,omitempty"`
	}{Value: []recordSet{}}
	keys := slices.Sorted(maps.Keys(z.sets))
	from, _ := slices.BinarySearch(keys, query.Get("$skipToken"))
	for _, key := range keys[from:] {
		if len(page.Value) == top {
			query.Set("$skipToken", key)
			page.NextLink = s.URL + (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
			break
		}
		page.Value = append(page.Value, z.sets[key])
	}
	faketest.WriteJSON(w, http.StatusOK, page)
}

// holds reports whether a request's conditions hold, or else refuses it. Unlike Azure, it insists on having one.
func holds(w http.ResponseWriter, r *http.Request, etag string) bool {
	switch match, noneMatch := r.Header.Get("If-Match"), r.Header.Get("If-None-Match"); {
	case match == "" && noneMatch != "*":
		refuse(w, http.StatusBadRequest, "The fake takes only conditional writes.")
	case match != etag:
		refuse(w, http.StatusPreconditionFailed, "The record set has been modified or exists already.")
	default:
		return true
	}
	return false
}

func (s *Server) put(w http.ResponseWriter, r *http.Request, z *zone) {
	recordType, name := r.PathValue("type"), r.PathValue("name")
	old, exists := z.sets[setKey(recordType, name)]
	kind, status := "create", http.StatusCreated
	if exists {
		kind, status = "update", http.StatusOK
	}
	if !s.admit(w, z, kind) || !holds(w, r, old.Etag) {
		return
	}
	var in recordSet
	err := faketest.ReadJSON(r, &in)
	if err == nil {
		err = s.check(recordType, name, in.Properties)
	}
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
	case !exists && len(z.sets) >= s.quota:
		refuse(w, http.StatusBadRequest, fmt.Sprintf("The zone has reached its limit of %d record sets.", s.quota))
	case s.clashes(z, recordType, name):
		refuse(w, http.StatusConflict, "The "+recordType+" record could not be created because another record with the same name already exists in this zone.")
	default:
		faketest.WriteJSON(w, status, s.store(z, recordType, name, in.Properties))
	}
}

func (s *Server) clashes(z *zone, recordType, name string) bool {
	for other := range s.records {
		if _, ok := z.sets[setKey(other, name)]; ok && (other == "CNAME") != (recordType == "CNAME") {
			return true
		}
	}
	return false
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request, z *zone) {
	key := setKey(r.PathValue("type"), r.PathValue("name"))
	switch old, exists := z.sets[key]; {
	case !s.admit(w, z, "delete"):
	case !exists:
		w.WriteHeader(http.StatusNoContent)
	case holds(w, r, old.Etag):
		delete(z.sets, key)
	}
}
