//go:build bench && linux

package bench

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/test/harness"
)

// tunnelRig is a client in east and a server in west, in a slice that is open on every port.
type tunnelRig struct {
	*harness.Lab
	client, server end
}

// end is a pod. The benchmark opens sockets in its namespace, so that one clock times a fault and its effect.
type end struct {
	*harness.Tools
	netns
	node    string
	address netip.Addr
}

// newTunnelRig starts each pod on the node that place picks.
func newTunnelRig(t *testing.T, place func(*harness.Cluster) string) *tunnelRig {
	lab := harness.UseLab(t)
	lab.AwaitHealthy()
	slice := lab.NewSliceWith("{access: All}", "bench", lab.East, lab.West)
	startEnd := func(c *harness.Cluster, script string) end {
		node := place(c)
		pod := c.StartScript(slice.Namespace, harness.Unique("end"), node, script)
		return end{Tools: pod, netns: netnsOf(t, containerOf(t, pod.Pod())), node: node, address: pod.SliceAddress()}
	}
	r := &tunnelRig{Lab: lab, client: startEnd(lab.East, "exec sleep infinity"), server: startEnd(lab.West, "exec iperf3 --server")}
	r.awaitPath(r.server.address)
	return r
}

func (r *tunnelRig) awaitPath(to netip.Addr) {
	r.client.AwaitOutput(fmt.Sprintf("ping -c 1 -W 1 %s >/dev/null", to))
}

// containerOf finds a process of the pod's first container, whose control group has the container's ID in its name.
func containerOf(t *testing.T, pod *corev1.Pod) (p process) {
	t.Helper()
	_, id, _ := strings.Cut(pod.Status.ContainerStatuses[0].ContainerID, "://")
	paths, err := filepath.Glob("/proc/[0-9]*/cgroup")
	testenv.Must(t, err)
	i := slices.IndexFunc(paths, func(path string) bool {
		groups, _ := os.ReadFile(path) // the process may have ended
		return strings.Contains(string(groups), id)
	})
	if id == "" || i < 0 {
		t.Fatalf("no process belongs to pod %s", pod.Name)
	}
	_, err = fmt.Sscanf(paths[i], "/proc/%d/cgroup", &p)
	testenv.Must(t, err)
	return p
}
