package router

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
)

const podPrefix = "pod"

// nextHop is the router's address as every pod sees it. It is link-local, so it takes nothing from a slice.
var nextHop = netip.MustParseAddr("169.254.77.1")

// linkName names the router's end of the pod's veth. The pod's sandbox is part
// of it, so a link that exists leads to the right namespace.
func (p Pod) linkName() string { return podPrefix + kube.Digest(p.UID, p.Netns) }

// links returns the router's interfaces by name.
func (r *Router) links() (map[string]netlink.Link, error) {
	list, err := r.netlink.LinkList()
	if err != nil {
		return nil, fmt.Errorf("list the router's links: %w", err)
	}
	links := map[string]netlink.Link{}
	for _, link := range list {
		links[link.Attrs().Name] = link
	}
	return links, nil
}

// setPods adds and removes veths, and keeps links in step.
func (r *Router) setPods(links map[string]netlink.Link, want State) (attached map[string]bool, err error) {
	wanted := map[string]bool{}
	for _, pod := range want.Pods {
		wanted[pod.linkName()] = true
	}
	var errs []error
	for name, link := range links {
		if strings.HasPrefix(name, podPrefix) && !wanted[name] {
			if err := r.netlink.LinkDel(link); err != nil && !errors.Is(err, unix.ENODEV) {
				errs = append(errs, fmt.Errorf("detach %s: %w", name, err))
			}
			delete(links, name)
		}
	}
	attached = map[string]bool{}
	for _, pod := range want.Pods {
		switch err := r.attach(links, pod, want.MTU); {
		case err == nil:
			attached[pod.UID] = true
		case !errors.Is(err, fs.ErrNotExist): // a sandbox may end at any time
			errs = append(errs, fmt.Errorf("attach pod %s: %w", pod.UID, err))
		}
	}
	return attached, errors.Join(errs...)
}

// attach gives a pod its interface. The link's alias, set last, records what
// the pod's side holds, so that a pass with nothing to do enters no pod.
func (r *Router) attach(links map[string]netlink.Link, pod Pod, mtu int) error {
	name, done := pod.linkName(), kube.Digest(fmt.Sprint(pod.Addresses, mtu))
	link, exists := links[name]
	if exists && link.Attrs().Alias == done {
		return nil
	}
	ns, err := OpenNamespace(pod.Netns)
	if err != nil {
		return err
	}
	defer ns.Close()
	inside, err := netlink.NewHandleAt(ns.handle, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer inside.Close()

	if !exists {
		attrs := netlink.NewLinkAttrs()
		attrs.Name = name
		veth := netlink.NewVeth(attrs)
		veth.PeerName, veth.PeerNamespace = v1alpha1.SliceInterface, netlink.NsFd(ns.handle)
		if err := r.netlink.LinkAdd(veth); err != nil {
			return fmt.Errorf("add %s: %w", v1alpha1.SliceInterface, err)
		}
		link, links[name] = veth, veth
	}
	if err := errors.Join(r.netlink.LinkSetMTU(link, mtu), r.netlink.LinkSetUp(link)); err != nil {
		return err
	}
	if err := configurePod(inside, pod.Addresses, mtu); err != nil {
		return err
	}
	return r.netlink.LinkSetAlias(link, done)
}

// configurePod gives slice0 an address and a route for each slice.
func configurePod(inside *netlink.Handle, addresses []Address, mtu int) error {
	link, err := inside.LinkByName(v1alpha1.SliceInterface)
	if err != nil {
		return err
	}
	if err := errors.Join(inside.LinkSetMTU(link, mtu), inside.LinkSetUp(link)); err != nil {
		return err
	}
	index := link.Attrs().Index
	routes := map[netip.Prefix]route{ipam.Single(nextHop): {link: index}}
	for _, a := range addresses {
		if err := inside.AddrReplace(link, &netlink.Addr{IPNet: ipam.IPNet(ipam.Single(a.Addr))}); err != nil {
			return fmt.Errorf("add address %s: %w", a.Addr, err)
		}
		routes[a.Subnet] = route{link: index, via: nextHop, source: a.Addr}
	}
	have, err := inside.AddrList(link, netlink.FAMILY_V4)
	if err != nil {
		return err
	}
	for _, old := range have {
		if !slices.ContainsFunc(addresses, func(a Address) bool { return a.Addr == ipam.FromIP(old.IP) }) {
			if err := inside.AddrDel(link, &old); err != nil {
				return fmt.Errorf("remove address %s: %w", old.IP, err)
			}
		}
	}
	return syncRoutes(inside, link, routes)
}
