//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/lab/machine"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/testenv"
)

// The node is its cluster's only one, so it is the gateway on both lanes.
const nodeName, nodeAddress = "node", "192.0.2.1"

// nodeRig is a real agent and its tunnels, in the files of Skein's image.
type nodeRig struct {
	*testenv.Cluster
	nodeSize
	dir           string
	agent, tunnel process
	startup       time.Duration
	endpoints     []*discoveryv1.EndpointSlice
}

// startNode returns once every pod is attached and every peer answers.
func startNode(t *testing.T, size nodeSize) *nodeRig {
	n := &nodeRig{Cluster: testenv.NewCluster(t), nodeSize: size, dir: mountImage(t)}
	peers := startPeers(t, size.peers)
	n.order(t, peers)
	n.startRuntime(t, n.createPods(t))
	config, err := os.ReadFile(strings.TrimPrefix(withRoles(t, n.Cluster, "node"), "KUBECONFIG="))
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(n.dir, "kubeconfig"), config, 0o600))

	began := time.Now()
	n.tunnel = n.startSkeind(t, "tunnel")
	n.agent = n.startSkeind(t, "node", "--name="+nodeName, "--address="+nodeAddress, "--host-run=/run")
	report := &v1alpha1.SliceNode{ObjectMeta: testenv.Named("", nodeName)}
	n.AwaitObject(t, report, func() bool { return len(report.Spec.Lanes) == int(v1alpha1.Lanes) })
	for _, p := range peers {
		p.admit(t, report.Spec.Lanes)
	}
	n.AwaitObject(t, report, func() bool {
		return meta.IsStatusConditionTrue(report.Status.Conditions, v1alpha1.ConditionReady) && len(report.Status.Pods) == size.pods
	})
	n.startup = time.Since(began)
	n.AwaitObject(t, report, func() bool { return len(report.Status.ConnectedClusters) == size.peers })
	awaitQuiet(t, n.Cluster)
	return n
}

// mountImage returns a writable view of Skein's image. Its /run and /var are its own.
func mountImage(t *testing.T) string {
	layers := t.TempDir()
	testenv.Must(t, syscall.Mount("tmpfs", layers, "tmpfs", 0, ""))
	t.Cleanup(func() { testenv.Must(t, syscall.Unmount(layers, syscall.MNT_DETACH)) })
	testenv.Must(t, machine.MountOverlay(filepath.Join(testenv.CacheDir(t), "roots", "image"), layers))
	dir := filepath.Join(layers, "root")
	for _, path := range []string{"/dev", "/proc", "/run/netns", "/run/containerd", "/var/lib/skein"} {
		testenv.Must(t, os.MkdirAll(dir+path, 0o755))
	}
	testenv.Must(t, os.WriteFile(dir+"/skeind", nil, 0o755))
	for path, source := range map[string]string{"/dev": "/dev", "/proc": "/proc", "/skeind": filepath.Join(root, "bin", "skeind")} {
		testenv.Must(t, syscall.Mount(source, dir+path, "", syscall.MS_BIND, ""))
	}
	return dir
}

func (n *nodeRig) startSkeind(t *testing.T, args ...string) process {
	cmd := exec.CommandContext(t.Context(), "/skeind", args...)
	cmd.SysProcAttr, cmd.Dir, cmd.Env = &syscall.SysProcAttr{Chroot: n.dir}, "/", []string{"PATH=/usr/sbin", "KUBECONFIG=/kubeconfig"}
	p, _ := start(t, cmd)
	return p
}

func (n *nodeRig) router(t *testing.T) netns { return openNetns(t, n.dir+router.Path) }

// containerRuntime stands in for containerd, with as much of CRI as the agent uses.
type containerRuntime struct {
	criv1.UnimplementedRuntimeServiceServer
	sandboxes []*criv1.PodSandbox
}

// startRuntime gives each pod, by its UID, a real network namespace.
func (n *nodeRig) startRuntime(t *testing.T, uids []string) {
	var runtime containerRuntime
	here := netnsOf(t, process(os.Getpid()))
	for _, uid := range uids {
		path := n.dir + sandboxPath(uid)
		testenv.Must(t, os.WriteFile(path, nil, 0o444))
		testenv.Must(t, here.Do(func() error { // Do puts its thread back
			if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
				return err
			}
			return syscall.Mount("/proc/thread-self/ns/net", path, "", syscall.MS_BIND, "")
		}))
		runtime.sandboxes = append(runtime.sandboxes, &criv1.PodSandbox{Id: uid, Metadata: &criv1.PodSandboxMetadata{Uid: uid}})
	}
	listener, err := net.Listen("unix", n.dir+"/run/containerd/containerd.sock")
	testenv.Must(t, err)
	server := grpc.NewServer()
	criv1.RegisterRuntimeServiceServer(server, &runtime)
	go func() { _ = server.Serve(listener) }() // the agent reports a runtime that has gone
	t.Cleanup(server.Stop)
}

func sandboxPath(id string) string { return "/run/netns/cni-" + id }

func (r *containerRuntime) ListPodSandbox(context.Context, *criv1.ListPodSandboxRequest) (*criv1.ListPodSandboxResponse, error) {
	return &criv1.ListPodSandboxResponse{Items: r.sandboxes}, nil
}

func (*containerRuntime) PodSandboxStatus(_ context.Context, req *criv1.PodSandboxStatusRequest) (*criv1.PodSandboxStatusResponse, error) {
	info := fmt.Sprintf(`{"runtimeSpec": {"linux": {"namespaces": [{"type": "network", "path": %q}]}}}`, sandboxPath(req.GetPodSandboxId()))
	return &criv1.PodSandboxStatusResponse{Info: map[string]string{"info": info}}, nil
}
