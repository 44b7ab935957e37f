//go:build e2e || stories || bench

package harness

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Capture is tcpdump on the bridge that carries every packet between the lab's nodes.
type Capture struct {
	lab           *Lab
	bridge        *net.Interface
	pcap, logFile string
	stop          func() error
}

// Packet is an IP packet in an Ethernet frame.
type Packet struct {
	FromMAC, ToMAC net.HardwareAddr
	From, To       netip.Addr
	Protocol       byte
	// Payload starts with the transport's header.
	Payload []byte
}

func (p Packet) String() string {
	return fmt.Sprintf("%s > %s, protocol %d, %d bytes", p.From, p.To, p.Protocol, len(p.Payload))
}

// Shows reports whether text is in the packet as it stands.
func (p Packet) Shows(text string) bool { return bytes.Contains(p.Payload, []byte(text)) }

// CarriesWireGuard reports whether the packet is a WireGuard data message that could hold size bytes.
func (p Packet) CarriesWireGuard(size int) bool {
	const udpHeader = 8
	return p.Protocol == syscall.IPPROTO_UDP && len(p.Payload) > udpHeader+size && bytes.HasPrefix(p.Payload[udpHeader:], []byte{4, 0, 0, 0})
}

// StartCapture returns once tcpdump listens.
func (l *Lab) StartCapture() *Capture {
	l.t.Helper()
	link, err := net.InterfaceByName(bridge)
	l.Must(err)
	dir := l.t.TempDir()
	c := &Capture{lab: l, bridge: link, pcap: filepath.Join(dir, "pcap"), logFile: filepath.Join(dir, "log")}
	pcap, err := os.Create(c.pcap)
	l.Must(err)
	defer pcap.Close()
	log, err := os.Create(c.logFile)
	l.Must(err)
	defer log.Close()

	// Debian's tcpdump would switch to a user of its own, which the machine need not have.
	cmd := exec.Command("tcpdump", "-i", c.bridge.Name, "-Z", "root", "-n", "-U", "-B", "65536", "-w", "-", "ip or ip6")
	cmd.Stdout, cmd.Stderr = pcap, log
	l.Must(cmd.Start())
	c.stop = sync.OnceValue(func() error {
		_ = cmd.Process.Signal(os.Interrupt) // Wait tells if it had already ended
		return cmd.Wait()
	})
	l.Cleanup(func(context.Context) error { return c.stop() })
	l.Await("tcpdump", func() error { return c.logged("listening on") })
	return c
}

func (c *Capture) logged(text string) error {
	log, err := os.ReadFile(c.logFile)
	if err == nil && !strings.Contains(string(log), text) {
		return fmt.Errorf("tcpdump did not say %q, but:\n%s", strings.TrimSpace(text), log)
	}
	return err
}

// Await waits until a packet matches.
func (c *Capture) Await(what string, match func(Packet) bool) {
	c.lab.t.Helper()
	c.lab.Await("the capture to show "+what, func() error {
		if packets := c.packets(); !slices.ContainsFunc(packets, match) {
			return fmt.Errorf("none of %d packets does", len(packets))
		}
		return nil
	})
}

// StopAndSelect ends the capture, checks that it missed nothing, and returns
// what a cluster's nodes sent and received. It goes by their hardware
// addresses, because pods have the same IP addresses in every cluster.
func (c *Capture) StopAndSelect(cluster *Cluster) []Packet {
	c.lab.t.Helper()
	c.lab.Must(c.stop())
	c.lab.Must(c.logged("\n0 packets dropped by kernel"))

	nodes := map[netip.Addr]bool{}
	for _, address := range cluster.nodeAddresses() {
		nodes[netip.MustParseAddr(address)] = true
	}
	packets, macs := c.packets(), map[string]bool{}
	for _, p := range packets {
		if nodes[p.From] && !bytes.Equal(p.FromMAC, c.bridge.HardwareAddr) {
			macs[p.FromMAC.String()] = true
		}
	}
	return slices.DeleteFunc(packets, func(p Packet) bool { return !macs[p.FromMAC.String()] && !macs[p.ToMAC.String()] })
}

// packets parses the whole records written so far; pcap-savefile(5) has the format.
func (c *Capture) packets() []Packet {
	c.lab.t.Helper()
	const fileHeader, recordHeader = 24, 16
	data, err := os.ReadFile(c.pcap)
	c.lab.Must(err)
	var packets []Packet
	for data = data[min(len(data), fileHeader):]; len(data) >= recordHeader; {
		end := recordHeader + int(binary.NativeEndian.Uint32(data[8:]))
		if end > len(data) {
			break
		}
		if p, ok := parseFrame(data[recordHeader:end]); ok {
			packets = append(packets, p)
		}
		data = data[end:]
	}
	return packets
}

func parseFrame(frame []byte) (p Packet, ok bool) {
	const ethernetHeader, ipv4Header, ipv6Header = 14, 20, 40
	switch ip := frame[min(len(frame), ethernetHeader):]; {
	case len(ip) >= ipv4Header && ip[0]>>4 == 4:
		p.From, p.To = netip.AddrFrom4([4]byte(ip[12:])), netip.AddrFrom4([4]byte(ip[16:]))
		p.Protocol, p.Payload = ip[9], ip[min(len(ip), int(ip[0]&0x0f)*4):]
	case len(ip) >= ipv6Header && ip[0]>>4 == 6:
		p.From, p.To = netip.AddrFrom16([16]byte(ip[8:])), netip.AddrFrom16([16]byte(ip[24:]))
		p.Protocol, p.Payload = ip[6], ip[ipv6Header:]
	default:
		return p, false
	}
	p.ToMAC, p.FromMAC = frame[0:6], frame[6:12]
	return p, true
}
