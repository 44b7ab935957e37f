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
	describeTimeout = 30 * time.Second
	// describeWait is how long a list waits for new sandboxes to be described. A busy runtime can take seconds.
	describeWait = 100 * time.Millisecond
	// describeRetry is the pause before a sandbox that could not be described is asked about again.
	describeRetry = time.Second
)

type cri struct {
	client criv1.RuntimeServiceClient
	// described is called when the runtime has answered about a sandbox.
	described func()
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
	// answer is set while the runtime is being asked.
	answer <-chan sandbox
}

func dialCRI(hostRun string, described func()) (*cri, error) {
	for _, name := range criSockets {
		path := filepath.Join(hostRun, name)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		conn, err := grpc.NewClient("unix://"+path, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return nil, fmt.Errorf("connect to %s: %w", path, err)
		}
		return &cri{client: criv1.NewRuntimeServiceClient(conn), described: described}, nil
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
	listed, patience := map[string]sandbox{}, time.Duration(0)
	for _, item := range resp.GetItems() {
		s, ok := c.known[item.GetId()]
		if !ok || s.answer == nil && s.err != nil && time.Now().After(s.retry) {
			s.podUID, s.answer, patience = item.GetMetadata().GetUid(), c.describe(ctx, item), describeWait
		}
		listed[item.GetId()] = s
	}
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	for id, s := range listed {
		if listed[id] = s.collect(waiting); status.Code(listed[id].err) == codes.NotFound {
			delete(listed, id)
		}
	}
	c.known = listed
	return listed, nil
}

// describe asks in the background, so that a slow answer delays only its own pod.
func (c *cri) describe(ctx context.Context, item *criv1.PodSandbox) <-chan sandbox {
	answer := make(chan sandbox, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, describeTimeout)
		defer cancel()
		netns, err := c.netns(ctx, item.GetId())
		answer <- sandbox{podUID: item.GetMetadata().GetUid(), netns: netns, err: err, retry: time.Now().Add(describeRetry)}
		c.described()
	}()
	return answer
}

// collect returns the runtime's answer if it has come, or comes before ctx ends, and otherwise s.
func (s sandbox) collect(ctx context.Context) sandbox {
	if s.answer == nil {
		return s
	}
	select {
	case answer := <-s.answer:
		return answer
	case <-ctx.Done():
		if len(s.answer) > 0 {
			return <-s.answer
		}
		return s
	}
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
