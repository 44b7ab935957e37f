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
	pods  []string
	hangs string
	away  error
}

func (f *fakeCRI) ListPodSandbox(context.Context, *criv1.ListPodSandboxRequest, ...grpc.CallOption) (*criv1.ListPodSandboxResponse, error) {
	resp := &criv1.ListPodSandboxResponse{}
	for _, uid := range f.pods {
		resp.Items = append(resp.Items, &criv1.PodSandbox{Id: uid, Metadata: &criv1.PodSandboxMetadata{Uid: uid}})
	}
	return resp, f.away
}

func (f *fakeCRI) PodSandboxStatus(ctx context.Context, req *criv1.PodSandboxStatusRequest, _ ...grpc.CallOption) (*criv1.PodSandboxStatusResponse, error) {
	if req.GetPodSandboxId() == f.hangs {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	info := fmt.Sprintf(`{"runtimeSpec": {"linux": {"namespaces": [{"type": "network", "path": "/var/run/netns/%s"}]}}}`, req.GetPodSandboxId())
	return &criv1.PodSandboxStatusResponse{Info: map[string]string{"info": info}}, nil
}

func newRuntime(f *fakeCRI) *Runtime {
	return &Runtime{hostRun: "/host/run", cri: &cri{client: f}, announce: func() {}, announced: map[string]*newSandbox{}}
}

func TestASandboxThatHangsBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeCRI{pods: []string{"bad", "good"}, hangs: "bad"}
		r, began := newRuntime(f), time.Now()
		for range 3 {
			got, err := r.Sandboxes(t.Context())
			if err != nil || got["good"].Netns != "/host/run/netns/good" || got["bad"].Err == nil {
				t.Fatalf("got %v, %v", got, err)
			}
		}
		if took := time.Since(began); took > describeTimeout {
			t.Errorf("three lists took %v", took)
		}

		f.hangs = ""
		time.Sleep(time.Minute)
		if got, err := r.Sandboxes(t.Context()); err != nil || got["bad"].Netns == "" {
			t.Errorf("once it answered, got %v, %v", got, err)
		}
	})
}

func TestTheLastListOutlivesTheRuntime(t *testing.T) {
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
