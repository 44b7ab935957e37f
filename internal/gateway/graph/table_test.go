package graph

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

const (
	onRoute   = `{group: gateway.networking.k8s.io, kind: HTTPRoute, name: r}`
	onGateway = `{group: gateway.networking.k8s.io, kind: Gateway, name: edge}`
	onWeb     = `{group: "", kind: Service, name: web}`
	toWebKey  = `backends:[{key:backend Service shop web 80,weight:1}]`
	guarded   = `filters: [{extensionRef: {group: skein.dev, kind: AuthenticationFilter, name: staff}}], ` + toWeb
	staff     = `AuthenticationFilter shop/staff spec: {type: Basic, basic: {realm: Staff, secretRef: {name: users}}}`
	trustCA   = `BackendTLSPolicy shop/t spec: {targetRefs: [` + onWeb + `], validation: {hostname: web.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}`
)

var users = secretWith("shop/users", "auth", "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=\r\n")

func TestEntries(t *testing.T) {
	const root, backend = "prefix 80 * * ", "backend Service shop web 80"
	http := func(rule string) string { return routeWith("shop/r", toEdge+", rules: [{"+rule+"}]") }
	grpc := func(method string) string {
		return "GRPCRoute shop/r spec: {" + toEdge + ", rules: [{matches: [{method: {" + method + "}}]}]}"
	}
	older := ", metadata: {creationTimestamp: '2001-01-01T00:00:00Z'}"
	newer := strings.Replace(older, "2001", "2002", 1)
	for _, tc := range []struct {
		name    string
		objects []string
		// want is in the key's entry, and remarks are about the last object.
		key, want, remarks string
	}{
		{"a pattern is written anew", []string{http(`matches: [{path: {type: RegularExpression, value: '/(?P<n>a|bc)\d'}}]`)}, "regex 80 * *", `path:\\A(?:/(?:a|bc)[0-9])\\z`, ""},
		{"a rewrite's text stays a path", []string{http(`filters: [{urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: "a b%2F%?$x;{\n"}}}]`)}, root, `path:/a%20b%2F%25%3F$x;%7B%0A}`, ""},
		{"a timeout of zero is none", []string{http(toWeb + `, timeouts: {request: 0s}`)}, root, toWebKey + "}", ""},
		{"a fraction is a share", []string{http(`filters: [{requestMirror: {backendRef: {name: web, port: 80}, fraction: {numerator: 1, denominator: 4}}}]`)}, root, "share:0.25", ""},
		{"a method is a path", []string{grpc("service: a.B, method: C")}, "exact 80 * * /a.B/C", "grpc:true", ""},
		{"a service is a prefix", []string{grpc("service: a.B")}, "prefix 80 * * /a.B", "grpc:true", ""},
		{"a method of any service ranks below it", []string{grpc("method: C")}, root, `path:\\A(?:/[^/]+/C)\\z`, ""},
		{"a pattern of a method may be anchored", []string{grpc("type: RegularExpression, method: ^Get.$")}, "regex 80 * *", "/Get.", ""},
		{"the oldest TCP route takes the port", []string{
			"TCPRoute shop/b spec: {" + toEdge + ", rules: [{" + toWeb + "}]}" + older, "TCPRoute shop/a spec: {" + toEdge + "}" + newer,
		}, "stream TCP 53 * *", "route:TCPRoute/shop/b", ""},
		{"UDP wants a UDP port", []string{"UDPRoute shop/r spec: {" + toEdge + ", rules: [{backendRefs: [{name: web, port: 53}, {name: web, port: 80}]}]}"},
			"stream UDP 53 * *", "[{key:backend Service shop web 53/UDP,weight:1},{weight:1}]", "!BackendNotFound"},
		{"h2c is noted", []string{http(`backendRefs: [{name: web, port: 81}]`)}, "backend Service shop web 81", "http2:true", ""},

		{"a password is asked for", []string{staff, users, http(guarded)}, root, "users:secret users Secret shop users", ""},
		{"a guard with no Secret opens nothing", []string{staff, http(guarded)}, root, "[{route:HTTPRoute/shop/r}]", "!InvalidFilter"},
		{"nor does one that is missing", []string{http(guarded)}, root, "[{route:HTTPRoute/shop/r}]", "!InvalidFilter"},
		{"nor a backend's", []string{http(`backendRefs: [{name: web, port: 80, filters: [{externalAuth: {backendRef: {name: gone, port: 80}}}]}]`)}, root, "backends:[{weight:1}]", "!BackendNotFound"},

		{"a guard that is refused stays shut", []string{staff, users, http(guarded + `, sessionPersistence: {sessionName: "a;b"}`)}, root, "[{route:HTTPRoute/shop/r}]", "!UnsupportedValue"},
		{"a guard must see the client's own credentials", []string{staff, users,
			http(strings.Replace(guarded, "port: 80}", "port: 80, filters: [{requestHeaderModifier: {set: [{name: authorization, value: x}]}}]}", 1)),
		}, root, "[{route:HTTPRoute/shop/r}]", "!IncompatibleFilters"},
		{"a route cannot fill the table", []string{
			http("matches: [" + strings.Repeat("{},", 64) + "], filters: [{requestHeaderModifier: {set: [{name: a, value: " + strings.Repeat("x", 40_000) + "}]}}]"),
		}, root, "", "!UnsupportedValue"},
		{"nor keep the operator busy", []string{http(`matches: [{headers: [{name: a, type: RegularExpression, value: '` + strings.Repeat(`\S`, 201) + `'}]}]`)}, root, "", "!UnsupportedValue"},

		{"a bad limit lifts no other", []string{http(toWeb),
			"RateLimitPolicy shop/l spec: {targetRefs: [" + onRoute + "], rateLimit: {local: {rules: [{rate: 2r/s, key: $typo}, {rate: 2r/s, key: $host}]}}}",
		}, root, "limits:[{id:shop/l/1,", "!Invalid"},
		{"a route's field beats its Gateway's", []string{http(toWeb),
			"ProxySettingsPolicy shop/g spec: {targetRefs: [" + onGateway + "], timeout: {connect: '1', read: 1m}}",
			"ProxySettingsPolicy shop/r spec: {targetRefs: [" + onRoute + "], timeout: {read: 5ms}}",
		}, root, "timeouts:{connect:1000,read:5}", ""},
		{"the older of two holds", []string{http(toWeb),
			"ClientSettingsPolicy shop/b spec: {targetRef: " + onRoute + ", body: {maxSize: 1K}}" + older,
			"ClientSettingsPolicy shop/a spec: {targetRef: " + onRoute + ", body: {maxSize: 1g}}" + newer,
		}, root, "maxBodyBytes:1024}", "!Conflicted"},
		{"access lists add up", []string{http(toWeb),
			"AccessPolicy shop/a spec: {targetRefs: [" + onGateway + "], allow: [10.1.2.3/8]}", "AccessPolicy shop/b spec: {targetRefs: [" + onRoute + "], deny: [' 10.0.0.1']}",
		}, root, "access:[{allow:[10.0.0.0/8]},{deny:[10.0.0.1/32]}]", ""},
		{"a limit on both counts once", []string{http(toWeb),
			"RateLimitPolicy shop/l spec: {targetRefs: [" + onGateway + ", " + onRoute + "], rateLimit: {local: {rules: [{rate: 2r/s, key: '$binary_remote_addr;${HTTP_A}', burst: 3, noDelay: true}]}}}",
		}, root, "limits:[{id:shop/l/0,key:[{variable:remote_addr},{text:;},{variable:http_a}],perMinute:120,burst:3,prompt:3,status:503}]", ""},
		{"a variable that is not a request's is refused", []string{http(toWeb),
			"UpstreamSettingsPolicy shop/u spec: {targetRefs: [" + onWeb + "], loadBalancingMethod: hash, hashMethodKey: $ssl_session_id}",
		}, backend, "{}", "!Invalid"},
		{"a policy says if it has no target", []string{"AccessPolicy shop/a spec: {targetRefs: [" + onRoute + "], allow: ['::1']}"}, root, "", "!TargetNotFound"},
		{"connections are the Gateway's", []string{"ClientSettingsPolicy shop/c spec: {targetRef: " + onGateway + ", keepAlive: {timeout: {server: '0'}}}"},
			"gateway", "connections:{keepAliveRequests:-1}", ""},

		{"a backend's authority reaches the proxy", []string{http(toWeb), authority, trustCA}, "secret authorities ConfigMap shop ca", "BEGIN CERTIFICATE", ""},
		{"without it, the backend still wants TLS", []string{http(toWeb), trustCA}, backend, "tls:{serverName:web.test", "!NoValidCACertificate !InvalidCACertificateRef"},
		{"a port's policy beats its Service's", []string{http(toWeb), authority, trustCA,
			`BackendTLSPolicy shop/u spec: {targetRefs: [{group: "", kind: Service, name: web, sectionName: http}], validation: {hostname: port.test, wellKnownCACertificates: System}}`,
		}, backend, "tls:{serverName:port.test,system:true}", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(class, web, gatewayWith(`listeners: [{name: a, port: 80, protocol: HTTP}, {name: b, port: 53, protocol: TCP}, {name: c, port: 53, protocol: UDP}]`))
			w.set(tc.objects...)
			last := strings.Join(strings.Fields(tc.objects[len(tc.objects)-1])[:2], " ")
			if got := w.json(tc.key); !strings.Contains(got, tc.want) || w.remarks(last) != tc.remarks || len(w.conditions(last)) == 0 {
				t.Errorf("got %s and %v, want %s and %q", got, w.conditions(last), tc.want, tc.remarks)
			}
		})
	}
}

