package toolbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// fetchConda puts some programs of conda-forge's packages into dir. They must need nothing else of those packages.
func fetchConda(ctx context.Context, dir string, programs []string, packages ...string) error {
	work := filepath.Join(dir, "micromamba")
	prefix := filepath.Join(work, "prefix")
	args := []string{"create", "--yes", "--quiet", "--root-prefix", work, "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	cmd := exec.CommandContext(ctx, "micromamba", append(args, packages...)...)
	// Left alone, micromamba keeps packages and a list of prefixes in the home directory.
	cmd.Env = append(cmd.Environ(), "CONDA_PKGS_DIRS="+filepath.Join(work, "pkgs"), "XDG_CACHE_HOME="+work, "MAMBA_REGISTER_ENVS=false")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("micromamba: %w\n%s", err, bytes.TrimSpace(out))
	}
	for _, name := range programs {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(work)
}
