package node

import (
	"net/netip"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/qos"
	"github.com/skein-project/skein/internal/node/router"
)

// The label peer names another cluster, and is empty for this one.
var (
	sliceBytes = describe("skein_slice_bytes_total", "Bytes that this node's pods sent to, or received from, another cluster.", "slice", "peer", "direction")
	sliceDrops = describe("skein_slice_dropped_packets_total", "Packets that this node's router dropped.", "slice", "peer", "reason")

	tunnelBytes   = describe("skein_tunnel_bytes_total", "Encrypted bytes exchanged with a WireGuard peer.", "peer", "peer_node", "lane", "direction")
	handshakes    = describe("skein_tunnel_handshakes_total", "Handshakes with a WireGuard peer.", "peer", "peer_node", "lane")
	lastHandshake = describe("skein_tunnel_last_handshake_timestamp_seconds", "When the last handshake with a WireGuard peer was.", "peer", "peer_node", "lane")

	probesSent     = describe("skein_probe_sent_total", "Probes sent to a gateway.", "peer", "lane")
	probeRoundTrip = describe("skein_probe_round_trip_seconds", "Round trips of the probes that were answered.", "peer", "lane")
	probeUp        = describe("skein_probe_up", "1 if a gateway answers probes.", "peer", "lane")
	probeChanges   = describe("skein_probe_state_changes_total", "Times that a path went down or came back.", "peer", "lane")

	laneInUse    = describe("skein_lane_in_use", "The lane by which this node sends to a cluster.", "peer")
	laneSwitches = describe("skein_lane_switches_total", "Times that this node changed lanes to a cluster.", "peer")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// collector reads the counts of the kernel, the tunnels and the prober when it is scraped.
type collector struct{ *agent }

// Describe sends nothing, which leaves the registry to check what is collected.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	snap, chosen, switches := c.pilot.state()
	if chosen == nil {
		return // there has been no pass
	}
	out := sink(metrics)
	for cluster, lane := range chosen {
		out.gauge(laneInUse, float64(lane), cluster)
		out.count(laneSwitches, float64(switches[cluster]), cluster)
	}
	for address, t := range c.pilot.prober.Tallies() {
		lane, up := strconv.Itoa(int(t.Lane)), 0.0
		if snap.paths[address].Verdict == probe.Alive {
			up = 1
		}
		out.gauge(probeUp, up, t.Cluster, lane)
		out.count(probesSent, float64(t.Sent), t.Cluster, lane)
		out.count(probeChanges, float64(t.Verdicts), t.Cluster, lane)
		out <- prometheus.MustNewConstSummary(probeRoundTrip, t.Answered, t.Waited.Seconds(), nil, t.Cluster, lane)
	}
	for lane := range v1alpha1.Lanes {
		number := strconv.Itoa(int(lane))
		for _, t := range c.tunnels.Tallies(lane) {
			out.count(tunnelBytes, float64(t.Sent), t.Cluster, t.Node, number, "sent")
			out.count(tunnelBytes, float64(t.Received), t.Cluster, t.Node, number, "received")
			if out.count(handshakes, float64(t.Handshakes), t.Cluster, t.Node, number); !t.LastHandshake.IsZero() {
				out.gauge(lastHandshake, float64(t.LastHandshake.Unix()), t.Cluster, t.Node, number)
			}
		}
	}
	if err := c.collectSlices(out, snap); err != nil {
		out <- prometheus.NewInvalidMetric(sliceBytes, err)
	}
}

func (c collector) collectSlices(out sink, snap snapshot) error {
	meters, err := c.router.Meters()
	if err != nil {
		return err
	}
	bytes, drops := snap.tally(meters)
	for lane := range v1alpha1.Lanes {
		full, err := qos.Drops(c.router.Namespace(), lane)
		if err != nil {
			return err
		}
		for slice, class := range shaping(snap).Classes {
			drops[series{slice: slice, kind: "over_rate"}] += uint64(full[class.Handle])
		}
	}
	for s, n := range bytes {
		out.count(sliceBytes, float64(n), s.slice, s.peer, s.kind)
	}
	for s, n := range drops {
		out.count(sliceDrops, float64(n), s.slice, s.peer, s.kind)
	}
	return nil
}

// series is a slice, a peer, and a direction or a reason.
type series struct{ slice, peer, kind string }

// tally adds up the router's meters by who holds their blocks now.
func (s snapshot) tally(meters []router.Meter) (bytes, drops map[series]uint64) {
	holders := map[netip.Addr]series{}
	for name, slice := range s.slices {
		for _, block := range ipam.Prefixes(slice.Spec.Blocks) {
			holders[block.Addr()] = series{slice: name}
		}
		for peer, blocks := range slice.Spec.Peers {
			for _, block := range ipam.Prefixes(blocks) {
				holders[block.Addr()] = series{slice: name, peer: peer}
			}
		}
	}
	bytes, drops = map[series]uint64{}, map[series]uint64{}
	for _, m := range meters {
		far, direction := holders[m.From], "received"
		if to := holders[m.To]; to.peer != "" || far.slice == "" {
			far, direction = to, "sent"
		}
		if m.Outcome != router.Forwarded {
			drops[series{far.slice, far.peer, string(m.Outcome)}] += m.Packets
		} else if far.peer != "" {
			bytes[series{far.slice, far.peer, direction}] += m.Bytes
		}
	}
	return bytes, drops
}

type sink chan<- prometheus.Metric

func (s sink) count(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
}

func (s sink) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
