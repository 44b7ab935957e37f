//go:build linux

// Package lab runs real Kubernetes clusters in Linux namespaces, on a network
// with no uplink.
//
// A lab is one directory, one control group and one tree of processes:
//
//	supervisor     the bridge, an image registry, the load balancers and a stand-in for Azure
//	├── dns        BIND
//	├── east-cp    etcd, API server, controller manager, scheduler
//	├── east-1     containerd, kubelet, kube-proxy, and its pods
//	└── …
//
// The supervisor is the first process of a PID namespace, and no mount or
// network namespace has a name on the host. So when it dies, however it dies,
// the kernel takes down all the rest, and [Lab.Down] has only to remove the
// directory and the control group. A lock says whether it lives: there is no
// state to go stale.
//
// Read up.go first. topology.go has the names and addresses, blueprint.go what
// each machine runs, and supervisor.go the process that outlives `lab up`.
package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/skein-project/skein/internal/lab/cgroup"
	"github.com/skein-project/skein/internal/lab/child"
	"github.com/skein-project/skein/internal/lab/machine"
)

// Progress is told when a long step begins and when it is done.
type Progress interface {
	Begin(format string, args ...any)
	Done(format string, args ...any)
}

// ErrDown means that the lab is not running.
var ErrDown = errors.New("the lab is not running; start it with `skein lab up`")

// A Lab is the place of a lab, which may or may not be running.
type Lab struct {
	name string // of its directory and its control group
}

// The files in a lab's directory.
const (
	blueprintFile  = "blueprint.json"
	aliveFile      = "alive.lock"
	controlSocket  = "control.sock"
	supervisorLog  = "supervisor.log"
	kubeconfigFile = "kubeconfig"
	tsigFile       = "tsig.key"
	azureCAFile    = "azure-ca.crt"
	resolvConfFile = "resolv.conf"
	nsswitchFile   = "nsswitch.conf"
)

var labName = regexp.MustCompile(`^[a-z0-9][-a-z0-9]{0,31}$`)

// Open returns this machine's lab or, if $SKEIN_LAB is set, the one of that
// name. Labs of different names share nothing but the cache.
func Open() (*Lab, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New(`the lab makes namespaces and mounts, which takes root; run this as: sudo env "PATH=$PATH" COMMAND`)
	}
	name := os.Getenv("SKEIN_LAB")
	if name == "" {
		return &Lab{name: "skein-lab"}, nil
	}
	if !labName.MatchString(name) {
		return nil, fmt.Errorf("SKEIN_LAB is %q; use up to 32 lower-case letters, digits and hyphens", name)
	}
	return &Lab{name: "skein-lab-" + name}, nil
}

// path joins elem to the lab's directory.
func (l *Lab) path(elem ...string) string {
	return filepath.Join("/var/lib", l.name, filepath.Join(elem...))
}

func (l *Lab) cgroup() cgroup.Group { return cgroup.Group(l.name) }

// guests holds the commands that `lab exec` runs, which are outside the
// supervisor's tree of processes.
func (l *Lab) guests() cgroup.Group { return l.cgroup().Child("exec.d") }

// running returns the blueprint of the lab, or ErrDown.
func (l *Lab) running() (*blueprint, error) {
	if _, err := l.supervisorPID(); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(l.path(blueprintFile))
	if err != nil {
		return nil, err
	}
	bp := new(blueprint)
	if err := json.Unmarshal(text, bp); err != nil {
		return nil, fmt.Errorf("read %s: %w; run `skein lab down`", l.path(blueprintFile), err)
	}
	return bp, nil
}

// InternalCommand is the hidden subcommand of `skein lab` that must call [RunInternal].
const InternalCommand = child.Command

// The roles in which the lab runs its own program.
const (
	roleProbe      = "probe"
	roleSupervisor = "supervisor"
	roleMachine    = "machine"
)

// RunInternal is the main function of the lab's own processes.
func RunInternal(ctx context.Context, role string) error {
	switch role {
	case roleProbe:
		return child.Serve(func(dir string, _ func()) error { return probeKernel(dir) })
	case roleSupervisor:
		return child.Serve(func(bp blueprint, ready func()) error { return supervise(ctx, &bp, ready) })
	case roleMachine:
		return child.Serve(func(spec machine.Spec, ready func()) error { return machine.Run(ctx, spec, ready) })
	}
	return fmt.Errorf("there is no role %q", role)
}
