package node

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/attach"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/testenv"
)

func (n *testNode) mustDial(t *testing.T, address string) (net.Conn, string) {
	t.Helper()
	conn, server, err := n.pod.dial(t, address, 20*time.Second)
	testenv.Must(t, err)
	return conn, server
}

// servers says who answers the node's pod at east's import.
func (n *testNode) servers(t *testing.T) string {
	t.Helper()
	seen := map[string]bool{}
	for range 30 {
		_, server := n.mustDial(t, eastImport)
		seen[server] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(seen)), " ")
}

func echo(conn net.Conn, size int) error {
	sent := bytes.Repeat([]byte("x"), size)
	wrote := make(chan error, 1)
	go func() {
		_, err := conn.Write(sent)
		wrote <- err
	}()
	if _, err := io.ReadFull(conn, make([]byte, size)); err != nil {
		return err
	}
	return <-wrote
}

func TestADeadClusterLeavesBalancingAndReturns(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	open, _ := w.e2.mustDial(t, w1Pod+":3000")
	if got := w.e2.servers(t); got != "e1 w1" {
		t.Fatalf("%s answered, want both clusters", got)
	}

	w.internet.run(t, "ip link set w1 down")
	cut := time.Now()
	w.e2.awaitVerdict(t, peerDead)
	t.Logf("dead after %v", time.Since(cut))
	if got := w.e2.servers(t); got != "e1" {
		t.Errorf("%s answered, want only e1", got)
	}

	w.e2.stopAgent()
	before := len(w.e2.history())
	w.e2.startAgent(t)
	w.change(t, w.edit)
	for _, status := range w.e2.history()[before:] {
		if verdicts(status) != peerDead {
			t.Errorf("the restarted agent reported %s", verdicts(status))
		}
	}

	w.internet.run(t, "ip link set w1 up")
	healed := time.Now()
	w.awaitConnected(t)
	t.Logf("alive after %v", time.Since(healed))
	if got := w.e2.servers(t); got != "e1 w1" {
		t.Errorf("%s answered, want both clusters", got)
	}
	testenv.Must(t, echo(open, 1))
}

func TestAClusterWithNoAgentIsAlive(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	before := len(w.e2.history())
	w.w1.stopAgent()
	// With nothing to report, a pass comes only by the clock, and two take longer than a verdict.
	testenv.Await(t, func() error {
		if len(w.e2.history()) < before+2 {
			return errors.New("too few passes")
		}
		return nil
	})
	for _, status := range w.e2.history()[before:] {
		if verdicts(status) != peerAlive {
			t.Errorf("e2 reported %s", verdicts(status))
		}
	}
}

func TestTunnelsHealAlone(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	open, _ := w.e2.mustDial(t, w1Pod+":3000")
	heal := func(fault string) {
		t.Helper()
		began := time.Now()
		testenv.Must(t, echo(open, 1))
		w.awaitConnected(t)
		t.Logf("healed %v after %s", time.Since(began), fault)
	}

	w.e1.endTunnel()
	w.e1.startTunnel(t)
	heal("a restart of the gateway's tunnel")

	// With both ends moved, neither can follow the other's packets.
	for _, n := range []*testNode{w.e1, w.w1} {
		n.host.run(t, "ip address flush dev eth0", fmt.Sprintf("ip address add 192.168.%d.7/24 dev eth0", n.number), fmt.Sprintf("ip route add default via 192.168.%d.1", n.number))
		w.mu.Lock()
		n.address = fmt.Sprintf("192.168.%d.7", n.number)
		w.mu.Unlock()
	}
	w.change(t, w.edit)
	heal("both gateways changed address")

	w.w1.stopAgent()
	w.w1.endTunnel()
	testenv.Must(t, router.Remove(string(w.w1.router())))
	before := len(w.w1.history())
	w.w1.startAgent(t)
	w.change(t, w.edit)
	if got := verdicts(w.w1.history()[before]); got == peerAlive {
		t.Errorf("with no tunnel yet, the rebooted node reported %s", got)
	}
	w.w1.startTunnel(t)
	open, _ = w.e2.mustDial(t, w1Pod+":3000")
	heal("a reboot")
}

