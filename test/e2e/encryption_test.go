//go:build e2e

package e2e

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/skein-project/skein/test/harness"
)

func TestNoPlainTextPassesBetweenClusters(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("secret", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web")
	site := lab.East.Publish(web)
	site.AwaitAnswers(web)
	east, west := lab.East.TunnelAddresses(), lab.West.TunnelAddresses()

	// The backend echoes the path. Its length sets both packets apart from the tunnels' own.
	marker := harness.Unique("marker")
	path := "/" + marker + strings.Repeat("x", 700)
	capture := lab.StartCapture()
	lab.MustRun(harness.Curl("http://" + site.Hostname + path)...)

	// The client's leg is plain HTTP, so the capture can see the marker where it is bare.
	capture.Await("the client's request", func(p harness.Packet) bool { return p.To == site.Address && p.Shows(marker) })
	capture.Await("the gateway's answer", func(p harness.Packet) bool { return p.From == site.Address && p.Shows(marker) })

	atWest := capture.StopAndSelect(lab.West)
	for _, p := range atWest {
		if p.Shows(marker) {
			t.Errorf("a node of west sent or received plain text: %v", p)
		}
	}
	tunnelled := func(from, to []netip.Addr) bool {
		return slices.ContainsFunc(atWest, func(p harness.Packet) bool {
			return slices.Contains(from, p.From) && slices.Contains(to, p.To) && p.CarriesWireGuard(len(path))
		})
	}
	if !tunnelled(east, west) {
		t.Errorf("no WireGuard packet from %s to %s could hold the request", east, west)
	}
	if !tunnelled(west, east) {
		t.Errorf("no WireGuard packet from %s to %s could hold the answer", west, east)
	}
}
