package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/bindtest"
	"github.com/skein-project/skein/internal/dns/provider/azuredns/azurednstest"
	"github.com/skein-project/skein/internal/dns/provider/cloudflare/cloudflaretest"
	"github.com/skein-project/skein/internal/dns/provider/desec/desectest"
	"github.com/skein-project/skein/internal/dns/provider/gcore/gcoretest"
	"github.com/skein-project/skein/internal/dns/provider/rfc2136"
	"github.com/skein-project/skein/internal/dns/provider/route53/route53test"
	"github.com/skein-project/skein/internal/dns/provider/webhook/webhooktest"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/provider"
)

// unpaced is a provider whose fake's clock runs so fast that writes need no budget. It counts them.
type unpaced struct {
	provider.Provider
	applies int
}

func (u *unpaced) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	limits, err := u.Provider.Limits(ctx, zone)
	limits.Writes = nil
	return limits, err
}

func (u *unpaced) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	u.applies++
	return u.Provider.Apply(ctx, zone, changes)
}

func (u *unpaced) Normalize(ctx context.Context, zone string, set provider.RecordSet) (provider.RecordSet, error) {
	return normalize(ctx, u.Provider, zone, set)
}

func hurry(t *testing.T, fake interface {
	Open(testing.TB) provider.Provider
	SetSpeed(float64)
},
) provider.Provider {
	fake.SetSpeed(1e6)
	return fake.Open(t)
}

func TestEveryProvider(t *testing.T) {
	with := func(s v1alpha1.DNSRecordSpec, id string, properties map[string]string) v1alpha1.DNSRecordSpec {
		s.SetIdentifier, s.Properties = id, properties
		return s
	}
	proxied := map[string]string{"Proxied": "TRUE", "comment": "a shop", "tags": "b:2; a:1"}
	for name, tc := range map[string]struct {
		open func(*testing.T) provider.Provider
		// special are records that only this provider takes, and adopted the properties of a set that it takes over.
		special []v1alpha1.DNSRecordSpec
		adopted map[string]string
	}{
		"rfc2136": {open: func(t *testing.T) provider.Provider {
			env := bindtest.Start(t).Env()
			p, err := rfc2136.New(func(name string) string { return env[name] })
			testenv.Must(t, err)
			return p
		}},
		"aws": {
			open: func(t *testing.T) provider.Provider { return hurry(t, route53test.Start(t, zoneName)) },
			special: []v1alpha1.DNSRecordSpec{
				with(spec("alias", "A", "My-LB-1.us-east-1.elb.amazonaws.com"), "", map[string]string{"alias": "true"}),
				with(spec("split", "A", "192.0.2.1"), "blue", map[string]string{"weight": "010"}),
				with(spec("split", "A", "192.0.2.2"), "green", map[string]string{"Weight": "0"}),
			},
		},
		"azure": {
			open:    func(t *testing.T) provider.Provider { return hurry(t, azurednstest.Start(t, zoneName)) },
			adopted: map[string]string{"metadata": `{"team":"shop"}`},
		},
		"cloudflare": {
			open:    func(t *testing.T) provider.Provider { return hurry(t, cloudflaretest.Start(t, zoneName)) },
			special: []v1alpha1.DNSRecordSpec{with(spec("proxied", "A", "192.0.2.1", "192.0.2.2"), "", proxied)},
			adopted: map[string]string{"proxied": "true"},
		},
		"desec":   {open: func(t *testing.T) provider.Provider { return hurry(t, desectest.Start(t, zoneName)) }},
		"gcore":   {open: func(t *testing.T) provider.Provider { return hurry(t, gcoretest.Start(t, zoneName)) }},
		"webhook": {open: func(t *testing.T) provider.Provider { return webhooktest.Start(t, zoneName).Open(t) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testProvider(t, &unpaced{Provider: tc.open(t)}, tc.special, tc.adopted)
		})
	}
}

// testProvider takes awkward records through their whole life. After each stage, a new pod has nothing to write.
func testProvider(t *testing.T, p *unpaced, special []v1alpha1.DNSRecordSpec, adopted map[string]string) {
	ctx := t.Context()
	original, err := p.List(ctx, zoneName)
	testenv.Must(t, err)
	limits, err := p.Limits(ctx, zoneName)
	testenv.Must(t, err)
	for _, set := range []provider.RecordSet{
		setAt("a-old", "TXT", `"heritage=external-dns,external-dns/owner=prod"`),
		{Name: "old." + zoneName, Type: "A", Values: []string{"192.0.2.9"}, Properties: adopted},
	} {
		set.TTL = max(300, limits.MinTTL)
		set, err := p.Normalize(ctx, zoneName, set)
		testenv.Must(t, err)
		testenv.Must(t, p.Apply(ctx, zoneName, []provider.Change{{New: &set}}))
	}

	c := newSite("east", p, v1alpha1.DNSIntegrationSpec{AdoptFrom: &v1alpha1.DNSAdoptFrom{ExternalDNSOwner: "prod"}})
	stage := func(reason string) {
		t.Helper()
		c.settle(ctx)
		for len(c.keeper.zones[zoneName].backlog) > 0 {
			c.runFor(ctx, 10*time.Millisecond)
		}
		written := p.applies
		c.restart()
		if c.settle(ctx); p.applies > written || c.in.Status.Report.Problem != "" {
			t.Fatalf("a second pass made %d writes, and reports %+v", p.applies-written, c.in.Status.Report)
		}
		for _, name := range c.records.ListKeys() {
			c.mustBe(t, name, reason)
		}
	}

	low := spec("Low", "AAAA", "2001:DB8:0:0::2", "2001:db8::1")
	low.TTL = new(int32(1))
	for i, s := range append(special,
		spec("@", "A", "192.0.2.2", "192.0.2.1"), spec("@", "TXT", "v=spf1 -all", strings.Repeat(`long "é"; \ `, 50)), spec("@", "MX", "20 B.other.test", "10 a.other.test."),
		spec("*", "A", address), spec(strings.Repeat("x", 63), "A", address), spec("Bücher", "CNAME", "Shop.Other.test"), low,
		spec("_sip._tcp", "SRV", "0 5 443 a.other.test"), spec("@", "CAA", "0 ISSUE ca.test"), shared(address), shared(address, "192.0.2.2"),
	) {
		c.apply(fmt.Sprint("shop/", i), s)
	}
	c.apply("shop/old", spec("old", "A", address))
	stage("Ready")

	for _, next := range []v1alpha1.DNSRecordSpec{spec("old", "CNAME", "a.other.test"), spec("old", "A", address, "192.0.2.2")} {
		c.apply("shop/old", next)
		stage("Ready")
		if set := c.keeper.zones[zoneName].view.Set(keyAt("old", next.RecordType)); fmt.Sprint(set.Properties) != fmt.Sprint(adopted) {
			t.Errorf("the adopted set has become %v", set)
		}
	}

	for _, name := range c.records.ListKeys() {
		c.delete(name)
	}
	stage("Gone")
	if left, err := p.List(ctx, zoneName); err != nil || len(left) != len(original) {
		t.Errorf("the zone is left with %v, %v", left, err)
	}
}
