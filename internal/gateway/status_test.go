package gateway

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/graph"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// everyKindGetsItsStatus has each controller of status.go write, with the chart's rights. Package graph tests what they say.
func everyKindGetsItsStatus(t *testing.T, r *rig) {
	class := &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: "skein"}}
	r.await(class, func() bool {
		return slices.Contains(class.Status.SupportedFeatures, gatewayv1.SupportedFeature{Name: "UDPRoute"})
	})

	port := freePort(t)
	gw := create(r, &gatewayv1.Gateway{}, "edge", `spec: {gatewayClassName: skein, allowedListeners: {namespaces: {from: Same}}, listeners: [
		{name: http, port: %d, protocol: HTTP}, {name: tcp, port: %d, protocol: TCP}, {name: udp, port: %[2]d, protocol: UDP},
		{name: tls, port: %d, protocol: TLS, tls: {mode: Passthrough}}]}`, port, freePort(t), freePort(t))
	r.bringUp(gw)
	pod := r.startProxy(gw)
	create(r, &corev1.Service{}, "web", "spec: {ports: [{name: a, port: 80}, {name: b, port: 80, protocol: UDP}]}")
	const rules = "parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]"
	for _, route := range []client.Object{
		create(r, &gatewayv1.HTTPRoute{}, "web", toWeb),
		create(r, &gatewayv1.GRPCRoute{}, "web", "spec: {%s, hostnames: [grpc.test]}", rules),
		create(r, &gatewayv1.TLSRoute{}, "web", "spec: {%s, hostnames: [tls.test]}", rules),
		create(r, &gatewayv1.TCPRoute{}, "web", "spec: {%s}", rules),
		create(r, &gatewayv1.UDPRoute{}, "web", "spec: {%s}", rules),
	} {
		r.await(route, func() bool {
			parents := graph.RouteOf(route).Status.Parents
			return len(parents) == 1 && says(route, parents[0].Conditions, "Accepted", "Accepted")
		})
	}

	set := create(r, &gatewayv1.ListenerSet{}, "more", "spec: {parentRef: {name: edge}, listeners: [{name: a, port: %d, protocol: HTTP, hostname: a.test}]}", port)
	r.await(set, func() bool { return says(set, set.Status.Conditions, "Programmed", "Programmed") })
	r.patch(set, "spec: {listeners: [{name: a, port: %d, protocol: TCP}]}", port)
	r.await(set, func() bool { return says(set, set.Status.Listeners[0].Conditions, "Conflicted", "ProtocolConflict") })
	r.patch(set, "spec: {listeners: [{name: a, port: %d, protocol: HTTP, hostname: a.test}]}", port)
	r.await(set, func() bool { return len(set.Status.Listeners[0].Conditions) == 3 })

	filter := create(r, &v1alpha1.AuthenticationFilter{}, "staff", "spec: {type: Basic, basic: {realm: Staff, secretRef: {name: users}}}")
	r.await(filter, func() bool { return says(filter, filter.Status.Conditions, "Ready", "InvalidSecret") })
	create(r, &corev1.Secret{}, "users", "stringData: {auth: 'ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g='}")
	r.await(filter, func() bool { return says(filter, filter.Status.Conditions, "Ready", "Ready") })

	const onRoute, onWeb = "{group: gateway.networking.k8s.io, kind: HTTPRoute, name: web}", "{group: '', kind: Service, name: web}"
	awaitPolicy := func(policy client.Object, reason string) {
		r.await(policy, func() bool {
			ancestors := *ancestorsOf(policy)
			return len(ancestors) == 1 && says(policy, ancestors[0].Conditions, "Accepted", reason)
		})
	}
	backendTLS := create(r, &gatewayv1.BackendTLSPolicy{}, "p",
		"spec: {targetRefs: [%s], validation: {hostname: web.test, caCertificateRefs: [{group: '', kind: ConfigMap, name: ca}]}}", onWeb)
	awaitPolicy(backendTLS, "NoValidCACertificate")
	_, authority := r.credentials(gw)
	create(r, &corev1.ConfigMap{}, "ca", "data: {ca.crt: %q}", authority)
	access := create(r, &v1alpha1.AccessPolicy{}, "p", "spec: {targetRefs: [%s], allow: [192.0.2.0/24]}", onRoute)
	for _, policy := range []client.Object{
		backendTLS, access,
		create(r, &v1alpha1.ClientSettingsPolicy{}, "p", "spec: {targetRef: %s, body: {maxSize: 1m}}", onRoute),
		create(r, &v1alpha1.ProxySettingsPolicy{}, "p", "spec: {targetRefs: [%s], timeout: {read: 5s}}", onRoute),
		create(r, &v1alpha1.UpstreamSettingsPolicy{}, "p", "spec: {targetRefs: [%s], loadBalancingMethod: random two}", onWeb),
		create(r, &v1alpha1.RateLimitPolicy{}, "p", "spec: {targetRefs: [%s], rateLimit: {local: {rules: [{rate: 999r/s, burst: 999, key: $host}]}}}", onRoute),
	} {
		awaitPolicy(policy, "Accepted")
	}
	pod.awaitAnswer(port, "/web", http.StatusForbidden)
	r.patch(access, "spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: typo}]}")
	awaitPolicy(access, "TargetNotFound")
	pod.awaitAnswer(port, "/web", http.StatusServiceUnavailable)
}

func anOlderProxyIsNotTakenForCurrent(t *testing.T, r *rig) {
	gw := r.gateway("edge", 80)
	r.bringUp(gw)
	token, certificate := r.credentials(gw, routing.Audience)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	proxy := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: routing.OperatorHost}}}
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) { // until the operator leads, and takes it
		report := fmt.Sprintf(`{"holds": {"uid": %q, "generation": 1}}`, string(gw.UID))
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+r.stream+routing.OutdatedReportPath(r.namespace, "edge"), strings.NewReader(report))
		req.Header.Set("Authorization", "Bearer "+token)
		if resp, err := proxy.Do(req); err == nil {
			resp.Body.Close()
		}
	}, 100*time.Millisecond)
	r.awaitGateway(gw.DeepCopy(), "Programmed", "NoResources")
}
