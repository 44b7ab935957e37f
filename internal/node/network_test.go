package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/attach"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/node/tunnel"
	"github.com/skein-project/skein/internal/testenv"
)

// This file builds a small network out of namespaces: real agents, routers and
// wireguard-go processes, with snapshots in place of an API server.
//
//	e2 ── e1 ══ internet ══ w1      east has e1 and e2, the gateways of lanes 0 and 1; west has w1

const (
	tunnelRouterEnv = "SKEIN_TEST_TUNNEL_ROUTER"
	userspaceEnv    = "SKEIN_TEST_TUNNEL_USERSPACE"
	testMTU         = 1380
)

// The main thread is kept from the goroutines that change their namespaces for good.
func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	path := os.Getenv(tunnelRouterEnv)
	if path == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends with the test's process
		stop()
	}()
	if err := tunnel.Run(ctx, path, tunnel.Options{MTU: testMTU, Userspace: os.Getenv(userspaceEnv) == "true"}); err != nil {
		fmt.Fprintln(os.Stderr, "tunnel:", err)
	}
}

// netns is the path of a pinned network namespace.
type netns string

// onDoomedThread calls f on a thread that ends with it.
func onDoomedThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}

func newNetns(t *testing.T) netns {
	t.Helper()
	path := filepath.Join(t.TempDir(), "netns")
	testenv.Must(t, os.WriteFile(path, nil, 0o600))
	testenv.Must(t, onDoomedThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		return unix.Mount("/proc/thread-self/ns/net", path, "", unix.MS_BIND, "")
	}))
	t.Cleanup(func() { testenv.Must(t, unix.Unmount(path, unix.MNT_DETACH)) })
	netns(path).run(t, "ip link set lo up")
	return netns(path)
}

func (n netns) do(f func() error) error {
	ns, err := router.OpenNamespace(string(n))
	if err != nil {
		return err
	}
	defer ns.Close()
	return ns.Do(f)
}

func (n netns) run(t *testing.T, commands ...string) (output string) {
	t.Helper()
	for _, command := range commands {
		var out []byte
		words := strings.Fields(command)
		if err := n.do(func() (err error) {
			out, err = exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput()
			return err
		}); err != nil {
			t.Fatalf("%s: %v: %s", command, err, out)
		}
		output += string(out)
	}
	return output
}

func (n netns) dial(t *testing.T, address string, patience time.Duration) (conn net.Conn, server string, err error) {
	err = n.do(func() (err error) {
		conn, err = net.DialTimeout("tcp4", address, patience)
		return err
	})
	if err == nil {
		t.Cleanup(func() { conn.Close() })
		testenv.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = fmt.Fscanln(conn, &server)
	}
	return conn, server, err
}

type network struct {
	internet   netns
	e1, e2, w1 *testNode

	mu sync.Mutex
	// edit changes what a cluster's nodes see.
	edit func(cluster string, s *snapshot)
}

// testNode has one pod, named after it, that says its name on port 3000 and then echoes.
type testNode struct {
	*network
	name, cluster        string
	number               int
	host, pod            netns
	dir                  string
	wake                 chan struct{}
	stopAgent, endTunnel func()
	tunnelEnded          <-chan struct{}
	userspace            bool

	// These are guarded by the network's mutex.
	address  string
	keys     laneKeys
	agent    *agent
	statuses []v1alpha1.SliceNodeStatus
}

var findTools sync.Once

func needNamespaces(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("making network namespaces needs root")
	}
	tools := filepath.Dir(testenv.Tool(t, "nft"))
	findTools.Do(func() {
		testenv.Must(t, os.Setenv("PATH", tools+":"+os.Getenv("PATH"))) //nolint:usetesting // t.Setenv forbids parallel tests
	})
}

// newNetwork uses wireguard-go, whatever the host has, except in the clusters named.
func newNetwork(t *testing.T, inKernel ...string) *network {
	t.Helper()
	needNamespaces(t)
	w := &network{internet: newNetns(t), edit: func(string, *snapshot) {}}
	testenv.Must(t, w.internet.do(func() error { return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0) }))
	w.e1, w.e2, w.w1 = w.newNode(t, "east", "e1", 1), w.newNode(t, "east", "e2", 2), w.newNode(t, "west", "w1", 3)
	for _, n := range w.nodes() {
		n.userspace = !slices.Contains(inKernel, n.cluster)
		n.startAgent(t)
		n.startTunnel(t)
		t.Cleanup(func() {
			n.stopAgent()
			n.endTunnel()
			testenv.Must(t, router.Remove(string(n.router())))
		})
	}
	w.awaitConnected(t)
	return w
}

func (w *network) nodes() []*testNode { return []*testNode{w.e1, w.e2, w.w1} }

