//go:build e2e

package e2e

import (
	"testing"

	"github.com/skein-project/skein/test/harness"
)

func TestAPodOnAnyNodeCallsAnExportFromItsSliceAddress(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("calls", lab.East, lab.West, lab.North)
	web := lab.West.ExportEcho(slice, "web")

	// Only one of east's nodes is its gateway, and north attaches pods without NRI.
	for _, cluster := range []*harness.Cluster{lab.East, lab.North} {
		for _, node := range cluster.Nodes() {
			shopper := cluster.StartToolsOn(slice.Namespace, node.Name)
			shopper.AwaitAnswers(web)
			shopper.MustGet(web.Host("slice.local"), "/")

			path := "/from/" + node.Name
			shopper.MustGet(web.Host(harness.ClusterSet), path)
			if got, want := web.SourceOf(path), shopper.SliceAddress(); got != want || !slice.Subnet.Contains(got) {
				t.Errorf("the server saw %s as %s, want its address %s in %s", shopper, got, want, slice.Subnet)
			}
		}
	}
}

func TestScalingMovesTraffic(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("scale", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web")
	shopper := lab.East.StartTools(slice.Namespace)
	site := lab.East.Publish(web)

	for _, replicas := range []int{1, 3, 1} {
		web.Scale(replicas)
		shopper.AwaitAnswers(web)
		site.AwaitAnswers(web)
	}
}
