// Package nginx runs one nginx as a router of the table that package routing describes.
//
// nginx.conf depends only on ports and settings. Routes, endpoints and certificates
// go through a unix socket into shared memory, where the Lua in lua/skein reads them.
// So they change without a reload, and no route's text is ever parsed as configuration.
//
// Read nginx.conf.tmpl first, then lua/skein/router.lua.
package nginx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// patience is how long nginx has to start, reload or answer.
const patience = 15 * time.Second

// Process is a running nginx. Its methods are for one goroutine, unless they say otherwise.
type Process struct {
	config Config
	master *os.Process
	admin  *http.Client
	loaded string // the digest of the nginx.conf that nginx is known to run
	routes routeIndex

	done chan struct{}
	err  error
}

// Start runs nginx with an empty table and no ports, so that no client meets it before it is filled.
func Start(ctx context.Context, config Config) (*Process, error) {
	text, digest, err := config.render(routing.Gateway{Settings: &routing.Settings{}})
	if err != nil {
		return nil, fmt.Errorf("render %s: %w", configFile, err)
	}
	if err := errors.Join(config.prepare(), config.write(text)); err != nil {
		return nil, fmt.Errorf("write nginx's files: %w", err)
	}
	cmd := exec.Command(config.Binary, "-e", "stderr", "-p", config.Dir+"/", "-c", configFile)
	cmd.Dir, cmd.Stdout, cmd.Stderr = config.Dir, cmp.Or(config.AccessLog, os.Stdout), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start nginx: %w", err)
	}
	p := &Process{config: config, master: cmd.Process, routes: routeIndex{byKey: map[string][]string{}}, done: make(chan struct{})}
	p.admin = &http.Client{Timeout: patience, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(config.Dir, adminSocket))
		},
	}}
	go p.reap(cmd)
	if err := p.awaitConfig(ctx, digest); err != nil {
		p.Stop(0)
		return nil, fmt.Errorf("start nginx: %w", err)
	}
	return p, nil
}

// reap waits for the master, and then ends its workers: those of a master that
// crashed would keep the ports, and serve an old table for ever.
func (p *Process) reap(cmd *exec.Cmd) {
	defer close(p.done)
	p.err = errors.New("nginx exited")
	if err := cmd.Wait(); err != nil {
		p.err = fmt.Errorf("nginx exited: %w", err)
	}
	group := -p.master.Pid
	_ = syscall.Kill(group, syscall.SIGKILL) // fails if none is left
	// In a container this process is init, and inherits them.
	for {
		if _, err := syscall.Wait4(group, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Done is closed once nginx has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how nginx exited. Call it only once Done is closed.
func (p *Process) Err() error { return p.err }

// Configure gives nginx a Gateway's ports and settings, which must not be nil. If that
// changes nginx.conf it reloads, which keeps the table and lets open requests finish.
func (p *Process) Configure(ctx context.Context, gw routing.Gateway) error {
	text, digest, err := p.config.render(gw)
	if err != nil {
		return fmt.Errorf("render %s: %w", configFile, err)
	}
	if digest == p.loaded {
		return nil
	}
	p.loaded = ""
	if err := p.config.write(text); err != nil {
		return err
	}
	if err := p.master.Signal(syscall.SIGHUP); err != nil {
		return fmt.Errorf("reload nginx: %w", err)
	}
	if err := p.awaitConfig(ctx, digest); err != nil {
		return fmt.Errorf("change nginx's ports and settings: %w", err)
	}
	return nil
}

// awaitConfig polls until a worker runs the latest nginx.conf. nginx has no other way to tell.
func (p *Process) awaitConfig(ctx context.Context, digest string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("nginx did not load its configuration; the pod's log says why"))
	defer cancel()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for {
		if running, err := p.call(ctx, http.MethodGet, "/digest", nil); err == nil && string(running) == digest {
			p.loaded = digest
			return nil
		}
		select {
		case <-tick.C:
		case <-p.done:
			return p.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Stop closes the ports, gives open requests up to grace to finish, and returns once nginx has exited.
func (p *Process) Stop(grace time.Duration) {
	// Either signal fails only if nginx has exited already.
	_ = p.master.Signal(syscall.SIGQUIT)
	select {
	case <-p.done:
	case <-time.After(grace):
		_ = p.master.Kill()
		<-p.done
	}
}
