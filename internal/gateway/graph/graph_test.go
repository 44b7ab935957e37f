package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
	"sigs.k8s.io/yaml"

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

func TestGatewayAcceptance(t *testing.T) {
	for _, tc := range []struct{ name, spec, want, mentions, listeners string }{
		{"HTTP is accepted", plain, "Accepted", "", "Accepted ResolvedRefs"},
		{"addresses are refused", plain + `, addresses: [{value: 192.0.2.1}]`, "!UnsupportedAddress", "spec.addresses", "Accepted ResolvedRefs"},
		{"parameters are refused", plain + `, infrastructure: {parametersRef: {name: p}}`, "!InvalidParameters", "parametersRef", "Accepted ResolvedRefs"},
		{"TLS settings are refused", plain + `, tls: {}`, "!UnsupportedValue", "spec.tls", "Accepted ResolvedRefs"},
		{"ListenerSets are refused", plain + `, allowedListeners: {namespaces: {from: All}}`, "!UnsupportedValue", "allowedListeners", "Accepted ResolvedRefs"},
		{"with no good listener it is refused", `listeners: [{name: a, port: 443, protocol: HTTPS}]`, "!ListenersNotValid", "", "!UnsupportedProtocol ResolvedRefs"},
		{"one good listener is enough", `listeners: [{name: a, port: 10254, protocol: HTTP}, {name: b, port: 80, protocol: HTTP}]`,
			"ListenersNotValid", "(a)", "!PortUnavailable ResolvedRefs Accepted ResolvedRefs"},
		{"other route kinds are named", `listeners: [{name: a, port: 80, protocol: HTTP, allowedRoutes: {kinds: [{kind: GRPCRoute}]}}]`,
			"Accepted", "", "Accepted !InvalidRouteKinds"},
		{"a bad selector is refused", `listeners: [{name: a, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {"a b": c}}}}}]`,
			"!ListenersNotValid", "", "!UnsupportedValue ResolvedRefs"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			gw, _ := newWorld(class, gatewayWith(tc.spec)).Gateway(edge)
			var listeners []metav1.Condition
			for _, l := range gw.Listeners {
				listeners = append(listeners, l.Conditions...)
			}
			if reasons(gw.Accepted) != tc.want || !strings.Contains(gw.Accepted.Message, tc.mentions) || reasons(listeners...) != tc.listeners {
				t.Errorf("got %+v with listeners %s; want %s, naming %q, with %s", gw.Accepted, reasons(listeners...), tc.want, tc.mentions, tc.listeners)
			}
		})
	}
}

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
			w := newWorld(class, gateway, `Namespace /guest metadata: {labels: {edge: ok}}`, routeWith(tc.route, tc.spec))
			got, _, _ := strings.Cut(reasons(w.conditions(tc.route)...), " ")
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
		{"an h2c port", `backendRefs: [{name: web, port: 81}]`, "Accepted !UnsupportedProtocol", "h2c", nil},
		{"an unknown kind", `backendRefs: [{kind: Bucket, name: web}]`, "Accepted !InvalidKind", "Bucket", nil},
		{"an ExternalName", toWeb, "Accepted !InvalidKind", "ExternalName", []string{`Service shop/web spec: {type: ExternalName}`}},
		{"another namespace needs a grant", toStore, "Accepted !RefNotPermitted", "ReferenceGrant", []string{store80}},
		{"a grant allows it", toStore, "Accepted ResolvedRefs", "", []string{store80, grant}},
		{"a grant for another name does not", toStore, "Accepted !RefNotPermitted", "", []string{store80, strings.Replace(grant, "ServiceImport}", "ServiceImport, name: db}", 1)}},
		{"filters", `filters: [{type: URLRewrite}]`, refused, "spec.rules[0].filters", nil},
		{"a backend's filters", `backendRefs: [{name: web, port: 80, filters: [{type: URLRewrite}]}]`, refused, "backendRefs[0].filters", nil},
		{"timeouts", `timeouts: {request: 1s}`, refused, "timeouts", nil},
		{"retry", `retry: {}`, refused, "retry", nil},
		{"sessions", `sessionPersistence: {}`, refused, "sessionPersistence", nil},
		{"a path pattern", `matches: [{path: {type: RegularExpression, value: /a}}]`, refused, "matches[0].path.type", nil},
		{"a header pattern", `matches: [{headers: [{type: RegularExpression}]}]`, refused, "headers[0].type", nil},
		{"a query pattern", `matches: [{queryParams: [{type: RegularExpression}]}]`, refused, "queryParams[0].type", nil},
		{"a path that is not text", `matches: [{path: {value: /%ff}}]`, refused, "path.value", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(class, gatewayWith(plain), web, routeWith("shop/r", toEdge+", rules: [{"+tc.rule+"}]"))
			w.set(tc.more...)
			got := w.conditions("shop/r")
			if reasons(got...) != tc.want || !strings.Contains(got[0].Message+got[1].Message, tc.mentions) {
				t.Errorf("got %+v, want %s naming %q", got, tc.want, tc.mentions)
			}
			if served := len(w.keys("prefix ")) > 0; served != isTrue(got[0]) {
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
	w := newWorld(class, gatewayWith(plain), web)
	for i := range 500 {
		w.set(route(i))
	}
	for _, tc := range []struct {
		change       string
		keys, routes int
	}{
		{route(500), 3, 1},
		{sliceOf("shop/a", "kubernetes.io/service-name: web", ""), 1, 0},
		{web + ", status: {}", 0, 0},
		{routeWith("shop/foreign", "parentRefs: [{name: other}]"), 0, 0},
	} {
		if c := w.set(tc.change); len(c.Tables[edge].Put) != tc.keys || len(c.Routes) != tc.routes {
			t.Errorf("%s touched %d keys and %d routes, want %d and %d", tc.change, len(c.Tables[edge].Put), len(c.Routes), tc.keys, tc.routes)
		}
	}
}

func TestHistoryDoesNotMatter(t *testing.T) {
	objects := []string{
		class, `GatewayClass /skein spec: {controllerName: other.example/x}`, class,
		gatewayWith(plain), "Gateway shop/edge",
		gatewayWith(`listeners: [{name: a, port: 80, protocol: HTTP, hostname: a.test},
			{name: http, port: 81, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {edge: ok}}}}}]`),
		`Namespace /shop metadata: {labels: {edge: ok}}`, "Namespace /shop",
		web, `Service shop/web spec: {ports: [{name: other, port: 80}]}`, "Service shop/web",
		store80, "ServiceImport store/web", grant, "ReferenceGrant store/g",
		sliceOf("shop/s", "kubernetes.io/service-name: web", "{addresses: [10.0.0.1]}"), sliceOf("shop/s", "kubernetes.io/service-name: db", ""), "EndpointSlice shop/s",
	}
	for _, name := range []string{"shop/a", "shop/b"} {
		objects = append(objects, "HTTPRoute "+name,
			routeWith(name, toEdge+", rules: [{"+toWeb+"}]"),
			routeWith(name, "parentRefs: [{name: edge}, {name: edge, port: 80}], hostnames: [a.test], rules: [{"+toStore+"}, {"+toWeb+"}]"))
	}
	rapid.Check(t, func(t *rapid.T) {
		start := []string{class, gatewayWith(plain)}
		steps := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(objects), 1, 3), 1, 25).Draw(t, "steps")
		stepwise := newWorld(start...)
		for _, step := range steps {
			stepwise.set(step...)
		}
		atOnce := newWorld(append(start, slices.Concat(steps...)...)...)
		if diff := cmp.Diff(atOnce.outcome(), stepwise.outcome(), cmpopts.EquateComparable(routing.Endpoint{})); diff != "" {
			t.Fatalf("(-at once +step by step):\n%s", diff)
		}
	})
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
		{"but not of an older generation", Deployed{Addresses: address, ReadyPods: 1}, gw.Version.Generation - 1, "!Pending"},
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

