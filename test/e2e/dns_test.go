//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestDeletingARouteRemovesItsRecordAndNoOther(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("names", lab.East, lab.West)
	neighbour := "by-hand-" + slice.Namespace + "." + harness.Zone
	lab.AddRecordByHand(neighbour, "A", "192.0.2.10")
	site := lab.East.Publish(lab.West.ExportEcho(slice, "web"))
	lab.AddRecordByHand(site.Hostname, "TXT", `"by hand"`)

	site.DeleteRoute()

	lab.AwaitRecord(site.Hostname, "A", "")
	lab.Await("Skein to finish with the DNSRecord", func() error {
		var records v1alpha1.DNSRecordList
		if err := lab.East.List(t.Context(), &records, client.InNamespace(slice.Namespace)); err != nil || len(records.Items) == 0 {
			return err
		}
		return fmt.Errorf("%s still exists", records.Items[0].Name)
	})
	lab.MustHaveRecord(neighbour, "A", "192.0.2.10")
	lab.MustHaveRecord(site.Hostname, "TXT", `"by hand"`)
}
