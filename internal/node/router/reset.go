package router

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/skein-project/skein/internal/ipam"
)

// resetStrays ends the connections that a pod opened towards a slice before it
// had its address there. They keep the source that they chose, so they would
// hang. It runs in the pod's namespace.
func resetStrays(addresses []Address, destroy func(protocol uint8, s *netlink.Socket) error) error {
	var errs []error
	for protocol, list := range map[uint8]func(uint8) ([]*netlink.Socket, error){unix.IPPROTO_TCP: netlink.SocketDiagTCP, unix.IPPROTO_UDP: netlink.SocketDiagUDP} {
		for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} { // an IPv6 socket can speak IPv4
			sockets, err := list(family)
			if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, netlink.ErrDumpInterrupted) {
				errs = append(errs, err)
			}
			for _, s := range sockets {
				local := netip.AddrPortFrom(ipam.FromIP(s.ID.Source), s.ID.SourcePort)
				remote := netip.AddrPortFrom(ipam.FromIP(s.ID.Destination), s.ID.DestinationPort)
				stray := func(a Address) bool {
					return a.Subnet.Contains(remote.Addr()) && local.Addr() != a.Addr && remote.Addr() != a.Addr
				}
				if s.State != netlink.TCP_SYN_SENT && s.State != netlink.TCP_ESTABLISHED || !slices.ContainsFunc(addresses, stray) {
					continue
				}
				// Not every kernel is built with CONFIG_INET_DIAG_DESTROY.
				if destroy(protocol, s) != nil && s.State == netlink.TCP_SYN_SENT {
					errs = append(errs, refuse(local, remote))
				}
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("reset connections that were opened too early: %w", err)
	}
	return nil
}

// destroySocket sends SOCK_DESTROY, for which package netlink has only TCP over IPv4.
func destroySocket(protocol uint8, s *netlink.Socket) error {
	body := make([]byte, 56) // struct inet_diag_req_v2
	body[0], body[1] = s.Family, protocol
	binary.BigEndian.PutUint16(body[8:], s.ID.SourcePort)
	binary.BigEndian.PutUint16(body[10:], s.ID.DestinationPort)
	source, destination := s.ID.Source.To16(), s.ID.Destination.To16()
	if s.Family == unix.AF_INET {
		source, destination = source.To4(), destination.To4()
	}
	copy(body[12:], source)
	copy(body[28:], destination)
	binary.NativeEndian.PutUint32(body[44:], s.ID.Interface)
	binary.NativeEndian.PutUint32(body[48:], s.ID.Cookie[0])
	binary.NativeEndian.PutUint32(body[52:], s.ID.Cookie[1])
	req := nl.NewNetlinkRequest(nl.SOCK_DESTROY, unix.NLM_F_ACK)
	req.AddRawData(body)
	_, err := req.Execute(unix.NETLINK_INET_DIAG, 0)
	return err
}

// refuse fails a connecting TCP socket by answering it over loopback. A reset
// alone would have to quote the socket's sequence number. A SYN need not, being
// a simultaneous open (RFC 9293, section 3.5), and it sets the number that a reset must bear.
func refuse(local, remote netip.AddrPort) error {
	const syn, rst = 0x02, 0x04
	raw, err := unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.IPPROTO_RAW)
	if err != nil {
		return err
	}
	defer unix.Close(raw)
	to := &unix.SockaddrInet4{Addr: local.Addr().As4()}
	return errors.Join(unix.Sendto(raw, segment(remote, local, 0, syn), 0, to), unix.Sendto(raw, segment(remote, local, 1, rst), 0, to))
}

// segment returns an IP packet with an empty TCP segment. The kernel fills in the IP length and checksum.
func segment(from, to netip.AddrPort, sequence uint32, flags byte) []byte {
	const headerLen = 20
	packet := make([]byte, 2*headerLen)
	ip, tcp := packet[:headerLen], packet[headerLen:]
	ip[0], ip[8], ip[9] = 4<<4|headerLen/4, 64, unix.IPPROTO_TCP
	copy(ip[12:], from.Addr().AsSlice())
	copy(ip[16:], to.Addr().AsSlice())
	binary.BigEndian.PutUint16(tcp[0:], from.Port())
	binary.BigEndian.PutUint16(tcp[2:], to.Port())
	binary.BigEndian.PutUint32(tcp[4:], sequence)
	tcp[12], tcp[13] = headerLen/4<<4, flags

	sum := uint32(unix.IPPROTO_TCP + headerLen)
	for word := range slices.Chunk(packet[12:], 2) { // both addresses, then the segment
		sum += uint32(binary.BigEndian.Uint16(word))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	binary.BigEndian.PutUint16(tcp[16:], ^uint16(sum))
	return packet
}
