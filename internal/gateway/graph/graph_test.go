package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	class   = `GatewayClass /skein spec: {controllerName: skein.dev/gateway}`
	web     = `Service shop/web spec: {ports: [{name: http, port: 80}, {name: dns, port: 53, protocol: UDP}, {name: h2, port: 81, appProtocol: kubernetes.io/h2c}]}`
	toEdge  = `parentRefs: [{name: edge}]`
	plain   = `listeners: [{name: http, port: 80, protocol: HTTP}]`
	toWeb   = `backendRefs: [{name: web, port: 80}]`
	toStore = `backendRefs: [{group: multicluster.x-k8s.io, kind: ServiceImport, namespace: store, name: web, port: 80}]`
	store80 = `ServiceImport store/web spec: {ports: [{name: http, port: 80}]}`
	grant   = `ReferenceGrant store/g spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}], to: [{group: multicluster.x-k8s.io, kind: ServiceImport}]}`
)

var edge = Name{Namespace: "shop", Name: "edge"}

func gatewayWith(spec string) string {
	return "Gateway shop/edge spec: {gatewayClassName: skein, " + spec + "}"
}

func routeWith(name, spec string) string { return "HTTPRoute " + name + " spec: {" + spec + "}" }

func TestAttachment(t *testing.T) {
	gateway := gatewayWith(`listeners: [
		{name: same, port: 80, protocol: HTTP, hostname: "*.shop.test"},
		{name: all, port: 81, protocol: HTTP, hostname: a.test, allowedRoutes: {namespaces: {from: All}}},
		{name: some, port: 82, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {edge: ok}}}}}]`)
	parent := func(more string) string { return `parentRefs: [{namespace: shop, name: edge, ` + more + `}]` }
	for _, tc := range []struct{ name, route, spec, want, sites string }{
		{"every listener that allows it takes it", "shop/r", toEdge, "Accepted", "80 *.shop.test *.shop.test, 81 a.test a.test"},
		{"a section picks one", "shop/r", parent("sectionName: all"), "Accepted", "81 a.test a.test"},
		{"so does a port", "shop/r", parent("port: 81"), "Accepted", "81 a.test a.test"},
		{"section and port must agree", "shop/r", parent("sectionName: all, port: 80"), "!NoMatchingParent", ""},
		{"the narrower hostname serves", "shop/r", toEdge + `, hostnames: [x.y.shop.test, "*.test", b.example]`, "Accepted",
			"80 *.shop.test *.shop.test, 80 *.shop.test x.y.shop.test, 81 a.test a.test"},
		{"a wildcard does not cover its apex", "shop/r", toEdge + `, hostnames: [shop.test]`, "!NoMatchingListenerHostname", ""},
		{"Same keeps others out", "guest/r", parent("port: 80"), "!NotAllowedByListeners", ""},
		{"a selector admits by label", "guest/r", parent("port: 82"), "Accepted", "82 * *"},
		{"and keeps the rest out", "shop/r", parent("port: 82"), "!NotAllowedByListeners", ""},
		{"another Gateway's route gets no status", "shop/r", `parentRefs: [{name: other}]`, "", ""},
		{"nor does another kind's", "shop/r", `parentRefs: [{name: edge, kind: ListenerSet}]`, "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(class, gateway, `Namespace /guest metadata: {labels: {edge: ok}}`, routeWith(tc.route, tc.spec+", rules: [{}]"))
			got, _, _ := strings.Cut(reasons(w.conditions("HTTPRoute "+tc.route)...), " ")
			if sites := strings.Join(w.keys("host "), ", "); got != tc.want || sites != tc.sites {
				t.Errorf("got %s on %q, want %s on %q", got, sites, tc.want, tc.sites)
			}
		})
	}
}

