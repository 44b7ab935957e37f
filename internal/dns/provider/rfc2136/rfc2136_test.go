package rfc2136

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const zone = bindtest.Zone

func open(bind *bindtest.Server, overrides map[string]string) (*Provider, error) {
	env := bind.Env()
	maps.Copy(env, overrides)
	return New(func(name string) string { return env[name] + "\n" })
}

func start(t *testing.T) (*bindtest.Server, *Provider) {
	bind := bindtest.Start(t)
	p, err := open(bind, nil)
	testenv.Must(t, err)
	return bind, p
}

func set(t *testing.T, name, recordType string, targets ...string) *provider.RecordSet {
	s, err := record.Set(&v1alpha1.DNSRecordSpec{Zone: zone, Name: name, RecordType: recordType, Targets: targets}, zone)
	testenv.Must(t, err)
	return &s
}

func TestContract(t *testing.T) {
	_, p := start(t)
	providertest.Run(t, p, zone)
}

func TestEveryTypeComesBackAsWritten(t *testing.T) {
	_, p := start(t)
	var creates, deletes []provider.Change
	for _, s := range []*provider.RecordSet{
		set(t, "@", "A", "192.0.2.2", "192.0.2.1"),
		set(t, "*", "AAAA", "2001:db8::1"),
		set(t, strings.Repeat("a", 63), "CNAME", "web.elsewhere.test"),
		set(t, "@", "TXT", "v=spf1 -all", "", "\"é\"; \\ \n(", strings.Repeat(`long "text" `, 100)),
		set(t, "@", "MX", "10 mail.elsewhere.test"),
		set(t, "nomail", "MX", "0 ."),
		set(t, "_sip._tcp", "SRV", "0 5 5060 sip.elsewhere.test"),
		set(t, "@", "CAA", "0 issue ca.example; account=1", `0 issuewild ";"`),
		set(t, "sub", "NS", "ns.elsewhere.test"),
		set(t, "@", "HTTPS", "1 . port=443 alpn=h3,h2 mandatory=port,alpn no-default-alpn", "2 alt.elsewhere.test ipv6hint=2001:DB8::1 ech=AEP+DQA="),
		set(t, "_dns", "SVCB", `1 doh.elsewhere.test alpn=h2 dohpath=/q{?dns} key65400="a b;c" ohttp`),
		set(t, "ptr", "PTR", "host.elsewhere.test"),
	} {
		creates = append(creates, provider.Change{New: s})
	}
	testenv.Must(t, p.Apply(t.Context(), zone, creates))
	listing, err := p.List(t.Context(), zone)
	testenv.Must(t, err)
	for _, change := range creates {
		i := slices.IndexFunc(listing, func(s provider.RecordSet) bool { return s.Name == change.New.Name && s.Type == change.New.Type })
		if i < 0 || !record.Matches(listing[i], *change.New) {
			t.Fatalf("%v is not in %v", change.New, listing)
		}
		deletes = append(deletes, provider.Change{Old: &listing[i]})
	}
	testenv.Must(t, p.Apply(t.Context(), zone, deletes))
	if listing, err = p.List(t.Context(), zone); err != nil || len(listing) != 3 {
		t.Errorf("got %v, %v; want only the zone's first three sets", listing, err)
	}
}

func TestBatchesAreConditionalAndAtomic(t *testing.T) {
	bind, p := start(t)
	a, alias := set(t, "a", "A", "192.0.2.1"), set(t, "alias", "CNAME", "web.elsewhere.test")
	testenv.Must(t, p.Apply(t.Context(), zone, []provider.Change{{New: a}, {New: alias}}))

	var long []string
	for i := range 20 {
		long = append(long, fmt.Sprint(i, strings.Repeat("x", 4000)))
	}
	var many []string
	for i := range defaultMaxValues + 1 {
		many = append(many, fmt.Sprint("192.0.2.", i))
	}
	testenv.Must(t, p.Apply(t.Context(), zone, []provider.Change{{New: set(t, "full", "A", many[1:]...)}}))
	for _, tc := range []struct {
		name   string
		change provider.Change
		want   error
	}{
		{"a set that exists", provider.Change{New: set(t, "a", "A", "192.0.2.2")}, provider.ErrConflict},
		{"a set that has changed", provider.Change{Old: set(t, "a", "A", "192.0.2.2")}, provider.ErrConflict},
		{"a set that has gone", provider.Change{Old: set(t, "gone", "A", "192.0.2.2")}, provider.ErrConflict},
		{"a CNAME beside a set", provider.Change{New: set(t, "a", "CNAME", "b.test")}, provider.ErrConflict},
		{"a set beside a CNAME", provider.Change{New: set(t, "alias", "TXT", "x")}, provider.ErrConflict},
		{"a name that BIND refuses", provider.Change{New: set(t, "a_b", "A", "192.0.2.1")}, provider.ErrRejected},
		{"one value too many", provider.Change{New: set(t, "many", "A", many...)}, provider.ErrRejected},
		{"an MX whose host has no address", provider.Change{New: set(t, "@", "MX", "10 mail."+zone)}, provider.ErrRejected},
		{"a wildcard NS", provider.Change{New: set(t, "*", "NS", "ns.elsewhere.test")}, provider.ErrRejected},
		{"a mandatory key that is missing", provider.Change{New: set(t, "svc", "HTTPS", "1 . mandatory=port")}, provider.ErrRejected},
		{"a DNS service with no ALPN", provider.Change{New: set(t, "_dns", "SVCB", "1 ns.elsewhere.test")}, provider.ErrRejected},
		{"more than a message holds", provider.Change{New: set(t, "long", "TXT", long...)}, provider.ErrRejected},
	} {
		if err := p.Apply(t.Context(), zone, []provider.Change{{New: set(t, "good", "A", "192.0.2.9")}, tc.change}); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v, want %v", tc.name, err, tc.want)
		}
		bind.Must(t, "good."+zone, "A")
	}

	swap := []provider.Change{{Old: a}, {New: set(t, "a", "CNAME", "b.test")}, {Old: alias}, {New: set(t, "alias", "A", "192.0.2.3")}}
	testenv.Must(t, p.Apply(t.Context(), zone, swap))
	bind.Must(t, "a."+zone, "CNAME", "b.test.")
	bind.Must(t, "alias."+zone, "A", "192.0.2.3")
}

