//go:build linux

package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skein-project/skein/internal/lab/toolbox"
)

// Options say what lab is wanted.
type Options struct {
	// Clusters is a list such as east:2,west:1, whose first is the hub. If it is
	// empty, a running lab keeps its clusters and a new one has DefaultClusters.
	Clusters string
	// Bare leaves Skein out, or as it is if the lab already has it.
	Bare     bool
	Progress Progress
}

// Up makes the lab that [Open] finds match opts, and returns when it is ready
// for use. The lab outlives the call, and a failed call too, so that its logs
// can be read.
//
// Every step skips what is already so. On a running lab Up powers on and heals
// all machines, and upgrades Skein if it has changed.
//
// The running program must be skein: the lab is made of copies of it.
func Up(ctx context.Context, opts Options) error {
	want, err := parseTopology(cmp.Or(opts.Clusters, DefaultClusters))
	if err != nil {
		return fmt.Errorf("--clusters: %w", err)
	}
	l, err := Open()
	if err != nil {
		return err
	}
	lock, err := l.lock(ctx, opts.Progress)
	if err != nil {
		return err
	}
	defer lock.Close()

	u := &upRun{lab: l, progress: opts.Progress}
	switch u.bp, err = l.running(); {
	case errors.Is(err, ErrDown):
		if err = u.create(ctx, want, lock); err != nil {
			_ = os.Remove(l.path()) // only if it is empty
		}
	case err != nil:
	case opts.Clusters != "" && want.String() != u.bp.Clusters.String():
		err = fmt.Errorf("the lab is running with the clusters %s; to have %s, run `skein lab down` first", u.bp.Clusters, want)
	default:
		u.box, err = toolbox.Setup(ctx, u.progress, toolbox.Lab)
	}
	if err != nil {
		return err
	}
	if err := l.linkSelf(); err != nil {
		return err
	}
	return u.converge(ctx, opts.Bare)
}

// An upRun is one call of Up.
type upRun struct {
	lab      *Lab
	progress Progress
	box      *toolbox.Box
	bp       *blueprint
}

// create makes a new lab, with every machine off.
func (u *upRun) create(ctx context.Context, t topology, lock *os.File) error {
	if err := u.lab.clear(ctx); err != nil { // what a crash or a reboot left
		return err
	}
	if err := u.lab.checkMachine(ctx, t); err != nil {
		return err
	}
	u.progress.Done("this machine can run the lab")

	var err error
	if u.box, err = toolbox.Setup(ctx, u.progress, toolbox.Lab); err != nil {
		return err
	}
	images, err := buildImages(ctx, u.box, u.progress)
	if err != nil {
		return err
	}
	u.progress.Begin("starting %s, with Kubernetes %s", t, toolbox.KubernetesVersion)
	u.bp = u.lab.newBlueprint(t, u.box, images)
	if u.bp.Azure, err = newAzureStandIn(); err != nil {
		return err
	}
	if err := u.lab.writeDisks(u.bp); err != nil {
		return err
	}
	return u.lab.startSupervisor(ctx, u.bp, lock)
}

// converge works on all clusters at once, and builds Skein while they boot.
func (u *upRun) converge(ctx context.Context, bare bool) error {
	if err := errors.Join(u.lab.Do(ctx, Heal, dnsMachine), u.lab.Do(ctx, Start, dnsMachine)); err != nil {
		return err
	}

	g, ctx := errgroup.WithContext(ctx)
	release := sync.OnceValues(func() (release, error) { return u.publish(ctx) })
	if !bare {
		g.Go(func() error {
			_, err := release()
			return err
		})
	}
	hubReady := make(chan struct{})
	for _, c := range u.bp.Clusters {
		g.Go(func() error {
			k, err := u.bringUp(ctx, c)
			if err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
			if bare {
				return nil
			}
			r, err := release()
			if err != nil {
				return err
			}
			if err := u.install(ctx, c, k, r, hubReady); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	u.progress.Done("the lab is up")
	return nil
}
