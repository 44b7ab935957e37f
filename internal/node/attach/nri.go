package attach

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/nri/pkg/api"
	nrilog "github.com/containerd/nri/pkg/log"
	"github.com/containerd/nri/pkg/stub"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// A runtime drops a plugin that takes too long over a call, 2 s by default. So
// a pod is held in several: as its sandbox starts, and as its first container
// is made and started. Other pods queue behind each, so there are no more.
const (
	defaultTimeout = 2 * time.Second
	maxHolds       = 3
)

// newSandbox is a sandbox that NRI announced.
type newSandbox struct {
	sandbox
	done    chan struct{}
	release func()
	holds   atomic.Int32
}

func (s *newSandbox) released() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// hold returns once the sandbox is released, or the runtime's patience is nearly spent.
func (s *newSandbox) hold(ctx context.Context) {
	patience := defaultTimeout
	if deadline, ok := ctx.Deadline(); ok {
		patience = time.Until(deadline)
	}
	select {
	case <-s.done:
	case <-ctx.Done():
	case <-time.After(patience * 3 / 4):
	}
	if s.holds.Add(1) == maxHolds {
		s.release()
	}
}

// Start keeps an NRI plugin connected until ctx ends, whenever the runtime offers NRI.
func (r *Runtime) Start(ctx context.Context) error {
	nrilog.Set(nriLogger{log.FromContext(ctx).WithName("nri")})
	socket := filepath.Join(r.hostRun, "nri/nri.sock")
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if _, err := os.Stat(socket); err != nil {
			return
		}
		if err := r.serveNRI(ctx, socket); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Info("NRI is unavailable; polling the runtime for new pods instead", "cause", err.Error())
		}
	}, 5*time.Second)
	return nil
}

func (r *Runtime) serveNRI(ctx context.Context, socket string) error {
	// Without a function for it, the stub ends the process when the runtime restarts.
	s, err := stub.New(plugin{r}, stub.WithPluginName("skein"), stub.WithPluginIdx("10"), stub.WithSocketPath(socket),
		stub.WithLogger(nrilog.Get()), stub.WithOnClose(func() {}))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.Stop)()
	defer func() {
		r.connected.Store(false)
		r.mu.Lock()
		clear(r.announced) // their ends would go unreported
		r.mu.Unlock()
		r.announce()
	}()
	return s.Run(ctx)
}

// plugin receives the runtime's calls. None of them fails, because an error would fail the pod.
type plugin struct{ *Runtime }

func (p plugin) Synchronize(context.Context, []*api.PodSandbox, []*api.Container) ([]*api.ContainerUpdate, error) {
	p.connected.Store(true)
	p.announce()
	return nil, nil
}

func (p plugin) RunPodSandbox(ctx context.Context, pod *api.PodSandbox) error {
	s := &newSandbox{sandbox: sandbox{podUID: pod.GetUid()}, done: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.done) })
	for _, ns := range pod.GetLinux().GetNamespaces() {
		if ns.GetType() == "network" {
			s.netns = ns.GetPath()
		}
	}
	// A static pod has another UID in the API, so the agent would never release it.
	if source := pod.GetAnnotations()["kubernetes.io/config.source"]; s.netns == "" || source == "file" || source == "http" {
		return nil
	}
	p.mu.Lock()
	p.announced[pod.GetId()] = s
	p.mu.Unlock()
	p.announce()
	s.hold(ctx)
	return nil
}

func (p plugin) CreateContainer(ctx context.Context, pod *api.PodSandbox, _ *api.Container) (*api.ContainerAdjustment, []*api.ContainerUpdate, error) {
	p.holdAgain(ctx, pod)
	return nil, nil, nil
}

func (p plugin) StartContainer(ctx context.Context, pod *api.PodSandbox, _ *api.Container) error {
	p.holdAgain(ctx, pod)
	return nil
}

func (p plugin) holdAgain(ctx context.Context, pod *api.PodSandbox) {
	p.mu.Lock()
	s := p.announced[pod.GetId()]
	p.mu.Unlock()
	if s != nil {
		s.hold(ctx)
	}
}

func (p plugin) StopPodSandbox(_ context.Context, pod *api.PodSandbox) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.announced, pod.GetId())
	return nil
}
