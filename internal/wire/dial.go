package wire

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// ErrLocalAddress is the error of a [StrangerDialer] for an address that only means something on this machine or its link.
var ErrLocalAddress = errors.New("a loopback, link-local, multicast or metadata address is never dialled")

// localRanges are local although package netip does not say so.
var localRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),          // "this network" (RFC 1122)
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud's metadata service
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure's host agent
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS's metadata services
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud's metadata service
}

// StrangerDialer returns a dialer for addresses that come from DNS or from a tenant. It checks
// the address that a socket is about to use, so no name can resolve its way around it.
func StrangerDialer() *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		addr := target.Addr().Unmap().WithZone("")
		if !addr.IsGlobalUnicast() || slices.ContainsFunc(localRanges, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			return ErrLocalAddress
		}
		return nil
	}}
}
