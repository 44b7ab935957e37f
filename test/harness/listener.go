//go:build e2e || stories || bench

package harness

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The ports of a [Listener].
const (
	ExportedTCP = 8080
	PrivateTCP  = 9090
	ExportedUDP = 7070
)

// Listener is a pod that accepts TCP connections on two ports, of which one is
// exported, and logs each datagram to an exported UDP port.
type Listener struct {
	*Tools
	service *corev1.Service
	address netip.Addr
}

// ExportListener starts a listener on the cluster's last node.
func (c *Cluster) ExportListener(slice Slice) *Listener {
	c.lab.t.Helper()
	const name = "listener"
	script := fmt.Sprintf(`
		socat -u TCP4-LISTEN:%d,fork,reuseaddr OPEN:/dev/null &
		socat -u TCP4-LISTEN:%d,fork,reuseaddr OPEN:/dev/null &
		exec socat -u UDP4-RECV:%d STDOUT`, ExportedTCP, PrivateTCP, ExportedUDP)
	nodes := c.Nodes()
	l := &Listener{Tools: c.StartScript(slice.Namespace, name, nodes[len(nodes)-1].Name, script)}
	l.service = l.Export(
		corev1.ServicePort{Name: "tcp", Port: ExportedTCP},
		corev1.ServicePort{Name: "udp", Port: ExportedUDP, Protocol: corev1.ProtocolUDP})
	l.address = l.SliceAddress()
	return l
}

// At returns a port at the listener's slice address.
func (l *Listener) At(port uint16) netip.AddrPort { return netip.AddrPortFrom(l.address, port) }

// AtPodIP returns a port at the address that the listener's own cluster gave it.
func (l *Listener) AtPodIP(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr(l.pod.Status.PodIP), port)
}

// AlsoExport adds a TCP port to the exported Service.
func (l *Listener) AlsoExport(port int32) {
	lab := l.cluster.lab
	lab.t.Helper()
	patch := client.MergeFrom(l.service.DeepCopy())
	l.service.Spec.Ports = append(l.service.Spec.Ports, corev1.ServicePort{Name: fmt.Sprintf("tcp-%d", port), Port: port})
	lab.Must(l.cluster.Patch(lab.ctx, l.service, patch))
}

// Heard reports whether a datagram held a line.
func (l *Listener) Heard(line string) bool {
	l.cluster.lab.t.Helper()
	return strings.Contains(l.cluster.logs(l.pod.Namespace, l.pod.Name), line)
}

// AwaitDatagram has a pod send a line from its own address until it arrives.
func (l *Listener) AwaitDatagram(sender *Tools, line string) {
	lab := l.cluster.lab
	lab.t.Helper()
	from := sender.SliceAddress()
	lab.Await(fmt.Sprintf("the datagram %q from %s", line, sender), func() error {
		if sender.MustSend(from, l.At(ExportedUDP), line); !l.Heard(line) {
			return fmt.Errorf("%s has not logged it", l)
		}
		return nil
	})
}
