//go:build bench && linux

package bench

import (
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"testing"

	"golang.org/x/net/ipv4"
	"golang.zx2c4.com/wireguard/conn"
	"golang.zx2c4.com/wireguard/device"
	"golang.zx2c4.com/wireguard/tun/tuntest"
	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

// simulatedPeer is another cluster's gateways: for each lane, a WireGuard device in this process that answers probes.
type simulatedPeer struct {
	devices []*device.Device
	ends    []v1alpha1.LaneEndpoint
}

func startPeers(t *testing.T, count int) (peers []*simulatedPeer) {
	for i := range count {
		p := &simulatedPeer{}
		for lane := range v1alpha1.Lanes {
			key, err := wgtypes.GeneratePrivateKey()
			testenv.Must(t, err)
			port, inside := 20000+2*i+int(lane), tuntest.NewChannelTUN()
			wg := device.NewDevice(inside.TUN(), &plainBind{}, device.NewLogger(device.LogLevelSilent, ""))
			t.Cleanup(wg.Close)
			testenv.Must(t, wg.IpcSet(fmt.Sprintf("private_key=%x\nlisten_port=%d\n", key[:], port)))
			go answerProbes(inside, wg.Wait())
			p.devices = append(p.devices, wg)
			p.ends = append(p.ends, v1alpha1.LaneEndpoint{Lane: lane, PublicKey: key.PublicKey().String(), Endpoint: fmt.Sprint(nodeAddress, ":", port)})
		}
		peers = append(peers, p)
	}
	return peers
}

// admit makes the node a peer on each lane.
func (p *simulatedPeer) admit(t *testing.T, node []v1alpha1.LaneEndpoint) {
	for _, end := range node {
		key, err := wgtypes.ParseKey(end.PublicKey)
		testenv.Must(t, err)
		testenv.Must(t, p.devices[end.Lane].IpcSet(fmt.Sprintf("public_key=%x\nallowed_ip=0.0.0.0/0\n", key[:])))
	}
}

// answerProbes turns each ICMP echo around, as a router's kernel would.
func answerProbes(inside *tuntest.ChannelTUN, closed <-chan struct{}) {
	for {
		var packet []byte
		select {
		case packet = <-inside.Inbound:
		case <-closed:
			return
		}
		source, destination, message := packet[12:16], packet[16:20], packet[ipv4.HeaderLen:]
		copy(packet[12:], slices.Concat(destination, source))
		// The type falls from 8 to 0, so the checksum rises by as much: RFC 1624.
		sum := uint32(binary.BigEndian.Uint16(message[2:])) + uint32(ipv4.ICMPTypeEcho)<<8
		message[0] = byte(ipv4.ICMPTypeEchoReply)
		binary.BigEndian.PutUint16(message[2:], uint16(sum+sum>>16))
		select {
		case inside.Outbound <- packet:
		case <-closed:
			return
		}
	}
}

// plainBind moves one packet at a time. With wireguard-go's own, each device would hold 24 MB of buffers.
type plainBind struct {
	conn.StdNetBind // for ParseEndpoint and SetMark
	socket          *net.UDPConn
}

func (b *plainBind) Open(port uint16) ([]conn.ReceiveFunc, uint16, error) {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{Port: int(port)})
	b.socket = socket
	receive := func(packets [][]byte, sizes []int, from []conn.Endpoint) (int, error) {
		size, source, err := socket.ReadFromUDPAddrPort(packets[0])
		sizes[0], from[0] = size, &conn.StdNetEndpoint{AddrPort: source}
		return 1, err
	}
	return []conn.ReceiveFunc{receive}, port, err
}

func (b *plainBind) Send(packets [][]byte, to conn.Endpoint) error {
	for _, packet := range packets {
		if _, err := b.socket.WriteToUDPAddrPort(packet, to.(*conn.StdNetEndpoint).AddrPort); err != nil {
			return err
		}
	}
	return nil
}

func (b *plainBind) Close() error {
	socket := b.socket
	if b.socket = nil; socket == nil {
		return nil
	}
	return socket.Close()
}

func (*plainBind) BatchSize() int { return 1 }
