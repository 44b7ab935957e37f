package router

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Path is where a node's router is pinned, so that `ip netns exec skein-router` enters it.
const Path = "/run/netns/skein-router"

// Namespace is an open network namespace.
type Namespace struct{ handle netns.NsHandle }

// OpenNamespace opens the namespace pinned at path. If none is, the error is fs.ErrNotExist.
func OpenNamespace(path string) (Namespace, error) {
	handle, err := netns.GetFromPath(path)
	if err != nil {
		return Namespace{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(handle), &stat); err != nil || stat.Type != unix.NSFS_MAGIC {
		// The file exists a moment before the mount, and a moment after it.
		return Namespace{}, errors.Join(&fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}, handle.Close())
	}
	return Namespace{handle}, nil
}

// Close closes the handle. A pinned namespace lives on.
func (n Namespace) Close() error { return n.handle.Close() }

// Fd returns the namespace's file descriptor, which is good until Close.
func (n Namespace) Fd() int { return int(n.handle) }

// Do calls f inside the namespace. Sockets that f opens and programs that it
// starts stay there; goroutines that it starts run outside.
func (n Namespace) Do(f func() error) error {
	return onOwnThread(func() error {
		if err := netns.Set(n.handle); err != nil {
			return fmt.Errorf("enter network namespace: %w", err)
		}
		return f()
	})
}

// onOwnThread calls f on a thread that may change its network namespace, and then puts the thread back.
func onOwnThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		home, err := netns.Get()
		if err == nil {
			defer home.Close()
			err = f()
			if netns.Set(home) == nil {
				runtime.UnlockOSThread() // otherwise the thread ends with the goroutine
			}
		}
		done <- err
	}()
	return <-done
}

// pin opens the namespace at path, after making it if need be.
func pin(path string) (Namespace, error) {
	if ns, err := OpenNamespace(path); !errors.Is(err, fs.ErrNotExist) {
		return ns, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Namespace{}, err
	}
	if err := os.WriteFile(path, nil, 0o444); err != nil {
		return Namespace{}, err
	}
	err := onOwnThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("unshare, which needs a privileged container: %w", err)
		}
		return unix.Mount("/proc/thread-self/ns/net", path, "", unix.MS_BIND, "")
	})
	if err != nil {
		return Namespace{}, err
	}
	return OpenNamespace(path)
}

// prepare makes the calling thread's namespace a router.
func (r *Router) prepare() error {
	err := setSysctls(map[string]string{
		"ipv4/ip_forward": "1",
		// A reply may come by the other lane; the ruleset checks sources instead.
		"ipv4/conf/all/rp_filter":     "0",
		"ipv4/conf/default/rp_filter": "0",
		// Pods must be answered for the next hop, which is on lo.
		"ipv4/conf/all/arp_ignore":     "0",
		"ipv4/conf/default/arp_ignore": "0",
		// Transit leaves by the device it came in on.
		"ipv4/conf/all/send_redirects":     "0",
		"ipv4/conf/default/send_redirects": "0",
		// Every refusal and every "fragmentation needed" must reach its pod.
		"ipv4/icmp_ratemask": "0",
		// The answer to a probe takes its mark, which names a lane.
		"ipv4/fwmark_reflect": "1",
		// The ruleset is IPv4 only.
		"ipv6/conf/default/disable_ipv6": "1",
	})
	if err != nil {
		return err
	}
	lo, err := r.netlink.LinkByName(loopback)
	if err != nil {
		return err
	}
	return errors.Join(r.netlink.LinkSetUp(lo), r.addLaneRules())
}

// setSysctls sets those of the calling thread's namespace that this kernel has.
func setSysctls(values map[string]string) error {
	for name, value := range values {
		if err := os.WriteFile("/proc/sys/net/"+name, []byte(value), 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
