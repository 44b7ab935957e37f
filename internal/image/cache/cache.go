// Package cache owns the one directory in which Skein keeps what it fetches
// and builds.
//
// An entry is a directory under store/, named for a hash of everything that
// went into it. It appears by a rename, so it is whole or absent, and it never
// changes afterwards: a running lab keeps its files while a newer checkout
// makes others. Stable names, such as bin/kubectl, are links to entries.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A Cache is the absolute path of a cache directory, which need not exist yet.
type Cache string

// Default returns $SKEIN_CACHE, or else skein in the user's cache directory.
func Default() (Cache, error) {
	dir := os.Getenv("SKEIN_CACHE")
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("find a cache directory: %w; set SKEIN_CACHE", err)
		}
		dir = filepath.Join(user, "skein")
	}
	dir, err := filepath.Abs(dir)
	return Cache(dir), err
}

// Path joins elem to the cache's directory.
func (c Cache) Path(elem ...string) string {
	return filepath.Join(string(c), filepath.Join(elem...))
}

// Entry returns the entry that has this name and was made from these inputs.
func (c Cache) Entry(name string, inputs ...string) Entry {
	h := sha256.New()
	for _, in := range inputs {
		fmt.Fprintf(h, "%d:%s", len(in), in)
	}
	return Entry(c.Path("store", fmt.Sprintf("%s-%.6x", name, h.Sum(nil))))
}

// Link points the stable name at target, in one step.
func (c Cache) Link(name, target string) error {
	link := c.Path(name)
	target, err := filepath.Rel(filepath.Dir(link), target)
	if err != nil {
		return err
	}
	if have, _ := os.Readlink(link); have == target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	tmp := fmt.Sprintf("%s.%d", link, os.Getpid())
	if err := os.Symlink(target, tmp); err != nil {
		return err
	}
	return os.Rename(tmp, link)
}

// An Entry is the path of one directory in the store.
type Entry string

// Path joins elem to the entry's directory.
func (e Entry) Path(elem ...string) string {
	return filepath.Join(string(e), filepath.Join(elem...))
}

// Exists reports whether the entry has been made.
func (e Entry) Exists() bool {
	_, err := os.Stat(string(e))
	return err == nil
}

// Ensure makes the entry unless it exists, by having fill write into an empty
// directory. Of several processes that ask at once, one fills and the rest wait.
func (e Entry) Ensure(ctx context.Context, fill func(dir string) error) error {
	if e.Exists() {
		return nil
	}
	unlock, err := e.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if e.Exists() {
		return nil
	}

	partial := e.partial()
	if err := os.RemoveAll(partial); err != nil { // left by a process that was killed
		return err
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, string(e))
}

// Remove deletes the entry, so that Ensure makes it anew.
func (e Entry) Remove(ctx context.Context) error {
	unlock, err := e.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if !e.Exists() {
		return nil
	}
	if err := os.Rename(string(e), e.partial()); err != nil {
		return err
	}
	return os.RemoveAll(e.partial())
}

func (e Entry) partial() string { return string(e) + ".partial" }

// Lock waits until no other process is working on the entry.
func (e Entry) Lock(ctx context.Context) (unlock func(), err error) {
	locks := filepath.Join(filepath.Dir(string(e)), ".locks")
	if err := os.MkdirAll(locks, 0o755); err != nil {
		return nil, fmt.Errorf("%w; set SKEIN_CACHE to a directory that you can write", err)
	}
	lock := flock.New(filepath.Join(locks, filepath.Base(string(e))))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", e, err)
	}
	return func() { _ = lock.Close() }, nil
}

// HashFile returns the SHA-256 of a file's content, for use as an input.
func HashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// WriteFile creates path with what write produces. The file is whole or absent.
func WriteFile(path string, write func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
