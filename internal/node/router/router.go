// Package router owns a node's router: a network namespace, pinned on the host
// so that it outlives the agent, that joins pods' slice0 interfaces to the
// tunnels. It changes nothing in the host's own namespace.
//
// What always holds: a pod sends only from its own address and only within its
// slice, and only open ports accept connections.
//
// Read router.go first; ruleset.go has the packet rules.
package router

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/knftables"

	"github.com/skein-project/skein/api/v1alpha1"
)

// State is everything that a router does.
type State struct {
	// MTU is that of each pod's slice0.
	MTU int
	// Slices are the subnets; a packet must stay inside one.
	Slices []netip.Prefix
	Pods   []Pod
	// Open lists the ports of this node's pods that accept connections.
	Open     []Port
	Services []Service
	// Routes maps each prefix that is elsewhere to the lane that leads there.
	Routes map[netip.Prefix]v1alpha1.Lane
}

// Pod is a pod of this node that is in one slice or more.
type Pod struct {
	UID string
	// Netns is the path of its network namespace.
	Netns     string
	Addresses []Address
}

// Address is a pod's place in one slice.
type Address struct {
	Addr   netip.Addr
	Subnet netip.Prefix
}

// Port is a transport address.
type Port struct {
	netip.AddrPort
	Protocol corev1.Protocol
}

// Service translates a port to one of its endpoints, chosen for each connection.
type Service struct {
	Port      Port
	Endpoints []netip.AddrPort
	// Inbound makes it translate packets from other nodes too. Otherwise each
	// node translates only for its own pods.
	Inbound bool
}

// Router sets one router's state. It is not safe for concurrent use.
type Router struct {
	ns      Namespace
	netlink *netlink.Handle
	nft     knftables.Interface
	// loaded is the ruleset in the kernel, or nil if that is not known.
	loaded *ruleset
	// udp is the UDP services whose flows are known to be right, or nil.
	udp map[netip.AddrPort][]netip.AddrPort
}

// Open returns the router pinned at path, and makes it if there is none.
// It leaves an existing router's rules, links and routes as they are.
func Open(path string) (*Router, error) {
	ns, err := pin(path)
	if err != nil {
		return nil, fmt.Errorf("make the router at %s: %w", path, err)
	}
	r := &Router{ns: ns}
	if r.netlink, err = netlink.NewHandleAt(ns.handle, unix.NETLINK_ROUTE, unix.NETLINK_NETFILTER); err != nil {
		return nil, errors.Join(fmt.Errorf("open the router: %w", err), ns.Close())
	}
	err = ns.Do(func() (err error) {
		if r.nft, err = knftables.New(knftables.IPv4Family, "skein"); err != nil {
			return fmt.Errorf("the kernel must have nftables: %w", err)
		}
		return r.prepare()
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the router: %w", err), r.Close())
	}
	return r, nil
}

// Close lets go of the router, which goes on forwarding.
func (r *Router) Close() error {
	r.netlink.Close()
	return r.ns.Close()
}

// Set makes the router match want, touches only what differs, and returns the
// UIDs of the pods that are attached. A pod that cannot be attached holds up no
// other. After an error, call it again.
func (r *Router) Set(ctx context.Context, want State) (attached map[string]bool, err error) {
	// Filters go first, so that no new route is ever open.
	if err := r.setRules(ctx, newRuleset(want)); err != nil {
		return nil, fmt.Errorf("set filters: %w", err)
	}
	links, err := r.links()
	if err != nil {
		return nil, err
	}
	attached, podErr := r.setPods(links, want)
	return attached, errors.Join(podErr, r.setRoutes(links, want), r.forgetStaleFlows(want))
}
