package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/internal/testenv"
)

// expand spells out the prefixes old/ and new/, which the tests use for external-dns's two.
var expand = strings.NewReplacer("old/", prefixes[0], "new/", prefixes[1]).Replace

// parse reads YAML documents into one object, each over the one before.
func parse[T any](t *testing.T, documents ...string) *T {
	t.Helper()
	obj := new(T)
	for _, document := range documents {
		testenv.Must(t, yaml.Unmarshal([]byte(expand(document)), obj))
	}
	return obj
}

func annotated(pairs string) string { return "metadata: {annotations: {" + pairs + "}}" }

func mustEqual(t *testing.T, got []string, want string) {
	t.Helper()
	slices.Sort(got)
	if diff := cmp.Diff(want, strings.Join(got, "; ")); diff != "" {
		t.Error(diff)
	}
}

// mustWish compares a wish with a list of its claims ("?" for doubt), its warnings and whether it is partial.
func mustWish(t *testing.T, w wish, want string) {
	t.Helper()
	var got []string
	for _, claims := range w.claims {
		for _, c := range claims {
			line := c.name + " ?"
			if len(c.targets) > 0 {
				line = fmt.Sprint(c.name, " ", c.recordType, " ", strings.Join(c.targets, ","))
			}
			if c.ttl != nil {
				line += fmt.Sprint(" ttl=", *c.ttl)
			}
			if c.failover != nil {
				line += " " + describeFailover(c.failover)
			}
			if c.owner != c.source && c.owner.Kind != "Gateway" {
				line += " by " + c.owner.Kind
			}
			got = append(got, line)
		}
	}
	for _, warning := range w.warnings {
		got = append(got, "~"+warning.action[strings.LastIndexAny(warning.action, "/ ")+1:])
	}
	if w.partial {
		got = append(got, "~~partial")
	}
	mustEqual(t, got, want)
}

