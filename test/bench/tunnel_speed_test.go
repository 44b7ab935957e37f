//go:build bench && linux

package bench

import (
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/test/harness"
)

const (
	speedRounds = 5
	// smallPayload is the bytes of UDP data in a small packet.
	smallPayload = 64
)

func compareOneHop(t *testing.T, results *table) {
	r := newTunnelRig(t, (*harness.Cluster).GatewayNode)
	r.compareSpeed(t, results, "one hop: ", hopAt(t, r.East, r.client.node), hopAt(t, r.West, r.server.node))
}

func compareThreeHops(t *testing.T, results *table) {
	r := newTunnelRig(t, (*harness.Cluster).OtherNode)
	r.compareSpeed(t, results, "three hops: ", hopAt(t, r.East, r.client.node), hopAt(t, r.East, r.East.GatewayNode()),
		hopAt(t, r.West, r.West.GatewayNode()), hopAt(t, r.West, r.server.node))
}

// speeds are one tunnel's figures, by round.
type speeds struct {
	name   string
	server netip.Addr

	megabits, addedMicroseconds, packets []float64
}

// compareSpeed takes ratios within a round, since a shared machine's speed drifts between them.
func (r *tunnelRig) compareSpeed(t *testing.T, results *table, at string, hops ...hop) {
	bare, vpn := r.newBaseline(t, 0, hops), r.newBaseline(t, 1, hops)
	bare.startWireGuard(t)
	vpn.startOpenVPN(t)
	ours, wireGuard, openVPN := &speeds{name: "Skein", server: r.server.address}, &speeds{name: "bare wireguard-go", server: bare.server}, &speeds{name: "OpenVPN", server: vpn.server}
	all := []*speeds{ours, wireGuard, openVPN}
	for _, s := range all {
		r.awaitPath(s.server)
		r.iperf(t, s.server, "--time=1") // to warm up
	}
	rounds := func(measure func(*speeds)) {
		for round := range speedRounds {
			for i := range all {
				measure(all[(round+i)%len(all)])
			}
		}
	}
	rounds(func(s *speeds) { s.megabits = append(s.megabits, r.iperf(t, s.server, "--time=2")*8/1e6) })
	direct := r.roundTrip(t, hops[len(hops)-1].address)
	rounds(func(s *speeds) {
		s.addedMicroseconds = append(s.addedMicroseconds, r.roundTrip(t, s.server.String())-direct)
	})
	rounds(func(s *speeds) {
		s.packets = append(s.packets, r.iperf(t, s.server, "--time=1", "--udp", "--bitrate=0", "--length="+strconv.Itoa(smallPayload))/smallPayload)
	})

	for _, s := range all {
		t.Logf("%s: %.0f Mbit/s; %.0f µs; %.0f packets/s", s.name, s.megabits, s.addedMicroseconds, s.packets)
		results.note(at+"TCP, "+s.name, median(s.megabits), "Mbit/s")
	}
	over := func(other *speeds) float64 {
		ratios := slices.Clone(ours.megabits)
		for i, rate := range other.megabits {
			ratios[i] /= rate
		}
		return median(ratios)
	}
	results.judge(at+"TCP, Skein over bare wireguard-go", over(wireGuard), "times", atLeast(0.85))
	results.judge(at+"TCP, Skein over OpenVPN", over(openVPN), "times", atLeast(2.5))
	results.note(at+"round trip with no tunnel", direct, "µs")
	for _, s := range all {
		results.note(at+"added round trip, "+s.name, median(s.addedMicroseconds), "µs")
	}
	for _, s := range all {
		results.note(at+"small packets, "+s.name, median(s.packets), "packets/s")
	}
}

// iperf returns the bytes a second that the server received.
func (r *tunnelRig) iperf(t *testing.T, server netip.Addr, flags ...string) float64 {
	var report struct {
		Error string
		End   struct {
			Received struct{ Bytes, Seconds float64 } `json:"sum_received"`
		}
	}
	out := r.client.MustExec(append([]string{"iperf3", "--json", "--client", server.String()}, flags...)...)
	testenv.Must(t, json.Unmarshal([]byte(out), &report))
	if report.End.Received.Bytes == 0 {
		t.Fatalf("iperf3 got nothing through to %s: %s", server, report.Error)
	}
	return report.End.Received.Bytes / report.End.Received.Seconds
}

var pingTime = regexp.MustCompile(`time=(\S+) ms`)

// roundTrip returns the median of some pings, in microseconds.
func (r *tunnelRig) roundTrip(t *testing.T, to string) float64 {
	var times []float64
	for _, match := range pingTime.FindAllStringSubmatch(r.client.MustExec("ping", "-n", "-c", "100", "-i", "0.002", to), -1) {
		ms, err := strconv.ParseFloat(match[1], 64)
		testenv.Must(t, err)
		times = append(times, ms*1000)
	}
	return median(times)
}
