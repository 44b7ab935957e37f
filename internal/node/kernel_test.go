//go:build kernel

package node

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.zx2c4.com/wireguard/wgctrl"
	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/testenv"
)

// TestKernel needs a kernel with WireGuard, so `make kernel` runs it in an emulated machine.
// East's nodes use the kernel's devices, and west's wireguard-go. The steps share one network, since that is slow to make there.
func TestKernel(t *testing.T) {
	w := newNetwork(t, "east")
	w.change(t, openAll)
	for _, step := range []struct {
		story string
		run   func(*testing.T)
	}{
		{"each tunnel has its kind of device", w.checkDevices},
		{"a large transfer goes each way", w.checkTransfers},
		{"traffic outlives the tunnel's process and the agent", w.checkRestarts},
		{"a connection changes lane", w.checkLaneChange},
		{"new keys lose no packet", w.checkNewKeys},
		{"removing a prefix loses no packet of the others", w.checkPrefixRemoval},
		{"the device is shaped and counted", w.checkShaping},
		{"transfers cross a narrow path", w.checkNarrowPath},
		{"a node changes to wireguard-go and back", w.checkUserspace},
		{"cleanup removes the devices, and a new router gets new ones", w.checkCleanup},
	} {
		t.Log(step.story)
		step.run(t) // not a subtest, whose end would stop the agents that it had started
		for _, n := range w.nodes() {
			if !n.tunnelRuns() {
				t.Fatalf("%s's tunnel has ended", n.name)
			}
		}
	}
}

func (n *testNode) tunnelRuns() bool {
	select {
	case <-n.tunnelEnded:
		return false
	default:
		return true
	}
}

// devices returns the type and index of each lane's device.
func (n *testNode) devices() (types string, indexes []int, err error) {
	var kinds []string
	err = n.router().do(func() error {
		for lane := range v1alpha1.Lanes {
			link, err := netlink.LinkByName(router.LaneName(lane))
			if err != nil {
				return fmt.Errorf("%s of %s: %w", router.LaneName(lane), n.name, err)
			}
			kinds, indexes = append(kinds, link.Type()), append(indexes, link.Attrs().Index)
		}
		return nil
	})
	return strings.Join(kinds, " "), indexes, err
}

const kernelDevices, userspaceDevices = "wireguard wireguard", "tuntap tuntap"

func (n *testNode) awaitDevices(t *testing.T, want string) (indexes []int) {
	t.Helper()
	testenv.Await(t, func() (err error) {
		var got string
		if got, indexes, err = n.devices(); err == nil && got != want {
			return fmt.Errorf("%s has devices %q, want %q", n.name, got, want)
		}
		return err
	})
	return indexes
}

// kernelDevice asks the kernel about a lane's device.
func (n *testNode) kernelDevice(t *testing.T, lane v1alpha1.Lane) (device *wgtypes.Device) {
	t.Helper()
	testenv.Must(t, n.router().do(func() error {
		wg, err := wgctrl.New()
		if err != nil {
			return err
		}
		defer wg.Close()
		device, err = wg.Device(router.LaneName(lane))
		return err
	}))
	return device
}

// mustEchoEachWay has a connection from each cluster carry size bytes there and back.
func (w *network) mustEchoEachWay(t *testing.T, size int) {
	t.Helper()
	for n, to := range map[*testNode]string{w.e2: w1Pod, w.w1: e1Pod} {
		conn, _ := n.mustDial(t, to+":3000")
		testenv.Must(t, echo(conn, size))
	}
}

func (w *network) checkDevices(t *testing.T) {
	w.e1.awaitDevices(t, kernelDevices)
	w.e2.awaitDevices(t, kernelDevices)
	w.w1.awaitDevices(t, userspaceDevices)
}

func (w *network) checkTransfers(t *testing.T) { w.mustEchoEachWay(t, 4<<20) }

func (w *network) checkRestarts(t *testing.T) {
	before := w.e1.awaitDevices(t, kernelDevices)
	streams := []func(){stream(t, w.e2, w.w1, w1Pod), stream(t, w.w1, w.e2, e2Pod)}
	east := []*testNode{w.e1, w.e2}
	for _, n := range east {
		n.endTunnel()
		n.stopAgent()
	}
	w.mustEchoEachWay(t, 64<<10)

	for _, n := range east {
		n.startTunnel(t)
		n.startAgent(t)
	}
	w.change(t, w.edit)
	w.awaitConnected(t)
	for _, mustHaveLostNone := range streams {
		mustHaveLostNone()
	}
	if after := w.e1.awaitDevices(t, kernelDevices); !slices.Equal(before, after) {
		t.Errorf("the devices were %v, and are %v", before, after)
	}
}

func (w *network) checkLaneChange(t *testing.T) {
	awaitLane := func(lane v1alpha1.Lane) {
		t.Helper()
		w.e2.awaitLane(t, w1Pod, lane)
		w.w1.awaitLane(t, e2Pod, lane)
	}
	awaitLane(0)
	open, _ := w.e2.mustDial(t, w1Pod+":3000")
	w.internet.run(t, "ip link set e1 down")
	testenv.Must(t, echo(open, 64<<10))
	awaitLane(1)

	w.internet.run(t, "ip link set e1 up")
	awaitLane(0)
	testenv.Must(t, echo(open, 64<<10))
	w.awaitConnected(t)
}