// awaitMTU waits until each node's route to the other cluster has an MTU, or with "" none.
func (w *network) awaitMTU(t *testing.T, want string) {
	t.Helper()
	for n, to := range map[*testNode]string{w.e1: "10.1.16.0/20", w.e2: "10.1.16.0/20", w.w1: "10.1.0.0/20"} {
		testenv.Await(t, func() error {
			route := n.router().run(t, "ip route show table 110 "+to)
			if _, got, _ := strings.Cut(route, "mtu"); strings.TrimSpace(got) != want {
				return fmt.Errorf("%s has route %s, want MTU %q", n.name, route, want)
			}
			return nil
		})
	}
}

func TestLargeTransfersCrossANarrowPath(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string][]string{
		"ICMP passed":  nil,
		"ICMP blocked": {"nft add table ip wall", "nft add chain ip wall out { type filter hook output priority 0 ; }", "nft add rule ip wall out meta l4proto icmp drop"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newNetwork(t)
			early, _ := w.e2.mustDial(t, w1Pod+":3000")
			w.internet.run(t, append(rules, "ip route replace 192.168.1.0/24 dev e1 mtu 1300", "ip route replace 192.168.3.0/24 dev w1 mtu 1300")...)
			narrowed := time.Now()
			testenv.Must(t, echo(early, 4<<20))
			t.Logf("an open connection recovered after %v", time.Since(narrowed))
			w.awaitMTU(t, "1232")

			for n, to := range map[*testNode]string{w.e2: w1Pod, w.w1: e1Pod} {
				conn, _ := n.mustDial(t, to+":3000")
				raw, err := conn.(*net.TCPConn).SyscallConn()
				testenv.Must(t, err)
				testenv.Must(t, raw.Control(func(fd uintptr) {
					if mss, err := syscall.GetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG); err != nil || mss > 1232-40 {
						t.Errorf("the MSS is %d (%v)", mss, err)
					}
				}))
				testenv.Must(t, echo(conn, 16<<20))
			}

			w.internet.run(t, "ip route replace 192.168.1.0/24 dev e1", "ip route replace 192.168.3.0/24 dev w1")
			w.awaitMTU(t, "")
		})
	}
}

func (n netns) mustNotReach(t *testing.T, address string) {
	t.Helper()
	if conn, _, _ := n.dial(t, address, 500*time.Millisecond); conn != nil {
		t.Errorf("%s accepted a connection", address)
	}
}

func TestNoPodReachesARouter(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	// The system slice is the only one that has routers' addresses in it.
	w.change(t, func(_ string, s *snapshot) { s.slices[v1alpha1.SystemSlice].Spec.Namespaces = []string{"shop"} })
	testenv.Must(t, w.w1.router().do(func() error {
		listener, err := net.Listen("tcp4", ":22")
		t.Cleanup(func() { listener.Close() })
		return err
	}))

	for _, address := range []string{"169.254.77.1", "10.0.2.1", "10.0.1.1", "10.0.0.2", "10.0.16.2"} {
		if w.e2.pod.answers(t, address) {
			t.Errorf("%s answered a ping", address)
		}
	}
	w.e2.pod.mustNotReach(t, "10.0.16.2:22")
}

func TestWhoMayCrossClusters(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	allowFrom := func(clusters string, access v1alpha1.Access) func(string, *snapshot) {
		return func(cluster string, s *snapshot) {
			s.slices["shop"].Spec.Access = access
			if cluster == "east" {
				s.endpoints[0].Annotations = map[string]string{v1alpha1.AnnotationAllowFrom: clusters}
			}
		}
	}
	for _, access := range []v1alpha1.Access{v1alpha1.AccessExported, v1alpha1.AccessAll} {
		t.Run("allow-from under access "+string(access), func(t *testing.T) {
			w.change(t, allowFrom("north,west", access))
			open, _ := w.w1.mustDial(t, e1Pod+":3000")
			w.change(t, allowFrom("", access))
			w.w1.pod.mustNotReach(t, e1Pod+":3000")
			w.e2.mustDial(t, e1Pod+":3000")
			if testenv.Must(t, open.SetDeadline(time.Now().Add(500*time.Millisecond))); echo(open, 1) == nil {
				t.Error("west kept its open connection")
			}
			if got := w.w1.pod.answers(t, "10.1.2.1"); got != (access == v1alpha1.AccessAll) {
				t.Errorf("a pod that exports nothing answered: %v", got)
			}
		})
	}

	t.Run("a cluster that is removed loses its connections, though it has not heard", func(t *testing.T) {
		w.change(t, func(string, *snapshot) {})
		inbound, _ := w.w1.mustDial(t, e1Pod+":3000")
		outbound, _ := w.e2.mustDial(t, w1Pod+":3000")
		w.change(t, func(cluster string, s *snapshot) {
			if cluster == "east" {
				s.slices["shop"].Spec.Peers = nil
			}
		})
		if err := echo(outbound, 1); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("east's connection got %v, want a reset", err)
		}
		if testenv.Must(t, inbound.SetDeadline(time.Now().Add(500*time.Millisecond))); echo(inbound, 1) == nil {
			t.Error("west kept its open connection")
		}
		if got := w.e2.servers(t); got != "e1" {
			t.Errorf("%s answered, want only e1", got)
		}
	})
}