func (w *network) newNode(t *testing.T, cluster, name string, number int) *testNode {
	n := &testNode{network: w, name: name, cluster: cluster, number: number, host: newNetns(t), pod: newNetns(t), dir: t.TempDir(), wake: make(chan struct{}, 1)}
	d, err := openDisk(n.dir)
	testenv.Must(t, err)
	n.keys, n.address = d.publicKeys(), fmt.Sprintf("192.168.%d.2", number)
	w.internet.run(t,
		fmt.Sprintf("ip link add %s up type veth peer name eth0 netns %s", name, n.host),
		fmt.Sprintf("ip address add 192.168.%d.1/24 dev %s", number, name))
	// A veth passes a batch whole, whatever its MTU. A wire does not.
	n.host.run(t, "ip link set eth0 up gso_max_segs 1", fmt.Sprintf("ip address add 192.168.%d.2/24 dev eth0", number), fmt.Sprintf("ip route add default via 192.168.%d.1", number))

	var listener net.Listener
	testenv.Must(t, n.pod.do(func() (err error) {
		listener, err = net.Listen("tcp4", ":3000")
		return err
	}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				fmt.Fprintln(conn, name)
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return n
}

func (n *testNode) end(lane v1alpha1.Lane) v1alpha1.LaneEndpoint {
	return v1alpha1.LaneEndpoint{Lane: lane, PublicKey: n.keys[lane].String(), Endpoint: net.JoinHostPort(n.address, fmt.Sprint(51900+lane))}
}

func (n *testNode) router() netns { return netns(filepath.Join(n.dir, "router")) }

// onHost calls f in the node's own network namespace, with a /run of its own for WireGuard's sockets.
func (n *testNode) onHost(f func() error) error {
	return onDoomedThread(func() error {
		host, err := os.Open(string(n.host))
		if err != nil {
			return err
		}
		defer host.Close()
		for _, step := range []func() error{
			func() error { return unix.Setns(int(host.Fd()), unix.CLONE_NEWNET) },
			func() error { return unix.Unshare(unix.CLONE_NEWNS) },
			func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") },
			func() error { return unix.Mount(n.dir, "/var/run", "", unix.MS_BIND, "") },
		} {
			if err := step(); err != nil {
				return err
			}
		}
		return f()
	})
}

func (n *testNode) startTunnel(t *testing.T) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), tunnelRouterEnv+"="+string(n.router()), fmt.Sprint(userspaceEnv, "=", n.userspace)), os.Stderr
	stdin, err := cmd.StdinPipe()
	testenv.Must(t, err)
	testenv.Must(t, n.onHost(cmd.Start))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = cmd.Wait()
	}()
	n.tunnelEnded, n.endTunnel = ended, func() {
		stdin.Close()
		<-ended
		testenv.Must(t, err)
	}
}

