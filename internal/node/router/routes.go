package router

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/ipam"
)

const loopback = "lo"

// route is where a prefix goes. With no via, the prefix is on the link.
type route struct {
	link, mtu   int
	via, source netip.Addr
}

// setRoutes sets the main table. It leaves out routes whose link is missing: a later pass adds them.
func (r *Router) setRoutes(links map[string]netlink.Link, pods []podLink, want State) error {
	routes := map[netip.Prefix]route{}
	for _, slice := range want.Slices {
		// What has no better route must still reach the forward hook, to be refused there.
		routes[slice.Subnet] = route{link: links[loopback].Attrs().Index}
	}
	for _, pod := range pods {
		if link, ok := links[pod.name]; ok {
			for _, a := range pod.Addresses {
				// The source is that of ICMP errors, and must be one that the pod routes to slice0.
				routes[ipam.Single(a.Addr)] = route{link: link.Attrs().Index, source: nextHop}
			}
		}
	}
	return syncRoutes(r.netlink, unix.RT_TABLE_MAIN, nil, routes)
}

// routedLinks returns the name of the pod's link to which each address is routed now.
func (r *Router) routedLinks(links map[string]netlink.Link) (map[netip.Addr]string, error) {
	routes, err := r.netlink.RouteList(nil, netlink.FAMILY_V4)
	if err != nil {
		return nil, fmt.Errorf("list routes: %w", err)
	}
	names := map[int]string{}
	for name, link := range links {
		names[link.Attrs().Index] = name
	}
	routed := map[netip.Addr]string{}
	for _, route := range routes {
		if name := names[route.LinkIndex]; strings.HasPrefix(name, podPrefix) {
			routed[ipam.FromIPNet(route.Dst).Addr()] = name
		}
	}
	return routed, nil
}

func (r *Router) setOwnAddresses(lo netlink.Link, own []netip.Addr) error {
	_, err := syncAddresses(r.netlink, lo, append([]netip.Addr{nextHop}, own...))
	return err
}

// syncAddresses makes a link's addresses match want, and reports whether it added any.
func syncAddresses(h *netlink.Handle, link netlink.Link, want []netip.Addr) (added bool, err error) {
	list, err := h.AddrList(link, netlink.FAMILY_V4)
	if err != nil {
		return false, fmt.Errorf("list addresses: %w", err)
	}
	held := func(addr netip.Addr) bool {
		return slices.ContainsFunc(list, func(a netlink.Addr) bool { return ipam.FromIPNet(a.IPNet) == ipam.Single(addr) })
	}
	for _, addr := range want { // first, because a link that loses its last address loses its routes
		if held(addr) {
			continue
		}
		if err := h.AddrReplace(link, &netlink.Addr{IPNet: ipam.IPNet(ipam.Single(addr))}); err != nil {
			return added, fmt.Errorf("add address %s: %w", addr, err)
		}
		added = true
	}
	for _, old := range list {
		if prefix := ipam.FromIPNet(old.IPNet); old.IP.IsLoopback() || prefix.IsSingleIP() && slices.Contains(want, prefix.Addr()) {
			continue
		}
		if err := h.AddrDel(link, &old); err != nil {
			return added, fmt.Errorf("remove address %s: %w", old.IP, err)
		}
	}
	return added, nil
}

// syncRoutes makes a table's routes over one link, or over all if it is nil, match want.
func syncRoutes(h *netlink.Handle, table int, only netlink.Link, want map[netip.Prefix]route) error {
	filter, fields := &netlink.Route{Table: table}, netlink.RT_FILTER_TABLE
	if only != nil {
		filter.LinkIndex, fields = only.Attrs().Index, fields|netlink.RT_FILTER_OIF
	}
	list, err := h.RouteListFiltered(netlink.FAMILY_V4, filter, fields)
	if err != nil {
		return fmt.Errorf("list routes: %w", err)
	}
	var errs []error
	have := map[netip.Prefix]route{}
	for _, old := range list {
		prefix := ipam.FromIPNet(old.Dst)
		have[prefix] = route{old.LinkIndex, old.MTU, ipam.FromIP(old.Gw), ipam.FromIP(old.Src)}
		if _, ok := want[prefix]; !ok {
			if err := h.RouteDel(&old); err != nil && !errors.Is(err, unix.ESRCH) {
				errs = append(errs, fmt.Errorf("remove the route to %s: %w", prefix, err))
			}
		}
	}
	// A route by way of a next hop needs the route to that hop.
	for _, direct := range []bool{true, false} {
		for prefix, to := range want {
			if to.via.IsValid() == direct || have[prefix] == to {
				continue
			}
			next := &netlink.Route{Table: table, Dst: ipam.IPNet(prefix), LinkIndex: to.link, MTU: to.mtu, Gw: to.via.AsSlice(), Src: to.source.AsSlice()}
			if direct {
				next.Scope = netlink.SCOPE_LINK
			}
			if err := h.RouteReplace(next); err != nil {
				errs = append(errs, fmt.Errorf("add the route to %s: %w", prefix, err))
			}
		}
	}
	return errors.Join(errs...)
}
