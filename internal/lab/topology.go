//go:build linux

package lab

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// DefaultClusters is the lab that the demo and the tests use.
const DefaultClusters = "east:2,west:2,north:1"

// Names on the lab's network.
const (
	// Bridge joins every machine. Under `lab exec`, a capture on it sees all that passes between them.
	Bridge = "lab0"
	// Zone is the DNS zone that the lab's BIND serves.
	Zone = "example.test"
	// Registry is the lab's image registry, as `lab exec` sees it. Nodes pull
	// every image from it, whatever registry the image names.
	Registry = "localhost:5000"
	// Project is the project that every cluster joins.
	Project = "demo"

	registryPort = 5000
	azurePort    = 5443
	dnsMachine   = "dns"
)

// The address plan, in the range that RFC 2544 sets aside for test networks.
// Cluster number c has its control plane at 198.18.c.1, its nodes from
// 198.18.c.11, and its load balancers in 198.19.c.0/24.
var (
	router   = netip.MustParsePrefix("198.18.0.1/16")
	resolver = netip.MustParseAddr("198.18.0.53")

	// These are the same in every cluster, on purpose.
	podRange     = netip.MustParsePrefix("10.244.0.0/16")
	serviceRange = netip.MustParsePrefix("10.96.0.0/16")
	clusterAPI   = netip.MustParseAddr("10.96.0.1")
	clusterDNS   = netip.MustParseAddr("10.96.0.10")
)

const maxClusters, maxNodes = 32, 32

// A topology is the lab's clusters. The first is the hub.
type topology []cluster

type cluster struct {
	Name   string
	Number byte // from 1
	Nodes  []node
	NRI    bool
}

type node struct {
	Name    string
	Address netip.Addr
	Pods    netip.Prefix
}

// A machine's name is also its port's on the bridge, so it has at most 15 characters.
var clusterName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,10}[a-z0-9])?$`)

// parseTopology reads a list such as east:2,west. A cluster has one node by default.
func parseTopology(text string) (topology, error) {
	items := strings.Split(text, ",")
	if len(items) > maxClusters {
		return nil, fmt.Errorf("%d clusters are too many; the lab has addresses for %d", len(items), maxClusters)
	}
	var t topology
	taken := map[string]bool{dnsMachine: true}
	for i, item := range items {
		name, count, hasCount := strings.Cut(strings.TrimSpace(item), ":")
		if !clusterName.MatchString(name) {
			return nil, fmt.Errorf("%q cannot name a cluster; use up to 12 lower-case letters, digits and hyphens, as in %s", name, DefaultClusters)
		}
		size := 1
		if hasCount {
			var err error
			if size, err = strconv.Atoi(count); err != nil || size < 1 || size > maxNodes {
				return nil, fmt.Errorf("cluster %s cannot have %q nodes; give a number from 1 to %d", name, count, maxNodes)
			}
		}
		c := newCluster(name, byte(i+1), size)
		// Skein attaches pods another way without NRI, so a full lab has both kinds.
		c.NRI = len(items) < 3 || i < len(items)-1
		for _, n := range append(c.machines(), name) {
			if taken[n] {
				return nil, fmt.Errorf("the name %s would be used twice; rename cluster %s", n, name)
			}
			taken[n] = true
		}
		t = append(t, c)
	}
	return t, nil
}

func newCluster(name string, number byte, size int) cluster {
	c := cluster{Name: name, Number: number}
	for n := byte(1); int(n) <= size; n++ {
		c.Nodes = append(c.Nodes, node{
			Name:    fmt.Sprintf("%s-%d", name, n),
			Address: netip.AddrFrom4([4]byte{198, 18, number, 10 + n}),
			Pods:    netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 244, n, 0}), 24),
		})
	}
	return c
}

func (t topology) String() string {
	items := make([]string, len(t))
	for i, c := range t {
		items[i] = fmt.Sprintf("%s:%d", c.Name, len(c.Nodes))
	}
	return strings.Join(items, ",")
}

func (t topology) nodeCount() (n int) {
	for _, c := range t {
		n += len(c.Nodes)
	}
	return n
}

// stages returns the machines that a name stands for, in groups that power on
// one after the other.
func (t topology) stages(name string) ([][]string, error) {
	var known []string
	for _, c := range t {
		if name == c.Name {
			return [][]string{c.machines()[:1], c.machines()[1:]}, nil
		}
		known = append(append(known, c.Name), c.machines()...)
	}
	known = append(known, dnsMachine)
	for _, m := range known {
		if name == m {
			return [][]string{{m}}, nil
		}
	}
	return nil, fmt.Errorf("the lab has nothing called %q; choose from %s", name, strings.Join(known, ", "))
}

// controlPlane names the machine that runs the API server. It is not a node,
// as in a managed cluster, so any node can fail and leave the API up.
func (c cluster) controlPlane() string { return c.Name + "-cp" }

// machines names the control plane, then the nodes.
func (c cluster) machines() []string {
	names := []string{c.controlPlane()}
	for _, n := range c.Nodes {
		names = append(names, n.Name)
	}
	return names
}

func (c cluster) apiAddress() netip.Addr { return netip.AddrFrom4([4]byte{198, 18, c.Number, 1}) }

func (c cluster) apiURL() string { return fmt.Sprintf("https://%s:6443", c.apiAddress()) }

func (c cluster) loadBalancers() netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 19, c.Number, 0}), 24)
}
