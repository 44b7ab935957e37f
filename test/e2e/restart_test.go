//go:build e2e

package e2e

import (
	"testing"

	"github.com/skein-project/skein/test/harness"
)

func TestRestartsCutNoOpenConnection(t *testing.T) {
	lab := harness.UseLab(t)
	slice := lab.NewSlice("restart", lab.East, lab.West, lab.North)
	web := lab.West.ExportEcho(slice, "web")
	shopper := lab.North.StartTools(slice.Namespace)
	site := lab.East.Publish(web)
	shopper.AwaitAnswers(web)
	site.AwaitAnswers(web)
	podToPod, throughGateway := shopper.Hold(web), site.Hold()

	before := shopper.Interface()

	lab.Restart("operator", "node")

	podToPod.MustBeUnbroken()
	throughGateway.MustBeUnbroken()

	// A new pod needs west's new agent to attach it, and every new operator to pass it on.
	web.Scale(2)
	shopper.AwaitAnswers(web)
	site.AwaitAnswers(web)

	podToPod.MustBeUnbroken()
	throughGateway.MustBeUnbroken()
	if after := shopper.Interface(); after != before {
		t.Errorf("slice0 was %q, and is now %q", before, after)
	}
	lab.AwaitHealthy()
}
