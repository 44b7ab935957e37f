//go:build stories

package faults

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestLargeTransfersCrossANarrowPath(t *testing.T) {
	t.Parallel()
	const size = "4000000"
	for _, tc := range []struct {
		name      string
		blockICMP bool
	}{{"ICMPBlocked", true}, {"ICMPPassed", false}} {
		t.Run(tc.name, func(t *testing.T) {
			lab := useLab(t)
			slice := lab.NewSlice("narrow", lab.West, lab.North)
			server := lab.West.StartScript(slice.Namespace, "store", lab.West.OtherNode(), `
				socat -t 20 TCP4-LISTEN:1,fork,reuseaddr 'EXEC:wc -c' &
				exec socat -t 20 TCP4-LISTEN:2,fork,reuseaddr 'EXEC:head -c `+size+` /dev/zero'`)
			server.Export(corev1.ServicePort{Name: "upload", Port: 1}, corev1.ServicePort{Name: "download", Port: 2})
			caller := lab.North.StartTools(slice.Namespace)
			transfer := func() {
				t.Helper()
				caller.AwaitOutput("head -c "+size+" /dev/zero | timeout 15 socat -t 20 - TCP4:"+server.Host()+":1", size)
				caller.AwaitOutput("timeout 15 socat -u TCP4:"+server.Host()+":2 - | wc -c", size)
			}
			transfer()

			lab.NarrowPath(lab.West, lab.North, 1300, tc.blockICMP)

			transfer()
		})
	}
}
