package tunnel

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"

	"github.com/skein-project/skein/internal/ipam"
)

func TestDiffTouchesOnlyWhatDiffers(t *testing.T) {
	private, key := wgtypes.Key{1}, wgtypes.Key{2}
	have := &wgtypes.Device{PublicKey: private.PublicKey(), ListenPort: 51900, Peers: []wgtypes.Peer{{
		PublicKey:                   key,
		Endpoint:                    &net.UDPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 51900},
		AllowedIPs:                  []net.IPNet{*ipam.IPNet(ipam.Prefix("10.1.0.0/20"))},
		PersistentKeepaliveInterval: keepalive,
	}}}
	peer := func(endpoint string, prefixes ...string) map[wgtypes.Key]Peer {
		return map[wgtypes.Key]Peer{key: {Endpoint: netip.MustParseAddrPort(endpoint), Prefixes: ipam.Prefixes(prefixes)}}
	}
	for _, tc := range []struct {
		name  string
		peers map[wgtypes.Key]Peer
		live  bool
		want  string
	}{
		{"a second pass writes nothing", peer("192.0.2.1:51900", "10.1.0.0/20"), false, ""},
		{"a new prefix is added beside the old", peer("192.0.2.1:51900", "10.1.0.0/20", "10.2.0.0/20"), true, "10.2.0.0/20"},
		{"a removed prefix goes with a peer made for that", peer("192.0.2.1:51900", "10.2.0.0/20"), true, "10.2.0.0/20 10.1.0.0/20 remove"},
		{"a peer that must call first is left where it called from", map[wgtypes.Key]Peer{key: {Prefixes: ipam.Prefixes([]string{"10.1.0.0/20"})}}, false, ""},
		{"a live peer stays where its packets come from", peer("192.0.2.2:51900", "10.1.0.0/20"), true, ""},
		{"a silent peer is sought where it says it is", peer("192.0.2.2:51900", "10.1.0.0/20"), false, "192.0.2.2:51900"},
		{"a peer that is not wanted is removed", nil, true, "remove"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			change := diff(have, State{PrivateKey: private, Port: 51900, Peers: tc.peers}, map[wgtypes.Key]bool{key: tc.live})
			var got []string
			note := func(happens bool, what string) {
				if happens {
					got = append(got, what)
				}
			}
			note(change.PrivateKey != nil || change.ListenPort != nil, "device")
			for _, p := range change.Peers {
				note(p.Remove, "remove")
				note(p.ReplaceAllowedIPs, "replace")
				note(p.Endpoint != nil, fmt.Sprint(p.Endpoint))
				for _, n := range p.AllowedIPs {
					got = append(got, n.String())
				}
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
