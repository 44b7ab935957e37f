//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/lab/machine"
)

// bridgeFor returns the bridge that a machine belongs on. One that is cut is on
// none. A cluster that is cut moves to a bridge of its own, where it goes on
// working: that is what tells a partition from a power cut.
func bridgeFor(c cluster, name string, cut map[string]bool) string {
	switch {
	case cut[name]:
		return ""
	case cut[c.Name]:
		return island(c)
	}
	return Bridge
}

func island(c cluster) string { return fmt.Sprintf("island%d", c.Number) }

// makeBridges sets up the supervisor's network namespace. It has no default route.
func makeBridges(t topology) error {
	if err := machine.BecomeRouter(); err != nil {
		return err
	}
	bridge, err := addBridge(Bridge, mac(router.Addr()))
	if err != nil {
		return err
	}
	if err := netlink.AddrAdd(bridge, &netlink.Addr{IPNet: machine.IPNet(router)}); err != nil {
		return fmt.Errorf("add address %s: %w", router, err)
	}
	for _, c := range t {
		if _, err := addBridge(island(c), nil); err != nil {
			return err
		}
		if err := deafen(island(c)); err != nil {
			return err
		}
	}
	// Where br_netfilter is loaded, it would send every frame through this namespace's firewall.
	if err := os.WriteFile("/proc/sys/net/bridge/bridge-nf-call-iptables", []byte("0"), 0o644); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func addBridge(name string, address net.HardwareAddr) (netlink.Link, error) {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.HardwareAddr, attrs.Flags = name, address, net.FlagUp
	bridge := &netlink.Bridge{LinkAttrs: attrs}
	if err := netlink.LinkAdd(bridge); err != nil {
		return nil, fmt.Errorf("add bridge %s: %w", name, err)
	}
	return bridge, nil
}

// mac follows from the IP address, so that neighbours' caches hold across a reboot.
func mac(addr netip.Addr) net.HardwareAddr { return append([]byte{0x02, 0}, addr.AsSlice()...) }

// addCable joins the machine whose first process is pid to a port that has its name.
func addCable(spec machine.Spec, pid int) error {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.Flags = spec.Name, net.FlagUp
	cable := netlink.NewVeth(attrs)
	cable.PeerName, cable.PeerHardwareAddr, cable.PeerNamespace = machine.Interface, mac(spec.Address.Addr()), netlink.NsPid(pid)
	if err := netlink.LinkAdd(cable); err != nil {
		return fmt.Errorf("add a veth pair for %s: %w", spec.Name, err)
	}
	return deafen(spec.Name)
}

// deafen keeps this namespace from hearing an island, or a port that is on no
// bridge. No route leads out through either, so a reverse-path check drops all.
func deafen(link string) error {
	return os.WriteFile("/proc/sys/net/ipv4/conf/"+link+"/rp_filter", []byte("1"), 0o644)
}

// findPort returns nil for the port of a machine that has crashed.
func findPort(name string) (netlink.Link, error) {
	port, err := netlink.LinkByName(name)
	if _, gone := errors.AsType[netlink.LinkNotFoundError](err); gone {
		return nil, nil
	}
	return port, err
}

func removeCable(name string) error {
	port, err := findPort(name)
	if port != nil {
		err = netlink.LinkDel(port)
	}
	if err != nil && !errors.Is(err, unix.ENODEV) {
		return fmt.Errorf("remove port %s: %w", name, err)
	}
	return nil
}

// plug puts a port on the named bridge, or on none. The machine keeps its carrier.
func plug(name, bridge string) error {
	port, err := findPort(name)
	if port == nil {
		return err
	}
	index := 0
	if bridge != "" {
		b, err := netlink.LinkByName(bridge)
		if err != nil {
			return fmt.Errorf("find bridge %s: %w", bridge, err)
		}
		index = b.Attrs().Index
	}
	if port.Attrs().MasterIndex == index {
		return nil
	}
	if err := netlink.LinkSetMasterByIndex(port, index); err != nil {
		return fmt.Errorf("move port %s: %w", name, err)
	}
	return nil
}

// setRoutes makes the routes into pool be exactly want: from an address to its next hop.
func setRoutes(pool netip.Prefix, want map[netip.Addr]netip.Addr) error {
	have, err := netlink.RouteList(nil, netlink.FAMILY_V4)
	if err != nil {
		return fmt.Errorf("list routes: %w", err)
	}
	missing := maps.Clone(want)
	for _, r := range have {
		to, _ := netip.AddrFromSlice(r.Dst.IP.To4())
		via, _ := netip.AddrFromSlice(r.Gw.To4())
		switch next, wanted := want[to]; {
		case wanted && next == via:
			delete(missing, to)
		case !wanted && pool.Contains(to):
			if err := netlink.RouteDel(&r); err != nil {
				return fmt.Errorf("remove the route to %s: %w", to, err)
			}
		}
	}
	for to, via := range missing {
		if err := netlink.RouteReplace(&netlink.Route{Dst: machine.IPNet(netip.PrefixFrom(to, 32)), Gw: via.AsSlice()}); err != nil {
			return fmt.Errorf("route %s via %s: %w", to, via, err)
		}
	}
	return nil
}