func TestIngress(t *testing.T) {
	const base = `{spec: {rules: [{host: a.test}, {}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`
	balancers := func(list string) string { return "status: {loadBalancer: {ingress: " + list + "}}" }
	for _, tc := range []struct{ name, edit, want string }{
		{"hosts need no annotation", "spec: {tls: [{hosts: [a.test, b.test]}]}", "a.test A 192.0.2.1; b.test A 192.0.2.1"},
		{"a set for each family", balancers("[{ip: 192.0.2.2}, {ip: '2001:DB8::1'}, {ip: 192.0.2.1}]"), "a.test A 192.0.2.1,192.0.2.2; a.test AAAA 2001:db8::1"},
		{"an address beats a hostname", balancers("[{hostname: lb.test}]"), "a.test A 192.0.2.1"},
		{"a CNAME has one target", balancers("[{ip: '', hostname: LB2.test}, {hostname: lb1.test}]"), "a.test CNAME lb1.test"},
		{"no address is doubt", balancers("[]"), "a.test ?"},
		{"names are spelled freely", annotated("old/hostname: ' B.test., ,a.test,bü.test'"), "a.test A 192.0.2.1; b.test A 192.0.2.1; xn--b-eha.test A 192.0.2.1"},
		{"the new prefix wins", annotated("old/target: 192.0.2.8, new/target: 192.0.2.9"), "a.test A 192.0.2.9"},
		{"annotation-only", annotated("old/hostname: b.test, old/ingress-hostname-source: annotation-only"), "b.test A 192.0.2.1"},
		{"defined-hosts-only", annotated("old/hostname: b.test, old/ingress-hostname-source: Defined-Hosts-Only"), "a.test A 192.0.2.1"},
		{"a TTL in seconds", annotated("old/ttl: '300'"), "a.test A 192.0.2.1 ttl=300"},
		{"a TTL as a duration", annotated("old/ttl: 1h1m"), "a.test A 192.0.2.1 ttl=3660"},
		{"a TTL of 0 is the default", annotated("old/ttl: '0'"), "a.test A 192.0.2.1"},
		{"a bad TTL holds up nothing", annotated("old/ttl: '-1'"), "a.test A 192.0.2.1; ~ttl"},
		{"a bad name blocks no other", annotated("old/hostname: 'b test,c.test'"), "a.test A 192.0.2.1; c.test A 192.0.2.1; ~hostname; ~~partial"},
		{"a mistyped address is no CNAME", annotated("old/target: '192.0.2.9,192.0.2.256'"), "a.test ?; ~target; ~~partial"},
		{"a bad setting is doubt", annotated("old/cloudflare-proxied: 'yes'"), "a.test ?; ~cloudflare-proxied; ~~partial"},
		{"a bad choice is doubt", annotated("old/ingress-hostname-source: both"), "a.test ?; ~ingress-hostname-source; ~~partial"},
		{"another controller's", annotated("old/controller: other"), ""},
		{"external-dns's own", annotated("old/controller: dns-controller"), "a.test A 192.0.2.1"},
		{"Skein's annotation overrules the controller", annotated("old/controller: other, skein.dev/dns: 'true'"), "a.test A 192.0.2.1"},
		{"opted out", annotated("skein.dev/dns: ' False'"), ""},
		{"neither in nor out", annotated("skein.dev/dns: 'no'"), "a.test ?; ~dns; ~~partial"},
		{"being deleted", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", ""},
		{"deleted without its records", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [orphan]}", "a.test ?; ~~partial"},
	} {
		t.Run(tc.name, func(t *testing.T) { mustWish(t, ingressWish(parse[networkingv1.Ingress](t, base, tc.edit)), tc.want) })
	}
}

func TestService(t *testing.T) {
	const (
		base = `{metadata: {name: web, annotations: {old/hostname: a.test}}, spec: {clusterIPs: [10.0.0.1, 'fd00::1']},
			status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`
		headless = "clusterIP: None"
		local    = "type: NodePort, externalTrafficPolicy: Local"
		pods     = `[{addresses: [10.1.0.1], hostname: web-0, nodeName: one},
			{addresses: [10.1.0.2], hostname: web-1, nodeName: two, conditions: {ready: false}}]`
	)
	nodes := *parse[map[string][]corev1.NodeAddress](t, `{
		one: [{type: Hostname, address: one}, {type: InternalIP, address: 10.2.0.1}, {type: InternalIP, address: '2001:db8::1'}, {type: ExternalIP, address: 198.51.100.1}],
		two: [{type: InternalIP, address: 10.2.0.2}]}`)
	for _, tc := range []struct{ name, spec, annotations, endpoints, want string }{
		{"a load balancer", "type: LoadBalancer", "new/internal-hostname: i.test", "", "a.test A 192.0.2.1; i.test A 10.0.0.1; i.test AAAA fd00::1"},
		{"no name, no record", "type: LoadBalancer", "old/hostname: ''", "", ""},
		{"external IPs come first", "type: LoadBalancer, externalIPs: [192.0.2.7]", "", "", "a.test A 192.0.2.7"},
		{"a target comes before all", headless, "old/target: lb.test", pods, "a.test CNAME lb.test"},
		{"a cluster IP is only internal", "", "old/internal-hostname: i.test", "", "i.test A 10.0.0.1; i.test AAAA fd00::1; ~hostname"},
		{"an external name", "type: ExternalName, externalName: DB.test.", "", "", "a.test CNAME db.test"},
		{"ready pods", headless, "", pods, "a.test A 10.1.0.1; web-0.a.test A 10.1.0.1; web-1.a.test ?"},
		{"all pods", headless + ", publishNotReadyAddresses: true", "", pods, "a.test A 10.1.0.1,10.1.0.2; web-0.a.test A 10.1.0.1; web-1.a.test A 10.1.0.2"},
		{"no pods", headless, "", "", "a.test ?"},
		{"nothing is below a wildcard", headless, "old/hostname: '*.a.test'", pods, "*.a.test A 10.1.0.1"},
		{"pods' hosts", headless, "old/endpoints-type: HostIP", pods, "a.test A 10.2.0.1; web-0.a.test A 10.2.0.1; web-1.a.test ?"},
		{"pods' nodes", headless, "old/endpoints-type: NodeExternalIP", "[{nodeName: one}]", "a.test A 198.51.100.1; a.test AAAA 2001:db8::1"},
		{"node ports", "type: NodePort, ports: [{protocol: UDP, nodePort: 30053}]", "", "",
			"_web._udp.a.test SRV 0 50 30053 a.test; a.test A 198.51.100.1; a.test AAAA 2001:db8::1"},
		{"private node ports", "type: NodePort", "old/access: private", "", "a.test A 10.2.0.1,10.2.0.2; a.test AAAA 2001:db8::1"},
		{"nodes with a ready pod", local, "", "[{nodeName: two}, {nodeName: one, conditions: {ready: false, serving: true}}]", "a.test A 10.2.0.2"},
		{"or one that still serves", local, "", "[{nodeName: two, conditions: {ready: false, serving: true}}, {nodeName: one, conditions: {ready: false}}]", "a.test A 10.2.0.2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			svc := parse[corev1.Service](t, base, "spec: {"+tc.spec+"}", annotated(tc.annotations))
			var b backends
			needsEndpoints, needsNodes := needs(svc)
			if needsEndpoints {
				b.endpoints = *parse[[]discoveryv1.Endpoint](t, tc.endpoints)
			}
			if needsNodes {
				b.nodes = nodes
			}
			mustWish(t, serviceWish(svc, b), tc.want)
		})
	}
}

