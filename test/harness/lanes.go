//go:build e2e || stories || bench

package harness

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// GatewayNode returns the gateway of lane 0, which carries the traffic to other clusters while it works.
func (c *Cluster) GatewayNode() string {
	c.lab.t.Helper()
	return c.GatewayNodes()[0]
}

// OtherNode returns a node that is not the gateway of lane 0. The cluster must have two.
func (c *Cluster) OtherNode() string {
	c.lab.t.Helper()
	gateway := c.GatewayNode()
	return slices.DeleteFunc(c.Nodes(), func(n corev1.Node) bool { return n.Name == gateway })[0].Name
}

// GatewayNodes returns each lane's gateway, once neither lane is being changed.
func (c *Cluster) GatewayNodes() [v1alpha1.Lanes]string {
	c.lab.t.Helper()
	index := orders()
	c.AwaitObject(index, "to have both lanes in use", func() bool { return !slices.Contains(lanesInUse(index), "") })
	return [v1alpha1.Lanes]string(lanesInUse(index))
}

// AwaitLanesOn waits until both lanes are in use, with these gateways.
func (c *Cluster) AwaitLanesOn(nodes ...string) {
	c.lab.t.Helper()
	index := orders()
	c.AwaitObject(index, fmt.Sprint("to have its lanes on ", nodes), func() bool { return slices.Equal(lanesInUse(index), nodes) })
}

// AwaitLaneChange waits until a lane is being moved or given new keys.
func (c *Cluster) AwaitLaneChange() {
	c.lab.t.Helper()
	index := orders()
	c.AwaitObject(index, "to change a lane", func() bool { return slices.Contains(lanesInUse(index), "") })
}

// lanesInUse returns each lane's gateway, or "" for a lane that has none or is being changed.
func lanesInUse(index *v1alpha1.WorkerOrders) []string {
	nodes := make([]string, v1alpha1.Lanes)
	for _, gateway := range index.Status.GatewayNodes {
		if gateway.Phase == "" {
			nodes[gateway.Lane] = gateway.Node
		}
	}
	return nodes
}

// AwaitPaths waits until the lanes to a peer are in these states, and returns the tunnel.
func (c *Cluster) AwaitPaths(peer *Cluster, want ...v1alpha1.PathState) *v1alpha1.WorkerSliceGateway {
	c.lab.t.Helper()
	tunnel := Tunnel(peer.Context)
	c.AwaitObject(tunnel, fmt.Sprint("to have the lanes ", want), func() bool { return slices.Equal(pathStates(tunnel), want) })
	return tunnel
}

func pathStates(tunnel *v1alpha1.WorkerSliceGateway) []v1alpha1.PathState {
	states := make([]v1alpha1.PathState, v1alpha1.Lanes)
	for _, lane := range tunnel.Status.Lanes {
		states[lane.Lane] = lane.State
	}
	return states
}

// lanesAtRest fails unless the lanes are in use, on as many nodes as they can be, and up to every peer.
func (c *Cluster) lanesAtRest() error {
	index, nodes := orders(), &corev1.NodeList{}
	if err := errors.Join(c.Reload(index), c.List(c.lab.ctx, nodes)); err != nil {
		return err
	}
	if on := lanesInUse(index); slices.Contains(on, "") || len(nodes.Items) > 1 && on[0] == on[1] {
		return fmt.Errorf("the lanes in use are on %q. %s", on, index.Status.LaneWait)
	}
	for _, peer := range c.Peers() {
		tunnel := Tunnel(peer.Context)
		if err := c.Ready(c.lab.ctx, tunnel); err != nil {
			return err
		}
		if states := pathStates(tunnel); states[0] != v1alpha1.PathUp || states[1] != v1alpha1.PathUp {
			return fmt.Errorf("the lanes to %s are %q", peer.Context, states)
		}
	}
	return nil
}

// SetGateway sets some fields of the Cluster's spec.gateway, in YAML, until the story ends.
func (c *Cluster) SetGateway(fields string) {
	c.lab.t.Helper()
	c.lab.Finally(func() { c.lab.East.Edit(Registration(c.Context), "spec: {gateway: null}") })
	c.lab.East.Edit(Registration(c.Context), "spec: {gateway: {"+fields+"}}")
}

// SetExternalAddresses annotates each of the cluster's nodes with its address, until the story ends.
func (c *Cluster) SetExternalAddresses(byNode map[string]netip.Addr) {
	c.lab.t.Helper()
	const patch = "metadata: {annotations: {" + v1alpha1.AnnotationExternalAddress + ": %s}}"
	for _, node := range c.Nodes() {
		c.lab.Finally(func() { c.Edit(&node, fmt.Sprintf(patch, "null")) })
		c.Edit(&node, fmt.Sprintf(patch, strconv.Quote(byNode[node.Name].String())))
	}
}

// TunnelAddresses returns where other clusters send the cluster's WireGuard packets, for each lane that is open to them.
func (c *Cluster) TunnelAddresses() (addresses []netip.Addr) {
	c.lab.t.Helper()
	for _, gateway := range c.Member().Status.Gateways {
		if gateway.Endpoint != "" {
			addresses = append(addresses, netip.MustParseAddrPort(gateway.Endpoint).Addr())
		}
	}
	return addresses
}

// AwaitTunnelAddresses waits until those are exactly these.
func (c *Cluster) AwaitTunnelAddresses(want ...netip.Addr) {
	c.lab.t.Helper()
	c.lab.Await(fmt.Sprintf("the hub to have %s at %v", c.Context, want), func() error {
		if have := c.TunnelAddresses(); !slices.Equal(have, want) {
			return fmt.Errorf("it is at %v", have)
		}
		return nil
	})
}

// Keys returns the public keys of all the cluster's nodes, on both lanes.
func (c *Cluster) Keys() (keys []string) {
	c.lab.t.Helper()
	var nodes v1alpha1.SliceNodeList
	c.lab.Must(c.List(c.lab.ctx, &nodes))
	for _, node := range nodes.Items {
		for _, lane := range node.Spec.Lanes {
			keys = append(keys, lane.PublicKey)
		}
	}
	return keys
}
