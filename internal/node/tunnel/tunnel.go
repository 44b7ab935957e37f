// Package tunnel owns a node's WireGuard devices, one for each lane.
//
// [Run] is the process that carries the packets, and knows no keys or peers of
// its own. [Control] is how the agent gives it those. They are separate
// programs so that restarting the agent cuts no traffic.
package tunnel

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"slices"
	"time"

	"golang.zx2c4.com/wireguard/device"
	"golang.zx2c4.com/wireguard/wgctrl"
	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/router"
)

// Lanes are the lanes that every node has.
var Lanes = []v1alpha1.Lane{0}

// State is one lane's device.
type State struct {
	Lane       v1alpha1.Lane
	PrivateKey wgtypes.Key
	Port       int
	Peers      map[wgtypes.Key]Peer
}

// Peer is another node. WireGuard sends it the packets for its prefixes, and accepts only those sources from it.
type Peer struct {
	Endpoint netip.AddrPort
	Prefixes []netip.Prefix
	// Silent means that probes by way of it go unanswered.
	Silent bool
}

// keepalive holds NAT mappings open, and makes a device that starts afresh call its peers at once.
const keepalive = 25 * time.Second

// SocketDir is where wireguard-go keeps each device's control socket.
const SocketDir = "/var/run/wireguard"

// ErrNoDevice means that the tunnel process has not made the lane's device yet.
var ErrNoDevice = errors.New("no WireGuard device")

// Control configures devices.
type Control struct {
	wg *wgctrl.Client
	// last holds the peers that each lane was last given.
	last map[v1alpha1.Lane]map[wgtypes.Key]Peer
}

// NewControl returns a Control, which lasts as long as the process.
func NewControl() (*Control, error) {
	wg, err := wgctrl.New()
	if err != nil {
		return nil, fmt.Errorf("open WireGuard's control interface: %w", err)
	}
	return &Control{wg: wg, last: map[v1alpha1.Lane]map[wgtypes.Key]Peer{}}, nil
}

// Set makes a lane's device match want. It touches only what differs, so that sessions survive.
func (c *Control) Set(want State) error {
	name := router.LaneName(want.Lane)
	have, err := c.wg.Device(name)
	if _, dial := errors.AsType[*net.OpError](err); dial || errors.Is(err, fs.ErrNotExist) {
		return ErrNoDevice // a process that was killed leaves its socket behind
	} else if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	// A peer is live if it is best left where its packets last came from.
	live := map[wgtypes.Key]bool{}
	for _, peer := range have.Peers {
		next := want.Peers[peer.PublicKey]
		last, known := c.last[want.Lane][peer.PublicKey]
		moved := known && last.Endpoint != next.Endpoint
		live[peer.PublicKey] = !moved && !next.Silent && time.Since(peer.LastHandshakeTime) < device.RejectAfterTime
	}
	if change := diff(have, want, live); change.PrivateKey != nil || change.ListenPort != nil || len(change.Peers) > 0 {
		if err := c.wg.ConfigureDevice(name, change); err != nil {
			return fmt.Errorf("configure %s (if UDP port %d is taken, change the chart value tunnel.port): %w", name, want.Port, err)
		}
	}
	c.last[want.Lane] = want.Peers
	return nil
}

func diff(have *wgtypes.Device, want State, live map[wgtypes.Key]bool) wgtypes.Config {
	var change wgtypes.Config
	if have.PublicKey != want.PrivateKey.PublicKey() {
		change.PrivateKey = &want.PrivateKey
	}
	if have.ListenPort != want.Port {
		change.ListenPort = &want.Port
	}
	old := map[wgtypes.Key]wgtypes.Peer{}
	for _, peer := range have.Peers {
		old[peer.PublicKey] = peer
		if _, ok := want.Peers[peer.PublicKey]; !ok {
			change.Peers = append(change.Peers, wgtypes.PeerConfig{PublicKey: peer.PublicKey, Remove: true})
		}
	}
	for key, peer := range want.Peers {
		next := wgtypes.PeerConfig{PublicKey: key}
		if old[key].PersistentKeepaliveInterval != keepalive {
			next.PersistentKeepaliveInterval = new(keepalive)
		}
		// WireGuard follows a peer to where its packets come from, which behind a NAT is better than what it reports.
		if at := old[key].Endpoint.AddrPort(); !live[key] && netip.AddrPortFrom(at.Addr().Unmap(), at.Port()) != peer.Endpoint {
			next.Endpoint = net.UDPAddrFromAddrPort(peer.Endpoint)
		}
		next.AllowedIPs, next.ReplaceAllowedIPs = diffPrefixes(old[key].AllowedIPs, peer.Prefixes)
		if next.PersistentKeepaliveInterval != nil || next.Endpoint != nil || next.AllowedIPs != nil || next.ReplaceAllowedIPs {
			change.Peers = append(change.Peers, next)
		}
	}
	return change
}

// diffPrefixes replaces the list only to remove from it, because for that instant the peer has none.
func diffPrefixes(have []net.IPNet, want []netip.Prefix) (add []net.IPNet, replace bool) {
	held := map[netip.Prefix]bool{}
	for _, n := range have {
		prefix := ipam.FromIPNet(&n)
		held[prefix] = true
		replace = replace || !slices.Contains(want, prefix)
	}
	for _, prefix := range want {
		if replace || !held[prefix] {
			add = append(add, *ipam.IPNet(prefix))
		}
	}
	return add, replace
}
