package dns

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

// removeGatewayAPI lets the operator start in a cluster without it, and returns a function that installs it again.
func (r rig) removeGatewayAPI(t *testing.T) (install func()) {
	dir := filepath.Join(testenv.ModuleDir(t, "sigs.k8s.io/gateway-api"), "config/crd/standard")
	var paths []string
	for _, plural := range []string{"gateways", "httproutes"} {
		paths = append(paths, filepath.Join(dir, gatewayv1.GroupName+"_"+plural+".yaml"))
		r.remove(t, &metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
			ObjectMeta: metav1.ObjectMeta{Name: plural + "." + gatewayv1.GroupName},
		})
	}
	return func() {
		_, err := envtest.InstallCRDs(r.Config, envtest.CRDInstallOptions{Paths: paths, MaxTime: never})
		testenv.Must(t, err)
	}
}

func testGateway(t *testing.T, r rig) {
	in, p := r.runIntegration(t, "lab", "", never)
	gw := &gatewayv1.Gateway{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "edge", Annotations: map[string]string{v1alpha1.AnnotationDNS: "true"}},
		Spec:       gatewayv1.GatewaySpec{GatewayClassName: "any", Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: "HTTP"}}},
	}
	r.MustCreate(t, gw)
	annotate := func(value string) {
		r.edit(t, gw, func() { gw.Annotations = map[string]string{v1alpha1.AnnotationDNS: value} })
	}
	setAddresses := func(kind gatewayv1.AddressType, values ...string) {
		r.editStatus(t, gw, func() {
			gw.Status.Addresses = nil
			for _, value := range values {
				gw.Status.Addresses = append(gw.Status.Addresses, gatewayv1.GatewayStatusAddress{Type: &kind, Value: value})
			}
		})
	}
	addRoute := func(host gatewayv1.Hostname) *gatewayv1.HTTPRoute {
		route := &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: string(host)}}
		route.Spec.ParentRefs, route.Spec.Hostnames = []gatewayv1.ParentReference{{Name: "edge"}}, []gatewayv1.Hostname{host}
		r.MustCreate(t, route)
		r.editStatus(t, route, func() {
			route.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: route.Spec.ParentRefs[0], ControllerName: "example.test/any", Conditions: []metav1.Condition{
				{Type: "Accepted", Status: metav1.ConditionTrue, Reason: "Accepted", ObservedGeneration: 1, LastTransitionTime: metav1.Now()},
			}}}
		})
		return route
	}

	setAddresses(gatewayv1.IPAddressType, "192.0.2.1", "2001:db8::1")
	route, brief := addRoute(www), addRoute("brief.example.test")
	r.awaitEvent(t, "NoDNSZone", "no DNS record for www.example.test")
	r.awaitEvent(t, "NoDNSZone", "no DNS record for brief.example.test")
	r.edit(t, in, func() { in.Spec.Sources = []v1alpha1.DNSSource{v1alpha1.DNSSourceGateway} })
	records := r.awaitRecords(t, 4)
	r.bind.Must(t, www, "A", "192.0.2.1")
	r.bind.Must(t, www, "AAAA", "2001:db8::1")

	testenv.Must(t, r.Delete(t.Context(), &records[0]))
	testenv.Await(t, func() error {
		return expect(r.awaitRecords(t, 4)[0].UID != records[0].UID, "a deleted record has not come back")
	})

	setAddresses(gatewayv1.HostnameAddressType, "lb.elsewhere.test")
	r.bind.Await(t, www, "CNAME", "lb.elsewhere.test.")
	r.awaitRecords(t, 2)

	// Losing both statuses removes nothing, but a deleted route goes even then.
	setAddresses(gatewayv1.IPAddressType)
	r.editStatus(t, route, func() { route.Status.Parents = []gatewayv1.RouteParentStatus{} })
	r.remove(t, brief)
	r.awaitRecords(t, 1)
	r.bind.Must(t, "brief.example.test", "CNAME")
	r.bind.Must(t, www, "CNAME", "lb.elsewhere.test.")

	annotate("yes")
	r.awaitEvent(t, "InvalidDNSAnnotation", `is "yes"`)
	r.awaitRecords(t, 1)
	r.edit(t, gw, func() { gw.Annotations = nil })
	r.awaitRecords(t, 0)

	annotate(" True ")
	setAddresses(gatewayv1.IPAddressType, "192.0.2.2")
	addRoute("last.example.test")
	r.bind.Await(t, "last.example.test", "A", "192.0.2.2")
	r.remove(t, gw)
	r.awaitRecords(t, 0)
	r.mustBeBare(t, p)
}

func (r rig) awaitEvent(t *testing.T, reason, text string) {
	t.Helper()
	testenv.Await(t, func() error {
		var events corev1.EventList
		testenv.Must(t, r.List(t.Context(), &events))
		found := slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Reason == reason && strings.Contains(e.Message, text) })
		return expect(found, "no Event %s says %q", reason, text)
	})
}