func TestEndpoint(t *testing.T) {
	const bad = "~spec.endpoints[0]; ~~partial"
	for _, tc := range []struct{ name, endpoint, want string }{
		{"any spelling", "dnsName: A.test., recordType: mx, recordTTL: 180, targets: ['10 mail.test']", "a.test MX 10 mail.test ttl=180"},
		{"no type", "dnsName: a.test, targets: ['2001:db8::1']", "a.test AAAA 2001:db8::1"},
		{"bare text", `dnsName: a.test, recordType: TXT, targets: ['say "hi" \o/']`, `a.test TXT say "hi" \o/`},
		{"quoted text", `dnsName: a.test, recordType: TXT, targets: ['"v=DKIM1; " "p=\"x\""']`, `a.test TXT v=DKIM1; p="x"`},
		{"an alias written as an address", "dnsName: a.test, recordType: A, targets: [lb.test], providerSpecific: [{name: alias, value: 'true'}]", "a.test CNAME lb.test"},
		{"a bad name", "dnsName: a..test, recordType: A, targets: [192.0.2.1]", bad},
		{"a bad value", "dnsName: a.test, recordType: A, targets: [lb.test]", "a.test ?; " + bad},
		{"a bad type", "dnsName: a.test, recordType: NAPTR, targets: [x]", "a.test ?; " + bad},
		{"a bad TTL", "dnsName: a.test, recordTTL: 4294967296, targets: [192.0.2.1]", "a.test ?; " + bad},
		{"a bad setting", "dnsName: a.test, targets: [192.0.2.1], providerSpecific: [{name: aws/weight, value: '256'}]", "a.test ?; " + bad},
		{"no targets", "dnsName: a.test, recordType: A", "a.test ?; " + bad},
	} {
		t.Run(tc.name, func(t *testing.T) {
			mustWish(t, endpointWish(parse[dnsEndpoint](t, "spec: {endpoints: [{"+tc.endpoint+"}]}")), tc.want)
		})
	}
}

func TestIntersect(t *testing.T) {
	for _, tc := range []struct{ listener, route, want string }{
		{"", "", ""},
		{"", "*.b.test", "*.b.test"},
		{"*.a.test", "", "*.a.test"},
		{"*.a.test", "x.y.a.test", "x.y.a.test"},
		{"*.a.test", "a.test", ""},
		{"*.a.test", "xa.test", ""},
		{"x.a.test", "*.a.test", "x.a.test"},
		{"*.a.test", "*.x.a.test", "*.x.a.test"},
		{"*.x.a.test", "*.a.test", "*.x.a.test"},
	} {
		if got := intersect(tc.listener, tc.route); got != tc.want {
			t.Errorf("intersect(%q, %q) = %q, want %q", tc.listener, tc.route, got, tc.want)
		}
	}
}

