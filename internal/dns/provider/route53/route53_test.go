package route53_test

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

	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/internal/dns/provider/route53"
	"github.com/skein-project/skein/internal/dns/provider/route53/route53test"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const (
	zone   = "example.test"
	zoneID = "Z000001" // of a fake's first zone
)

type strs = map[string]string

// open returns a provider for the fake, with some variables changed.
func open(t *testing.T, s *route53test.Server, changed strs) *route53.Provider {
	t.Helper()
	env := s.Env()
	maps.Copy(env, changed)
	p, err := route53.New(faketest.Env(env))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// start returns a fake and a provider that has already found its zone.
func start(t *testing.T) (*route53test.Server, *route53.Provider) {
	t.Helper()
	s := route53test.Start(t, zone)
	p := open(t, s, nil)
	list(t, p)
	return s, p
}

// list returns the zone's sets but for those that it was made with.
func list(t *testing.T, p provider.Provider) []provider.RecordSet {
	t.Helper()
	sets, err := p.List(t.Context(), zone)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(sets, func(set provider.RecordSet) bool { return set.Type == "SOA" || set.Type == "NS" })
}

func apply(t *testing.T, p provider.Provider, changes ...provider.Change) {
	t.Helper()
	if err := p.Apply(t.Context(), zone, changes); err != nil {
		t.Fatal(err)
	}
}

func create(name, recordType string, values ...string) provider.Change {
	return provider.Change{New: &provider.RecordSet{Name: name + "." + zone, Type: recordType, TTL: 60, Values: values}, Staged: new(provider.Staged)}
}

func creates(prefix string, n int) (changes []provider.Change) {
	for i := range n {
		changes = append(changes, create(fmt.Sprint(prefix, i), "A", "192.0.2.1"))
	}
	return changes
}

// normalize first fits the set to the provider's limits, as the engine does.
func normalize(t *testing.T, p *route53.Provider, set provider.RecordSet) (provider.RecordSet, error) {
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
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "request-") {
		t.Errorf("got the error %v; want one with %q and no request ID", err, part)
	}
}

func TestContract(t *testing.T) {
	t.Parallel()
	s := route53test.Start(t, zone, "other.test")
	s.SetSpeed(1000)
	providertest.Run(t, s.Open(t), zone)
}

func TestAListingIsWholeOrFails(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	changes := creates("host", 650)
	for i, change := range changes[:400] { // a page ends among the sets of one name
		change.New.Name, change.New.SetID, change.New.Properties = "*."+zone, fmt.Sprint(i), strs{"Weight": "1"}
	}
	apply(t, p, changes...)

	before := s.Calls()
	s.FailWith(2, http.StatusBadRequest, "Throttling")
	if got := len(list(t, p)); got != 650 || s.Calls()-before != 4 {
		t.Errorf("listed %d sets in %d calls; want 650 in three pages and one throttled call", got, s.Calls()-before)
	}
	for want, breakPage := range map[string]func(){
		"denied route53:ListResourceRecordSets": func() { s.FailWith(2, http.StatusForbidden, "AccessDenied") },
		"incomplete":                            func() { s.Fail(2, http.StatusOK, "") },
		"unexpected EOF": func() {
			s.Fail(2, http.StatusOK, "<ListResourceRecordSetsResponse><MaxItems>300</MaxItems><ResourceRecordSets>")
		},
		"HTTP 503": func() {
			for n := range 4 {
				s.Fail(2+n, http.StatusServiceUnavailable, "")
			}
		},
	} {
		breakPage()
		sets, err := p.List(t.Context(), zone)
		if wantError(t, err, want); sets != nil {
			t.Errorf("%s: %d sets came with the error", want, len(sets))
		}
	}
}

