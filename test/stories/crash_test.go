//go:build stories && linux

package stories

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestDownAfterUpIsKilled(t *testing.T) {
	for _, tc := range []struct{ name, once string }{
		{"as the supervisor starts", "supervisor.log"},
		{"as a control plane boots", "machines/solo-cp/var/log/kube-apiserver.log"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			lab := newLab(t, "killed")
			lab.killUpOnce(tc.once)
			lab.mustLeaveNothing()
		})
	}
}

func TestUpResumesAfterItIsKilled(t *testing.T) {
	lab := newLab(t, "resumed")
	lab.killUpOnce("machines/solo-1/var/log/kubelet.log")
	lab.Must("up", "--bare")
	lab.Shell("kubectl get crd httproutes.gateway.networking.k8s.io")

	guest := lab.Command("exec", "--", "sh", "-c", "sleep 1000 & echo started; wait")
	firstLine(lab, guest)
	go func() { _ = guest.Wait() }()
	lab.mustLeaveNothing()
}

func TestTheSupervisorIsKilled(t *testing.T) {
	lab := newLab(t, "crashed")
	for _, then := range []func(){
		func() { lab.MustRefuse("the lab is not running", "exec", "--", "true") }, // and the next up starts afresh
		lab.mustLeaveNothing,
	} {
		lab.Must("up", "--bare", "--clusters", "solo")
		pid, _ := lab.supervisor()
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		await(t, func() error {
			if _, alive := lab.supervisor(); alive {
				return errors.New("the supervisor still lives")
			}
			return nil
		})
		then()
	}
}

func (l *lab) dir() string { return "/var/lib/skein-lab-" + l.name }

// killUpOnce starts `lab up`, and kills it as soon as a file of the lab appears.
func (l *lab) killUpOnce(file string) {
	up := l.Command("up", "--bare", "--clusters", "solo")
	l.Start(up)
	await(l.t, func() error {
		_, err := os.Stat(filepath.Join(l.dir(), file))
		return err
	})
	_ = up.Process.Kill()
	_ = up.Wait()
}

// supervisor finds the process that holds the lab's lock.
func (l *lab) supervisor() (pid int, alive bool) {
	f, err := os.Open(filepath.Join(l.dir(), "alive.lock"))
	if err != nil {
		l.t.Fatal(err)
	}
	defer f.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	if err := syscall.FcntlFlock(f.Fd(), syscall.F_GETLK, &lock); err != nil {
		l.t.Fatal(err)
	}
	return int(lock.Pid), lock.Type != syscall.F_UNLCK
}

// mustLeaveNothing takes the lab down, and at once looks for what is left. The
// lab names no namespace, so one can outlive it only through a process or a mount.
func (l *lab) mustLeaveNothing() {
	l.t.Helper()
	l.Must("down")

	name := filepath.Base(l.dir())
	var left []string
	for _, pattern := range []string{l.dir(), "/sys/fs/cgroup/" + name, "/sys/fs/cgroup/*/" + name} {
		paths, _ := filepath.Glob(pattern)
		left = append(left, paths...)
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		if net, _ := os.Readlink(dir + "/ns/net"); net == "" {
			continue // it has exited, and only waits for its parent
		}
		log, _ := os.Readlink(dir + "/fd/2")
		groups, _ := os.ReadFile(dir + "/cgroup")
		mounts, _ := os.ReadFile(dir + "/mountinfo")
		if strings.Contains(log+string(groups)+string(mounts), name) {
			command, _ := os.ReadFile(dir + "/cmdline")
			left = append(left, fmt.Sprintf("%s: %q", dir, command))
		}
	}
	if len(left) > 0 {
		l.t.Errorf("lab down left:\n%s", strings.Join(left, "\n"))
	}
}
