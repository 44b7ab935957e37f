//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"k8s.io/client-go/kubernetes"

	"github.com/skein-project/skein/internal/image"
	"github.com/skein-project/skein/internal/lab/balancer"
	"github.com/skein-project/skein/internal/lab/child"
	"github.com/skein-project/skein/internal/lab/machine"
)

// startSupervisor starts the lab with every machine off. The supervisor shares
// the directory's lock until it holds its own, so that even if this process is
// killed, no `lab down` can run in between and miss it.
func (l *Lab) startSupervisor(ctx context.Context, bp *blueprint, lock *os.File) error {
	// The lab must not hold open a pipe or a lock that our own caller passed down.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // fails before Linux 5.11
	p, err := child.Start(roleSupervisor, unix.CLONE_NEWPID|unix.CLONE_NEWNS|unix.CLONE_NEWNET, l.path(supervisorLog), lock)
	if err != nil {
		return fmt.Errorf("start the supervisor: %w", err)
	}
	if err := child.Order(ctx, p, bp); err != nil {
		p.Stop()
		return fmt.Errorf("start the supervisor: %w", err)
	}
	return nil
}

// A supervisor owns the machines and the network between them.
type supervisor struct {
	lab       *Lab
	bp        *blueprint
	switches  map[string]*sync.Mutex        // by machine: held while it powers on or off
	balancers map[string]*balancer.Balancer // by cluster

	mu      sync.Mutex
	on      map[string]*child.Process     // by machine
	booted  map[string]bool               // by machine: its services have come up
	asleep  map[string]bool               // by machine
	cut     map[string]bool               // by machine or cluster
	watches map[string]context.CancelFunc // by cluster, while its balancer can reach the API server
}

// supervise is the supervisor's main function. To return from it ends the lab.
func supervise(ctx context.Context, bp *blueprint, ready func()) error {
	l := &Lab{name: bp.Name}
	if err := errors.Join(l.markAlive(), os.NewFile(4, "lock").Close()); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("keep mounts from the host: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	if err := makeBridges(bp.Clusters); err != nil {
		return err
	}

	s := &supervisor{
		lab: l, bp: bp,
		switches: map[string]*sync.Mutex{}, balancers: map[string]*balancer.Balancer{},
		on: map[string]*child.Process{}, booted: map[string]bool{}, asleep: map[string]bool{}, cut: map[string]bool{}, watches: map[string]context.CancelFunc{},
	}
	for name := range bp.Machines {
		s.switches[name] = new(sync.Mutex)
	}
	for _, c := range bp.Clusters {
		pool := c.loadBalancers()
		s.balancers[c.Name] = balancer.New(pool, func(want map[netip.Addr]netip.Addr) error { return setRoutes(pool, want) })
		go s.balancers[c.Name].Run(ctx)
	}

	failed := make(chan error, 3)
	serve := func(network, address string, h http.Handler) error {
		listener, err := net.Listen(network, address)
		if err == nil {
			go func() { failed <- http.Serve(listener, h) }()
		}
		return err
	}
	images := registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(l.path("registry"))), registry.Logger(log.New(io.Discard, "", 0)))
	if err := errors.Join(os.Mkdir(l.path("registry"), 0o700), serve("tcp", fmt.Sprintf(":%d", registryPort), images)); err != nil {
		return err
	}
	for name, archive := range bp.Images {
		if _, err := image.Push(ctx, archive, fmt.Sprintf("127.0.0.1:%d/%s", registryPort, name), true); err != nil {
			return err
		}
	}
	if err := bp.Azure.serve(failed); err != nil {
		return err
	}
	if err := serve("unix", l.path(controlSocket), s.handler(ctx)); err != nil {
		return err
	}

	ready()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// do applies an action to a machine or a cluster. Doing it twice changes nothing.
func (s *supervisor) do(ctx context.Context, action Action, name string) error {
	stages, err := s.bp.Clusters.stages(name)
	if err != nil {
		return err
	}
	switch action {
	case Start:
		return inStages(stages, func(m string) error { return s.powerOn(ctx, m) })
	case Stop:
		return inStages(stages, func(m string) error { return s.powerOff(ctx, m) })
	case Suspend:
		return inStages(stages, func(m string) error { return s.suspend(ctx, m) })
	case Cut:
		return s.change(ctx, func() { s.cut[name] = true })
	case Heal:
		return s.change(ctx, func() {
			delete(s.cut, name)
			for _, stage := range stages {
				for _, m := range stage {
					delete(s.cut, m)
				}
			}
		})
	}
	return fmt.Errorf("the running lab cannot %s; restart it with `skein lab down` and `up`", action)
}

