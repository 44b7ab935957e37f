//go:build linux

// Package machine is one computer of the lab: a set of namespaces, a root file
// system, and a first process that keeps a few services running.
//
// It knows nothing of Kubernetes. Every mount is in the machine's own mount
// namespace and every process in its PID namespace, so killing the first
// process is a power cut, and leaves only files and empty control groups.
// As on a real machine, / and /var survive that and /run does not.
//
// [Run] is the first process. It builds the root (root.go), sets up the
// network (network.go), and then supervises (init.go).
package machine

import (
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/lab/cgroup"
)

// Namespaces are those that the first process must be started in.
const Namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC

// Interface is the network interface that a machine must have been given.
const Interface = "eth0"

// A Spec describes a machine.
type Spec struct {
	Name     string
	Dir      string // on the host: its disk
	Image    string // on the host: the root that its own is an overlay on
	Programs string // on the host: what it has in /usr/local/bin
	Cgroup   cgroup.Group

	Address netip.Prefix
	Routes  []Route

	Setup    [][]string // commands to run to their end, on each boot
	Services []Service  // started in order
}

// A Route sends a range of addresses to a neighbour.
type Route struct {
	To  netip.Prefix
	Via netip.Addr
}

// A Service is a program that is started again whenever it ends.
type Service struct {
	Command []string // begins with an absolute path
	Env     []string
	// Ready is optional, and holds back later services until it answers. It is
	// a tcp:// or unix:// address that accepts, or an http(s):// URL that gives 200.
	Ready string
	CA    string // the file of the authority that an https:// URL is checked against
}

func (s Service) name() string { return filepath.Base(s.Command[0]) }

// HostPath returns where the host has the file that the machine sees at path,
// if the machine wrote it or is to find it when it first boots.
func (s Spec) HostPath(path string) string {
	if rel, err := filepath.Rel("/var", path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join(s.Dir, path)
	}
	return filepath.Join(s.Dir, "upper", path)
}

// Run boots the machine, calls ready when every service answers, and returns
// when ctx ends.
func Run(ctx context.Context, spec Spec, ready func()) error {
	// The cgroup namespace belongs to this thread, so all services start from it.
	runtime.LockOSThread()
	unix.Umask(0o022)
	if err := unix.Sethostname([]byte(spec.Name)); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	if err := raiseFileLimit(); err != nil {
		return err
	}
	if err := enterRoot(spec); err != nil {
		return err
	}
	if err := setUpNetwork(spec); err != nil {
		return err
	}
	return supervise(ctx, spec, ready)
}

// raiseFileLimit gives pods as many open files as a real node would, and not a
// login shell's 1024. Go passes its own raised limit on only if it is set again.
func raiseFileLimit() error {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	if err == nil {
		limit.Cur = min(limit.Max, 1<<20)
		err = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
	if err != nil {
		return fmt.Errorf("raise the limit on open files: %w", err)
	}
	return nil
}
