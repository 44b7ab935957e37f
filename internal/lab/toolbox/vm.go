package toolbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/skein-project/skein/internal/image/base"
	"github.com/skein-project/skein/internal/image/debian"
)

// By GOARCH: QEMU's package, and the command that emulates a machine like the host.
var (
	qemuPackage = map[string]string{"amd64": "qemu-system-x86", "arm64": "qemu-system-arm"}
	qemuCommand = map[string]string{
		"amd64": "$root/usr/bin/qemu-system-x86_64 -L $root/usr/share/seabios -L $root/usr/share/qemu",
		"arm64": "$root/usr/bin/qemu-system-aarch64 -machine virt",
	}
)

func (b *Box) qemuTool() tool {
	root := debian.Root{Packages: []string{qemuPackage[runtime.GOARCH]}, Without: []string{"ipxe-qemu"}}
	return b.hostTool("qemu", "QEMU", root, []program{{name: "qemu", command: qemuCommand[runtime.GOARCH]}}, Kernel)
}

// guestTool is roots/guest, the system that QEMU boots. Its kernel loads modules on demand, as a node's does.
func (b *Box) guestTool() tool {
	root := debian.Root{
		Packages: []string{"linux-image-cloud-" + runtime.GOARCH, "kmod", "busybox", "iproute2", "nftables", "netbase"},
		Without:  []string{"initramfs-tools", "linux-base"},
		Omit:     []string{"usr/lib/modules/*/kernel/fs", "usr/lib/modules/*/kernel/drivers/[^n]*", "usr/lib/modules/*/kernel/drivers/net/ethernet"},
		Files:    base.Files(),
	}
	t := b.rootTool("guest", "Debian's kernel", root, Kernel)
	unpack := t.fill
	t.fill = func(ctx context.Context, dir string) error {
		if err := unpack(ctx, dir); err != nil {
			return err
		}
		return indexModules(ctx, dir)
	}
	return t
}

// indexModules does the work of the kernel's install script, with the root's own depmod.
func indexModules(ctx context.Context, root string) error {
	versions, err := os.ReadDir(filepath.Join(root, "usr/lib/modules"))
	if err != nil {
		return err
	}
	lib := filepath.Join(root, "usr/lib", multiarch[runtime.GOARCH])
	for _, version := range versions {
		depmod := exec.CommandContext(ctx, filepath.Join(lib, linker[runtime.GOARCH]), "--library-path", lib,
			filepath.Join(root, "usr/sbin/depmod"), "--basedir", root, version.Name())
		if out, err := depmod.CombinedOutput(); err != nil {
			return fmt.Errorf("index the kernel's modules: %w: %s", err, out)
		}
	}
	return nil
}
