package cache

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestOfManyCallersOneFills(t *testing.T) {
	entry := Cache(t.TempDir()).Entry("tool", "v1")
	var fills atomic.Int32
	var g errgroup.Group
	for range 8 {
		g.Go(func() error {
			err := entry.Ensure(t.Context(), func(dir string) error {
				fills.Add(1)
				return os.WriteFile(filepath.Join(dir, "file"), nil, 0o644)
			})
			_, missing := os.Stat(entry.Path("file"))
			return errors.Join(err, missing)
		})
	}
	if err := g.Wait(); err != nil || fills.Load() != 1 {
		t.Errorf("got %d fills and error %v, want 1 and none", fills.Load(), err)
	}
}

func TestAnEntryIsWholeOrAbsent(t *testing.T) {
	entry := Cache(t.TempDir()).Entry("tool")
	failure := errors.New("interrupted")
	if err := entry.Ensure(t.Context(), func(string) error { return failure }); !errors.Is(err, failure) || entry.Exists() {
		t.Fatalf("after a failure: error %v, exists %v", err, entry.Exists())
	}

	if err := os.MkdirAll(filepath.Join(entry.partial(), "left by a kill"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := entry.Ensure(t.Context(), func(string) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if files, err := os.ReadDir(entry.Path()); err != nil || len(files) > 0 {
		t.Errorf("the entry has %v (%v), want nothing", files, err)
	}
	if err := entry.Remove(t.Context()); err != nil || entry.Exists() {
		t.Errorf("after Remove: error %v, exists %v", err, entry.Exists())
	}
}

func TestALinkFollowsTheInputs(t *testing.T) {
	c := Cache(t.TempDir())
	for _, inputs := range [][]string{{"a", "bc"}, {"ab", "c"}} {
		entry := c.Entry("tool", inputs...)
		fill := func(dir string) error { return os.WriteFile(filepath.Join(dir, "tool"), []byte(inputs[0]), 0o644) }
		if err := errors.Join(entry.Ensure(t.Context(), fill), c.Link("bin/tool", entry.Path("tool"))); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(c.Path("bin", "tool")); string(got) != inputs[0] {
			t.Errorf("bin/tool has %q (%v), want %q", got, err, inputs[0])
		}
	}
}
