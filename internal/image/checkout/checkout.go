// Package checkout finds Skein's source tree and runs Go in it.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/skein-project/skein"

// ErrNotFound means that neither the working directory nor the running program
// is inside a checkout.
var ErrNotFound = errors.New("cannot find Skein's source: run this inside a clone of its repository")

// Find returns the root of the checkout that holds the working directory or,
// failing that, the running program.
func Find() (string, error) {
	for _, start := range []func() (string, error){os.Getwd, os.Executable} {
		dir, err := start()
		if err != nil {
			continue
		}
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isRoot(dir) {
				return dir, nil
			}
		}
	}
	return "", ErrNotFound
}

func isRoot(dir string) bool {
	mod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return false
	}
	for line := range strings.Lines(string(mod)) {
		if strings.TrimSpace(line) == "module "+module {
			return true
		}
	}
	return false
}

// Go runs the go command in dir, targeting Linux on arch without cgo, and
// returns what it printed. Callers add no flag that changes how packages
// compile, so that every build shares one build cache.
func Go(ctx context.Context, dir, arch string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch, "GOWORK=off")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New(`go is not on PATH; install Go, and under sudo keep it with: sudo env "PATH=$PATH" COMMAND`)
	}
	if err != nil {
		return nil, fmt.Errorf("go %s in %s: %w\n%s", args[0], dir, err, bytes.TrimSpace(append(stderr.Bytes(), out...)))
	}
	return out, nil
}
