//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// KeepFromHub drops what passes between a cluster and the hub's API server, and
// nothing else, until undo is called or the story ends.
func (l *Lab) KeepFromHub(c *Cluster) (undo func()) {
	l.t.Helper()
	hub, err := url.Parse(l.East.Config.Host)
	l.Must(err)
	return l.filter("bridge", fmt.Sprintf(`type filter hook forward priority 0
		ip saddr %[1]s ip daddr %[2]s drop
		ip saddr %[2]s ip daddr %[1]s drop`, set(c.nodeAddresses()), hub.Hostname()))
}

// Partition drops what passes between two clusters, their load balancers included, until undo is called
// or the story ends. Both still reach the name server, and clients reach both.
func (l *Lab) Partition(a, b *Cluster) (undo func()) {
	l.t.Helper()
	return l.filter("bridge", fmt.Sprintf(`type filter hook prerouting priority 0
		ip saddr %[1]s ip daddr %[2]s drop
		ip saddr %[2]s ip daddr %[1]s drop`, a.ranges(), b.ranges()))
}

// ranges returns the set of a cluster's machines and load balancers.
func (c *Cluster) ranges() string {
	c.lab.t.Helper()
	return fmt.Sprintf("{ 198.18.%d.0/24, 198.19.%[1]d.0/24 }", c.number())
}

// number is the cluster's place in the lab's address plan.
func (c *Cluster) number() byte {
	c.lab.t.Helper()
	return netip.MustParseAddr(c.nodeAddresses()[0]).As4()[2]
}

// NarrowPath puts a router with a small MTU between two clusters. It fragments
// what it may, and answers the rest with ICMP unless that is blocked.
func (l *Lab) NarrowPath(a, b *Cluster, mtu int, blockICMP bool) {
	l.t.Helper()
	for _, c := range []*Cluster{a, b} {
		for _, node := range c.Nodes() {
			host := c.StartHostTools(node.Name)
			l.Finally(func() { host.MustExec("ip", "route", "flush", "cache") }) // it would remember the MTU for ten minutes
		}
		for _, address := range c.nodeAddresses() {
			l.route(address, "dev", bridge, "mtu", "lock", fmt.Sprint(mtu))
		}
	}
	if blockICMP {
		l.filter("ip", "type filter hook output priority 0; icmp type destination-unreachable icmp code frag-needed drop")
	}
	l.filter("bridge", fmt.Sprintf(`type filter hook prerouting priority 0
		ip saddr %[1]s ip daddr %[2]s %[3]s
		ip saddr %[2]s ip daddr %[1]s %[3]s`, set(a.nodeAddresses()), set(b.nodeAddresses()), l.toRouter()))
}

// toRouter returns the statements that address a frame to the bridge itself, so that it is routed, not switched.
func (l *Lab) toRouter() string {
	l.t.Helper()
	link, err := net.InterfaceByName(bridge)
	l.Must(err)
	return "meta pkttype set host ether daddr set " + link.HardwareAddr.String()
}

// Swallow has the lab's router drop packets for a range in silence, as most
// real networks do. Otherwise it would say that it has no route.
func (l *Lab) Swallow(subnet netip.Prefix) {
	l.t.Helper()
	l.route("blackhole", subnet.String())
}

func (l *Lab) route(words ...string) {
	l.t.Helper()
	l.MustRun(append([]string{"ip", "route", "add"}, words...)...)
	l.Finally(func() { l.MustRun(append([]string{"ip", "route", "del"}, words...)...) })
}

// filter adds a table with some chains to the lab's router.
func (l *Lab) filter(family string, chains ...string) (undo func()) {
	l.t.Helper()
	table := "table " + family + " " + Unique("story")
	nft := func(script string) {
		l.t.Helper()
		_, err := run(l.ctx, script, "nft", "-f", "-")
		l.Must(err)
	}
	var body strings.Builder
	for i, chain := range chains {
		fmt.Fprintf(&body, "chain story%d {\n%s\n}\n", i, chain)
	}
	nft(fmt.Sprintf("%s {\n%s}\n", table, &body))
	undo = func() { nft(fmt.Sprintf("add %[1]s\ndelete %[1]s\n", table)) } // the add lets it run twice
	l.Finally(undo)
	return undo
}

func set(addresses []string) string { return "{ " + strings.Join(addresses, ", ") + " }" }

func (c *Cluster) nodeAddresses() (addresses []string) {
	c.lab.t.Helper()
	for _, node := range c.Nodes() {
		addresses = append(addresses, nodeAddress(&node))
	}
	return addresses
}

func nodeAddress(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}
