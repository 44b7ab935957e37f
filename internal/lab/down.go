//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Down removes the lab, or whatever a crash has left of it. It also ends the
// commands that `lab exec` is running. The cache stays.
func (l *Lab) Down(ctx context.Context, progress Progress) error {
	lock, err := l.lock(ctx, progress)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := l.clear(ctx); err != nil {
		return err
	}
	if err := os.Remove(l.path()); err != nil {
		return err
	}
	progress.Done("the lab is down")
	return nil
}

// clear leaves nothing of the lab but its empty directory, which the caller has locked.
func (l *Lab) clear(ctx context.Context) error {
	if l.guests().Tracks() {
		return errors.New("this runs under `skein lab exec`, and would end with the lab; run it from outside")
	}
	switch pid, err := l.supervisorPID(); {
	case err == nil:
		if err := unix.Kill(pid, unix.SIGKILL); err != nil && !errors.Is(err, unix.ESRCH) {
			return fmt.Errorf("kill the supervisor: %w", err)
		}
		if err := l.awaitDown(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	case !errors.Is(err, ErrDown):
		return err
	}
	// This also waits for the machines: a group with a process cannot be removed.
	if err := l.cgroup().Remove(ctx); err != nil {
		return err
	}
	entries, err := os.ReadDir(l.path())
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := os.RemoveAll(filepath.Join(l.path(), e.Name())); err != nil {
			return err
		}
	}
	return nil
}