func TestRules(t *testing.T) {
	const refused = "!UnsupportedValue ResolvedRefs"
	for _, tc := range []struct {
		name, rule, want, mentions string
		more                       []string
	}{
		{"a Service resolves", toWeb, "Accepted ResolvedRefs", "", nil},
		{"a missing Service", `backendRefs: [{name: gone, port: 80}]`, "Accepted !BackendNotFound", "shop/gone", nil},
		{"a UDP port", `backendRefs: [{name: web, port: 53}]`, "Accepted !BackendNotFound", "TCP port 53", nil},
		{"a TLS port with nobody to trust", toWeb, "Accepted !UnsupportedProtocol", "BackendTLSPolicy", []string{`Service shop/web spec: {ports: [{port: 80, appProtocol: HTTPS}]}`}},
		{"an unknown kind", `backendRefs: [{kind: Bucket, name: web}]`, "Accepted !InvalidKind", "Bucket", nil},
		{"an ExternalName", toWeb, "Accepted !InvalidKind", "ExternalName", []string{`Service shop/web spec: {type: ExternalName}`}},
		{"another namespace needs a grant", toStore, "Accepted !RefNotPermitted", "ReferenceGrant", []string{store80}},
		{"a grant allows it", toStore, "Accepted ResolvedRefs", "", []string{store80, grant}},
		{"a grant for another name does not", toStore, "Accepted !RefNotPermitted", "", []string{store80, strings.Replace(grant, "ServiceImport}", "ServiceImport, name: db}", 1)}},
		{"a header with a line break", `filters: [{requestHeaderModifier: {set: [{name: a, value: "b\nc: d"}]}}]`, refused, "filters[0].requestHeaderModifier", nil},
		{"a header that frames", `backendRefs: [{name: web, port: 80, filters: [{responseHeaderModifier: {remove: [content-length]}}]}]`, refused, "backendRefs[0].filters[0]", nil},
		{"a cookie that would end early", `sessionPersistence: {sessionName: "a;b"}`, refused, "sessionName", nil},
		{"a back-reference", `matches: [{path: {type: RegularExpression, value: '/(a)\1'}}]`, refused, "matches[0].path.value", nil},
		{"a pattern that would escape its group", `matches: [{headers: [{name: a, type: RegularExpression, value: "a)|(b"}]}]`, refused, "headers[0].value", nil},
		{"an unknown kind of match", `matches: [{queryParams: [{type: Glob}]}]`, refused, "queryParams[0].type", nil},
		{"a mirror that is missing", toWeb + `, filters: [{requestMirror: {backendRef: {name: gone, port: 80}}}]`, "Accepted !BackendNotFound", "requestMirror", nil},
		{"a redirect behind a guard", `filters: [{requestRedirect: {}}, {externalAuth: {backendRef: {name: web, port: 80}}}]`, "!IncompatibleFilters ResolvedRefs", "redirect", nil},
		{"a path that is not text", `matches: [{path: {value: /%ff}}]`, refused, "path.value", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(class, gatewayWith(plain), web, routeWith("shop/r", toEdge+", rules: [{"+tc.rule+"}]"))
			w.set(tc.more...)
			got := w.conditions("HTTPRoute shop/r")
			if reasons(got...) != tc.want || !strings.Contains(got[0].Message+got[1].Message, tc.mentions) {
				t.Errorf("got %+v, want %s naming %q", got, tc.want, tc.mentions)
			}
			if served := len(w.keys("prefix ")) > 0 && got[0].Reason != "IncompatibleFilters"; served != isTrue(got[0]) {
				t.Errorf("in the table: %v, but accepted: %v", served, isTrue(got[0]))
			}
			gw, _ := w.Gateway(edge)
			if joins, want := len(gw.ImportNamespaces) > 0, tc.rule == toStore && isTrue(got[1]); joins != want {
				t.Errorf("import namespaces are %v; want some: %v", gw.ImportNamespaces, want)
			}
		})
	}
}

func TestPrecedence(t *testing.T) {
	rule := func(weight int, match string) string {
		return fmt.Sprintf(`{matches: [{path: {value: /a%%20b/}, %s}], backendRefs: [{name: web, port: 80, weight: %d}, {name: web, port: 80, weight: 0}]}`, match, weight)
	}
	route := func(name, year string, rules ...string) string {
		return routeWith(name, toEdge+", rules: ["+strings.Join(rules, ", ")+"]") + ", metadata: {creationTimestamp: '" + year + "-01-01T00:00:00Z'}"
	}
	w := newWorld(class, gatewayWith(plain), web,
		route("shop/z", "2001", rule(5, ""), rule(6, "")),
		route("shop/b", "2002", rule(8, ""), rule(4, "queryParams: [{name: q, value: v}]"), rule(1, "method: GET")),
		route("shop/a", "2002", rule(7, ""), rule(3, "headers: [{name: A, value: first}, {name: a, value: second}]"),
			rule(2, "headers: [{name: a, value: v}, {name: b, value: v}]")))
	matches := w.table["prefix 80 * * /a b"].Matches
	var order []int32
	for _, m := range matches {
		for _, b := range m.Backends {
			order = append(order, b.Weight)
		}
	}
	if !slices.Equal(order, []int32{1, 2, 3, 4, 5, 6, 7, 8}) || matches[2].Headers["a"] != "first" {
		t.Errorf("matches are %+v, want weights 1 to 8 and the first of equal headers", matches)
	}
}

func sliceOf(name, label, endpoints string) string {
	return "EndpointSlice " + name + " metadata: {labels: {" + label + "}}, addressType: IPv4, ports: [{name: other, port: 1}, {name: http, port: 3000}], endpoints: [" + endpoints + "]"
}

