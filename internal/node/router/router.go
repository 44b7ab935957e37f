// Package router owns a node's router: a network namespace, pinned on the host
// so that it outlives the agent, that joins pods' slice0 interfaces to the
// tunnels. It changes nothing in the host's own namespace.
//
// What always holds: a pod sends only from its own address and only within its
// slice, only open ports accept connections, and nothing but other routers'
// probes reaches the router itself.
//
// Read router.go first; ruleset.go has the packet rules, and steer.go the lanes' routes.
package router

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/knftables"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// State is everything that a router does, but for choosing lanes; see [Router.Steer].
type State struct {
	// MTU is that of each pod's slice0.
	MTU int
	// Slices do not overlap, and a packet must stay inside one.
	Slices []Slice
	// System is the subnet of the system slice, and Own are the addresses in it at which the router answers probes.
	System netip.Prefix
	Own    []netip.Addr
	// Draining are those of Own whose answers carry [DrainingTOS].
	Draining []netip.Addr
	Pods     []Pod
	// Imports are by any name. No two may translate the same port.
	Imports map[string]Import
	// Elsewhere are the prefixes that other nodes and clusters hold. While one has no route, its packets
	// are dropped, so that connections can wait. Those to an address that nobody holds are refused.
	Elsewhere []netip.Prefix
}

// DrainingTOS is the class CS1. On the answer to a probe, it asks senders to prefer the other lane.
const DrainingTOS = 8 << 2

// Slice is one slice's addresses, and what is done to its packets.
type Slice struct {
	Subnet netip.Prefix
	// Blocks are this cluster's. Every block of a slice has the same size.
	Blocks []netip.Prefix
	// DSCP, if set, goes on what this node's pods send.
	DSCP v1alpha1.DSCPClass
	// Class, unless 0, is the handle of the traffic class for what goes to other clusters.
	Class uint32
}

// Import is all that one shared Service asks of a router.
type Import struct {
	Services []Service
	// Open lists the ports of this node's pods that accept connections from their whole slice.
	Open []Port
	// Limited maps those that accept only some blocks to those blocks, even where [Address.Open] is set.
	// A port that several imports share admits whom any does.
	Limited map[Port][]netip.Prefix
}

// Pod is a pod of this node that is in one slice or more.
type Pod struct {
	UID string
	// Netns is the path of its network namespace, or empty while it has none.
	// Listing a pod early puts its rules in place, which makes attaching it quick.
	Netns string
	// Obscure means that it has a namespace whose path is not known. It keeps the interface that it has.
	Obscure   bool
	Addresses []Address
}

// Address is a pod's place in one slice.
type Address struct {
	Addr   netip.Addr
	Subnet netip.Prefix
	// Open makes it accept every port and protocol.
	Open bool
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
	// Draining are endpoints that keep the flows they have, and get no more.
	Draining []netip.AddrPort
	// Affinity, unless 0, is how long after one connection a client's next goes to the same endpoint.
	Affinity time.Duration
	// Inbound makes it translate packets from other nodes too. Otherwise each
	// node translates only for its own pods.
	Inbound bool
}

// Router sets one router's state. Steer, Meters and the other methods may
// run beside each other, but none beside itself, and not Set beside SetImports.
type Router struct {
	ns Namespace
	// steering is a socket of its own, so that a long Set never delays a change of lane.
	netlink, steering *netlink.Handle
	nft               knftables.Interface
	// loaded is the table in the kernel, or nil if that is not known.
	loaded *table
	// parties are those whose connections the kernel may be tracking.
	parties parties
	// inspected is when the pods' own sides were last looked at.
	inspected time.Time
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
	if r.steering, err = netlink.NewHandleAt(ns.handle, unix.NETLINK_ROUTE); err != nil {
		r.netlink.Close()
		return nil, errors.Join(fmt.Errorf("open the router: %w", err), ns.Close())
	}
	err = ns.Do(func() (err error) {
		if r.nft, err = knftables.New(knftables.IPv4Family, tableName); err != nil {
			return fmt.Errorf("the kernel must have nftables: %w", err)
		}
		return r.prepare()
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the router: %w", err), r.Close())
	}
	return r, nil
}

// Namespace returns the router's namespace, which is open for as long as the router is.
func (r *Router) Namespace() Namespace { return r.ns }

// Close lets go of the router, which goes on forwarding.
func (r *Router) Close() error {
	r.netlink.Close()
	r.steering.Close()
	return r.ns.Close()
}

// Set makes the router match want, touches only what differs, and returns the
// UIDs of the pods that are attached. A pod that cannot be attached holds up no
// other. After an error, call it again.
func (r *Router) Set(ctx context.Context, want State) (attached map[string]bool, err error) {
	// Filters go first, so that no new route is ever open.
	if err := r.setRules(ctx, want); err != nil {
		return nil, fmt.Errorf("set filters: %w", err)
	}
	links, err := r.links()
	if err != nil {
		return nil, err
	}
	routed, err := r.routedLinks(links)
	if err != nil {
		return nil, err
	}
	pods := podLinks(want.Pods, routed)
	detachErr := r.detachOthers(links, pods)
	r.parties.setHolders(pods, ipam.Outermost(want.Elsewhere), routed)
	if err := r.forgetStaleFlows(); err != nil {
		return nil, errors.Join(detachErr, err)
	}
	// A pod gets its route last, so that the first packet it sends has a way back.
	linkErr := r.addLinks(links, pods, want.MTU)
	routeErr := errors.Join(r.setOwnAddresses(links[loopback], want.Own), r.setRoutes(links, pods, want))
	attached, podErr := r.configurePods(links, pods, want.MTU)
	return attached, errors.Join(detachErr, linkErr, routeErr, podErr)
}

// SetImports changes some imports of the last state, at a cost that does not grow with
// the others. An empty import is as good as none. After an error, call Set.
func (r *Router) SetImports(ctx context.Context, changed map[string]Import) error {
	if r.loaded == nil {
		return errors.New("the filters are not set")
	}
	if err := r.edit(ctx, r.loaded.base, changed); err != nil {
		return fmt.Errorf("set filters: %w", err)
	}
	return r.forgetStaleFlows()
}
