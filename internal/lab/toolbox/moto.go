package toolbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/skein-project/skein/internal/image/cache"
)

const motoPackage = "moto=5.1.22"

// motoWrapper goes round the environment's own script, which names the directory that it was installed in.
const motoWrapper = `#!/bin/sh
self=$(PATH=/usr/bin:/bin readlink -f "$0")
exec "${self%/*}/env/bin/python" -I -m moto.server "$@"
`

// motoTool is an imitation of AWS, from conda-forge. Without micromamba it is in no group, and the test that needs it skips.
func motoTool(c cache.Cache) tool {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return tool{}
	}
	fill := func(ctx context.Context, dir string) error {
		cmd := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", filepath.Join(dir, "env"),
			"--override-channels", "--channel", "conda-forge", motoPackage)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("micromamba: %w\n%s", err, out)
		}
		return os.WriteFile(filepath.Join(dir, "moto_server"), []byte(motoWrapper), 0o755)
	}
	return tool{
		title:  "moto, an imitation of AWS",
		groups: []Group{Test},
		entry:  c.Entry("moto", runtime.GOARCH, motoPackage, motoWrapper),
		fill:   fill,
		links:  map[string]string{"bin/moto_server": "moto_server"},
	}
}
