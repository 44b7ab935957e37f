package toolbox

import (
	"context"
	"os/exec"
	"runtime"

	"github.com/skein-project/skein/internal/image/cache"
)

const traefikPackage = "traefik==3.7.1"

// traefikTool is the gateway benchmark's baseline, from conda-forge. Without micromamba it is in no group.
func traefikTool(c cache.Cache) tool {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return tool{}
	}
	return tool{
		title:  "Traefik from conda-forge",
		groups: []Group{Bench},
		entry:  c.Entry("traefik", runtime.GOARCH, traefikPackage),
		fill: func(ctx context.Context, dir string) error {
			return fetchConda(ctx, dir, []string{"traefik"}, traefikPackage)
		},
		links: map[string]string{"bin/traefik": "traefik"},
	}
}
