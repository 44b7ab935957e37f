package router

import (
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	lanePrefix = "lane"
	// Each lane has a routing table, from laneTables up, for the packets that must keep to it.
	laneTables = 100
	// chosenTable is for all other packets.
	chosenTable = 110
)

// LaneName is the name of a lane's WireGuard device in the router.
func LaneName(lane v1alpha1.Lane) string { return fmt.Sprint(lanePrefix, lane) }

// LaneMark on a packet of the router's own sends it by that lane, or not at all.
// It is far above the marks that count a service's endpoints.
func LaneMark(lane v1alpha1.Lane) uint32 { return 1<<30 + uint32(lane) }

// Route is the way to a prefix that is elsewhere.
type Route struct {
	// MTUs has an entry for each lane that leads there: the MTU of the path, or 0 for the lane's own.
	MTUs map[v1alpha1.Lane]int
	// Lane is the one that this node's pods use. Transit keeps the lane that it came by.
	Lane v1alpha1.Lane
}

// addLaneRules puts the lanes' tables before the main one. A rule knows its device by name, so it outlasts it.
func (r *Router) addLaneRules() error {
	var errs []error
	add := func(priority, table int, match func(*netlink.Rule)) {
		rule := netlink.NewRule()
		rule.Family, rule.Priority, rule.Table = netlink.FAMILY_V4, priority, table
		match(rule)
		if err := r.netlink.RuleAdd(rule); err != nil && !errors.Is(err, unix.EEXIST) {
			errs = append(errs, fmt.Errorf("add a routing rule, which needs a kernel with CONFIG_IP_MULTIPLE_TABLES: %w", err))
		}
	}
	for lane := range v1alpha1.Lanes {
		table := laneTables + int(lane)
		add(10, table, func(rule *netlink.Rule) { rule.IifName = LaneName(lane) })
		add(20, table, func(rule *netlink.Rule) { rule.Mark = LaneMark(lane) })
		add(30, unix.RT_TABLE_UNSPEC, func(rule *netlink.Rule) { rule.Mark, rule.Type = LaneMark(lane), unix.FR_ACT_BLACKHOLE })
	}
	add(40, chosenTable, func(*netlink.Rule) {})
	return errors.Join(errs...)
}

// Steer makes the routes over the lanes match want. A prefix whose lane has no device takes another that leads there.
func (r *Router) Steer(want map[netip.Prefix]Route) error {
	var errs []error
	chosen := map[netip.Prefix]route{}
	tables := map[int]map[netip.Prefix]route{}
	for lane := range v1alpha1.Lanes {
		link, err := r.steering.LinkByName(LaneName(lane))
		if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing || err == nil && link.Attrs().Flags&net.FlagUp == 0 {
			continue // its routes went with it
		} else if err != nil {
			return fmt.Errorf("find %s: %w", LaneName(lane), err)
		}
		routes := map[netip.Prefix]route{}
		for prefix, to := range want {
			mtu, leads := to.MTUs[lane]
			if !leads {
				continue
			}
			routes[prefix] = route{link: link.Attrs().Index, mtu: mtu}
			if _, taken := chosen[prefix]; !taken || to.Lane == lane {
				chosen[prefix] = routes[prefix]
			}
		}
		tables[laneTables+int(lane)] = routes
	}
	errs = append(errs, syncRoutes(r.steering, chosenTable, nil, chosen)) // first, because traffic may be waiting for it
	for table, routes := range tables {
		errs = append(errs, syncRoutes(r.steering, table, nil, routes))
	}
	return errors.Join(errs...)
}
