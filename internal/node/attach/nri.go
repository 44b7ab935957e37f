package attach

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/containerd/nri/pkg/api"
	"github.com/containerd/nri/pkg/stub"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// longestHold is under the 2 s after which a runtime drops an NRI plugin.
const longestHold = 1500 * time.Millisecond

// newSandbox is a sandbox that NRI announced.
type newSandbox struct {
	sandbox
	done    chan struct{}
	release func()
}

func (s *newSandbox) released() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Start keeps an NRI plugin connected until ctx ends, whenever the runtime offers NRI.
func (r *Runtime) Start(ctx context.Context) error {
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
	s, err := stub.New(plugin{r}, stub.WithPluginName("skein"), stub.WithPluginIdx("10"), stub.WithSocketPath(socket), stub.WithOnClose(func() {}))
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
	defer s.release()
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

	select {
	case <-s.done:
	case <-ctx.Done():
	case <-time.After(longestHold):
	}
	return nil
}

func (p plugin) StopPodSandbox(_ context.Context, pod *api.PodSandbox) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.announced, pod.GetId())
	return nil
}
