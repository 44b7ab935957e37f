package router

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Remove takes away the router pinned at path, if there is one, and with it every pod's slice0.
func Remove(path string) error {
	ns, err := OpenNamespace(path)
	if err == nil {
		defer ns.Close()
		// The namespace lasts for as long as any process has it open, so its links cannot be left to go with it.
		if err = ns.Do(removeLinks); err == nil {
			err = unix.Unmount(path, unix.MNT_DETACH)
		}
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.Remove(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove the router at %s: %w", path, err)
	}
	return nil
}

func removeLinks() error {
	links, err := netlink.LinkList()
	for _, link := range links {
		if slices.Contains([]string{"veth", "tuntap", "wireguard"}, link.Type()) {
			if failure := netlink.LinkDel(link); !errors.Is(failure, unix.ENODEV) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
