package tunnel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/internal/node/router"
)

// checkEvery is how often a kernel's device is looked for.
const checkEvery = time.Second

var errNoKernel = errors.New("the kernel has no WireGuard")

// runInKernel makes a device of the kernel's. That outlives this process, so replacing it cuts no traffic.
// If the device goes, so may the router have, and it is for the next process to open the new one.
func runInKernel(ctx context.Context, ns router.Namespace, name string, mtu int) error {
	if err := setKernelDevice(ns, name, mtu); err != nil {
		return err
	}
	log.FromContext(ctx).Info("The kernel carries the packets", "device", name)
	for tick := time.Tick(checkEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
			if err := onKernelDevice(ns, name, netlink.LinkSetUp); errors.Is(err, errNoKernelDevice) {
				return fmt.Errorf("device %s was removed", name)
			} else if err != nil {
				return fmt.Errorf("check %s: %w", name, err)
			}
		}
	}
}

func setKernelDevice(ns router.Namespace, name string, mtu int) error {
	// The request is made from outside the router, because the device's socket stays where it came from.
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.Namespace = name, mtu, netlink.NsFd(ns.Fd())
	err := netlink.LinkAdd(&netlink.Wireguard{LinkAttrs: attrs})
	if errors.Is(err, unix.EOPNOTSUPP) {
		return errNoKernel
	} else if err != nil && !errors.Is(err, unix.EEXIST) {
		return fmt.Errorf("make %s: %w", name, err)
	}
	err = onKernelDevice(ns, name, func(link netlink.Link) error {
		return errors.Join(netlink.LinkSetMTU(link, mtu), netlink.LinkSetUp(link))
	})
	if errors.Is(err, errNoKernelDevice) {
		return fmt.Errorf("another device is called %s; if it is that of an older tunnel, it goes when that ends", name)
	} else if err != nil {
		return fmt.Errorf("bring up %s: %w", name, err)
	}
	return nil
}

// removeKernelDevice frees the name and the port of a device that an earlier process left.
func removeKernelDevice(ns router.Namespace, name string) error {
	if err := onKernelDevice(ns, name, netlink.LinkDel); err != nil && !errors.Is(err, errNoKernelDevice) {
		return fmt.Errorf("remove the kernel's %s: %w", name, err)
	}
	return nil
}

var errNoKernelDevice = errors.New("no such device of the kernel's")

// onKernelDevice calls f inside the router.
func onKernelDevice(ns router.Namespace, name string, f func(netlink.Link) error) error {
	return ns.Do(func() error {
		link, err := netlink.LinkByName(name)
		if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing || err == nil && link.Type() != "wireguard" {
			return errNoKernelDevice
		} else if err != nil {
			return err
		}
		return f(link)
	})
}