// startAgent runs passes at the pace that the controller would.
func (n *testNode) startAgent(t *testing.T) {
	a, err := newAgent(Options{Name: n.name, Port: 51900, MTU: testMTU, StateDir: n.dir}, string(n.router()), n.poke)
	testenv.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, start := range []func(context.Context) error{a.pilot.Start, a.pilot.prober.Start} {
		running.Go(func() {
			if err := start(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	running.Go(func() {
		for ctx.Err() == nil {
			next := pollIdle
			if err := n.onHost(func() error {
				_, err := a.apply(ctx, n.snapshot(), map[string]attach.Sandbox{n.name: {Netns: string(n.pod), Release: func() {}}})
				return err
			}); err != nil {
				t.Logf("%s: %v", n.name, err)
			}
			if len(a.status.Lanes) < int(v1alpha1.Lanes) {
				next = pollRepair
			}
			n.mu.Lock()
			if n.keys != a.publicKeys {
				for _, other := range n.nodes() {
					other.poke()
				}
			}
			n.agent, n.keys, n.statuses = a, a.publicKeys, append(n.statuses, a.status)
			n.mu.Unlock()
			select {
			case <-ctx.Done():
			case <-n.wake:
			case <-time.After(next):
			}
		}
	})
	n.stopAgent = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		testenv.Must(t, a.router.Close())
	})
}

func (n *testNode) poke() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// The addresses of the pods, and of the import in east that is served by e1's and w1's.
const (
	e1Pod, e2Pod, w1Pod = "10.1.1.1", "10.1.2.1", "10.1.19.1"
	eastImport          = "10.1.0.9:80"
)

func (n *testNode) snapshot() snapshot {
	n.mu.Lock()
	defer n.mu.Unlock()
	base, peer, own, far := 0, "west", []*testNode{n.e1, n.e2}, []*testNode{n.w1, n.w1}
	if n.cluster == "west" {
		base, peer, own, far = 16, "east", far, own
	}
	s := snapshot{
		slices:   map[string]*v1alpha1.WorkerSliceConfig{},
		pods:     []corev1.Pod{pod("shop", n.name, "")},
		gateways: []v1alpha1.GatewayNode{{Lane: 0, Node: own[0].name}, {Lane: 1, Node: own[1].name}},
		peers:    []v1alpha1.WorkerSliceGateway{{ObjectMeta: metav1.ObjectMeta{Name: peer}, Spec: v1alpha1.WorkerSliceGatewaySpec{Gateways: []v1alpha1.LaneEndpoint{far[0].end(0), far[1].end(1)}}}},
		imports:  []v1alpha1.WorkerServiceImport{webImport(mcsv1beta1.ServicePort{Port: 80})},
	}
	for _, address := range []string{e1Pod, w1Pod} {
		s.endpoints = append(s.endpoints, webEndpoints(discoveryv1.Endpoint{Addresses: []string{address}}))
	}
	neighbours := slices.DeleteFunc(n.nodes(), func(other *testNode) bool { return other.cluster != n.cluster })
	for _, other := range neighbours {
		s.nodes = append(s.nodes, v1alpha1.SliceNode{ObjectMeta: metav1.ObjectMeta{Name: other.name}, Spec: v1alpha1.SliceNodeSpec{Lanes: []v1alpha1.LaneEndpoint{other.end(0), other.end(1)}}})
	}
	for i, name := range []string{v1alpha1.SystemSlice, "shop"} {
		at := func(third, bits int) []string { return []string{fmt.Sprintf("10.%d.%d.0/%d", i, third, bits)} }
		config := &v1alpha1.WorkerSliceConfig{Spec: v1alpha1.WorkerSliceConfigSpec{SliceSubnet: at(0, 16)[0], Blocks: at(base, 20), Peers: held{peer: at(16-base, 20)}}}
		config.Status.Pieces.Held = held{}
		for _, other := range neighbours {
			config.Status.Pieces.Held[v1alpha1.NodeHolder(other.name)] = at(base+other.number, 26)
		}
		s.slices[name] = config
	}
	s.slices["shop"].Spec.Namespaces = []string{"sh*"}
	s.slices["shop"].Status.Imports.Held = held{"web.shop": {fmt.Sprintf("10.1.%d.9/32", base)}}
	n.edit(n.cluster, &s)
	return s
}

// change edits what nodes see, and returns once each has acted on it.
func (w *network) change(t *testing.T, edit func(cluster string, s *snapshot)) {
	t.Helper()
	w.mu.Lock()
	w.edit = edit
	w.mu.Unlock()
	for _, n := range w.nodes() {
		passes := len(n.history())
		testenv.Await(t, func() error {
			if n.poke(); len(n.history()) < passes+2 { // the first may have begun before the edit
				return fmt.Errorf("%s has not run a pass", n.name)
			}
			return nil
		})
	}
}

// history returns the status after each pass.
func (n *testNode) history() []v1alpha1.SliceNodeStatus {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.statuses)
}

func verdicts(status v1alpha1.SliceNodeStatus) string {
	return fmt.Sprintf("%d alive, %d dead", len(status.ConnectedClusters), len(status.UnreachableClusters))
}

const peerAlive, peerDead = "1 alive, 0 dead", "0 alive, 1 dead"

func (n *testNode) awaitVerdict(t *testing.T, want string) {
	t.Helper()
	testenv.Await(t, func() error {
		if history := n.history(); len(history) == 0 || verdicts(history[len(history)-1]) != want {
			return fmt.Errorf("%s has reported %v, want %s", n.name, history, want)
		}
		return nil
	})
}

// awaitConnected waits until every node's probes pass on both lanes.
func (w *network) awaitConnected(t *testing.T) {
	t.Helper()
	for _, n := range w.nodes() {
		n.awaitVerdict(t, peerAlive)
		testenv.Await(t, func() error {
			for address, path := range n.running().pilot.prober.Paths() {
				if path.Verdict != probe.Alive {
					return fmt.Errorf("from %s, %s is %+v", n.name, address, path)
				}
			}
			return nil
		})
	}
}

// running returns the agent that ran the last pass.
func (n *testNode) running() *agent {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.agent
}

// answers reports whether an address answers a ping from the namespace.
func (n netns) answers(t *testing.T, address string) bool {
	t.Helper()
	var conn net.Conn
	testenv.Must(t, n.do(func() (err error) {
		conn, err = net.DialIP("ip4:icmp", nil, &net.IPAddr{IP: netip.MustParseAddr(address).AsSlice()})
		return err
	}))
	defer conn.Close()
	_, err := conn.Write([]byte{8, 0, 0xf7, 0xff, 0, 0, 0, 0})
	testenv.Must(t, errors.Join(err, conn.SetDeadline(time.Now().Add(500*time.Millisecond))))
	_, err = conn.Read(make([]byte, 64))
	return err == nil
}
