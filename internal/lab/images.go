//go:build linux

package lab

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/skein-project/skein/internal/image"
	"github.com/skein-project/skein/internal/image/base"
	"github.com/skein-project/skein/internal/image/debian"
	"github.com/skein-project/skein/internal/lab/toolbox"
)

// Setup fills the cache with the given groups of tools, or with all. Unlike the
// rest of the package, it does not need root.
func Setup(ctx context.Context, progress Progress, groups ...toolbox.Group) error {
	box, err := toolbox.Setup(ctx, progress, groups...)
	if err == nil && toolbox.Lab.In(groups) {
		_, err = buildImages(ctx, box, progress)
	}
	return err
}

// preloaded are the images that every node has before a pod asks.
var preloaded = []string{"lab/pause", "lab/echo", "lab/tools"}

// standIns are the public images that upstream suites name. The lab has no
// uplink, so its registry serves under each name an image with the same programs.
var standIns = map[string]string{
	"alpine/socat:1.7.4.4":    "lab/tools",
	"nicolaka/netshoot:v0.15": "lab/tools",

	"coredns/coredns:v1.12.2":             "lab/coredns",
	"gateway-api/echo-basic:v1.5.1":       "lab/echo",
	"gateway-api/echo-basic:v1.6.0-dev.2": "lab/echo",
	"gateway-api/echo-basic:v1.6.0-dev.3": "lab/echo",
}

func imageSpecs(box *toolbox.Box) []image.Spec {
	tools := debian.Root{
		Packages: []string{
			"dash", "bash", "coreutils", "grep", "sed", "mawk", "curl", "ca-certificates", "bind9-dnsutils", "netcat-openbsd",
			"socat", "iputils-ping", "iproute2", "iperf3", "netbase",
		},
		Files: base.Files(
			debian.File{Path: "usr/bin/sh", Link: "dash"},
			debian.File{Path: "usr/bin/awk", Link: "mawk"},
			debian.File{Path: "usr/bin/nc", Link: "nc.openbsd"},
		),
	}
	return []image.Spec{
		{Name: "lab/pause", Program: box.Programs.Path("pause"), Entrypoint: "/pause", User: base.User},
		{Name: "lab/coredns", Program: box.Programs.Path("coredns"), Entrypoint: "/coredns"},
		{Name: "lab/echo", Program: box.Programs.Path("echo-basic"), Entrypoint: "/echo-basic", User: base.User},
		// As a first process, sleep would ignore SIGTERM and hold up its pod's deletion.
		{Name: "lab/tools", Root: &tools, Command: []string{"sh", "-c", "trap exit TERM INT; sleep infinity & wait"}},
	}
}

// buildImages returns the archives of the lab's own images, by each name that they are served under.
func buildImages(ctx context.Context, box *toolbox.Box, progress Progress) (map[string]string, error) {
	const file = "image.tar"
	builder := image.Builder{Arch: runtime.GOARCH, Cache: box.Cache, Debian: box.Debian, Progress: progress}
	archives := map[string]string{}
	var g errgroup.Group
	for _, spec := range imageSpecs(box) {
		entry := box.Cache.Entry("image-"+filepath.Base(spec.Name), runtime.GOARCH, spec.Key())
		archives[spec.Name] = entry.Path(file)
		g.Go(func() error {
			if err := entry.Ensure(ctx, func(dir string) error { return builder.Build(ctx, spec, filepath.Join(dir, file)) }); err != nil {
				return fmt.Errorf("build the image %s: %w", spec.Name, err)
			}
			return nil
		})
	}
	for name, own := range standIns {
		archives[name] = archives[own]
	}
	return archives, g.Wait()
}