// world is a Graph, and the table that its edits add up to for the Gateway shop/edge.
type world struct {
	*Graph
	table      map[string]routing.Entry
	generation int64
}

func newWorld(objects ...string) *world {
	w := &world{Graph: New(), table: map[string]routing.Entry{}}
	w.set(objects...)
	return w
}

// set takes objects as "KIND NAMESPACE/NAME FIELDS", and flushes. With no fields, the object is deleted.
func (w *world) set(objects ...string) Changes {
	for _, text := range objects {
		w.generation++
		kind, rest, _ := strings.Cut(text, " ")
		switch kind {
		case "GatewayClass":
			w.SetClass(parse[gatewayv1.GatewayClass](rest, w.generation))
		case "Gateway":
			w.SetGateway(parse[gatewayv1.Gateway](rest, w.generation))
		case "HTTPRoute":
			w.SetRoute(parse[gatewayv1.HTTPRoute](rest, w.generation))
		case "ReferenceGrant":
			w.SetGrant(parse[gatewayv1.ReferenceGrant](rest, w.generation))
		case "Namespace":
			w.SetNamespace(parse[corev1.Namespace](rest, w.generation))
		case "Service":
			w.SetService(parse[corev1.Service](rest, w.generation))
		case "ServiceImport":
			w.SetImport(parse[mcsv1beta1.ServiceImport](rest, w.generation))
		case "EndpointSlice":
			w.SetSlice(parse[discoveryv1.EndpointSlice](rest, w.generation))
		default:
			panic("unknown kind " + kind)
		}
	}
	changes := w.Flush()
	if _, ours := w.Gateway(edge); !ours {
		clear(w.table)
	}
	maps.Copy(w.table, changes.Tables[edge].Put)
	for _, key := range changes.Tables[edge].Delete {
		delete(w.table, key)
	}
	return changes
}

func parse[T any, P interface {
	*T
	metav1.Object
}](text string, generation int64) (Name, P) {
	id, fields, _ := strings.Cut(text, " ")
	name := parseName(id)
	if fields == "" {
		return name, nil
	}
	obj := P(new(T))
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), obj); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	obj.SetNamespace(name.Namespace)
	obj.SetName(name.Name)
	obj.SetGeneration(generation)
	return name, obj
}

func parseName(id string) Name {
	namespace, name, _ := strings.Cut(id, "/")
	return Name{Namespace: namespace, Name: name}
}

// conditions returns those of all of a route's parents.
func (w *world) conditions(route string) []metav1.Condition {
	var all []metav1.Condition
	if r := w.routes[parseName(route)]; r != nil {
		parents, _ := w.RouteParents(r.spec)
		for _, parent := range parents {
			all = append(all, parent.Conditions...)
		}
	}
	return all
}

// keys returns the rest of each key that has the prefix, sorted.
func (w *world) keys(prefix string) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(w.table)) {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			keys = append(keys, rest)
		}
	}
	return keys
}

type outcome struct {
	Gateway Gateway
	Table   map[string]routing.Entry
	Routes  []metav1.Condition
}

func (w *world) outcome() outcome {
	gw, _ := w.Gateway(edge)
	return outcome{gw, w.table, append(w.conditions("shop/a"), w.conditions("shop/b")...)}
}

// reasons lists the reasons of conditions, with "!" before those that are not true.
func reasons(conditions ...metav1.Condition) string {
	var words []string
	for _, c := range conditions {
		if isTrue(c) {
			words = append(words, c.Reason)
		} else {
			words = append(words, "!"+c.Reason)
		}
	}
	return strings.Join(words, " ")
}
