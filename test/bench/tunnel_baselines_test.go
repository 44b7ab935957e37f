//go:build bench && linux

package bench

import (
	"bufio"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/skein-project/skein/internal/lab/machine"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/test/harness"
)

// hop is a node on the way from the client to the server.
type hop struct {
	netns
	address string
	// tunnel is the node's `skeind tunnel`.
	tunnel process
}

func hopAt(t *testing.T, c *harness.Cluster, node string) hop {
	pods := c.SystemPods("tunnel")
	pod := pods[slices.IndexFunc(pods, func(p corev1.Pod) bool { return p.Spec.NodeName == node })]
	tunnel := containerOf(t, &pod)
	return hop{netns: netnsOf(t, tunnel), address: pod.Status.HostIP, tunnel: tunnel}
}

// run starts a baseline's daemon on the node's network, with the same claim on the CPU as Skein's.
func (h hop) run(t *testing.T, cmd *exec.Cmd) {
	p, _ := startBy(t, cmd, func() error { return h.Do(cmd.Start) })
	groups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", h.tunnel))
	testenv.Must(t, err)
	lines := strings.Fields(string(groups))
	for _, line := range lines {
		// The only line of cgroup v2 names no controller.
		if parts := strings.SplitN(line, ":", 3); len(lines) == 1 || slices.Contains(strings.Split(parts[1], ","), "cpu") {
			testenv.Must(t, os.WriteFile(filepath.Join("/sys/fs/cgroup", parts[1], parts[2], "cgroup.procs"), fmt.Append(nil, p), 0))
		}
	}
}

// baseline is another tunnel between the same pods, through the same nodes. As in Skein, each
// node has a namespace with the devices, and their sockets are in the node's own. It has no filters.
type baseline struct {
	// name is that of its interface in each pod.
	name           string
	client, server netip.Addr
	port           int
	hops           []hop
	routers        []netns
	mtu            int
}

// newBaseline makes the routers, and joins each pod to its node's. Baselines differ in number.
func (r *tunnelRig) newBaseline(t *testing.T, number byte, hops []hop) *baseline {
	b := &baseline{
		name:   fmt.Sprint("bench", number),
		client: netip.AddrFrom4([4]byte{203, 0, 113, 8*number + 1}),
		server: netip.AddrFrom4([4]byte{203, 0, 113, 8*number + 5}),
		port:   52000 + 10*int(number),
		hops:   hops,
		mtu:    opened(t, r.client.netns, func() (*net.Interface, error) { return net.InterfaceByName("slice0") }).MTU,
	}
	for range hops {
		holder := exec.CommandContext(t.Context(), "sleep", "infinity")
		holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		p, _ := start(t, holder)
		ns := netnsOf(t, p)
		testenv.Must(t, ns.Do(machine.BecomeRouter))
		b.routers = append(b.routers, ns)
	}
	join := func(pod, router netns, own, far netip.Addr) {
		pod.ip(t, `link add %[1]s mtu %[2]d type veth peer name pod mtu %[2]d netns %[3]s
			address add %[4]s/30 dev %[1]s
			link set %[1]s up
			route add %[5]s via %[6]s`, b.name, b.mtu, router.path, own, far, own.Next())
		router.ip(t, "address add %s/30 dev pod\nlink set pod up", own.Next())
	}
	join(r.client.netns, b.routers[0], b.client, b.server)
	join(r.server.netns, b.routers[len(hops)-1], b.server, b.client)
	return b
}

// adopt moves a device from a node to its router, and routes through it to some neighbours.
func (b *baseline) adopt(t *testing.T, at int, device string, to ...neighbour) {
	testenv.Await(t, func() error {
		return b.hops[at].Do(func() error {
			_, err := net.InterfaceByName(device)
			return err
		})
	})
	b.hops[at].ip(t, "link set %s mtu %d netns %s", device, b.mtu, b.routers[at].path)
	b.routers[at].ip(t, "link set %s up", device)
	for _, n := range to {
		b.routers[at].ip(t, "route add %s dev %s", n.leads, device)
	}
}

// neighbour is the next hop towards one of the pods.
type neighbour struct {
	at    int
	leads netip.Addr
}

func (b *baseline) neighbours(at int) (list []neighbour) {
	if at > 0 {
		list = append(list, neighbour{at - 1, b.client})
	}
	if at < len(b.hops)-1 {
		list = append(list, neighbour{at + 1, b.server})
	}
	return list
}

// startWireGuard gives each node one device, as a lane has.
func (b *baseline) startWireGuard(t *testing.T) {
	const device = "bare-wg"
	var keys []wgtypes.Key
	for range b.hops {
		key, err := wgtypes.GeneratePrivateKey()
		testenv.Must(t, err)
		keys = append(keys, key)
	}
	for i, h := range b.hops {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "wireguard-go"), "--foreground", device)
		cmd.Dir = t.TempDir()
		h.run(t, cmd)
		socket := filepath.Join(cmd.Dir, device+".sock")
		testenv.Await(t, func() error {
			return configureWireGuard(socket, fmt.Appendf(nil, "private_key=%x\nlisten_port=%d\n", keys[i][:], b.port))
		})
		// It cannot learn its MTU once the device has moved. It would then pad full packets, to a size at which it is half as fast.
		h.ip(t, "link set %s mtu %d", device, b.mtu)
		for _, n := range b.neighbours(i) {
			public := keys[n.at].PublicKey()
			testenv.Must(t, configureWireGuard(socket, fmt.Appendf(nil, "public_key=%x\nendpoint=%s:%d\nallowed_ip=%s/32\n", public[:], b.hops[n.at].address, b.port, n.leads)))
		}
	}
	for i := range b.hops {
		b.adopt(t, i, device, b.neighbours(i)...)
	}
}

// configureWireGuard speaks the protocol of https://www.wireguard.com/xplatform/.
func configureWireGuard(socket string, settings []byte) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := fmt.Fprintf(conn, "set=1\n%s\n", settings); err != nil {
		return err
	}
	answer, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && answer != "errno=0\n" {
		return fmt.Errorf("wireguard-go answers %q", answer)
	}
	return err
}

// startOpenVPN runs a process at each end of each hop, tuned for speed.
func (b *baseline) startOpenVPN(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("bench", nil, nil)
	testenv.Must(t, err)
	leaf, _ := pem.Decode(certificate)
	fingerprint := strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(leaf.Bytes)), " ", ":")
	identity := filepath.Join(t.TempDir(), "identity.pem")
	testenv.Must(t, os.WriteFile(identity, append(pem.EncodeToMemory(leaf), key...), 0o600))

	for i, h := range b.hops {
		for _, n := range b.neighbours(i) {
			device, role := fmt.Sprint("openvpn", n.at), "--tls-client"
			if n.at > i { // so that a server is up before its client
				role = "--tls-server --dh none"
			}
			h.run(t, exec.CommandContext(t.Context(), testenv.Tool(t, "openvpn"), strings.Fields(fmt.Sprintf(
				`%s --dev %s --dev-type tun --persist-tun --disable-dco --proto udp4 --port %d --remote %s
				--cert %s --key %[5]s --peer-fingerprint %s --cipher AES-256-GCM --data-ciphers AES-256-GCM
				--tun-mtu %d --mssfix 0 --fast-io --sndbuf 4194304 --rcvbuf 4194304 --txqueuelen 1000`,
				role, device, b.port+min(i, n.at), b.hops[n.at].address, identity, fingerprint, b.mtu))...))
			b.adopt(t, i, device, n)
		}
	}
}
