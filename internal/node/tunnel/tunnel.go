// Package tunnel owns a node's WireGuard devices, one for each lane.
//
// [Run] makes the devices, and carries their packets where the kernel cannot. It
// knows no keys or peers of its own; [Control] is how the agent gives it those.
// They are separate programs so that restarting the agent cuts no traffic.
package tunnel

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.zx2c4.com/wireguard/device"
	"golang.zx2c4.com/wireguard/wgctrl"
	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/router"
)

// State is one lane's device.
type State struct {
	Lane       v1alpha1.Lane
	PrivateKey wgtypes.Key
	Port       int
	Peers      map[wgtypes.Key]Peer
}

// Peer is another node. WireGuard sends it the packets for its prefixes, and accepts only those sources from it.
type Peer struct {
	// Cluster names its cluster, unless that is this node's, and Node names it if it is.
	Cluster, Node string
	// Endpoint is invalid for a peer that must call first.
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

// Control configures devices. Only Tallies may run beside its other methods.
type Control struct {
	ns router.Namespace
	wg *wgctrl.Client

	mu sync.Mutex
	// last holds the peers that each lane was last given.
	last [v1alpha1.Lanes]map[wgtypes.Key]Tally
}

// Tally is a peer, and what its device had counted at the last Set.
type Tally struct {
	Peer
	Sent, Received int64
	// Handshakes counts those that a Set has seen. They are two minutes apart on a healthy tunnel.
	Handshakes    int64
	LastHandshake time.Time
}

// NewControl returns a Control for the devices in a router.
func NewControl(ns router.Namespace) *Control { return &Control{ns: ns} }

// device reads a device of either kind. The kernel answers only about the namespace that it is
// asked from, and may have loaded WireGuard since it was last asked, so a failure opens a new client.
func (c *Control) device(name string) (*wgtypes.Device, error) {
	if c.wg != nil {
		if have, err := c.wg.Device(name); err == nil {
			return have, nil
		}
		_ = c.wg.Close() // it is of no more use either way
	}
	if err := c.ns.Do(func() (err error) { c.wg, err = wgctrl.New(); return err }); err != nil {
		return nil, err
	}
	return c.wg.Device(name)
}

// Set makes a lane's device match want. It touches only what differs, so that sessions survive.
func (c *Control) Set(want State) error {
	name := router.LaneName(want.Lane)
	have, err := c.device(name)
	if _, dial := errors.AsType[*net.OpError](err); dial || errors.Is(err, fs.ErrNotExist) {
		return ErrNoDevice // a process that was killed leaves its socket behind
	} else if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	tallies := map[wgtypes.Key]Tally{}
	for key, peer := range want.Peers {
		tallies[key] = Tally{Peer: peer}
	}
	// A peer is live if it is best left where its packets last came from.
	live := map[wgtypes.Key]bool{}
	for _, peer := range have.Peers {
		next, wanted := want.Peers[peer.PublicKey]
		last, known := c.last[want.Lane][peer.PublicKey]
		moved := known && last.Endpoint != next.Endpoint
		live[peer.PublicKey] = !moved && !next.Silent && time.Since(peer.LastHandshakeTime) < device.RejectAfterTime
		if peer.LastHandshakeTime.After(last.LastHandshake) {
			last.Handshakes++
		}
		if wanted {
			tallies[peer.PublicKey] = Tally{next, peer.TransmitBytes, peer.ReceiveBytes, last.Handshakes, peer.LastHandshakeTime}
		}
	}
	if change := diff(have, want, live); change.PrivateKey != nil || change.ListenPort != nil || len(change.Peers) > 0 {
		if err := c.wg.ConfigureDevice(name, change); err != nil {
			return fmt.Errorf("configure %s (if UDP port %d is taken, change the chart value tunnel.port): %w", name, want.Port, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last[want.Lane] = tallies
	return nil
}

// Tallies returns each peer of a lane. The map must not be changed.
func (c *Control) Tallies(lane v1alpha1.Lane) map[wgtypes.Key]Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last[lane]
}
