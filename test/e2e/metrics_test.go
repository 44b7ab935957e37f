//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skein-project/skein/test/harness"
)

func TestAgentsCountBytesDropsHandshakesAndProbes(t *testing.T) {
	t.Parallel()
	const size = 20000
	lab := harness.UseLab(t)
	slice := lab.NewSlice("metrics", lab.West, lab.North)
	web, server := lab.North.ExportEcho(slice, "web"), lab.North.ExportListener(slice)
	shopper := lab.West.StartTools(slice.Namespace)
	shopper.AwaitAnswers(web)

	shopper.MustGet(web.Host(harness.ClusterSet), "/"+strings.Repeat("x", size)) // the answer repeats the path
	shopper.MustNotConnect(server.At(harness.PrivateTCP))

	const node, west = "north-1", `peer="west"`
	ours := fmt.Sprintf("slice=%q", slice.Config.Name)
	lab.North.AwaitMetric(node, size, "skein_slice_bytes_total", ours, west, `direction="received"`)
	lab.North.AwaitMetric(node, size, "skein_slice_bytes_total", ours, west, `direction="sent"`)
	lab.North.AwaitMetric(node, 0, "skein_slice_dropped_packets_total", ours, west)
	lab.North.AwaitMetric(node, 2*size, "skein_tunnel_bytes_total", west)
	lab.North.AwaitMetric(node, 0, "skein_tunnel_handshakes_total", west)
	lab.North.AwaitMetric(node, 0, "skein_probe_round_trip_seconds_sum", west)
}
