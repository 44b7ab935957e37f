//go:build linux

package machine

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// hostWideSysctls are those that a kubelet insists on, and that no namespace
// confines. It finds a plain file with the value that it wants over each.
var hostWideSysctls = map[string]string{
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
}

// enterRoot builds the machine's file system and makes it this process's root.
func enterRoot(spec Spec) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	root := filepath.Join(spec.Dir, "root")
	if err := MountOverlay(spec.Image, spec.Dir); err != nil {
		return err
	}
	if err := prepareVar(spec.HostPath("/var")); err != nil {
		return err
	}
	for _, m := range []struct {
		source, target, kind string
		flags                uintptr
		data                 string
	}{
		// containerd's overlays cannot have their upper directories on an overlay.
		{source: spec.HostPath("/var"), target: "var", flags: unix.MS_BIND},
		{source: spec.Programs, target: "usr/local/bin", flags: unix.MS_BIND},
		{source: "/dev", target: "dev", flags: unix.MS_BIND | unix.MS_REC},
		{source: "tmpfs", target: "dev/shm", kind: "tmpfs"},
		{source: "tmpfs", target: "run", kind: "tmpfs", data: "mode=755"},
		{source: "proc", target: "proc", kind: "proc"},
		{source: "sysfs", target: "sys", kind: "sysfs", flags: unix.MS_RDONLY},
	} {
		target := filepath.Join(root, m.target)
		if err := os.MkdirAll(target, 0o755); err != nil {
			return err
		}
		if err := mount(m.source, target, m.kind, m.flags, m.data); err != nil {
			return err
		}
	}
	if err := maskSysctls(root); err != nil {
		return err
	}
	if err := spec.Cgroup.Enter(root); err != nil {
		return err
	}
	if err := pivot(root); err != nil {
		return err
	}
	// Bidirectional volumes need shared mounts. These are shared with nothing outside.
	return mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

// MountOverlay mounts a writable view of image at dir/root, with its changes in dir/upper.
func MountOverlay(image, dir string) error {
	for _, name := range []string{"upper", "work", "root"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	// The image goes by descriptor, since a comma or colon in its path would split the options.
	lower, err := os.Open(image)
	if err != nil {
		return err
	}
	defer lower.Close()
	options := fmt.Sprintf("lowerdir=/proc/thread-self/fd/%d,upperdir=%[2]s/upper,workdir=%[2]s/work", lower.Fd(), dir)
	return mount("overlay", filepath.Join(dir, "root"), "overlay", 0, options)
}

func prepareVar(dir string) error {
	for _, name := range []string{"lib", "log", "tmp"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	if err := os.Symlink("/run", filepath.Join(dir, "run")); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}

func maskSysctls(root string) error {
	for name, value := range hostWideSysctls {
		mask, sysctl := filepath.Join(root, "run/sysctl", name), filepath.Join(root, "proc/sys", name)
		if _, err := os.Stat(sysctl); err != nil {
			continue // this kernel lacks it
		}
		if err := os.MkdirAll(filepath.Dir(mask), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(mask, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		if err := mount(mask, sysctl, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	return nil
}

// pivot stacks the old root on the new and detaches it: see pivot_root(2).
func pivot(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot to %s: %w", root, err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("detach the host's root: %w", err)
	}
	return os.Chdir("/")
}

func mount(source, target, kind string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, kind, flags, data); err != nil {
		return fmt.Errorf("mount %s at %s: %w", source, target, err)
	}
	return nil
}
