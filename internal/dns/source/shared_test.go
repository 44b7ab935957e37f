package source

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestDrainAnnotation(t *testing.T) {
	for annotations, want := range map[string]string{
		"skein.dev/dns: shared, skein.dev/drain: ' True'": "",
		"skein.dev/dns: shared, skein.dev/drain: 'false'": "",
		"skein.dev/dns: shared, skein.dev/drain: 'yes'":   "~drain",
		"skein.dev/dns: shared, skein.dev/drain: ''":      "~drain",
		"skein.dev/dns: 'true', skein.dev/drain: 'true'":  "~drain",
		"skein.dev/dns: share":                            "~dns",
	} {
		t.Run(annotations, func(t *testing.T) {
			mustWish(t, parentWish(parse[gatewayv1.Gateway](t, annotated(annotations)), surroundings{}), want)
		})
	}
}

// testSharedGateways leaves a Gateway whose lookups fail, so that the restart has to keep addresses that it cannot find.
func (r *rig) testSharedGateways(t *testing.T) {
	condition := func(fields string) string {
		return fmt.Sprintf("status: {conditions: [{%s, lastTransitionTime: '2026-01-01T00:00:00Z'}]}", fields)
	}
	gw := r.create(t, `{apiVersion: `+group+`v1, kind: Gateway, metadata: {name: global, annotations: {skein.dev/dns: 'true'}},
		spec: {gatewayClassName: any, listeners: [{name: http, port: 8080, protocol: HTTP}]}}`)
	r.patch(t, gw, "status: {addresses: [{value: 192.0.2.1}]}")
	r.addRoute(t, "HTTPRoute", "name: global", "global.test")
	first := r.await(t, "global.test", "global.test A 192.0.2.1 @global")[0]

	r.patch(t, gw, annotated("skein.dev/dns: shared"))
	r.await(t, "global.test", "global.test A 192.0.2.1 HTTP:8080 @global")
	r.patch(t, gw, condition("type: Programmed, status: 'False', reason: Pending, message: ''"))
	r.await(t, "global.test", "global.test A 192.0.2.1 HTTP:8080 NotServing @global")
	r.patch(t, gw, condition("type: Programmed, status: 'True', reason: Programmed, message: ''"))
	r.patch(t, gw, annotated("skein.dev/drain: 'true'"))
	rec := r.await(t, "global.test", "global.test A 192.0.2.1 HTTP:8080 Drained @global")[0]
	r.patch(t, &rec, condition(fmt.Sprintf("type: Ready, status: 'True', reason: LastAddress, message: it stays, observedGeneration: %d", rec.Generation)))
	r.awaitEvent(t, "global", v1alpha1.ReasonLastAddress, "it stays")

	r.patch(t, gw, annotated("skein.dev/dns: 'true', skein.dev/drain: null"))
	r.await(t, "global.test", "global.test A 192.0.2.1 @global")
	r.patch(t, gw, annotated("skein.dev/dns: shared"))
	r.await(t, "global.test", "global.test A 192.0.2.1 HTTP:8080 @global")
	r.patch(t, gw, "status: {addresses: []}")
	r.await(t, "global.test", "global.test A 192.0.2.1 HTTP:8080 NotServing @global")

	r.setBalancer("192.0.2.3", "::ffff:192.0.2.2", "2001:db8::2")
	r.patch(t, gw, "status: {addresses: [{type: Hostname, value: lb.test}]}")
	r.await(t, "global.test", "global.test A 192.0.2.2,192.0.2.3 HTTP:8080 @global", "global.test AAAA 2001:db8::2 HTTP:8080 @global")
	r.setBalancer("192.0.2.4")
	const last = "global.test A 192.0.2.4 HTTP:8080 @global"
	r.await(t, "global.test", last)
	r.setBalancer()
	r.awaitEvent(t, "global", "DNSLookupFailed", "lb.test cannot be resolved")
	if rec := r.await(t, "global.test", last)[0]; rec.UID != first.UID {
		t.Error("the record was replaced on the way")
	}
}

func (r *rig) setBalancer(addresses ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.balancer = nil
	for _, address := range addresses {
		r.balancer = append(r.balancer, netip.MustParseAddr(address))
	}
}

func (r *rig) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if host != "lb.test." || r.balancer == nil {
		return nil, &net.DNSError{Name: host, Err: "no such host"}
	}
	return r.balancer, nil
}
