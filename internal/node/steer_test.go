package node

import (
	"net/netip"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/node/probe"
)

func TestSteer(t *testing.T) {
	alive := func(signs probe.Signs) probe.Path {
		return probe.Path{Findings: probe.Findings{Verdict: probe.Alive}, Signs: signs}
	}
	var (
		fit, fresh      = alive(probe.Signs{}), alive(probe.Signs{Fresh: true})
		overdue, silent = alive(probe.Signs{Overdue: true}), alive(probe.Signs{Overdue: true, Silent: true})
		draining        = probe.Path{Findings: probe.Findings{Verdict: probe.Alive, Draining: true}}
		dead            = probe.Path{Findings: probe.Findings{Verdict: probe.Dead}}
	)
	for _, tc := range []struct {
		name         string
		lane0, lane1 probe.Path
		from, want   v1alpha1.Lane
	}{
		{"lane 0 is used while it answers", fit, fit, 0, 0},
		{"one late answer changes nothing", overdue, fit, 0, 0},
		{"silence does", silent, fit, 0, 1},
		{"unless the other lane is in doubt too", silent, overdue, 0, 0},
		{"with both silent, the lane in use stays", silent, silent, 1, 1},
		{"a silent lane is better than a dead one", dead, silent, 0, 1},
		{"a lane that has just come back must wait", fresh, fit, 1, 1},
		{"and then has the traffic again", fit, fit, 1, 0},
		{"a draining lane is left", draining, fresh, 0, 1},
		{"but not if it is the last", draining, dead, 0, 0},
		{"nor for one that is not proved", draining, probe.Path{}, 0, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := world("a")
			s.paths = map[netip.Addr]probe.Path{s.probeAddress("west", 0): tc.lane0, s.probeAddress("west", 1): tc.lane1}
			if got := steer(s, course{"west": tc.from})["west"]; got != tc.want {
				t.Errorf("got lane %d, want %d", got, tc.want)
			}
		})
	}
}

func TestRoutesTakeTheSmallestMTU(t *testing.T) {
	for _, tc := range []struct {
		name         string
		own, peer    int32
		probed, want int
	}{
		{"none is known", 0, 0, 0, 0},
		{"a wide network lowers nothing", 9000, 0, 0, 0},
		{"either Cluster's setting holds, less the tunnel's headers", 1400, 1300, 0, 1220},
		{"and so does a smaller finding", 1400, 0, 1000, 1000},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := world("a")
			s.mtu, s.settings.MTU, s.peers[0].Spec.MTU = 1380, tc.own, tc.peer
			s.paths = map[netip.Addr]probe.Path{s.probeAddress("west", 0): {Findings: probe.Findings{MTU: tc.probed}}}
			all := routes(s, planLanes(s), nil)
			if far, near := all[netip.MustParsePrefix("10.1.16.0/20")].MTUs[0], all[netip.MustParsePrefix("10.1.2.0/26")].MTUs[0]; far != tc.want || near != 0 {
				t.Errorf("got %d to the peer and %d to a neighbour, want %d and 0", far, near, tc.want)
			}
		})
	}
}

func TestANodeSaysThatItHasDrainedOnlyOnceItHas(t *testing.T) {
	s := world("a")
	s.gateways[0].Phase = v1alpha1.LaneDraining
	s.paths = map[netip.Addr]probe.Path{s.probeAddress("west", 0): {Findings: probe.Findings{Verdict: probe.Alive}}}
	for lane, want := range []v1alpha1.LanePhase{"", v1alpha1.LaneDraining} {
		if got := s.laneStatus(0, "", course{"west": v1alpha1.Lane(lane)}).Phase; got != want {
			t.Errorf("sending by lane %d, it reports %q", lane, got)
		}
	}
}

func TestAPeerThatHasLeftTheSystemSliceIsNotProbed(t *testing.T) {
	s := world("a")
	delete(s.slices[v1alpha1.SystemSlice].Spec.Peers, "west")
	for address, target := range probes(s, place(s), nil).Targets {
		if target.Cluster == "west" {
			t.Errorf("west is probed at %v", address)
		}
	}
}
