package plan

import (
	"encoding/base64"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestEndpointThatPeersAreGiven(t *testing.T) {
	const refused = "refused"
	behindNAT := v1alpha1.ClusterSpec{NodeIPs: []string{"2001:db8::9"}}
	for _, tc := range []struct {
		name, reported string
		spec           v1alpha1.ClusterSpec
		want           string
	}{
		{"IPv6 passes", "[2001:db8::1]:51900", v1alpha1.ClusterSpec{}, "[2001:db8::1]:51900"},
		{"but not with a zone", "[2001:db8::1%eth0]:51900", v1alpha1.ClusterSpec{}, refused},
		{"nor link-local", "[fe80::1]:51900", v1alpha1.ClusterSpec{}, refused},
		{"nodeIPs may be IPv6", "192.0.2.1:51900", behindNAT, "[2001:db8::9]:51900"},
		{"a gateway that only dials out has none", "", behindNAT, ""},
		{"None hides what a worker still reports", "192.0.2.1:51900", v1alpha1.ClusterSpec{Gateway: v1alpha1.ClusterGateway{Expose: v1alpha1.ExposeNone}}, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report := v1alpha1.WorkerReportSpec{Gateways: []v1alpha1.LaneEndpoint{{PublicKey: base64.StdEncoding.EncodeToString(make([]byte, 32)), Endpoint: tc.reported}}}
			p, got := project(both()), refused
			if c := p.Clusters["east"]; p.CheckReport(c.Name, report) == nil {
				c.Spec = tc.spec
				c.Status = TakeReport(c, report, at(0).Time)
				got = GatewayOf(c).Gateways[0].Endpoint
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
