package graph

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

const (
	openToSets = `, allowedListeners: {namespaces: {from: Same}}`
	secure     = `{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}`
	clients    = `, tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}}`
)

var certificatePEM, keyPEM = func() (string, string) {
	public, private, _ := ed25519.GenerateKey(nil)
	certificate, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	return encodePEM("CERTIFICATE", certificate), encodePEM("PRIVATE KEY", key)
}()

func secretWith(name string, pairs ...string) string {
	var data []string
	for i := 0; i < len(pairs); i += 2 {
		data = append(data, fmt.Sprintf("%s: %q", pairs[i], base64.StdEncoding.EncodeToString([]byte(pairs[i+1]))))
	}
	return "Secret " + name + " data: {" + strings.Join(data, ", ") + "}"
}

func certificateIn(name string) string {
	return secretWith(name, "tls.crt", certificatePEM, "tls.key", keyPEM)
}

var authority = fmt.Sprintf("ConfigMap shop/ca data: {ca.crt: %q}", certificatePEM)

func setWith(name, year, listeners string) string {
	return "ListenerSet " + name + " metadata: {creationTimestamp: '" + year + "-01-01T00:00:00Z'}, spec: {parentRef: {namespace: shop, name: edge}, listeners: [" + listeners + "]}"
}

func TestGatewayAcceptance(t *testing.T) {
	const noCertificate = "!ListenersNotResolved !InvalidCertificateRef !Invalid"
	proxy := `, infrastructure: {parametersRef: {group: skein.dev, kind: NginxProxy, name: p}}`
	for _, tc := range []struct {
		name, spec, want, ports string
		more                    []string
	}{
		{"HTTP is accepted", plain, "", "[{80 HTTP false}]", nil},
		{"an address may be asked for", plain + `, addresses: [{value: 192.0.2.1}, {}]`, "", "", nil},
		{"but not by name", plain + `, addresses: [{type: Hostname, value: a.test}]`, "!UnsupportedAddress", "", nil},
		{"missing parameters are waited for", plain + proxy, "!InvalidParameters", "", nil},
		{"and then taken", plain + proxy, "", "", []string{"NginxProxy shop/p spec: {}"}},
		{"with no good listener it is refused", `listeners: [{name: a, port: 443, protocol: QUIC}]`, "!ListenersNotValid !UnsupportedProtocol !Invalid", "[]", nil},
		{"one good listener is enough", `listeners: [{name: a, port: 10254, protocol: HTTP}, {name: b, port: 80, protocol: HTTP}]`, "ListenersNotValid !PortUnavailable !Invalid", "[{80 HTTP false}]", nil},
		{"a kind of another protocol is named", `listeners: [{name: a, port: 80, protocol: HTTP, allowedRoutes: {kinds: [{kind: TCPRoute}]}}]`, "!ListenersNotResolved !InvalidRouteKinds", "", nil},
		{"a bad selector is refused", `listeners: [{name: a, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {"a b": c}}}}}]`,
			"!ListenersNotValid !UnsupportedValue !Invalid", "", nil},
		{"UDP shares a number", `listeners: [{name: a, port: 53, protocol: UDP}, {name: b, port: 53, protocol: TCP}]`, "", "[{53 TCP false} {53 UDP false}]", nil},
		{"of two protocols neither wins", `listeners: [{name: a, port: 80, protocol: HTTP}, {name: b, port: 80, protocol: TCP}]`,
			"!ListenersNotValid" + strings.Repeat(" !ProtocolConflict !ProtocolConflict ProtocolConflict", 2), "[]", nil},
		{"HTTPS shares a port with passthrough", `listeners: [` + secure + `, {name: b, port: 443, protocol: TLS, hostname: db.test, tls: {mode: Passthrough}}]`,
			"", "[{443 TLS true}]", []string{certificateIn("shop/tls")}},
		{"names that overlap are noted", `listeners: [` + secure + `, {name: b, port: 443, protocol: HTTPS, hostname: a.b.test, tls: {certificateRefs: [{name: tls}]}}]`,
			"OverlappingHostnames OverlappingHostnames", "", []string{certificateIn("shop/tls")}},
		{"a missing certificate costs no port", `listeners: [` + secure + `]`, noCertificate, "[{443 HTTPS false}]", nil},
		{"nor does a broken one", `listeners: [` + secure + `]`, noCertificate, "[{443 HTTPS false}]", []string{secretWith("shop/tls", "tls.crt", certificatePEM)}},
		{"a certificate may come from Windows", `listeners: [` + secure + `]`, "", "",
			[]string{secretWith("shop/tls", "tls.crt", "\ufeff"+strings.ReplaceAll(certificatePEM, "\n", "\r\n"), "tls.key", keyPEM)}},
		{"a missing authority costs no pod", `listeners: [` + secure + `]` + clients,
			"ListenersNotValid !ListenersNotResolved !NoValidCACertificate !InvalidCACertificateRef !Invalid", "[{443 HTTPS false}]", []string{certificateIn("shop/tls")}},
		{"an insecure fallback is noted", `listeners: [` + secure + `]` + strings.Replace(clients, "}]}", "}], mode: AllowInsecureFallback}", 1),
			"ConfigurationChanged", "", []string{certificateIn("shop/tls"), authority}},
		{"its own certificate is checked", plain + `, tls: {backend: {clientCertificateRef: {name: gone}}}`, "!InvalidClientCertificateRef", "", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(append(tc.more, class, gatewayWith(tc.spec))...)
			gw, _ := w.Gateway(edge)
			if got := w.remarks("Gateway shop/edge"); got != tc.want || tc.ports != "" && fmt.Sprint(gw.Ports) != tc.ports {
				t.Errorf("got %q on %v, want %q on %s", got, gw.Ports, tc.want, tc.ports)
			}
			if hasSettings := w.table[routing.GatewayKey].Gateway.Settings != nil; hasSettings == (tc.want == "!InvalidParameters") {
				t.Errorf("the table has settings: %v", hasSettings)
			}
		})
	}
}

