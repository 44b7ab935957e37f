//go:build linux

package machine

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
)

func setUpNetwork(spec Spec) error {
	if err := BecomeRouter(); err != nil {
		return err
	}
	link, err := netlink.LinkByName(Interface)
	if err != nil {
		return fmt.Errorf("find %s: %w", Interface, err)
	}
	if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: IPNet(spec.Address)}); err != nil {
		return fmt.Errorf("add address %s: %w", spec.Address, err)
	}
	if err := netlink.LinkSetUp(link); err != nil {
		return fmt.Errorf("bring %s up: %w", Interface, err)
	}
	for _, r := range spec.Routes {
		if err := netlink.RouteAdd(&netlink.Route{Dst: IPNet(r.To), Gw: r.Via.AsSlice()}); err != nil {
			return fmt.Errorf("route %s via %s: %w", r.To, r.Via, err)
		}
	}
	return nil
}

// BecomeRouter readies a new network namespace to forward packets. Such a
// namespace starts with the host's IPv4 settings, so it sets all that matter.
func BecomeRouter() error {
	for _, s := range [][2]string{
		{"ip_forward", "1"},
		{"conf/all/send_redirects", "0"},
		{"conf/default/send_redirects", "0"},
		{"conf/all/rp_filter", "0"},
		{"conf/default/rp_filter", "0"},
	} {
		if err := os.WriteFile("/proc/sys/net/ipv4/"+s[0], []byte(s[1]), 0o644); err != nil {
			return err
		}
	}
	lo, err := netlink.LinkByName("lo")
	if err == nil {
		err = netlink.LinkSetUp(lo)
	}
	if err != nil {
		return fmt.Errorf("bring lo up: %w", err)
	}
	return nil
}

// IPNet converts a prefix for netlink.
func IPNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}