func (w *network) checkNewKeys(t *testing.T) {
	old := w.e1.publicKeys()
	streams := []func(){stream(t, w.e2, w.w1, w1Pod), stream(t, w.w1, w.e2, e2Pod)}
	for lane := range v1alpha1.Lanes {
		east := func(phase v1alpha1.LanePhase, rotation string) {
			w.change(t, func(cluster string, s *snapshot) {
				if openAll(cluster, s); cluster == "east" {
					s.gateways[lane].Phase, s.gateways[lane].Rotation = phase, rotation
				}
			})
		}
		east(v1alpha1.LaneDraining, "")
		w.e2.awaitLane(t, w1Pod, lane.Other())
		w.w1.awaitLane(t, e2Pod, lane.Other())
		east(v1alpha1.LaneProving, "new")
		w.change(t, w.edit)
		w.awaitConnected(t)
		east("", "new")
		if got := w.e1.kernelDevice(t, lane).PublicKey; got == old[lane] || got != w.e1.publicKeys()[lane] {
			t.Errorf("lane %d had key %v and has %v, want %v", lane, old[lane], got, w.e1.publicKeys()[lane])
		}
	}
	for _, mustHaveLostNone := range streams {
		mustHaveLostNone()
	}
}

func (w *network) checkPrefixRemoval(t *testing.T) {
	const block = "10.1.32.0/20"
	mustAllow := func(want bool) {
		t.Helper()
		peers := w.e1.kernelDevice(t, 0).Peers
		got := slices.ContainsFunc(peers, func(p wgtypes.Peer) bool {
			return slices.ContainsFunc(p.AllowedIPs, func(prefix net.IPNet) bool { return prefix.String() == block })
		})
		if got != want || len(peers) != 2 {
			t.Errorf("e1 has peers %v, want e2 and west, with %s allowed: %v", peers, block, want)
		}
	}
	mustHaveLostNone := stream(t, w.e2, w.w1, w1Pod)
	w.change(t, func(cluster string, s *snapshot) {
		if openAll(cluster, s); cluster == "east" {
			peers := s.slices["shop"].Spec.Peers
			peers["west"] = append(peers["west"], block)
		}
	})
	mustAllow(true)
	w.change(t, openAll)
	mustAllow(false)
	mustHaveLostNone()
}

func (w *network) checkShaping(t *testing.T) {
	w.e2.awaitLane(t, w1Pod, 0)
	w.change(t, func(cluster string, s *snapshot) {
		openAll(cluster, s)
		s.slices["shop"].Spec.QoS = &v1alpha1.QoSProfile{BandwidthCeilingKbps: 100}
	})
	if link := w.e1.router().run(t, "ip link show lane0"); !strings.Contains(link, "qdisc htb") {
		t.Errorf("the gateway's device is %s, want HTB on it", link)
	}
	out := w.e2.pod.listenUDP(t)
	testenv.Await(t, func() error {
		for range 100 {
			_, err := out.WriteToUDP(make([]byte, 1200), &net.UDPAddr{IP: net.ParseIP(w1Pod), Port: 9})
			testenv.Must(t, err)
		}
		return w.e1.lacksMetric(t, "skein_slice_dropped_packets_total", "over_rate", "shop")
	})
	w.change(t, openAll)
	w.mustEchoEachWay(t, 1<<20) // over a minute at the old ceiling

	for _, series := range [][]string{
		{"skein_slice_bytes_total", "shop", "west", "sent"},
		{"skein_tunnel_bytes_total", "west", "0", "sent"},
		{"skein_tunnel_bytes_total", "west", "0", "received"},
		{"skein_tunnel_handshakes_total", "west", "0"},
		{"skein_tunnel_last_handshake_timestamp_seconds", "e2", "1"},
	} {
		testenv.Await(t, func() error { return w.e1.lacksMetric(t, series[0], series[1:]...) })
	}
}

func (w *network) checkNarrowPath(t *testing.T) {
	early, _ := w.e2.mustDial(t, w1Pod+":3000")
	w.internet.run(t, "ip route replace 192.168.1.0/24 dev e1 mtu 1300", "ip route replace 192.168.3.0/24 dev w1 mtu 1300")
	testenv.Must(t, echo(early, 256<<10))
	w.awaitMTU(t, "1232")
	w.mustEchoEachWay(t, 1<<20)
	// The kernel lets its packets be fragmented, which is how they pass between two of its devices.
	within, _ := w.e2.mustDial(t, e1Pod+":3000")
	testenv.Must(t, echo(within, 256<<10))

	w.internet.run(t, "ip route replace 192.168.1.0/24 dev e1", "ip route replace 192.168.3.0/24 dev w1")
	w.awaitMTU(t, "")
}

func (w *network) checkUserspace(t *testing.T) {
	for _, want := range []string{userspaceDevices, kernelDevices} {
		w.e1.endTunnel()
		w.e1.userspace = want == userspaceDevices
		w.e1.startTunnel(t)
		w.e1.awaitDevices(t, want)
		w.change(t, w.edit)
		w.mustEchoEachWay(t, 64<<10)
	}
}

func (w *network) checkCleanup(t *testing.T) {
	n := w.e1
	// This keeps the namespace alive, so that the devices cannot just go with it.
	old, err := os.Open(string(n.router()))
	testenv.Must(t, err)
	defer old.Close()
	n.stopAgent()
	testenv.Must(t, Cleanup(string(n.router()), n.dir, n.dir))

	// The process must end, as wireguard-go's does, or it would serve the old router for ever.
	testenv.Await(t, func() error {
		if n.tunnelRuns() {
			return fmt.Errorf("%s's tunnel still runs", n.name)
		}
		return nil
	})
	if links := netns(fmt.Sprint("/proc/self/fd/", old.Fd())).run(t, "ip link"); strings.Contains(links, "lane") {
		t.Errorf("the old router still has %s", links)
	}

	n.startAgent(t)
	n.startTunnel(t)
	n.awaitDevices(t, kernelDevices)
	w.change(t, w.edit)
	w.mustEchoEachWay(t, 64<<10)
}
