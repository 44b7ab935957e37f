//go:build e2e || stories || bench

package harness

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/status"
)

// Site is a Gateway with one route to an imported Service, and a name in DNS.
type Site struct {
	cluster  *Cluster
	gateway  *gatewayv1.Gateway
	route    *gatewayv1.HTTPRoute
	Hostname string
	Address  netip.Addr
}

// Publish makes a site, and waits until its name leads to its Gateway.
func (c *Cluster) Publish(e *Echo) *Site {
	c.lab.t.Helper()
	site := c.newSite(e, "site", "true")
	c.lab.AwaitRecord(site.Hostname, "A", site.Address.String())
	return site
}

// newSite waits until the Gateway serves. Its hostname is that of every site in the namespace.
func (c *Cluster) newSite(e *Echo, name, dns string) *Site {
	lab := c.lab
	lab.t.Helper()
	meta := metav1.ObjectMeta{Namespace: e.Namespace, Name: name}
	site := &Site{cluster: c, Hostname: meta.Namespace + "." + Zone}
	gateway := &gatewayv1.Gateway{ObjectMeta: meta, Spec: gatewayv1.GatewaySpec{
		GatewayClassName: "skein",
		Listeners:        []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType}},
	}}
	gateway.Annotations = map[string]string{v1alpha1.AnnotationDNS: dns}
	backend := gatewayv1.BackendObjectReference{
		Group: new(gatewayv1.Group(mcsv1beta1.GroupName)), Kind: new(gatewayv1.Kind("ServiceImport")),
		Name: gatewayv1.ObjectName(e.Name), Port: new(gatewayv1.PortNumber(servicePort)),
	}
	site.route = &gatewayv1.HTTPRoute{ObjectMeta: meta, Spec: gatewayv1.HTTPRouteSpec{
		CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{{Name: gatewayv1.ObjectName(gateway.Name)}}},
		Hostnames:       []gatewayv1.Hostname{gatewayv1.Hostname(site.Hostname)},
		Rules:           []gatewayv1.HTTPRouteRule{{BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{BackendObjectReference: backend}}}}},
	}}
	c.MustCreate(gateway, site.route)

	lab.Await("the Gateway", func() error {
		if err := c.Reload(gateway); err != nil {
			return err
		}
		if why := status.GatewayNotReady(gateway); why != "" || len(gateway.Status.Addresses) > 0 {
			return because(why)
		}
		return because("it has no address")
	})
	site.gateway, site.Address = gateway, netip.MustParseAddr(gateway.Status.Addresses[0].Value)
	return site
}

// AwaitAnswers waits until requests to the site's name reach all of the pods, and only those.
func (s *Site) AwaitAnswers(e *Echo) {
	lab := s.cluster.lab
	lab.t.Helper()
	lab.Await(fmt.Sprintf("the gateway to reach %v", e.Pods), func() error {
		return e.answeredBy(s.Hostname, func(command ...string) (string, error) { return run(lab.ctx, "", command...) })
	})
}

// DeleteRoute deletes the site's HTTPRoute, and leaves its Gateway.
func (s *Site) DeleteRoute() {
	lab := s.cluster.lab
	lab.t.Helper()
	lab.Must(s.cluster.Delete(lab.ctx, s.route))
}

// hasRecord asks BIND. An empty want means that there is no such record.
func (l *Lab) hasRecord(name, recordType, want string) error {
	out, err := run(l.ctx, "", "dig", "+short", "@"+nameServer, name, recordType)
	if got := strings.TrimSpace(out); err == nil && got != want {
		return fmt.Errorf("%s %s is %q, want %q", name, recordType, got, want)
	}
	return err
}

// AwaitRecord waits until BIND gives an answer, or none if want is empty.
func (l *Lab) AwaitRecord(name, recordType, want string) {
	l.t.Helper()
	l.Await(fmt.Sprintf("%s %s to be %q", name, recordType, want), func() error { return l.hasRecord(name, recordType, want) })
}

// MustHaveRecord asks BIND once.
func (l *Lab) MustHaveRecord(name, recordType, want string) {
	l.t.Helper()
	l.Must(l.hasRecord(name, recordType, want))
}

// AddRecordByHand writes to the zone as an administrator would, with no word to Skein.
func (l *Lab) AddRecordByHand(name, recordType, value string) {
	l.t.Helper()
	update := func(ctx context.Context, change string) error {
		_, err := run(ctx, fmt.Sprintf("server %s\nzone %s\nupdate %s\nsend\n", nameServer, Zone, change), "nsupdate", "-k", os.Getenv(tsigVariable))
		return err
	}
	l.Must(update(l.ctx, fmt.Sprintf("add %s. 60 %s %s", name, recordType, value)))
	l.Cleanup(func(ctx context.Context) error { return update(ctx, fmt.Sprintf("delete %s. %s", name, recordType)) })
}
