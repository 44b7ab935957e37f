package attach

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/containerd/nri/pkg/api"
	"github.com/containerd/nri/pkg/stub"
	"google.golang.org/grpc"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/skein-project/skein/internal/testenv"
)

// The stub finds a plugin's methods at run time, and passes over any that it does not know.
var _ interface {
	stub.SynchronizeInterface
	stub.RunPodInterface
	stub.StopPodInterface
	stub.CreateContainerInterface
	stub.StartContainerInterface
} = plugin{}

// fakeCRI has a sandbox for each pod, whose ID is the pod's UID.
type fakeCRI struct {
	criv1.RuntimeServiceClient
	pods []string
	// delays says how long a sandbox takes to describe.
	delays map[string]time.Duration
	away   error
}

func (f *fakeCRI) ListPodSandbox(context.Context, *criv1.ListPodSandboxRequest, ...grpc.CallOption) (*criv1.ListPodSandboxResponse, error) {
	resp := &criv1.ListPodSandboxResponse{}
	for _, uid := range f.pods {
		resp.Items = append(resp.Items, &criv1.PodSandbox{Id: uid, Metadata: &criv1.PodSandboxMetadata{Uid: uid}})
	}
	return resp, f.away
}

func (f *fakeCRI) PodSandboxStatus(ctx context.Context, req *criv1.PodSandboxStatusRequest, _ ...grpc.CallOption) (*criv1.PodSandboxStatusResponse, error) {
	select {
	case <-time.After(f.delays[req.GetPodSandboxId()]):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	info := fmt.Sprintf(`{"runtimeSpec": {"linux": {"namespaces": [{"type": "network", "path": "/var/run/netns/%s"}]}}}`, req.GetPodSandboxId())
	return &criv1.PodSandboxStatusResponse{Info: map[string]string{"info": info}}, nil
}

func newRuntime(f *fakeCRI) *Runtime {
	return &Runtime{hostRun: "/host/run", cri: &cri{client: f, described: func() {}}, announce: func() {}, announced: map[string]*newSandbox{}}
}

func TestASlowSandboxDelaysOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeCRI{pods: []string{"hung", "slow", "good"}, delays: map[string]time.Duration{"hung": time.Hour, "slow": 3 * time.Second}}
		r, began := newRuntime(f), time.Now()
		list := func(after time.Duration) map[string]Sandbox {
			time.Sleep(after)
			synctest.Wait()
			got, err := r.Sandboxes(t.Context())
			testenv.Must(t, err)
			return got
		}
		for range 3 {
			got := list(0)
			if slow, known := got["slow"]; got["good"].Netns != "/host/run/netns/good" || !known || slow.Netns != "" || slow.Err != nil {
				t.Fatalf("at first, got %v", got)
			}
		}
		if took := time.Since(began); took > describeWait {
			t.Errorf("three lists took %v", took)
		}
		if got := list(3 * time.Second); got["slow"].Netns == "" {
			t.Errorf("as soon as it has answered, got %v", got)
		}
		if got := list(describeTimeout); got["hung"].Err == nil {
			t.Errorf("after the timeout, got %v", got)
		}
		clear(f.delays)
		if got := list(2 * describeRetry); got["hung"].Netns == "" {
			t.Errorf("once it answers, got %v", got)
		}
	})
}

func TestTheLastListOutlivesTheRuntime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeCRI{pods: []string{"web"}}
		r := newRuntime(f)
		_, err := r.Sandboxes(t.Context())
		testenv.Must(t, err)
		f.away = errors.New("restarting")
		if got, err := r.Sandboxes(t.Context()); err == nil || got["web"].Netns == "" {
			t.Errorf("got %v, %v", got, err)
		}
		if got, _ := newRuntime(f).Sandboxes(t.Context()); got != nil {
			t.Errorf("with no list yet, got %v", got)
		}
	})
}

func TestHold(t *testing.T) {
	for _, tc := range []struct {
		name               string
		releaseAfter, want time.Duration
	}{
		{"it ends when the pod is attached", time.Second, time.Second},
		{"it goes on across the runtime's calls", 4 * time.Second, 4 * time.Second},
		{"but not for ever", time.Hour, 4500 * time.Millisecond},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, began := plugin{newRuntime(&fakeCRI{})}, time.Now()
				pod := &api.PodSandbox{Id: "id", Uid: "web", Linux: &api.LinuxPodSandbox{Namespaces: []*api.LinuxNamespace{{Type: "network", Path: "/run/netns/web"}}}}
				defer time.AfterFunc(tc.releaseAfter, func() {
					sandboxes, _ := p.Sandboxes(t.Context())
					sandboxes["web"].Release()
				}).Stop()

				testenv.Must(t, p.RunPodSandbox(t.Context(), pod))
				for range 2 {
					_, _, err := p.CreateContainer(t.Context(), pod, nil)
					testenv.Must(t, errors.Join(err, p.StartContainer(t.Context(), pod, nil)))
				}

				if got := time.Since(began); got != tc.want {
					t.Errorf("held for %v, want %v", got, tc.want)
				}
			})
		})
	}
}
