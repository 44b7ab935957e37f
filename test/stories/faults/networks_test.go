//go:build stories

package faults

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestAClusterWithNoOpenPortDialsOut(t *testing.T) {
	lab := useLab(t)
	flow := startTraffic(t, lab, "closed")
	store, visitor := lab.North.ExportEcho(flow.slice, "store"), lab.West.StartTools(flow.slice.Namespace)

	nat := closeOff(lab.North)

	flow.mustTravel(lab, func(p harness.Packet) bool { return nat.HasPublic(p.From) })
	visitor.AwaitAnswers(store) // a connection may start at either end

	nat.Renumber() // and nobody is told

	flow.mustTravel(lab, func(p harness.Packet) bool { return nat.HasPublic(p.From) })
	visitor.MustReach(store)
}

func TestTwoClosedClustersHaveNoPathUntilOneHasALoadBalancer(t *testing.T) {
	lab := useLab(t)
	flow := startTraffic(t, lab, "balanced")
	closeOff(lab.North)
	closeOff(lab.West)

	for c, peer := range map[*harness.Cluster]string{lab.West: "north", lab.North: "west"} {
		tunnel := harness.Tunnel(peer)
		c.AwaitNotReady(tunnel, "NoPath")
		if says := meta.FindStatusCondition(tunnel.Status.Conditions, v1alpha1.ConditionReady).Message; !strings.Contains(says, "LoadBalancer") {
			t.Errorf("%s says %q, which is not how to get a path", c.Context, says)
		}
		c.AwaitPaths(lab.East, up, up)
	}

	lab.West.SetGateway("expose: LoadBalancer")

	var balancers []netip.Addr
	for lane := range v1alpha1.Lanes {
		service := &corev1.Service{ObjectMeta: harness.Named(v1alpha1.SystemNamespace, fmt.Sprint("skein-lane-", lane))}
		lab.West.AwaitObject(service, "to have an address", func() bool { return len(service.Status.LoadBalancer.Ingress) > 0 })
		balancers = append(balancers, netip.MustParseAddr(service.Status.LoadBalancer.Ingress[0].IP))
	}
	lab.West.AwaitTunnelAddresses(balancers...)
	flow.mustTravel(lab, func(p harness.Packet) bool { return slices.Contains(balancers, p.To) })
}

func TestGatewaysAreReachedThroughAOneToOneNAT(t *testing.T) {
	lab := useLab(t)
	flow := startTraffic(t, lab, "mapped")
	gateways := lab.West.GatewayNodes()
	closeOff(lab.North) // so that west cannot dial out to it
	nat := lab.West.BehindOneToOneNAT()
	announce := func() {
		t.Helper()
		lab.North.AwaitPaths(lab.West, down, down)
		lab.West.SetExternalAddresses(nat.Public)
		lab.West.AwaitTunnelAddresses(nat.Public[gateways[0]], nat.Public[gateways[1]])
		flow.mustTravel(lab, func(p harness.Packet) bool { return nat.HasPublic(p.To) })
	}

	announce()
	nat.Renumber()
	announce()
}

func TestTunnelsCrossIPv6(t *testing.T) {
	lab := useLab(t)
	flow := startTraffic(t, lab, "six")
	addresses := lab.OnlyIPv6BetweenClusters()
	lab.North.AwaitPaths(lab.West, down, down)

	for _, c := range lab.Clusters() {
		c.SetExternalAddresses(addresses)
	}

	flow.mustTravel(lab, func(p harness.Packet) bool { return p.From == addresses["north-1"] })
	lab.AwaitHealthy()
}

// closeOff puts a cluster behind a NAT with no open port, and tells Skein so.
func closeOff(c *harness.Cluster) *harness.NAT {
	c.SetGateway("expose: None")
	c.AwaitTunnelAddresses()
	return c.BehindClosedNAT()
}

// mustTravel waits for both lanes, and checks that the held connection has survived and that a request goes a certain way.
func (f *traffic) mustTravel(lab *harness.Lab, way func(harness.Packet) bool) {
	f.t.Helper()
	f.shopper.AwaitAnswers(f.web)
	lab.North.AwaitPaths(lab.West, up, up)
	lab.West.AwaitPaths(lab.North, up, up)
	f.MustFlow()

	// Probes are either shorter than this request, or as long as the MTU.
	const least, most = 700, 1000
	capture := lab.StartCapture()
	f.shopper.MustGet(f.web.Host(harness.ClusterSet), "/"+strings.Repeat("x", least))
	capture.Await("the request in its tunnel", func(p harness.Packet) bool {
		return way(p) && p.CarriesWireGuard(least) && !p.CarriesWireGuard(most)
	})
}
