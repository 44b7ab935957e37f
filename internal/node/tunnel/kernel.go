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

// checkEvery is how often a kernel's device is put back, if it has gone.
const checkEvery = 5 * time.Second

var errNoKernel = errors.New("the kernel has no WireGuard")

// runInKernel keeps a device of the kernel's. That outlives this process, so replacing it cuts no traffic.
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
			if err := setKernelDevice(ns, name, mtu); err != nil {
				return err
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
	return ns.Do(func() error {
		link, err := netlink.LinkByName(name)
		if err != nil {
			return fmt.Errorf("find %s: %w", name, err)
		}
		if link.Type() != "wireguard" {
			return fmt.Errorf("%s is still another process's; it goes when that ends", name)
		}
		return errors.Join(netlink.LinkSetMTU(link, mtu), netlink.LinkSetUp(link))
	})
}
