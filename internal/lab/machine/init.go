//go:build linux

package machine

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/skein-project/skein/internal/image/base"
)

const (
	restartDelay = time.Second
	bootTimeout  = 3 * time.Minute
)

// supervise does the work of an init. One loop starts and reaps, so a process
// is always on record before its end is seen. That rules out os/exec for
// services: its Wait would race with the reaping of orphans.
func supervise(ctx context.Context, spec Spec, ready func()) error {
	for _, argv := range spec.Setup {
		if out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", argv[0], err, bytes.TrimSpace(out))
		}
	}

	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, syscall.SIGCHLD)
	starts := make(chan Service)
	booted := make(chan error, 1)
	go func() { booted <- boot(ctx, spec, starts) }()

	running := map[int]Service{}
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-booted:
			if err != nil {
				return err
			}
			ready()
		case s := <-starts:
			pid, err := spawn(s)
			if err != nil {
				return fmt.Errorf("start %s: %w", s.name(), err)
			}
			running[pid] = s
		case <-deaths:
			reap(running, starts)
		}
	}
}

// boot asks for each service in turn, once the one before it answers.
func boot(ctx context.Context, spec Spec, starts chan<- Service) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	for _, s := range spec.Services {
		starts <- s
		if err := s.awaitReady(ctx); err != nil {
			return fmt.Errorf("%s did not come up: %w; its log is %s", s.name(), err, spec.HostPath(s.logFile()))
		}
	}
	return nil
}

func (s Service) logFile() string { return "/var/log/" + s.name() + ".log" }

func spawn(s Service) (pid int, err error) {
	in, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	out, err := os.OpenFile(s.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	return syscall.ForkExec(s.Command[0], s.Command, &syscall.ProcAttr{
		Env:   append([]string{"PATH=" + base.Path}, s.Env...),
		Files: []uintptr{in.Fd(), out.Fd(), out.Fd()},
	})
}

// reap collects every process that has ended, and has services started again.
func reap(running map[int]Service, starts chan<- Service) {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if s, ok := running[pid]; ok {
			delete(running, pid)
			log.Printf("%s ended with wait status %#x; starting it again", s.name(), int(status))
			time.AfterFunc(restartDelay, func() { starts <- s })
		}
	}
}
