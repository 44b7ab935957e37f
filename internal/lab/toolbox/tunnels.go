package toolbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/skein-project/skein/internal/image/cache"
	"github.com/skein-project/skein/internal/image/checkout"
	"github.com/skein-project/skein/internal/image/debian"
)

const wireGuardModule = "golang.zx2c4.com/wireguard"

// wireGuardTool is a baseline of the tunnel benchmark: upstream's own program, at the version that skeind links.
// Its control sockets go in its working directory, so that several can run and none touches the host's /run.
func wireGuardTool(c cache.Cache, source string) (tool, error) {
	const name, flags = "wireguard-go", "-X " + wireGuardModule + "/ipc.socketDirectory=."
	requirements, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return tool{}, fmt.Errorf("find the version of %s: %w", name, err)
	}
	version := regexp.MustCompile(regexp.QuoteMeta(wireGuardModule) + ` \S+`).Find(requirements)
	return tool{
		title:  name + " from source",
		groups: []Group{Bench},
		entry:  c.Entry(name, runtime.GOARCH, runtime.Version(), string(version), flags),
		links:  map[string]string{"bin/" + name: name},
		fill: func(ctx context.Context, dir string) error {
			_, err := checkout.Go(ctx, source, runtime.GOARCH, "build", "-buildvcs=false", "-ldflags", flags, "-o", filepath.Join(dir, name), wireGuardModule)
			return err
		},
	}, nil
}

// openVPNTool is the other baseline.
func (b *Box) openVPNTool() tool {
	root := debian.Root{Packages: []string{"openvpn"}}
	return b.hostTool("openvpn", "OpenVPN", root, []program{{name: "openvpn", command: "$root/usr/sbin/openvpn"}}, Bench)
}
