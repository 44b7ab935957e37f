package source

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/dns/record"
)

// The controller is tested with the rest of the module, in package dns.

func TestIntersect(t *testing.T) {
	for _, tc := range []struct{ listener, route, want string }{
		{"", "", ""},
		{"", "a.test *.b.test", "a.test *.b.test"},
		{"*.a.test", "", "*.a.test"},
		{"*.a.test", "a.test x.a.test x.y.a.test xa.test", "x.a.test x.y.a.test"},
		{"x.a.test", "*.a.test b.test", "x.a.test"},
		{"*.a.test", "*.x.a.test", "*.x.a.test"},
		{"*.x.a.test", "*.a.test", "*.x.a.test"},
	} {
		var route []gatewayv1.Hostname
		for host := range strings.FieldsSeq(tc.route) {
			route = append(route, gatewayv1.Hostname(host))
		}
		if got := strings.Join(intersect(tc.listener, route), " "); got != tc.want {
			t.Errorf("intersect(%q, %q) = %q, want %q", tc.listener, tc.route, got, tc.want)
		}
	}
}

func TestHostnames(t *testing.T) {
	listener := func(name string, protocol gatewayv1.ProtocolType, from gatewayv1.FromNamespaces) gatewayv1.Listener {
		return gatewayv1.Listener{
			Name: gatewayv1.SectionName(name), Hostname: new(gatewayv1.Hostname(name + ".test")), Port: 80, Protocol: protocol,
			AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{
				From: &from, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"team": "blue"}},
			}},
		}
	}
	gw := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "gw"}, Spec: gatewayv1.GatewaySpec{Listeners: []gatewayv1.Listener{
		listener("all", "HTTP", "All"), listener("same", "HTTPS", "Same"), listener("blue", "HTTP", "Selector"), listener("tls", "TLS", "All"),
	}}}
	type route = gatewayv1.HTTPRoute
	type hosts = map[string]bool
	accepted := func(r *route) *metav1.Condition { return &r.Status.Parents[0].Conditions[0] }
	for _, tc := range []struct {
		name string
		edit func(*route)
		want hosts
	}{
		{"only listeners that admit the route count", func(*route) {}, hosts{"all.test": true}},
		{"the Gateway's own namespace", func(r *route) { r.Namespace = "edge" }, hosts{"all.test": true, "same.test": true}},
		{"a selected namespace", func(r *route) { r.Namespace = "blue" }, hosts{"all.test": true, "blue.test": true}},
		{"a section picks one listener", func(r *route) {
			r.Namespace, r.Spec.ParentRefs[0].SectionName = "edge", new(gatewayv1.SectionName("same"))
			r.Status.Parents[0].ParentRef = r.Spec.ParentRefs[0]
		}, hosts{"same.test": true}},
		{"a port picks none", func(r *route) { r.Spec.ParentRefs[0].Port = new(gatewayv1.PortNumber(81)) }, nil},
		{"a refused route has no names", func(r *route) { accepted(r).Status = metav1.ConditionFalse }, nil},
		{"a lost status decides nothing", func(r *route) { r.Status.Parents = nil }, hosts{"all.test": false}},
		{"nor does an old one", func(r *route) { r.Generation++ }, hosts{"all.test": false}},
		{"nor a pending one", func(r *route) { accepted(r).Status, accepted(r).Reason = metav1.ConditionFalse, "Pending" }, hosts{"all.test": false}},
		{"a status outlives its parentRef in vain", func(r *route) { r.Spec.ParentRefs[0].Name = "another" }, nil},
		{"a Service is no Gateway", func(r *route) { r.Spec.ParentRefs[0].Kind = new(gatewayv1.Kind("Service")) }, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ref := gatewayv1.ParentReference{Namespace: new(gatewayv1.Namespace("edge")), Name: "gw"}
			r := route{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Generation: 1}}
			r.Spec.ParentRefs = []gatewayv1.ParentReference{ref}
			r.Status.Parents = []gatewayv1.RouteParentStatus{
				{ParentRef: ref, Conditions: []metav1.Condition{{Type: "Accepted", Status: metav1.ConditionTrue, ObservedGeneration: 1}}},
			}
			tc.edit(&r)
			got := hostnames(gw, []route{r}, map[string]labels.Set{"blue": {"team": "blue"}})
			if diff := cmp.Diff(tc.want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWantedRecords(t *testing.T) {
	for _, tc := range []struct {
		name, addresses string
		accepted        bool
		want            []string
	}{
		{"a record for each family", "192.0.2.2 2001:DB8::1 192.0.2.1", true, []string{"A 192.0.2.1 192.0.2.2", "AAAA 2001:db8::1"}},
		{"a hostname gives a CNAME", "LB2.test lb1.test", true, []string{"CNAME lb1.test"}},
		{"an address beats a hostname", "lb.test 192.0.2.1", true, []string{"A 192.0.2.1"}},
		{"no address changes nothing", "", true, []string{"keep", "keep"}},
		{"no word on the route changes nothing", "192.0.2.1", false, []string{"keep", "keep"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			gw := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Name: "gw"}}
			for value := range strings.FieldsSeq(tc.addresses) {
				address := gatewayv1.GatewayStatusAddress{Value: value}
				if strings.HasSuffix(value, ".test") {
					address.Type = new(gatewayv1.HostnameAddressType)
				}
				gw.Status.Addresses = append(gw.Status.Addresses, address)
			}
			w := wantedRecords(gw, map[string]bool{"*.example.test": tc.accepted, "a.nowhere.test": true}, record.Routes{"example.test": {"lab"}})
			var got []string
			for name, spec := range w.specs {
				if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
					t.Errorf("%s: %v", name, problems)
				}
				if spec == nil {
					got = append(got, "keep")
				} else {
					got = append(got, spec.RecordType+" "+strings.Join(spec.Targets, " "))
				}
			}
			if slices.Sort(got); !slices.Equal(got, tc.want) || !slices.Equal(w.homeless, []string{"a.nowhere.test"}) {
				t.Errorf("got %q and homeless %q, want %q", got, w.homeless, tc.want)
			}
		})
	}
}
