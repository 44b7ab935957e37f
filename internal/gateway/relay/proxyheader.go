package relay

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
)

// The PROXY protocol is HAProxy's. Version 1 is a line of text, and version 2 is binary.
const (
	maxProxyLine   = 107
	proxySignature = "\r\n\r\n\x00\r\nQUIT\n"
)

var errProxyHeader = errors.New("not a header of the PROXY protocol")

// readProxyHeader returns the client that a header names. A load balancer's own probe names none.
func readProxyHeader(r *bufio.Reader) (netip.AddrPort, error) {
	switch start, err := r.Peek(len(proxySignature)); {
	case err != nil:
		return netip.AddrPort{}, err
	case string(start) == proxySignature:
		return readProxyBlock(r)
	case strings.HasPrefix(string(start), "PROXY "):
		return readProxyLine(r)
	}
	return netip.AddrPort{}, errProxyHeader
}

func readProxyLine(r *bufio.Reader) (netip.AddrPort, error) {
	line, err := r.ReadSlice('\n')
	switch fields := strings.Fields(string(line)); {
	case err != nil:
		return netip.AddrPort{}, err
	case len(fields) >= 2 && fields[1] == "UNKNOWN":
		return netip.AddrPort{}, nil
	case len(fields) == 6 && (fields[1] == "TCP4" || fields[1] == "TCP6"):
		return netip.ParseAddrPort(net.JoinHostPort(fields[2], fields[4]))
	}
	return netip.AddrPort{}, errProxyHeader
}

func readProxyBlock(r *bufio.Reader) (client netip.AddrPort, err error) {
	const local, proxied, tcp4, tcp6 = 0x20, 0x21, 0x11, 0x21
	var head [16]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return client, err
	}
	command, length := head[12], int(binary.BigEndian.Uint16(head[14:]))
	if command != local && command != proxied {
		return client, errProxyHeader
	}
	// The source's address and the destination's come first, then their ports, and then extensions.
	if size := map[byte]int{tcp4: 4, tcp6: 16}[head[13]]; command == proxied && size > 0 {
		block, err := r.Peek(min(length, 2*size+4))
		if err != nil || len(block) < 2*size+4 {
			return client, errProxyHeader
		}
		address, _ := netip.AddrFromSlice(block[:size])
		client = netip.AddrPortFrom(address, binary.BigEndian.Uint16(block[2*size:]))
	}
	_, err = r.Discard(length)
	return client, err
}

// proxyLine is a header of version 1, whose two addresses must be of one family.
func proxyLine(client, server netip.AddrPort) string {
	from, to := client.Addr().Unmap().WithZone(""), server.Addr().Unmap().WithZone("")
	family, unknown := "TCP4", netip.IPv4Unspecified()
	if from.Is6() {
		family, unknown = "TCP6", netip.IPv6Unspecified()
	}
	if from.Is6() != to.Is6() {
		to = unknown
	}
	return fmt.Sprintf("PROXY %s %s %s %d %d\r\n", family, from, to, client.Port(), server.Port())
}