// loneAgent has no tunnel, so each of its passes ends in an error.
func loneAgent(t *testing.T) (a *agent, pass func(snapshot, map[string]attach.Sandbox), n *testNode) {
	t.Helper()
	needNamespaces(t)
	n = &testNode{host: newNetns(t), dir: t.TempDir()}
	a, err := newAgent(Options{Name: "a", MTU: testMTU, StateDir: n.dir}, string(n.router()), func() {})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, errors.Join(a.router.Close(), router.Remove(string(n.router())))) })
	return a, func(s snapshot, sandboxes map[string]attach.Sandbox) {
		t.Helper()
		err := n.onHost(func() error {
			_, err := a.apply(t.Context(), s, sandboxes)
			return err
		})
		if err == nil || !strings.HasSuffix(err.Error(), "check the skein-tunnel pod on this node") {
			t.Fatalf("the pass ended in %v", err)
		}
	}, n
}

func TestAHundredPodsAreEachHeldUntilAttached(t *testing.T) {
	a, pass, _ := loneAgent(t)
	var pods []corev1.Pod
	for i := range 100 {
		pods = append(pods, pod("shop", fmt.Sprintf("p%03d", i), "", func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }))
	}
	s, sandboxes, released := world("a"), map[string]attach.Sandbox{}, map[string]bool{}
	var slowest, total time.Duration
	for i, p := range pods {
		sandboxes[p.Name] = attach.Sandbox{Netns: string(newNetns(t)), Release: func() { released[p.Name] = true }}
		if i == 0 || i == 63 {
			if pass(s, sandboxes); released[p.Name] {
				t.Fatalf("pod %d was released while unseen or without an address", i)
			}
			s.pods = pods
		}
		if i == 63 {
			if want := a.status.WantPieces["shop"]; want < 2 {
				t.Errorf("the node asked for %d pieces", want)
			}
			s.slices["shop"].Status.Pieces.Held["node/a"] = []string{"10.1.1.0/26", "10.1.1.64/26"}
		}
		began := time.Now()
		pass(s, sandboxes)
		slowest, total = max(slowest, time.Since(began)), total+time.Since(began)
		if !released[p.Name] || len(a.status.Pods) != i+1 {
			t.Fatalf("pod %d: released %v, with %d attached", i, released[p.Name], len(a.status.Pods))
		}
	}
	t.Logf("a pass took %v on average, and at most %v", total/100, slowest)
}

func TestCleanupLeavesNothing(t *testing.T) {
	_, pass, n := loneAgent(t)
	web := newNetns(t)
	pass(world("a", pod("shop", "web", "")), map[string]attach.Sandbox{"web": {Netns: string(web), Release: func() {}}})
	web.run(t, "ip link show slice0")
	testenv.Must(t, os.WriteFile(filepath.Join(n.dir, "lane0.sock"), nil, 0o600))

	for range 2 {
		testenv.Must(t, Cleanup(string(n.router()), n.dir, n.dir))
	}

	files, err := os.ReadDir(n.dir)
	if links := web.run(t, "ip link"); err != nil || len(files) > 0 || strings.Contains(links, "slice0") {
		t.Errorf("files %v (%v) and links %s are left", files, err, links)
	}
}
