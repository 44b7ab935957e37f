//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
)

// NAT is the lab's router, standing between one cluster's nodes and those of all others until the story ends.
// Nothing from those reaches the nodes' own addresses.
type NAT struct {
	cluster *Cluster
	open    bool
	// Public is each node's address, as other clusters see it.
	Public map[string]netip.Addr
	last   netip.Addr
	undo   func()
}

// BehindOneToOneNAT gives each node a public address, with all ports open and unchanged.
func (c *Cluster) BehindOneToOneNAT() *NAT {
	c.lab.t.Helper()
	return c.behindNAT(true)
}

// BehindClosedNAT has the nodes share a public address, where each flow gets a random port that takes only its replies.
func (c *Cluster) BehindClosedNAT() *NAT {
	c.lab.t.Helper()
	return c.behindNAT(false)
}

func (c *Cluster) behindNAT(open bool) *NAT {
	lab := c.lab
	lab.t.Helper()
	// The lab's load balancers end at 198.19.32.0/24.
	n := &NAT{cluster: c, open: open, last: netip.AddrFrom4([4]byte{198, 19, 100 + c.number(), 0}), undo: func() {}}
	lab.filter("bridge", fmt.Sprintf(`type filter hook prerouting priority 0
		ip saddr %[1]s ip daddr %[2]s %[3]s
		ip saddr %[2]s ip daddr %[1]s drop`, set(c.nodeAddresses()), c.foreignNodes(), lab.toRouter()))
	n.Renumber()
	return n
}

// Renumber changes the public addresses and forgets every flow, as a router does when its line is redialled.
func (n *NAT) Renumber() {
	c, lab := n.cluster, n.cluster.lab
	lab.t.Helper()
	in, out := "type nat hook prerouting priority dstnat\n", "type nat hook postrouting priority srcnat\n"
	n.Public = map[string]netip.Addr{}
	for i, node := range c.Nodes() {
		if n.open || i == 0 {
			n.last = n.last.Next()
		}
		n.Public[node.Name] = n.last
		own, ports := nodeAddress(&node), "fully-random"
		if n.open {
			in, ports = in+fmt.Sprintf("ip daddr %s dnat to %s\n", n.last, own), ""
		}
		out += fmt.Sprintf("ip saddr %s ip daddr != %s snat to %s %s\n", own, c.ranges(), n.last, ports)
	}
	n.undo()
	n.undo = lab.filter("ip", in, out)
	lab.Must(netlink.ConntrackTableFlush(netlink.ConntrackTable))
}

// HasPublic reports whether an address is one of the public ones.
func (n *NAT) HasPublic(address netip.Addr) bool {
	return slices.Contains(slices.Collect(maps.Values(n.Public)), address)
}

// OnlyIPv6BetweenClusters gives every node an IPv6 address, and drops all IPv4 between the nodes
// of different clusters, until the story ends. It returns the addresses by node.
func (l *Lab) OnlyIPv6BetweenClusters() map[string]netip.Addr {
	l.t.Helper()
	addresses, rules := map[string]netip.Addr{}, "type filter hook prerouting priority 0\n"
	for _, c := range l.Clusters() {
		for i, node := range c.Nodes() {
			address := netip.MustParseAddr(fmt.Sprintf("2001:2::%d:%d", c.number(), 11+i)) // RFC 5180's range for test networks
			host, prefix := c.StartHostTools(node.Name), netip.PrefixFrom(address, 64).String()
			host.MustExec("ip", "address", "add", prefix, "dev", "eth0", "nodad")
			l.Finally(func() { host.MustExec("ip", "address", "del", prefix, "dev", "eth0") })
			addresses[node.Name] = address
		}
		rules += fmt.Sprintf("ip saddr %s ip daddr %s drop\n", set(c.nodeAddresses()), c.foreignNodes())
	}
	l.filter("bridge", rules)
	return addresses
}

// NarrowUplink drops whatever the cluster's nodes send to other clusters' beyond a rate, until the story ends.
func (c *Cluster) NarrowUplink(kbps int) {
	c.lab.t.Helper()
	c.lab.filter("bridge", fmt.Sprintf(`type filter hook prerouting priority 0
		ip saddr %s ip daddr %s limit rate over %d bytes/second drop`, set(c.nodeAddresses()), c.foreignNodes(), kbps*1000/8))
}

// foreignNodes returns the set of all other clusters' nodes.
func (c *Cluster) foreignNodes() string {
	c.lab.t.Helper()
	var addresses []string
	for _, other := range c.Peers() {
		addresses = append(addresses, other.nodeAddresses()...)
	}
	return set(addresses)
}
