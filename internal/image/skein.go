package image

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/skein-project/skein/internal/image/base"
	"github.com/skein-project/skein/internal/image/cache"
	"github.com/skein-project/skein/internal/image/checkout"
	"github.com/skein-project/skein/internal/image/debian"
)

// machines lists the architectures that an image can be for.
var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// Options say how to build Skein's image. All but Progress are optional.
type Options struct {
	Arch     string // by default this machine's
	Skeind   string // a Linux binary; by default it is built from the checkout
	Archive  string // where to write; by default DefaultArchive
	Refresh  bool   // take Debian's newest packages, not those of the last build
	Progress Progress
}

// DefaultArchive returns where Skein's image is kept between build and push.
func DefaultArchive() (string, error) {
	c, err := cache.Default()
	return c.Path("images", "skein.tar"), err
}

// BuildSkein builds Skein's image, and returns the path of its archive.
func BuildSkein(ctx context.Context, opts Options) (string, error) {
	arch := cmp.Or(opts.Arch, runtime.GOARCH)
	if _, ok := machines[arch]; !ok {
		return "", fmt.Errorf("cannot build an image for %q; set --arch to amd64 or arm64", arch)
	}
	c, err := cache.Default()
	if err != nil {
		return "", err
	}
	if opts.Archive == "" {
		if opts.Archive, err = DefaultArchive(); err != nil {
			return "", err
		}
	}

	// The binary keeps one path, so that Go links it only when it has changed.
	work := c.Entry("skeind", arch)
	unlock, err := work.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if opts.Skeind == "" {
		opts.Skeind = work.Path("skeind")
		opts.Progress.Begin("building skeind for linux/%s", arch)
		if err := buildSkeind(ctx, arch, opts.Skeind); err != nil {
			return "", err
		}
	}
	if err := checkProgram(opts.Skeind, arch); err != nil {
		return "", err
	}

	b := Builder{Arch: arch, Cache: c, Debian: debian.NewArchive(c, arch), Progress: opts.Progress}
	root := base.Root()
	if opts.Refresh {
		if err := b.rootEntry(root).Remove(ctx); err != nil {
			return "", err
		}
	}
	spec := Spec{Name: "skein", Root: &root, Program: opts.Skeind, Entrypoint: "/usr/bin/skeind", User: base.User}
	if err := b.Build(ctx, spec, opts.Archive); err != nil {
		return "", err
	}
	info, err := os.Stat(opts.Archive)
	if err != nil {
		return "", err
	}
	opts.Progress.Done("built the image for linux/%s, %d MB", arch, info.Size()/1e6)
	return opts.Archive, nil
}

func buildSkeind(ctx context.Context, arch, path string) error {
	source, err := checkout.Find()
	if err != nil {
		return fmt.Errorf("%w, or give a Linux build of skeind with --skeind", err)
	}
	// With no VCS stamp, a commit that leaves skeind alone leaves the digest alone.
	_, err = checkout.Go(ctx, source, arch, "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", path, "./cmd/skeind")
	return err
}

// checkProgram finds now what would otherwise be an "exec format error" in a pod.
func checkProgram(path, arch string) error {
	fix := fmt.Sprintf("build it with CGO_ENABLED=0 GOOS=linux GOARCH=%s, or leave out --skeind", arch)
	f, err := elf.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; %s", path, fix)
	}
	if err != nil {
		return fmt.Errorf("%s is not a Linux program (%w); %s", path, err, fix)
	}
	defer f.Close()
	if f.Machine != machines[arch] {
		return fmt.Errorf("%s is not built for %s; %s", path, arch, fix)
	}
	return nil
}
