//go:build bench && linux

package bench

import (
	"fmt"
	"math"
	"net"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/test/harness"
)

const (
	// aftermath is how long a fault is watched. It is too short for Kubernetes to notice a lost node.
	aftermath = 4 * time.Second
	busyFor   = 30 * time.Second
)

// measureLostGateway takes away west's gateway node on lane 0. Neither pod is on it.
func measureLostGateway(t *testing.T, results *table) {
	r := newTunnelRig(t, (*harness.Cluster).OtherNode)
	gateway := r.West.GatewayNode()
	for _, fault := range []struct {
		name     string
		do, undo func(string)
	}{{"cut", r.Cut, r.Heal}, {"powered off", r.Stop, r.Start}} {
		h := r.observe(t, func() {
			r.awaitStreamThrough(gateway)
			defer r.load(t)()
			<-time.After(time.Second)
			fault.do(gateway)
			<-time.After(aftermath)
		})
		at := "a gateway node is " + fault.name + " under load: "
		results.judge(at+"the longest gap", milliseconds(h.gap), "ms", under(1000))
		results.judge(at+"broken connections", h.broken, "", atMost(0))
		results.note(at+"the connection's longest stall", milliseconds(h.stall), "ms")
		fault.undo(gateway)
		r.observe(t, func() { r.awaitStreamThrough(gateway) })
	}
	r.AwaitHealthy()
}

// awaitStreamThrough waits until a node passes on both directions of the stream, as its port on the lab's bridge shows.
func (r *tunnelRig) awaitStreamThrough(node string) {
	const window = 500 * time.Millisecond
	sent := func() uint64 {
		port, err := netlink.LinkByName(node)
		r.Must(err)
		return port.Attrs().Statistics.RxPackets
	}
	r.Await("the stream to pass through "+node, func() error {
		before := sent()
		<-time.After(window)
		if packets := sent() - before; packets < uint64(2*window/streamPace) {
			return fmt.Errorf("it sent %d packets in %v", packets, window)
		}
		return nil
	})
}

func measurePlannedChanges(t *testing.T, results *table) {
	r := newTunnelRig(t, (*harness.Cluster).OtherNode)
	measure := func(name string, change func()) {
		h := r.observe(t, func() {
			change()
			<-time.After(aftermath) // senders return to a lane that has answered for 3 s
		})
		results.judge(name+": lost packets", float64(h.lost), fmt.Sprint("of ", h.sent), atMost(0))
		results.judge(name+": broken connections", h.broken, "", atMost(0))
		results.note(name+": the longest gap", milliseconds(h.gap), "ms")
	}
	measure("key rotation", func() {
		r.MustRun("skein", "rotate", "--wait", "--project", harness.Project, "--context", r.East.Context)
		r.AwaitHealthy()
	})
	measure("all agents restart at once", func() { r.Restart("node") })
	measure("the agents are rolled out", func() {
		for _, verb := range []string{"restart", "status"} {
			for _, c := range []*harness.Cluster{r.East, r.West} {
				r.MustRun("kubectl", "--context", c.Context, "--namespace", v1alpha1.SystemNamespace, "rollout", verb, "daemonset/skein-node")
			}
		}
	})

	gateway := r.West.GatewayNode()
	r.Finally(r.AwaitHealthy)
	measure("a gateway node is cordoned", func() {
		r.awaitStreamThrough(gateway)
		r.West.Cordon(gateway)
		r.West.AwaitLanesOn(r.server.node, r.server.node)
	})
}

// measureLostCluster cuts off one of the two clusters that export a service, while a third connects to it.
func measureLostCluster(t *testing.T, results *table) {
	const (
		pace = 10 * time.Millisecond
		// limit is too short for a second SYN, so a connection succeeds at once or not at all.
		limit = 500 * time.Millisecond
	)
	lab := harness.UseLab(t)
	lab.AwaitHealthy()
	slice := lab.NewSlice("bench", lab.Clusters()...)
	web := lab.West.ExportEcho(slice, "web").And(lab.North.ExportEcho(slice, "web"))
	client := lab.East.StartToolsOn(slice.Namespace, lab.East.OtherNode())
	client.AwaitAnswers(web)
	ns, address := netnsOf(t, containerOf(t, client.Pod())), web.ImportAddress(lab.East).String()

	began := time.Now()
	lab.Cut(lab.West.Context)
	var (
		attempts    sync.WaitGroup
		mu          sync.Mutex
		lastFailure time.Duration
	)
	for tick := time.Tick(pace); time.Since(began) < 2*aftermath; <-tick {
		since := time.Since(began)
		attempts.Go(func() {
			err := ns.Do(func() error {
				conn, err := net.DialTimeout("tcp", address, limit)
				if err != nil {
					return err
				}
				return conn.Close()
			})
			if err != nil {
				mu.Lock()
				defer mu.Unlock()
				lastFailure = max(lastFailure, since)
			}
		})
	}
	attempts.Wait()
	results.judge("a cluster is cut off: until all new connections succeed", milliseconds(lastFailure+pace), "ms", under(2000))
	lab.Heal(lab.West.Context)
	client.AwaitAnswers(web)
	lab.AwaitHealthy()
}

// measureBusyCores gives every core a process that never rests, and fills the tunnels too.
func measureBusyCores(t *testing.T, results *table) {
	r := newTunnelRig(t, (*harness.Cluster).OtherNode)
	before := r.agentCounters(t)
	h := r.observe(t, func() {
		defer r.load(t)()
		for range runtime.NumCPU() {
			_, stop := start(t, exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done"))
			defer stop()
		}
		<-time.After(busyFor)
	})
	after := r.agentCounters(t)
	const at = "every core is busy: "
	results.judge(at+"lane switches", after.growth(t, before, "skein_lane_switches_total"), "", atMost(0))
	results.judge(at+"changes of a path's state", after.growth(t, before, "skein_probe_state_changes_total"), "", atMost(0))
	results.note(at+"the longest gap", milliseconds(h.gap), "ms")
}

// counters are the agents' metrics, each named by its series and its node.
type counters map[string]float64

func (r *tunnelRig) agentCounters(t *testing.T) counters {
	all := counters{}
	for _, c := range r.Clusters() {
		for _, pod := range c.SystemPods("node") {
			text := r.MustRun("kubectl", "--context", c.Context, "get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8080/proxy/metrics", pod.Namespace, pod.Name))
			for line := range strings.Lines(text) {
				if words := strings.Fields(line); strings.HasPrefix(line, "skein_") {
					value, err := strconv.ParseFloat(words[1], 64)
					testenv.Must(t, err)
					all[words[0]+" on "+pod.Spec.NodeName] = value
				}
			}
		}
	}
	return all
}

// growth sums how much a metric has risen, and logs where.
func (c counters) growth(t *testing.T, earlier counters, name string) (sum float64) {
	found := false
	for series, value := range c {
		if !strings.HasPrefix(series, name+"{") {
			continue
		}
		if found = true; value != earlier[series] {
			t.Logf("%s went from %v to %v", series, earlier[series], value)
			sum += math.Abs(value - earlier[series]) // it falls if an agent has restarted
		}
	}
	if !found {
		t.Fatalf("no agent has the metric %s", name)
	}
	return sum
}