func TestAProxyGetsOnlyTheKeysThatItMayHave(t *testing.T) {
	const (
		key       = "secret certificate Secret store tls"
		permitted = `ReferenceGrant store/g spec: {from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: shop}], to: [{group: "", kind: Secret}]}`
	)
	w := newWorld(class, certificateIn("store/tls"), certificateIn("shop/tls"), gatewayWith(`listeners: [`+strings.Replace(secure, "{name: tls}", "{namespace: store, name: tls}", 1)+`]`))
	for _, step := range []struct{ change, want string }{
		{web, ""},
		{permitted, "{secret:{certificate:"},
		{"Secret store/tls", "{secret:{keep:true}}"},
		{certificateIn("store/tls"), "{secret:{certificate:"},
		{"ReferenceGrant store/g", ""},
	} {
		w.set(step.change)
		if got := w.json(key); !strings.HasPrefix(got, step.want) || len(w.keys("secret ")) != min(len(step.want), 1) {
			t.Fatalf("after %.40s, the table has %v and %.40s, want %q", step.change, w.keys("secret "), got, step.want)
		}
	}
}

func TestListenerSets(t *testing.T) {
	named := func(host string) string { return `{name: a, port: 80, protocol: HTTP, hostname: ` + host + `}` }
	const lost = "!ListenersNotValid !HostnameConflict !HostnameConflict HostnameConflict"
	w := newWorld(class, gatewayWith(plain+openToSets), web,
		setWith("shop/new", "2002", named("a.test")), setWith("shop/old", "2001", named("a.test")), setWith("guest/x", "2000", named("a.test")),
		setWith("shop/tcp", "2000", `{name: a, port: 80, protocol: TCP}, {name: b, port: 81, protocol: TCP}`),
		routeWith("shop/r", `parentRefs: [{kind: ListenerSet, name: new}], rules: [{`+toWeb+`}]`))
	expect := func(want map[string]string, sites string, attached int32) {
		t.Helper()
		for object, want := range want {
			if got := w.remarks(object); got != want {
				t.Errorf("%s has %q, want %q", object, got, want)
			}
		}
		if gw, _ := w.Gateway(edge); strings.Join(w.keys("host "), ", ") != sites || *gw.attachedSets != attached {
			t.Errorf("the sites are %v, with %d sets", w.keys("host "), *gw.attachedSets)
		}
	}
	expect(map[string]string{
		"ListenerSet shop/old": "", "ListenerSet shop/new": lost, "ListenerSet guest/x": "!NotAllowed",
		"ListenerSet shop/tcp": "ListenersNotValid !ProtocolConflict !ProtocolConflict ProtocolConflict", "HTTPRoute shop/r": "!NotAllowedByListeners",
	}, "", 2)
	w.set("ListenerSet shop/old")
	expect(map[string]string{"ListenerSet shop/new": "", "HTTPRoute shop/r": ""}, "80 a.test a.test", 2)

	spec := w.sets[parseName("shop/new")]
	set, _ := w.ListenerSet(spec)
	gateway := gatewayv1.GatewayStatus{Conditions: []metav1.Condition{holds("Programmed", "Programmed", "")}}
	if status, waiting := set.Status(spec, gateway, []routing.Report{{Holds: set.Version}, {}}); !waiting || isTrue(status.Conditions[1]) {
		t.Errorf("with a proxy behind, the set is %+v", status.Conditions)
	}
	if status, waiting := set.Status(spec, gateway, []routing.Report{{Holds: set.Version}}); waiting || !isTrue(status.Conditions[1]) || status.Listeners[0].AttachedRoutes != 1 {
		t.Errorf("once confirmed, the set is %+v", status)
	}
}

func TestDefaultGateways(t *testing.T) {
	w := newWorld(class, gatewayWith(plain), web, routeWith("shop/r", `useDefaultGateways: All, rules: [{`+toWeb+`}]`))
	for spec, sites := range map[string]int{plain: 0, plain + ", defaultScope: All": 1} {
		if w.set(gatewayWith(spec)); len(w.keys("host ")) != sites || len(w.conditions("HTTPRoute shop/r")) != 2*sites {
			t.Errorf("with %s, the route has %v", spec, w.keys("host "))
		}
	}
}
