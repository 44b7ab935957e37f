package node

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/net/ipv4"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

// awaitLane waits until the kernel sends the node's pod's packets for an address by a lane.
func (n *testNode) awaitLane(t *testing.T, address string, lane v1alpha1.Lane) {
	t.Helper()
	testenv.Await(t, func() error {
		if route := n.router().run(t, "ip route get "+address); !strings.Contains(route, fmt.Sprint("dev lane", lane)) {
			return fmt.Errorf("%s has %s", n.name, route)
		}
		return nil
	})
}

func (n *testNode) publicKeys() laneKeys {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.keys
}

func openAll(_ string, s *snapshot) { s.slices["shop"].Spec.Access = v1alpha1.AccessAll }

func (n netns) listenUDP(t *testing.T) (conn *net.UDPConn) {
	t.Helper()
	testenv.Must(t, n.do(func() (err error) {
		conn, err = net.ListenUDP("udp4", nil)
		return err
	}))
	t.Cleanup(func() { conn.Close() })
	return conn
}

// stream sends 200 numbered packets a second to a pod. mustHaveLostNone ends it.
func stream(t *testing.T, from, to *testNode, address string) (mustHaveLostNone func()) {
	t.Helper()
	out, in := from.pod.listenUDP(t), to.pod.listenUDP(t)
	var sent, received atomic.Uint64
	var ended atomic.Bool
	go func() {
		for _, err := in.Read(make([]byte, 8)); err == nil; _, err = in.Read(make([]byte, 8)) {
			received.Add(1)
		}
	}()
	go func() {
		target := &net.UDPAddr{IP: net.ParseIP(address), Port: in.LocalAddr().(*net.UDPAddr).Port}
		for tick := time.Tick(5 * time.Millisecond); !ended.Load() && t.Context().Err() == nil; <-tick {
			_, _ = out.WriteToUDP(binary.BigEndian.AppendUint64(nil, sent.Add(1)), target) // a failure shows as a loss
		}
	}()
	return func() {
		t.Helper()
		ended.Store(true)
		testenv.Await(t, func() error {
			if sent.Load() == 0 || received.Load() != sent.Load() {
				return fmt.Errorf("%s got %d of %s's %d packets", to.name, received.Load(), from.name, sent.Load())
			}
			return nil
		})
	}
}

func TestAConnectionOutlivesAGatewayNode(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	w.e2.awaitLane(t, w1Pod, 0)
	open, _ := w.e2.mustDial(t, w1Pod+":3000")
	before := len(w.e2.history())

	w.internet.run(t, "ip link set e1 down")
	cut := time.Now()
	testenv.Must(t, echo(open, 1<<20))
	t.Logf("the connection went on after %v", time.Since(cut))
	w.w1.awaitLane(t, e2Pod, 1)

	w.internet.run(t, "ip link set e1 up")
	w.e2.awaitLane(t, w1Pod, 0)
	w.w1.awaitLane(t, e2Pod, 0)
	testenv.Must(t, echo(open, 1<<20))
	for _, status := range w.e2.history()[before:] {
		if verdicts(status) != peerAlive {
			t.Errorf("with one lane left, e2 reported %s", verdicts(status))
		}
	}
}

func TestNewKeysLoseNoPacket(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	w.change(t, openAll)
	old := w.e1.publicKeys()
	streams := []func(){stream(t, w.e2, w.w1, w1Pod), stream(t, w.w1, w.e2, e2Pod), stream(t, w.e1, w.e2, e2Pod)}

	for lane := range v1alpha1.Lanes {
		east := func(phase v1alpha1.LanePhase, rotation string) {
			w.change(t, func(cluster string, s *snapshot) {
				if openAll(cluster, s); cluster == "east" {
					s.gateways[lane].Phase, s.gateways[lane].Rotation = phase, rotation
				}
			})
		}
		east(v1alpha1.LaneDraining, "")
		w.w1.awaitLane(t, e2Pod, lane.Other()) // west knows only from the answers to its probes
		east(v1alpha1.LaneProving, "new")
		w.change(t, w.edit)
		w.awaitConnected(t)
		east("", "new")
	}

	for _, mustHaveLostNone := range streams {
		mustHaveLostNone()
	}
	if now := w.e1.publicKeys(); now[0] == old[0] || now[1] == old[1] {
		t.Errorf("the keys were %v, and are %v", old, now)
	}
}

func TestAClusterThatOnlyDialsOutIsReached(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	w.change(t, func(cluster string, s *snapshot) {
		if cluster == "east" {
			for i := range s.peers[0].Spec.Gateways {
				s.peers[0].Spec.Gateways[i].Endpoint = ""
			}
		}
	})
	for _, n := range w.nodes() { // so that nobody remembers where west is
		n.endTunnel()
	}
	for _, n := range w.nodes() {
		n.startTunnel(t)
	}
	w.change(t, w.edit)
	w.e2.mustDial(t, w1Pod+":3000")
}