func inStages(stages [][]string, do func(machine string) error) error {
	for _, stage := range stages {
		var g errgroup.Group
		for _, m := range stage {
			g.Go(func() error { return do(m) })
		}
		if err := g.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// powerOn returns when the machine's services answer.
func (s *supervisor) powerOn(ctx context.Context, name string) error {
	s.switches[name].Lock()
	defer s.switches[name].Unlock()
	if p := s.process(name); p != nil {
		select {
		case <-p.Exited(): // it crashed
		default:
			return errors.Join(s.bp.Machines[name].Cgroup.Thaw(), s.change(ctx, func() { delete(s.asleep, name) }))
		}
	}
	if err := s.dismantle(ctx, name); err != nil {
		return err
	}

	spec := s.bp.Machines[name]
	p, err := child.Start(roleMachine, machine.Namespaces, spec.Dir+"/init.log")
	if err != nil {
		return fmt.Errorf("start %s: %w", name, err)
	}
	if err := addCable(spec, p.Pid); err != nil {
		p.Stop()
		return err
	}
	err = s.change(ctx, func() { s.on[name] = p })
	if err == nil {
		err = child.Order(ctx, p, spec)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("start %s: %w", name, err), s.dismantle(ctx, name))
	}
	return s.change(ctx, func() { s.booted[name] = true })
}

func (s *supervisor) powerOff(ctx context.Context, name string) error {
	s.switches[name].Lock()
	defer s.switches[name].Unlock()
	return s.dismantle(ctx, name)
}

// suspend also unplugs the machine, because its kernel is the host's and would go on answering.
func (s *supervisor) suspend(ctx context.Context, name string) error {
	s.switches[name].Lock()
	defer s.switches[name].Unlock()
	if s.process(name) == nil {
		return fmt.Errorf("%s is off; start it first", name)
	}
	return errors.Join(s.change(ctx, func() { s.asleep[name] = true }), s.bp.Machines[name].Cgroup.Freeze())
}

// dismantle pulls the cable before the plug, so that peers hear nothing, as
// after a real power cut: a dying process would close its connections.
func (s *supervisor) dismantle(ctx context.Context, name string) error {
	p := s.process(name)
	if p == nil {
		return nil
	}
	err := errors.Join(s.change(ctx, func() { delete(s.on, name); delete(s.booted, name); delete(s.asleep, name) }), removeCable(name))
	err = errors.Join(err, s.bp.Machines[name].Cgroup.Thaw())
	p.Stop()
	return errors.Join(err, s.bp.Machines[name].Cgroup.Remove(ctx))
}

func (s *supervisor) process(name string) *child.Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.on[name]
}

// change edits the state, and then makes the network and the balancers match it.
func (s *supervisor) change(ctx context.Context, edit func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()

	var errs []error
	// connect puts a machine on its bridge, and says whether the lab can reach its services.
	connect := func(c cluster, name string) bool {
		if s.on[name] == nil {
			return false
		}
		bridge := bridgeFor(c, name, s.cut)
		if s.asleep[name] {
			bridge = ""
		}
		errs = append(errs, plug(name, bridge))
		return bridge == Bridge && s.booted[name]
	}
	connect(cluster{}, dnsMachine)
	for _, c := range s.bp.Clusters {
		live := map[string]netip.Addr{}
		for _, n := range c.Nodes {
			if connect(c, n.Name) {
				live[n.Name] = n.Address
			}
		}
		s.balancers[c.Name].SetNodes(live)
		errs = append(errs, s.setWatch(ctx, c, connect(c, c.controlPlane())))
	}
	return errors.Join(errs...)
}

// setWatch has a cluster's balancer watch the API server exactly while it can be reached.
func (s *supervisor) setWatch(ctx context.Context, c cluster, reachable bool) error {
	stop, watching := s.watches[c.Name]
	switch {
	case watching && !reachable:
		stop()
		delete(s.watches, c.Name)
	case reachable && !watching:
		config, err := s.lab.restConfig(c, new(net.Dialer).DialContext)
		if err != nil {
			return err
		}
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		ctx, s.watches[c.Name] = context.WithCancel(ctx)
		go s.balancers[c.Name].Watch(ctx, client)
	}
	return nil
}
