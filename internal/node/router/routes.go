package router

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

const lanePrefix = "lane"

// LaneName is the name of a lane's WireGuard device in the router.
func LaneName(lane v1alpha1.Lane) string { return fmt.Sprint(lanePrefix, lane) }

// route is where a prefix goes. With no via, the prefix is on the link.
type route struct {
	link        int
	via, source netip.Addr
}

// setRoutes leaves out routes whose link is missing: a later pass adds them.
func (r *Router) setRoutes(links map[string]netlink.Link, want State) error {
	routes := map[netip.Prefix]route{}
	for prefix, lane := range want.Routes {
		if link, ok := links[LaneName(lane)]; ok {
			routes[prefix] = route{link: link.Attrs().Index}
		}
	}
	for _, pod := range want.Pods {
		if link, ok := links[pod.linkName()]; ok {
			for _, a := range pod.Addresses {
				routes[ipam.Single(a.Addr)] = route{link: link.Attrs().Index}
			}
		}
	}
	return syncRoutes(r.netlink, nil, routes)
}

// syncRoutes makes the routes over one link, or over all if it is nil, match want.
func syncRoutes(h *netlink.Handle, only netlink.Link, want map[netip.Prefix]route) error {
	list, err := h.RouteList(only, netlink.FAMILY_V4)
	if err != nil {
		return fmt.Errorf("list routes: %w", err)
	}
	var errs []error
	have := map[netip.Prefix]route{}
	for _, old := range list {
		prefix := ipam.FromIPNet(old.Dst)
		have[prefix] = route{old.LinkIndex, ipam.FromIP(old.Gw), ipam.FromIP(old.Src)}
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
			next := &netlink.Route{Dst: ipam.IPNet(prefix), LinkIndex: to.link, Gw: to.via.AsSlice(), Src: to.source.AsSlice()}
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
