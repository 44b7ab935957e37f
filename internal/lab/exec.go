//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Exec replaces this process with a command that is on the lab's network, and
// has its kubeconfig, resolver and tools. All else is the host's: files, working
// directory, terminal and environment. It returns only on an error, after which
// the process should exit.
func (l *Lab) Exec(argv []string) error {
	bp, err := l.running()
	if err != nil {
		return err
	}
	if err := l.setEnvironment(bp); err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	if err := l.guests().Track(); err != nil {
		return err
	}

	// Namespaces belong to a thread, and execve keeps those of the one that calls it.
	runtime.LockOSThread()
	if err := l.enterNetwork(); err != nil {
		return err
	}
	if err := l.useResolver(); err != nil {
		return err
	}
	return fmt.Errorf("run %s: %w", program, unix.Exec(program, argv, os.Environ()))
}

func (l *Lab) setEnvironment(bp *blueprint) error {
	errs := []error{
		os.Setenv("PATH", strings.Join([]string{l.path("bin"), bp.Tools, os.Getenv("PATH")}, ":")),
		os.Setenv("KUBECONFIG", l.path(kubeconfigFile)),
		os.Setenv("KUBECACHEDIR", l.path("kubectl-cache")),
		os.Setenv("SKEIN_LAB_TSIG", l.path(tsigFile)),
		os.Setenv("SKEIN_LAB_AZURE_CA", l.path(azureCAFile)),
	}
	for _, proxy := range []string{"http_proxy", "https_proxy", "all_proxy"} { // none can be reached from here
		errs = append(errs, os.Unsetenv(proxy), os.Unsetenv(strings.ToUpper(proxy)))
	}
	return errors.Join(errs...)
}

// enterNetwork moves the calling thread, which must be locked, to the supervisor's network.
func (l *Lab) enterNetwork() error {
	pid, err := l.supervisorPID()
	if err != nil {
		return err
	}
	ns, err := netns.GetFromPid(pid)
	if err == nil {
		defer ns.Close()
		err = netns.Set(ns)
	}
	if err != nil {
		return fmt.Errorf("enter the lab's network: %w", err)
	}
	return nil
}

// useResolver covers the host's resolver settings, for the calling thread only.
func (l *Lab) useResolver() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("keep mounts from the host: %w", err)
	}
	if err := unix.Mount(l.path(resolvConfFile), "/etc/resolv.conf", "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("cover /etc/resolv.conf: %w; it must exist, even if empty", err)
	}
	if err := unix.Mount(l.path(nsswitchFile), "/etc/nsswitch.conf", "", unix.MS_BIND, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cover /etc/nsswitch.conf: %w", err)
	}
	return nil
}

// linkSelf makes this program the skein that `lab exec` offers.
func (l *Lab) linkSelf() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	next := l.path("bin", ".skein")
	if err := errors.Join(os.MkdirAll(l.path("bin"), 0o755), os.RemoveAll(next), os.Symlink(self, next)); err != nil {
		return err
	}
	return os.Rename(next, l.path("bin", "skein"))
}
