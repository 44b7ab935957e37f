package tunnel

import (
	"net"
	"net/netip"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/internal/ipam"
)

// binKey is a peer that exists for an instant. WireGuard cannot take one prefix from a peer, and
// replacing them all drops packets meanwhile. But it moves a prefix that another peer is given.
var binKey = wgtypes.Key{0: 9} // the curve's base point, which is nobody's key

// diff returns the change from have to want. A live peer keeps its endpoint.
func diff(have *wgtypes.Device, want State, live map[wgtypes.Key]bool) wgtypes.Config {
	var change wgtypes.Config
	if have.PublicKey != want.PrivateKey.PublicKey() {
		change.PrivateKey = &want.PrivateKey
	}
	if have.ListenPort != want.Port {
		change.ListenPort = &want.Port
	}
	old, holders := map[wgtypes.Key]wgtypes.Peer{}, map[netip.Prefix]wgtypes.Key{}
	for _, peer := range have.Peers {
		if _, ok := want.Peers[peer.PublicKey]; !ok {
			change.Peers = append(change.Peers, wgtypes.PeerConfig{PublicKey: peer.PublicKey, Remove: true})
			continue
		}
		old[peer.PublicKey] = peer
		for _, allowed := range peer.AllowedIPs {
			holders[ipam.FromIPNet(&allowed)] = peer.PublicKey
		}
	}
	for key, peer := range want.Peers {
		next := wgtypes.PeerConfig{PublicKey: key}
		if old[key].PersistentKeepaliveInterval != keepalive {
			next.PersistentKeepaliveInterval = new(keepalive)
		}
		// WireGuard follows a peer to where its packets come from, which behind a NAT is better than what it reports.
		at := old[key].Endpoint.AddrPort()
		if peer.Endpoint.IsValid() && !live[key] && netip.AddrPortFrom(at.Addr().Unmap(), at.Port()) != peer.Endpoint {
			next.Endpoint = net.UDPAddrFromAddrPort(peer.Endpoint)
		}
		for _, prefix := range peer.Prefixes {
			if holder, held := holders[prefix]; !held || holder != key {
				next.AllowedIPs = append(next.AllowedIPs, *ipam.IPNet(prefix))
			}
			delete(holders, prefix)
		}
		if next.PersistentKeepaliveInterval != nil || next.Endpoint != nil || next.AllowedIPs != nil {
			change.Peers = append(change.Peers, next)
		}
	}
	if len(holders) > 0 {
		bin := wgtypes.PeerConfig{PublicKey: binKey}
		for prefix := range holders {
			bin.AllowedIPs = append(bin.AllowedIPs, *ipam.IPNet(prefix))
		}
		change.Peers = append(change.Peers, bin, wgtypes.PeerConfig{PublicKey: binKey, Remove: true})
	}
	return change
}
