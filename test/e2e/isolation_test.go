//go:build e2e

package e2e

import (
	"net/netip"
	"testing"

	"github.com/skein-project/skein/test/harness"
)

func TestAPodOutsideTheSliceCannotConnect(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("inside", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web")
	member := lab.East.StartTools(slice.Namespace)

	// One stranger is in no slice. The other is in a slice of its own, and so has a way into the node's router.
	stranger := lab.East.StartTools(lab.NewNamespace("outside", lab.East))
	otherSlice := lab.NewSlice("other", lab.East, lab.West)
	neighbour := lab.East.StartTools(otherSlice.Namespace)
	neighbour.RouteIntoSlice(otherSlice, slice.Subnet)
	neighbour.AwaitAnswers(lab.West.ExportEcho(otherSlice, "web"))

	for _, address := range []netip.AddrPort{web.ImportAddress(lab.East), web.PodAddress()} {
		member.AwaitConnect(address)
		stranger.MustNotConnect(address)
		neighbour.MustNotConnect(address)
		member.MustConnect(address)
	}
}

func TestOnlyExportedPortsAcceptConnections(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("ports", lab.West, lab.North)
	server := lab.West.ExportListener(slice)
	near, far := lab.West.StartTools(slice.Namespace), lab.North.StartTools(slice.Namespace)
	near.AwaitConnect(server.AtPodIP(harness.PrivateTCP)) // the port is open, outside the slice

	for _, caller := range []*harness.Tools{near, far} {
		caller.AwaitConnect(server.At(harness.ExportedTCP))
		caller.MustNotConnect(server.At(harness.PrivateTCP))
	}

	server.AlsoExport(harness.PrivateTCP)
	far.AwaitConnect(server.At(harness.PrivateTCP))
}

// A forged TCP connection would fail anyway, because the reply goes elsewhere.
// So this story sends datagrams, and looks for them at the receiver.
func TestAPodCannotSendFromAForgedAddress(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("forge", lab.East, lab.West)
	server := lab.West.ExportListener(slice)
	forger, victim := lab.East.StartTools(slice.Namespace), lab.East.StartTools(slice.Namespace)
	server.AwaitDatagram(victim, "from the victim")
	server.AwaitDatagram(forger, "honest, before")

	// Both addresses are near the forger's own, so that only a check of the very pod stops them.
	taken, unused := victim.SliceAddress(), forger.SliceAddress().Next()
	if unused == taken {
		unused = unused.Next()
	}
	forgeries := map[string]netip.Addr{"as another pod": taken, "as an unused address": unused}
	for line, from := range forgeries {
		for range 3 {
			forger.MustSend(from, server.At(harness.ExportedUDP), line)
		}
	}

	server.AwaitDatagram(forger, "honest, after") // it took the same path, so the others have had their time
	for line, from := range forgeries {
		if server.Heard(line) {
			t.Errorf("a datagram sent %s, %s, arrived", line, from)
		}
	}
}
