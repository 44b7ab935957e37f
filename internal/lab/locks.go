//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lock makes the lab's directory, and waits until no other `lab up` or
// `lab down` is at work in it. Closing every copy of the file unlocks it.
func (l *Lab) lock(ctx context.Context, progress Progress) (*os.File, error) {
	for waited := false; ; waited = true {
		dir, err := l.tryLock()
		if dir != nil || err != nil {
			return dir, err
		}
		if !waited {
			progress.Begin("waiting for another `skein lab up` or `down` to finish")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// tryLock returns no file and no error if the lock is held.
func (l *Lab) tryLock() (*os.File, error) {
	// Only root may enter: the directory has every cluster's keys.
	if err := os.MkdirAll(l.path(), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(l.path())
	if err == nil {
		// The last holder may have removed the directory that we opened.
		if err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil && isAt(dir, l.path()) {
			return dir, nil
		}
		dir.Close()
	}
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return nil, err
}

func isAt(f *os.File, path string) bool {
	opened, err1 := f.Stat()
	named, err2 := os.Stat(path)
	return err1 == nil && err2 == nil && os.SameFile(opened, named)
}

// markAlive takes the lock that the supervisor holds for as long as it lives.
// It is a POSIX record lock because the kernel tells who holds one.
func (l *Lab) markAlive() error {
	fd, err := unix.Open(l.path(aliveFile), unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600) // never closed
	if err == nil {
		err = unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		return fmt.Errorf("lock %s: %w", l.path(aliveFile), err)
	}
	return nil
}

// supervisorPID returns the supervisor's process, or ErrDown.
func (l *Lab) supervisorPID() (int, error) {
	f, err := os.Open(l.path(aliveFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, ErrDown
	}
	if err != nil {
		return 0, err
	}
	defer f.Close()
	holder := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(f.Fd(), unix.F_GETLK, &holder); err != nil {
		return 0, fmt.Errorf("ask who holds %s: %w", f.Name(), err)
	}
	if holder.Type == unix.F_UNLCK {
		return 0, ErrDown
	}
	if holder.Pid <= 0 {
		return 0, errors.New("the lab was started in another PID namespace; run this where `skein lab up` ran")
	}
	return int(holder.Pid), nil
}

// awaitDown returns once the supervisor has let go of its lock.
func (l *Lab) awaitDown(ctx context.Context, every time.Duration) error {
	for {
		if _, err := l.supervisorPID(); errors.Is(err, ErrDown) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(every):
		}
	}
}