func TestEndpoints(t *testing.T) {
	const (
		local    = "kubernetes.io/service-name: web"
		imported = "multicluster.kubernetes.io/service-name: web, multicluster.kubernetes.io/source-cluster: west"
		ready    = "{addresses: [10.0.0.1]}"
		unready  = "{addresses: [10.0.0.2], conditions: {ready: false}}"
		draining = "{addresses: [10.0.0.3], conditions: {ready: false, serving: true, terminating: true}}"
	)
	for _, tc := range []struct {
		name, key, want string
		slices          []string
	}{
		{"only the ready serve", "Service shop", "[{10.0.0.1 3000 }]", []string{sliceOf("shop/a", local, ready+","+unready+","+draining)}},
		{"the terminating are a last resort", "Service shop", "[{10.0.0.3 3000 }]", []string{sliceOf("shop/a", local, unready+","+draining)}},
		{"one in two slices counts once", "Service shop", "[{10.0.0.1 3000 }]", []string{sliceOf("shop/a", local, ready), sliceOf("shop/b", local, ready)}},
		{"an import's are not the Service's", "Service shop", "[]", []string{sliceOf("shop/a", imported, ready)}},
		{"an import's name their cluster", "ServiceImport store", "[{10.0.0.1 3000 west}]", []string{sliceOf("store/a", imported, ready)}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(class, gatewayWith(plain), web, store80, grant, routeWith("shop/r", toEdge+", rules: [{"+toWeb+"}, {"+toStore+"}]"))
			w.set(tc.slices...)
			if got := fmt.Sprint(w.table["backend "+tc.key+" web 80"].Endpoints); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestAChangeTouchesOnlyItsOwnKeys(t *testing.T) {
	route := func(i int) string {
		return routeWith(fmt.Sprint("shop/r", i), fmt.Sprintf("%s, rules: [{matches: [{path: {value: /%d}}], %s}]", toEdge, i, toWeb))
	}
	w := newWorld(class, gatewayWith(plain+openToSets), web)
	for i := range 500 {
		w.set(route(i))
	}
	for _, tc := range []struct {
		change        string
		keys, objects int
	}{
		{route(500), 3, 2},
		{sliceOf("shop/a", "kubernetes.io/service-name: web", ""), 1, 0},
		{web + ", status: {}", 0, 0},
		{routeWith("shop/foreign", "parentRefs: [{name: other}]"), 0, 0},
		{setWith("shop/more", "2001", `{name: a, port: 81, protocol: HTTP}`), 2, 2},
		{certificateIn("shop/unused"), 0, 0},
	} {
		if c := w.set(tc.change); len(c.Tables[edge].Put) != tc.keys || len(c.Objects) != tc.objects {
			t.Errorf("%s touched %d keys and %d objects, want %d and %d", tc.change, len(c.Tables[edge].Put), len(c.Objects), tc.keys, tc.objects)
		}
	}
}

func TestProgrammed(t *testing.T) {
	gw, _ := newWorld(class, gatewayWith(plain)).Gateway(edge)
	address := []gatewayv1.GatewayStatusAddress{{Value: "192.0.2.1"}}
	current, behind := routing.Report{Holds: gw.Version}, routing.Report{}
	for _, tc := range []struct {
		name     string
		deployed Deployed
		// was is the generation that status already calls programmed.
		was  int64
		want string
	}{
		{"every pod holds it", Deployed{Addresses: address, ReadyPods: 1, Reports: []routing.Report{current}}, 0, "Programmed"},
		{"a ready pod is not proof", Deployed{Addresses: address, ReadyPods: 2, Reports: []routing.Report{current}}, 0, "!Pending"},
		{"one pod is behind", Deployed{Addresses: address, ReadyPods: 2, Reports: []routing.Report{current, behind}}, gw.Version.Generation, "!Pending"},
		{"a new leader keeps what was known", Deployed{Addresses: address, ReadyPods: 1}, gw.Version.Generation, "Programmed"},
		{"but not for ever", Deployed{Addresses: address, ReadyPods: 1, Overdue: true}, gw.Version.Generation, "!Pending"},
		{"nor of an older generation", Deployed{Addresses: address, ReadyPods: 1}, gw.Version.Generation - 1, "!Pending"},
		{"nor with no pod", Deployed{Addresses: address}, gw.Version.Generation, "!Pending"},
		{"a proxy's problem shows", Deployed{Addresses: address, ReadyPods: 1, Reports: []routing.Report{{Holds: gw.Version, Problem: "full"}}}, 0, "!NoResources"},
		{"it needs an address", Deployed{ReadyPods: 1, Reports: []routing.Report{current}}, 0, "!AddressNotAssigned"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			old := gatewayv1.GatewayStatus{Listeners: []gatewayv1.ListenerStatus{{Conditions: []metav1.Condition{
				{Type: "Programmed", Status: metav1.ConditionTrue, ObservedGeneration: tc.was},
			}}}}
			conditions := gw.Status(tc.deployed, old).Conditions
			if got := reasons(conditions[1]); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if serving := conditions[2]; isTrue(serving) != (tc.deployed.ReadyPods > 0) {
				t.Errorf("with %d ready pods, %s is %s", tc.deployed.ReadyPods, serving.Type, serving.Status)
			}
		})
	}
}