func TestAnUnknownTypeIsListed(t *testing.T) {
	bind, p := start(t)
	bind.Set(t, "odd."+zone, "TYPE65280", `\# 2 abcd`)
	listing, err := p.List(t.Context(), zone)
	if !slices.ContainsFunc(listing, func(s provider.RecordSet) bool { return s.Type == "TYPE65280" && s.Values[0] == `\# 2 abcd` }) {
		t.Errorf("got %v, %v", listing, err)
	}
}

func TestMaxValuesCanBeRaised(t *testing.T) {
	for value, want := range map[string]int{"": 100, "500": 500, "0": 0} {
		p, err := open(&bindtest.Server{Address: "127.0.0.1"}, map[string]string{envMaxValues: value})
		testenv.Must(t, err)
		if limits, _ := p.Limits(t.Context(), zone); limits.MaxValues != want {
			t.Errorf("%q allows %d values, want %d", value, limits.MaxValues, want)
		}
	}
}

func TestTransferOfManyMessages(t *testing.T) {
	_, p := start(t)
	const batches, size = 5, 100
	for batch := range batches {
		var changes []provider.Change
		for i := range size {
			changes = append(changes, provider.Change{New: set(t, fmt.Sprint("n", batch*size+i), "TXT", strings.Repeat("x", 400))})
		}
		testenv.Must(t, p.Apply(t.Context(), zone, changes))
	}
	if listing, err := p.List(t.Context(), zone); err != nil || len(listing) != batches*size+3 {
		t.Errorf("listed %d sets, %v", len(listing), err)
	}
}

// serveHalf returns the address of a server that begins a transfer and hangs up.
func serveHalf(t *testing.T, env map[string]string, signed bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	soa, err := dns.NewRR(zone + ". 60 IN SOA ns. hostmaster. 1 1 1 1 1")
	testenv.Must(t, err)
	started := make(chan struct{})
	server := &dns.Server{
		Listener:          listener,
		TsigSecret:        map[string]string{env[envKeyName]: env[envSecret]},
		NotifyStartedFunc: func() { close(started) },
		Handler: dns.HandlerFunc(func(w dns.ResponseWriter, request *dns.Msg) {
			reply := new(dns.Msg).SetReply(request)
			if reply.Answer = []dns.RR{soa}; signed {
				reply.SetTsig(env[envKeyName], dns.HmacSHA256, fudge, time.Now().Unix())
			}
			_ = w.WriteMsg(reply)
			w.Close()
		}),
	}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { testenv.Must(t, server.Shutdown()) })
	return listener.Addr().String()
}

func TestErrorsNameTheCause(t *testing.T) {
	bind := bindtest.Start(t)
	for _, tc := range []struct{ name, zone, variable, value, want string }{
		{"no server", zone, envServer, "", "set RFC2136_SERVER"},
		{"a URL", zone, envServer, "dns://127.0.0.1", "is not host or host:port"},
		{"a secret in quotes", zone, envSecret, `"abcd"`, "is not base64"},
		{"a retired algorithm", zone, envAlgorithm, "hmac-md5", "use hmac-sha256"},
		{"a limit in words", zone, envMaxValues, "many", "is not a number"},
		{"a wrong secret", zone, envSecret, "d3Jvbmc=", "make RFC2136_TSIG_SECRET match"},
		{"a wrong key name", zone, envKeyName, "stranger", "make RFC2136_TSIG_NAME and"},
		{"a wrong algorithm", zone, envAlgorithm, "HMAC-SHA512", "make RFC2136_TSIG_NAME and"},
		{"a server that is down", zone, envServer, bindtest.UnusedAddress(t), "cannot reach"},
		{"half a transfer", zone, envServer, serveHalf(t, bind.Env(), true), "before it had answered in full"},
		{"an unsigned reply", zone, envServer, serveHalf(t, bind.Env(), false), "is not signed"},
		{"a refused transfer", bindtest.ClosedZone, "", "", "allow-transfer"},
		{"an unknown zone", "unknown.test", "", "", "does not serve the zone"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			list := func() error {
				p, err := open(bind, map[string]string{tc.variable: tc.value})
				if err == nil {
					_, err = p.List(t.Context(), tc.zone)
				}
				return err
			}
			first, second := list(), list()
			if first == nil || !strings.Contains(first.Error(), tc.want) || fmt.Sprint(second) != first.Error() {
				t.Errorf("got %v and then %v, want %q in one text", first, second, tc.want)
			}
		})
	}
}

func TestServerAddress(t *testing.T) {
	for server, want := range map[string]string{
		"192.0.2.53": "192.0.2.53:53", "ns.example.test:5353": "ns.example.test:5353",
		"2001:db8::53": "[2001:db8::53]:53", "[2001:db8::53]": "[2001:db8::53]:53", "[2001:db8::53]:54": "[2001:db8::53]:54",
		":53": "", "ns:dns": "", "ns:0": "", "a b": "",
	} {
		if got, _ := serverAddress(server); got != want {
			t.Errorf("serverAddress(%q) = %q, want %q", server, got, want)
		}
	}
}