func TestOtherPeoplesSetsAreListedAndReplacedExactly(t *testing.T) {
	t.Parallel()
	const address = `<TTL>5</TTL><ResourceRecords><ResourceRecord><Value>192.0.2.1</Value></ResourceRecord></ResourceRecords>`
	routed := func(fields string) string {
		return `<Name>a.example.test</Name><Type>A</Type><SetIdentifier>x</SetIdentifier>` + address + fields
	}
	member := func(properties strs) provider.RecordSet {
		return provider.RecordSet{Name: "a." + zone, Type: "A", SetID: "x", TTL: 5, Values: []string{"192.0.2.1"}, Properties: properties}
	}
	for name, tc := range map[string]struct {
		fields string
		want   provider.RecordSet
	}{
		"text split and escaped": {
			`<Name>0/25.*.example.test</Name><Type>TXT</Type><TTL>0</TTL><ResourceRecords><ResourceRecord><Value>"a\042" "\303\251\\101"</Value></ResourceRecord></ResourceRecords>`,
			provider.RecordSet{Name: "0/25.*." + zone, Type: "TXT", Values: []string{`"a\034" "\195\169\\101"`}},
		},
		"a dot inside a label": {
			`<Name>a\056b\040c.example.test</Name><Type>A</Type>` + address,
			provider.RecordSet{Name: `a\046b\032c.` + zone, Type: "A", TTL: 5, Values: []string{"192.0.2.1"}},
		},
		"an alias": {
			`<Name>example.test</Name><Type>A</Type><AliasTarget><HostedZoneId>ZLB</HostedZoneId><DNSName>dualstack.LB.example.net</DNSName><EvaluateTargetHealth>true</EvaluateTargetHealth></AliasTarget>`,
			provider.RecordSet{Name: zone, Type: "A", Values: []string{"dualstack.lb.example.net."}, Properties: strs{"AliasHostedZoneID": "ZLB", "EvaluateTargetHealth": "true"}},
		},
		"weight zero": {routed(`<Weight>0</Weight>`), member(strs{"Weight": "0"})},
		"latency":     {routed(`<Region>eu-west-1</Region>`), member(strs{"Region": "eu-west-1"})},
		"multivalue":  {routed(`<MultiValueAnswer>true</MultiValueAnswer>`), member(strs{"MultiValueAnswer": "true"})},
		"failover":    {routed(`<Failover>PRIMARY</Failover><HealthCheckId>ab-12</HealthCheckId>`), member(strs{"Failover": "PRIMARY", "HealthCheckID": "ab-12"})},
		"continent":   {routed(`<GeoLocation><ContinentCode>EU</ContinentCode></GeoLocation>`), member(strs{"GeoContinentCode": "EU"})},
		"state": {
			routed(`<GeoLocation><CountryCode>US</CountryCode><SubdivisionCode>WA</SubdivisionCode></GeoLocation>`),
			member(strs{"GeoCountryCode": "US", "GeoSubdivisionCode": "WA"}),
		},
		"proximity": {
			routed(`<GeoProximityLocation><Coordinates><Latitude>49.22</Latitude><Longitude>-74.01</Longitude></Coordinates><Bias>-5</Bias></GeoProximityLocation>`),
			member(strs{"ProximityLatitude": "49.22", "ProximityLongitude": "-74.01", "ProximityBias": "-5"}),
		},
		"CIDR": {
			routed(`<CidrRoutingConfig><CollectionId>c-1</CollectionId><LocationName>*</LocationName></CidrRoutingConfig>`),
			member(strs{"CidrCollectionID": "c-1", "CidrLocationName": "*"}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, p := start(t)
			s.Put(t, zoneID, tc.fields)
			tc.want.RemoteInfo = strs{"hostedZoneID": zoneID}
			old := list(t, p)[0]
			normal, err := normalize(t, p, old)
			if err != nil {
				t.Fatal(err)
			}
			apply(t, p, provider.Change{Old: &old, New: &normal})
			if diff := cmp.Diff([]provider.RecordSet{tc.want, tc.want}, append(list(t, p), old)); diff != "" {
				t.Errorf("after and before (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAStaleViewIsAConflict(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	apply(t, p, create("www", "A", "192.0.2.1"), create("web", "CNAME", "example.net."))
	s.Put(t, zoneID, `<Name>www.example.test</Name><Type>A</Type><TTL>60</TTL><HealthCheckId>new</HealthCheckId>
		<ResourceRecords><ResourceRecord><Value>192.0.2.1</Value></ResourceRecord></ResourceRecords>`)
	before := list(t, p)
	for name, change := range map[string]provider.Change{
		"a health check was added": {Old: create("www", "A", "192.0.2.1").New, New: create("www", "A", "192.0.2.2").New},
		"the set is gone":          {Old: create("gone", "A", "192.0.2.1").New},
		"a CNAME beside a set":     create("www", "CNAME", "example.net."),
		"a set beside a CNAME":     create("web", "A", "192.0.2.1"),
	} {
		if err := p.Apply(t.Context(), zone, []provider.Change{create("sound", "A", "192.0.2.1"), change}); !errors.Is(err, provider.ErrConflict) {
			t.Errorf("%s: got %v, want a conflict", name, err)
		}
	}
	if diff := cmp.Diff(before, list(t, p)); diff != "" {
		t.Errorf("the zone changed:\n%s", diff)
	}
}

func TestRejections(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	s.SetSpeed(1e6)
	s.SetQuota(10)
	var heavy []provider.Change
	for i := range 9 {
		heavy = append(heavy, create(fmt.Sprint("text", i), "TXT", provider.QuoteText(strings.Repeat("x", 3800))))
	}
	dangling := create("alias", "A", "nothing."+zone+".")
	dangling.New.Properties = strs{"AliasHostedZoneID": zoneID}
	for want, tc := range map[string]struct {
		changes []provider.Change
		blamed  []int
	}{
		"ten mx":                    {append(creates("a", 2), create("bad", "MX", "ten mx.example.net.")), []int{2}},
		"192.0.2.256":               {append(creates("a", 2), create("bad", "A", "192.0.2.256")), []int{2}},
		"so many records":           {[]provider.Change{create("a", "CNAME", "a.example.net.", "b.example.net."), create("b", "A", "192.0.2.1")}, []int{0}},
		"limit of 10 resource":      {changes: creates("a", 9)},
		"limit of 32000":            {changes: heavy},
		"1 to 1000 changes":         {changes: creates("a", 1001)},
		"that target was not found": {changes: []provider.Change{dangling}},
	} {
		err := p.Apply(t.Context(), zone, tc.changes)
		var blamed []int
		for i, change := range tc.changes {
			if change.Staged.Rejection != "" {
				blamed = append(blamed, i)
			}
		}
		if wantError(t, err, want); !errors.Is(err, provider.ErrRejected) || !slices.Equal(blamed, tc.blamed) {
			t.Errorf("got %v, blaming %v; want a rejection blaming %v", err, blamed, tc.blamed)
		}
	}
	if sets := list(t, p); len(sets) > 0 {
		t.Errorf("rejected batches left %v", sets)
	}
}

func TestAFailedWriteIsNeverRepeated(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "5")
	s, p := start(t)
	for _, tc := range []struct {
		status     int
		code, want string
	}{
		{http.StatusBadRequest, "PriorRequestNotComplete", "throttling"},
		{http.StatusBadRequest, "InvalidChangeBatch", "rejected the change: The test asked for it."},
		{http.StatusForbidden, "AccessDenied", "rejected the change: AWS denied it"},
		{http.StatusForbidden, "ExpiredToken", "refused the credentials"},
		{http.StatusInternalServerError, "InternalFailure", "AWS answered InternalFailure"},
		{http.StatusOK, "", "incomplete"},
		{http.StatusBadRequest, "Throttling", "throttling"},
	} {
		before := s.Calls()
		s.FailWith(1, tc.status, tc.code)
		if wantError(t, p.Apply(t.Context(), zone, creates("a", 1)), tc.want); s.Calls() != before+1 {
			t.Errorf("%s took %d calls", tc.code, s.Calls()-before)
		}
	}
}

func TestWaitingForTheChangeRateCostsFewCalls(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	throttled := func(p provider.Provider, changes []provider.Change, wantCalls int) time.Duration {
		t.Helper()
		before := s.Calls()
		err := p.Apply(t.Context(), zone, changes)
		throttle, ok := errors.AsType[*provider.ThrottledError](err)
		if !ok || s.Calls()-before != wantCalls {
			t.Fatalf("got %v in %d calls, want to be throttled in %d", err, s.Calls()-before, wantCalls)
		}
		return throttle.RetryAfter
	}
	fresh := open(t, s, nil)
	list(t, fresh)

	apply(t, p, creates("a", 1000)...)
	if wait := throttled(p, creates("b", 1000), 0); wait <= 0 || wait > 5*time.Second {
		t.Errorf("after its own batch, the provider waits %v; want at most the 5s that 500 changes take", wait)
	}
	s.SpendChanges()
	if wait := throttled(fresh, creates("b", 800), 1); wait != 8*time.Second {
		t.Errorf("after another client's batch, the provider waits %v; want the 8s that 800 changes take", wait)
	}
	throttled(fresh, creates("b", 800), 0)
}

func TestChoosingTheHostedZone(t *testing.T) {
	t.Parallel()
	s := route53test.Start(t, zone, "a."+zone)
	s.SetSpeed(1000)
	for range 100 { // so that the private zone is on a second page
		s.AddZone("many.test", false)
	}
	private, last := s.AddZone(zone, true), s.AddZone("many.test", true)
	for _, tc := range []struct{ zone, id, kind, want, wantError string }{
		{zone: zone, wantError: "several hosted zones fit: Z000001 (example.test, public) and " + private + " (example.test, private)"},
		{zone: zone, kind: "public", want: zoneID},
		{zone: zone, kind: " Private\n", want: private},
		{zone: "many.test", kind: "private", want: last},
		{zone: zone, id: "/hostedzone/" + private, want: private},
		{zone: "a." + zone, id: "Z000001, z000002", want: "Z000002"},
		{zone: "a." + zone, id: zoneID, wantError: "found Z000001 (example.test, public), but no zone a.example.test"},
		{zone: zone, id: zoneID, kind: "private", wantError: "but no private zone example.test"},
		{zone: zone, id: "ZNONE", wantError: "no hosted zone with the ID ZNONE"},
		{zone: "b." + zone, wantError: "no hosted zone b.example.test"},
	} {
		sets, err := open(t, s, strs{"AWS_ZONE_ID": tc.id, "AWS_ZONE_TYPE": tc.kind}).List(t.Context(), tc.zone)
		if tc.wantError != "" {
			wantError(t, err, tc.wantError)
		} else if err != nil || sets[0].RemoteInfo["hostedZoneID"] != tc.want {
			t.Errorf("%+v: got %v, %v", tc, sets, err)
		}
	}
}

func TestAZoneThatIsMadeAgainIsFound(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	s.DeleteZone(zoneID)
	s.AddZone(zone, false)
	wantError(t, p.Apply(t.Context(), zone, creates("a", 1)), "has been deleted")
	apply(t, p, creates("a", 1)...)
}

func TestNormalize(t *testing.T) {
	t.Parallel()
	_, p := start(t)
	for target, id := range map[string]string{
		"dualstack.web-1.eu-west-1.elb.amazonaws.com.": "Z32O12XQLNTSW2",
		"web-1.elb.us-east-1.amazonaws.com.":           "Z26RNL4JYFTOTI",
		"web-1.elb.cn-north-1.amazonaws.com.cn.":       "Z3QFB96KMJ7ED6",
		"d111.cloudfront.net.":                         "Z2FDTNDATAQYW2",
		"a123.dualstack.awsglobalaccelerator.com.":     "Z2BJ6XQ5FK7U4H",
		"www.example.test.":                            zoneID,
	} {
		set := provider.RecordSet{Name: zone, Type: "A", TTL: 60, Values: []string{target}, Properties: strs{"alias": " True", "EvaluateTargetHealth": "false"}}
		got, err := p.Normalize(t.Context(), zone, set)
		want := provider.RecordSet{Name: zone, Type: "A", Values: []string{target}, Properties: strs{"AliasHostedZoneID": id}}
		if diff := cmp.Diff(want, got); err != nil || diff != "" || len(set.Properties) != 2 {
			t.Errorf("%s: %v, with the argument's properties now %v\n%s", target, err, set.Properties, diff)
		}
	}
	host := []string{"lb.example.net."}
	for want, set := range map[string]provider.RecordSet{
		"set the property AliasHostedZoneID": {Type: "A", Values: host, Properties: strs{"alias": "true"}},
		"true or false":                      {Type: "A", Values: host, Properties: strs{"alias": "yes"}},
		"A or AAAA":                          {Type: "CNAME", Values: host, Properties: strs{"AliasHostedZoneID": "Z1"}},
		"one target":                         {Type: "A", Values: append(host, "b.example.net."), Properties: strs{"AliasHostedZoneID": "Z1"}},
		"from 0 to 255":                      {Type: "CNAME", Values: host, SetID: "x", Properties: strs{"Weight": "256"}},
		"needs spec.setIdentifier":           {Type: "CNAME", Values: host, Properties: strs{"Weight": "1"}},
		"needs a routing property":           {Type: "CNAME", Values: host, SetID: "x"},
		"or neither":                         {Type: "CNAME", Values: host, SetID: "x", Properties: strs{"CidrLocationName": "x"}},
		"traffic policy":                     {Type: "CNAME", Values: host, Properties: strs{"TrafficPolicyInstanceID": "x"}},
	} {
		_, err := normalize(t, p, set)
		if wantError(t, err, want); !errors.Is(err, provider.ErrRejected) {
			t.Errorf("%v is not a rejection", err)
		}
	}
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	s := route53test.Start(t, zone)
	webIdentity := func(role, token string) strs {
		file := filepath.Join(t.TempDir(), "token")
		if token != "" {
			if err := os.WriteFile(file, []byte(token), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return strs{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_ROLE_ARN": role, "AWS_WEB_IDENTITY_TOKEN_FILE": file}
	}
	apply(t, open(t, s, webIdentity(route53test.Role, route53test.IdentityToken)), creates("a", 1)...)

	for want, env := range map[string]strs{
		"(InvalidClientTokenId)":                         {"AWS_ACCESS_KEY_ID": "OTHER"},
		"(SignatureDoesNotMatch)":                        {"AWS_SECRET_ACCESS_KEY": "wrong"},
		"credentials: AWS answered InvalidIdentityToken": webIdentity(route53test.Role, "forged"),
		"credentials: AWS answered AccessDenied":         webIdentity(route53test.Role+"2", route53test.IdentityToken),
		"token: no such file":                            webIdentity(route53test.Role, ""),
	} {
		_, err := open(t, s, env).List(t.Context(), zone)
		wantError(t, err, want)
	}
}

func TestBadSettings(t *testing.T) {
	t.Parallel()
	s := route53test.Start(t)
	for want, changed := range map[string]strs{
		"AWS_ZONE_TYPE is":      {"AWS_ZONE_TYPE": "both"},
		"AWS_ZONE_ID is not":    {"AWS_ZONE_ID": "example.test"},
		"ENDPOINT is not a URL": {provider.EnvEndpoint: "localhost:80"},
		"set both":              {"AWS_SECRET_ACCESS_KEY": ""},
		"set AWS_ROLE_ARN":      {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_WEB_IDENTITY_TOKEN_FILE": "token"},
	} {
		env := s.Env()
		maps.Copy(env, changed)
		_, err := route53.New(faketest.Env(env))
		wantError(t, err, want)
	}
}
