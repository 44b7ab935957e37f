package router

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
)

const (
	podPrefix = "pod"
	// inspectEvery is how often the pods are entered, to undo what they have done to their interfaces.
	inspectEvery = 4 * time.Second
)

// nextHop is the router's address as every pod sees it. It is link-local, so it takes nothing from a slice.
var nextHop = netip.MustParseAddr("169.254.77.1")

// podLink is a running pod, and the name of the router's end of its veth.
type podLink struct {
	Pod
	name string
}

// podLinks picks the running pods. The sandbox is part of a link's name, so a link that exists leads to the right namespace.
func podLinks(pods []Pod, routed map[netip.Addr]string) (running []podLink) {
	for _, pod := range pods {
		if pod.Netns != "" {
			running = append(running, podLink{pod, podPrefix + kube.Digest(pod.UID, pod.Netns)})
		} else if name, ok := routed[pod.Addresses[0].Addr]; ok && pod.Obscure {
			running = append(running, podLink{pod, name})
		}
	}
	return running
}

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

// detachOthers removes the veths of all other pods, and keeps links in step.
func (r *Router) detachOthers(links map[string]netlink.Link, pods []podLink) error {
	wanted := map[string]bool{}
	for _, pod := range pods {
		wanted[pod.name] = true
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
	return errors.Join(errs...)
}

// addLinks gives each pod a veth, and keeps links in step.
func (r *Router) addLinks(links map[string]netlink.Link, pods []podLink, mtu int) error {
	var errs []error
	for _, pod := range pods {
		var err error
		if links[pod.name] == nil {
			err = r.addLink(links, pod)
		}
		if err == nil {
			err = raise(r.netlink, links[pod.name], mtu)
		}
		errs = append(errs, pod.failure(err))
	}
	return errors.Join(errs...)
}

func (r *Router) addLink(links map[string]netlink.Link, pod podLink) error {
	ns, err := OpenNamespace(pod.Netns)
	if err != nil {
		return err
	}
	defer ns.Close()
	attrs := netlink.NewLinkAttrs()
	attrs.Name = pod.name
	veth := netlink.NewVeth(attrs)
	veth.PeerName, veth.PeerNamespace = v1alpha1.SliceInterface, netlink.NsFd(ns.handle)
	if err := r.netlink.LinkAdd(veth); err != nil {
		return fmt.Errorf("add %s: %w", v1alpha1.SliceInterface, err)
	}
	links[pod.name] = veth
	return nil
}

// failure names the pod in an error. A sandbox may end at any time, which is no failure.
func (p Pod) failure(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENODEV) {
		return nil
	}
	return fmt.Errorf("attach pod %s: %w", p.UID, err)
}

// raise brings a link up with an MTU.
func raise(h *netlink.Handle, link netlink.Link, mtu int) error {
	if link.Attrs().MTU == mtu && link.Attrs().Flags&net.FlagUp != 0 {
		return nil
	}
	return errors.Join(h.LinkSetMTU(link, mtu), h.LinkSetUp(link))
}

// configurePods sets the pods' own sides. A link's alias, set last, records
// what that side holds, so that between inspections a pass enters only new pods.
func (r *Router) configurePods(links map[string]netlink.Link, pods []podLink, mtu int) (attached map[string]bool, err error) {
	inspect := time.Since(r.inspected) > inspectEvery
	if inspect {
		r.inspected = time.Now()
	}
	attached = map[string]bool{}
	var errs []error
	for _, pod := range pods {
		link, ok := links[pod.name]
		if !ok {
			continue
		}
		record := kube.Digest(fmt.Sprint(pod.Addresses, mtu))
		done := link.Attrs().Alias == record
		if pod.Obscure || done && !inspect {
			attached[pod.UID] = true
			continue
		}
		err := configurePod(pod.Pod, mtu, !done)
		if _, renamed := errors.AsType[netlink.LinkNotFoundError](err); renamed {
			err = errors.Join(fmt.Errorf("%s was renamed or moved, and will be made again", v1alpha1.SliceInterface), r.netlink.LinkDel(link))
		} else if err == nil && !done {
			// The router's end drops packets until the kernel notices its carrier, which
			// can take a second. Asking for the link makes a recent kernel notice now.
			if _, err = r.netlink.LinkByIndex(link.Attrs().Index); err == nil {
				err = r.netlink.LinkSetAlias(link, record)
			}
		}
		if err == nil {
			attached[pod.UID] = true
		}
		errs = append(errs, pod.failure(err))
	}
	return attached, errors.Join(errs...)
}

// configurePod gives slice0 an address and a route for each slice.
func configurePod(pod Pod, mtu int, first bool) error {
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
	link, err := inside.LinkByName(v1alpha1.SliceInterface)
	if err != nil {
		return err
	}
	if err := raise(inside, link, mtu); err != nil {
		return err
	}

	var addresses []netip.Addr
	index := link.Attrs().Index
	routes := map[netip.Prefix]route{ipam.Single(nextHop): {link: index}}
	for _, a := range pod.Addresses {
		addresses = append(addresses, a.Addr)
		routes[a.Subnet] = route{link: index, via: nextHop, source: a.Addr}
	}
	added, err := syncAddresses(inside, link, addresses)
	if err != nil {
		return err
	}
	if err := syncRoutes(inside, unix.RT_TABLE_MAIN, link, routes); err != nil || !first && !added {
		return err
	}
	return ns.Do(func() error { return resetStrays(pod.Addresses, destroySocket) })
}