// The tables and every status are what a new graph would make of the same objects, and no change of status goes unreported.
func TestHistoryDoesNotMatter(t *testing.T) {
	objects := []string{
		class, `GatewayClass /skein spec: {controllerName: other.example/x}`, class,
		gatewayWith(plain), "Gateway shop/edge", gatewayWith(plain + openToSets),
		gatewayWith(`listeners: [` + secure + `]` + clients + openToSets), gatewayWith(plain + `, defaultScope: All, tls: {backend: {clientCertificateRef: {name: tls}}}`),
		gatewayWith(plain + `, infrastructure: {parametersRef: {group: skein.dev, kind: NginxProxy, name: p}}`), "NginxProxy shop/p spec: {}", "NginxProxy shop/p",
		gatewayWith(`listeners: [{name: a, port: 80, protocol: HTTP, hostname: a.test},
			{name: http, port: 81, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {edge: ok}}}}}]`),
		"Gateway shop/other spec: {gatewayClassName: skein, " + plain + openToSets + "}",
		setWith("shop/s", "2001", secure), setWith("shop/t", "2000", secure), "ListenerSet shop/s", "ListenerSet shop/t",
		strings.Replace(setWith("shop/s", "2001", secure), "name: edge", "name: other", 1),
		`Namespace /shop metadata: {labels: {edge: ok}}`, "Namespace /shop",
		web, web, `Service shop/web spec: {ports: [{name: other, port: 80, appProtocol: https}]}`, "Service shop/web",
		store80, "ServiceImport store/web", grant, "ReferenceGrant store/g",
		sliceOf("shop/s", "kubernetes.io/service-name: web", "{addresses: [10.0.0.1]}"), sliceOf("shop/s", "kubernetes.io/service-name: db", ""), "EndpointSlice shop/s",
		certificateIn("shop/tls"), "Secret shop/tls", authority, "ConfigMap shop/ca", staff, "AuthenticationFilter shop/staff", users, "Secret shop/users",
		trustCA, strings.Replace(trustCA, "shop/t", "shop/s", 1), strings.Replace(trustCA, "name: web}", "name: web, sectionName: http}", 1), "BackendTLSPolicy shop/t",
		"AccessPolicy shop/a spec: {targetRefs: [" + onGateway + "], allow: ['::1']}", "AccessPolicy shop/a spec: {targetRefs: [" + onRoute + "], deny: ['::1']}", "AccessPolicy shop/a",
	}
	for _, name := range []string{"shop/r", "shop/b"} {
		objects = append(objects, "HTTPRoute "+name,
			routeWith(name, toEdge+", rules: [{"+toWeb+"}]"),
			routeWith(name, "useDefaultGateways: All, parentRefs: [{kind: ListenerSet, name: s}], rules: [{"+guarded+"}]"),
			routeWith(name, "parentRefs: [{name: edge}, {name: edge, port: 80}], hostnames: [a.test], rules: [{"+toStore+"}, {"+toWeb+"}]"))
	}
	rapid.Check(t, func(t *rapid.T) {
		start := []string{class, gatewayWith(plain + openToSets), web, routeWith("shop/r", toEdge+", rules: [{"+toWeb+"}]")}
		steps := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(objects), 1, 3), 10, 60).Draw(t, "steps")
		stepwise := newWorld(start...)
		for _, step := range steps {
			before := stepwise.statuses()
			changed := stepwise.set(step...).Objects
			after := stepwise.statuses()
			for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
				itself := slices.ContainsFunc(step, func(object string) bool { return strings.HasPrefix(object, id.String()) })
				if before[id] != after[id] && !changed.Has(id) && !itself {
					t.Fatalf("%s went from %s to %s, unreported", id, before[id], after[id])
				}
			}
		}
		atOnce := newWorld(append(start, slices.Concat(steps...)...)...)
		if diff := cmp.Diff(atOnce.table, stepwise.table, cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{})) + cmp.Diff(atOnce.statuses(), stepwise.statuses()); diff != "" {
			t.Fatalf("(-at once +step by step):\n%s", diff)
		}
	})
}