func TestRoute(t *testing.T) {
	const (
		baseGateway = `{kind: Gateway, metadata: {namespace: edge, name: gw, annotations: {skein.dev/dns: 'true'}}, status: {addresses: [{value: 192.0.2.1}]},
			spec: {listeners: [
				{name: all, hostname: all.test, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}},
				{name: same, hostname: same.test, port: 443, protocol: HTTPS},
				{name: blue, hostname: blue.test, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: blue}}}}},
				{name: tls, hostname: tls.test, port: 8443, protocol: TLS, allowedRoutes: {namespaces: {from: All}, kinds: [{kind: TLSRoute}]}},
				{name: udp, port: 53, protocol: UDP, allowedRoutes: {namespaces: {from: All}}}]}}`
		baseSet = `{kind: ListenerSet, metadata: {namespace: shop, name: gw}, status: {conditions: [{type: Accepted, status: 'True'}]},
			spec: {parentRef: {namespace: edge, name: gw}, listeners: [{name: own, hostname: own.test, port: 80, protocol: HTTP}]}}`
		baseRoute = `{kind: HTTPRoute, metadata: {namespace: shop, generation: 1}, spec: {parentRefs: [{namespace: edge, name: gw}]},
			status: {parents: [{parentRef: {namespace: edge, name: gw}, conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]}]}}`
		plain = "metadata: {annotations: null}"
		all   = "all.test A 192.0.2.1"
	)
	ref := func(fields string) string {
		return fmt.Sprintf("{spec: {parentRefs: [{%s}]}, status: {parents: [{parentRef: {%[1]s}}]}}", fields)
	}
	share, drain := annotated("skein.dev/dns: ' Shared '"), annotated("skein.dev/drain: 'TRUE '")
	conditions := func(list string) string { return "status: {conditions: [" + list + "]}" }
	named := func(host string) string { return "status: {addresses: [{type: Hostname, value: " + host + "}]}" }
	lookup := func(host string) answer {
		return map[string]answer{"lb.test": {addresses: []string{"192.0.2.7", "2001:db8::7"}}}[host]
	}
	toSet := ref("kind: ListenerSet, namespace: shop")
	type edits = []string
	for _, tc := range []struct {
		name           string
		route, gateway edits
		set, want      string
	}{
		{name: "only listeners that admit the route count", want: all},
		{name: "the Gateway's own namespace", route: edits{"metadata: {namespace: edge}"}, want: all + "; same.test A 192.0.2.1"},
		{name: "a selected namespace", route: edits{"metadata: {namespace: blue}"}, want: all + "; blue.test A 192.0.2.1"},
		{name: "a section picks one listener", route: edits{"metadata: {namespace: edge}", ref("sectionName: same")}, want: "same.test A 192.0.2.1"},
		{name: "a port picks none", route: edits{ref("port: 81")}},
		{name: "a refused route has no names", route: edits{"status: {parents: [{conditions: [{status: 'False'}]}]}"}},
		{name: "a lost status decides nothing", route: edits{"status: {parents: []}"}, want: "all.test ?"},
		{name: "nor does an old one", route: edits{"metadata: {generation: 2}"}, want: "all.test ?"},
		{name: "nor a pending one", route: edits{"status: {parents: [{conditions: [{status: 'False', reason: Pending}]}]}"}, want: "all.test ?"},
		{name: "nor a Gateway with no address", gateway: edits{"status: {addresses: [{type: NamedAddress, value: pool.one}]}"}, want: "all.test ?"},
		{name: "a Gateway with a hostname", gateway: edits{"status: {addresses: [{type: Hostname, value: lb.test}]}"}, want: "all.test CNAME lb.test"},
		{name: "a status outlives its parentRef in vain", route: edits{"spec: {parentRefs: [{name: another}]}"}},
		{name: "a Service is no Gateway", route: edits{ref("kind: Service")}},

		{name: "no annotation anywhere", gateway: edits{plain}},
		{name: "the route opts in", gateway: edits{plain}, route: edits{annotated("skein.dev/dns: 'true'")}, want: all},
		{name: "with external-dns's annotation", gateway: edits{plain}, route: edits{annotated("old/ttl: '5'")}, want: all + " ttl=5"},
		{name: "so does the Gateway", gateway: edits{plain, annotated("new/target: 192.0.2.9")}, want: "all.test A 192.0.2.9"},
		{name: "the route opts out", route: edits{annotated("skein.dev/dns: 'false'")}},
		{name: "the Gateway opts out for all", gateway: edits{annotated("skein.dev/dns: 'false'")}, route: edits{annotated("skein.dev/dns: 'true'")}},
		{name: "the Gateway is unclear", gateway: edits{annotated("skein.dev/dns: 'yes'")}, want: "all.test ?"},
		{name: "another controller's route", route: edits{annotated("old/controller: other")}},
		{name: "a route cannot set the target", route: edits{annotated("old/target: 192.0.2.9")}, want: all},

		{name: "gRPC", route: edits{"kind: GRPCRoute"}, want: all},
		{name: "TLS", route: edits{"kind: TLSRoute"}, want: "tls.test A 192.0.2.1"},
		{name: "UDP by annotation", route: edits{"kind: UDPRoute", annotated("old/hostname: u.test")}, want: "u.test A 192.0.2.1"},
		{name: "a kind that no listener lists", route: edits{"kind: TCPRoute", annotated("old/hostname: tls.test")}},
		{name: "listeners narrow annotated names", route: edits{annotated("old/hostname: 'all.test,x.test'")}, want: all},
		{name: "unless there are no others", route: edits{annotated("old/hostname: x.test, old/gateway-hostname-source: annotation-only")}, want: "x.test A 192.0.2.1"},

		{name: "a ListenerSet owns its names", route: edits{toSet}, want: "own.test A 192.0.2.1 by ListenerSet"},
		{name: "and may set their target", route: edits{toSet}, set: annotated("old/target: lb.test"), want: "own.test CNAME lb.test by ListenerSet"},
		{name: "a refused ListenerSet", route: edits{toSet}, set: "status: {conditions: [{status: 'False'}]}"},
		{name: "a pending ListenerSet", route: edits{toSet}, set: "status: {conditions: []}", want: "own.test ? by ListenerSet"},

		{name: "a shared name is probed on its listener", gateway: edits{share}, route: edits{"metadata: {namespace: edge}"}, want: all + " HTTP:80; same.test A 192.0.2.1 TLS:443"},
		{name: "or on the best of them", gateway: edits{share}, route: edits{"metadata: {namespace: edge}", annotated("old/hostname: x.test, old/gateway-hostname-source: annotation-only")}, want: "x.test A 192.0.2.1 HTTP:80"},
		{name: "and not over UDP", gateway: edits{share}, route: edits{"kind: UDPRoute", annotated("old/hostname: u.test")}, want: "u.test A 192.0.2.1 :0"},
		{name: "a ListenerSet shares with its Gateway", gateway: edits{share, drain}, route: edits{toSet}, want: "own.test A 192.0.2.1 HTTP:80 Drained by ListenerSet"},
		{name: "a route cannot share", route: edits{share}, want: "all.test ?; ~dns; ~~partial"},
		{name: "not serving beats drained", gateway: edits{share, drain, conditions("{type: Programmed, status: 'False'}")}, want: all + " HTTP:80 NotServing"},
		{name: "Serving beats Programmed", gateway: edits{share, conditions("{type: Programmed, status: 'False'}, {type: skein.dev/Serving, status: 'True'}")}, want: all + " HTTP:80"},
		{name: "no address does not serve", gateway: edits{share, "status: {addresses: []}"}, want: "all.test ? HTTP:80 NotServing"},
		{name: "unless it has a target", gateway: edits{share, "status: {addresses: []}", annotated("old/target: 192.0.2.1"), conditions("{type: Programmed, status: 'False', reason: AddressNotAssigned}")}, want: all + " HTTP:80"},
		{name: "a shared hostname is resolved", gateway: edits{share, named("LB.test.")}, want: "all.test A 192.0.2.7 HTTP:80; all.test AAAA 2001:db8::7 HTTP:80"},
		{name: "and withdraws nothing until it is", gateway: edits{share, named("new.test")}, want: "all.test ? HTTP:80"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := parse[route](t, append(edits{baseRoute}, tc.route...)...)
			mustWish(t, routeWish(r, surroundings{
				namespace: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace, Labels: map[string]string{"team": r.Namespace}}},
				gateways:  map[key]*gatewayv1.Gateway{{"Gateway", "edge", "gw"}: parse[gatewayv1.Gateway](t, append(edits{baseGateway}, tc.gateway...)...)},
				sets:      map[key]*gatewayv1.ListenerSet{{"ListenerSet", "shop", "gw"}: parse[gatewayv1.ListenerSet](t, baseSet, tc.set)},
				lookup:    lookup,
			}), tc.want)
		})
	}
}