func TestTunnelsCrossIPv6(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	testenv.Must(t, w.internet.do(func() error { return os.WriteFile("/proc/sys/net/ipv6/conf/all/forwarding", []byte("1"), 0) }))
	for _, n := range w.nodes() {
		w.internet.run(t, fmt.Sprintf("ip address add fd00:%d::1/64 dev %s nodad", n.number, n.name))
		n.host.run(t, "ip -4 address flush dev eth0", fmt.Sprintf("ip address add fd00:%d::2/64 dev eth0 nodad", n.number), fmt.Sprintf("ip route add default via fd00:%d::1", n.number))
		w.mu.Lock()
		n.address = fmt.Sprintf("fd00:%d::2", n.number)
		w.mu.Unlock()
	}
	w.change(t, w.edit)
	conn, _ := w.e2.mustDial(t, w1Pod+":3000")
	testenv.Must(t, echo(conn, 4<<20))
}

func TestAProfileMarksAndShapes(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	w.e2.awaitLane(t, w1Pod, 0)
	profile := func(qos *v1alpha1.QoSProfile) {
		w.change(t, func(cluster string, s *snapshot) {
			openAll(cluster, s)
			s.slices["shop"].Spec.QoS = qos
		})
	}
	profile(&v1alpha1.QoSProfile{BandwidthCeilingKbps: 100, DSCPClass: "AF11"})

	var raw *ipv4.RawConn
	testenv.Must(t, w.w1.pod.do(func() error {
		conn, err := net.ListenPacket("ip4:udp", "")
		if err == nil {
			raw, err = ipv4.NewRawConn(conn)
		}
		return err
	}))
	defer raw.Close()
	out := w.e2.pod.listenUDP(t)
	flood := func() {
		for range 200 {
			_, err := out.WriteToUDP(make([]byte, 1200), &net.UDPAddr{IP: net.ParseIP(w1Pod), Port: 9})
			testenv.Must(t, err)
		}
	}
	flood()
	testenv.Must(t, raw.SetDeadline(time.Now().Add(time.Minute)))
	if header, _, _, err := raw.ReadFrom(make([]byte, 2000)); err != nil || header.TOS>>2 != 10 {
		t.Errorf("got %v, %v; want DSCP 10", header, err)
	}
	testenv.Await(t, func() error {
		flood()
		return w.e1.lacksMetric(t, "skein_slice_dropped_packets_total", "over_rate", "shop")
	})

	profile(nil)
	conn, _ := w.e2.mustDial(t, w1Pod+":3000")
	testenv.Must(t, echo(conn, 4<<20)) // five minutes at the old ceiling
}

// lacksMetric reports an error unless a series with those label values is above 0.
func (n *testNode) lacksMetric(t *testing.T, name string, values ...string) error {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector{n.running()})
	families, err := registry.Gather()
	testenv.Must(t, err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			missing := slices.Clone(values)
			for _, label := range m.GetLabel() {
				missing = slices.DeleteFunc(missing, func(value string) bool { return value == label.GetValue() })
			}
			if family.GetName() == name && len(missing) == 0 && m.GetCounter().GetValue()+m.GetGauge().GetValue()+m.GetSummary().GetSampleSum() > 0 {
				return nil
			}
		}
	}
	return fmt.Errorf("%s has no %s%q above 0", n.name, name, values)
}

func TestMetricsNameSliceAndPeer(t *testing.T) {
	t.Parallel()
	w := newNetwork(t)
	w.e2.mustDial(t, w1Pod+":3000")
	w.e2.pod.mustNotReach(t, w1Pod+":22")
	w.e2.pod.mustNotReach(t, "10.1.0.77:80")
	w.e2.stopAgent()
	w.e2.startAgent(t) // the kernel's counts outlast it
	w.change(t, w.edit)
	for _, series := range [][]string{
		{"skein_slice_bytes_total", "shop", "west", "sent"},
		{"skein_slice_bytes_total", "shop", "west", "received"},
		{"skein_slice_dropped_packets_total", "shop", "nobody_there"},
		{"skein_tunnel_bytes_total", "west", "1", "sent"},
		{"skein_tunnel_handshakes_total", "e1", "0"},
		{"skein_probe_round_trip_seconds", "west", "0"},
		{"skein_probe_up", "west", "1"},
	} {
		testenv.Await(t, func() error { return w.e2.lacksMetric(t, series[0], series[1:]...) })
	}
	testenv.Must(t, w.w1.lacksMetric(t, "skein_slice_dropped_packets_total", "shop", "east", "closed_port"))
}
