package attach

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// criSockets are where runtimes listen, under /run. The plain containerd socket
// is last, because it may be Docker's, beside the runtime that the kubelet uses.
var criSockets = []string{"k3s/containerd/containerd.sock", "k0s/containerd.sock", "crio/crio.sock", "containerd/containerd.sock"}

const (
	listTimeout     = 5 * time.Second
	describeTimeout = time.Second
)

type cri struct {
	client criv1.RuntimeServiceClient
	// known is the last list, by sandbox ID. A sandbox's namespace never changes.
	known map[string]sandbox
}

type sandbox struct {
	podUID string
	// netns is the namespace's path on the host, or empty for the host's own.
	netns string
	// err is why the runtime could not describe it, and retry is when to ask again.
	err   error
	retry time.Time
}

func dialCRI(hostRun string) (*cri, error) {
	for _, name := range criSockets {
		path := filepath.Join(hostRun, name)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		conn, err := grpc.NewClient("unix://"+path, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return nil, fmt.Errorf("connect to %s: %w", path, err)
		}
		return &cri{client: criv1.NewRuntimeServiceClient(conn)}, nil
	}
	return nil, fmt.Errorf("no container runtime listens under the node's /run at any of %s; Skein needs containerd or CRI-O", strings.Join(criSockets, ", "))
}

// list returns the ready sandboxes by ID or, if the runtime is away, the last list.
func (c *cri) list(ctx context.Context) (map[string]sandbox, error) {
	listCtx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	ready := &criv1.PodSandboxFilter{State: &criv1.PodSandboxStateValue{State: criv1.PodSandboxState_SANDBOX_READY}}
	resp, err := c.client.ListPodSandbox(listCtx, &criv1.ListPodSandboxRequest{Filter: ready})
	if err != nil {
		return c.known, fmt.Errorf("list the runtime's sandboxes: %w", err)
	}
	listed := map[string]sandbox{}
	for _, item := range resp.GetItems() {
		s, ok := c.known[item.GetId()]
		if !ok || s.err != nil && time.Now().After(s.retry) {
			s = c.describe(ctx, item)
		}
		if status.Code(s.err) != codes.NotFound {
			listed[item.GetId()] = s
		}
	}
	c.known = listed
	return listed, nil
}

func (c *cri) describe(ctx context.Context, item *criv1.PodSandbox) sandbox {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	s, began := sandbox{podUID: item.GetMetadata().GetUid()}, time.Now()
	s.netns, s.err = c.netns(ctx, item.GetId())
	// One that hangs gets only a small part of the agent's time.
	s.retry = time.Now().Add(10 * time.Since(began))
	return s
}

// netns reads the path from the OCI spec in a verbose status. CRI has no field
// for it, but containerd and CRI-O agree on this form.
func (c *cri) netns(ctx context.Context, id string) (string, error) {
	resp, err := c.client.PodSandboxStatus(ctx, &criv1.PodSandboxStatusRequest{PodSandboxId: id, Verbose: true})
	if err != nil {
		return "", err
	}
	var info struct {
		RuntimeSpec struct {
			Linux struct{ Namespaces []struct{ Type, Path string } }
		}
	}
	if err := json.Unmarshal([]byte(resp.GetInfo()["info"]), &info); err != nil {
		return "", err
	}
	for _, ns := range info.RuntimeSpec.Linux.Namespaces {
		if ns.Type == "network" {
			return ns.Path, nil
		}
	}
	return "", nil
}
