//go:build stories

package faults

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

const up, down = v1alpha1.PathUp, v1alpha1.PathDown

func TestLanesAreSpreadAndTheirStatusRests(t *testing.T) {
	lab := useLab(t)
	lab.AwaitHealthy()
	west := lab.West.GatewayNodes()
	if west[0] == west[1] {
		t.Errorf("west has two nodes, and both lanes on %s", west[0])
	}
	lab.North.AwaitLanesOn("north-1", "north-1")

	tunnel := lab.West.AwaitPaths(lab.North, up, up)
	for _, lane := range tunnel.Status.Lanes {
		if lane.Node != west[lane.Lane] || lane.RoundTrip == nil || lane.RoundTrip.Duration <= 0 {
			t.Errorf("lane %d is %+v, want a round trip from %s", lane.Lane, lane, west[lane.Lane])
		}
	}
	if !meta.IsStatusConditionTrue(tunnel.Status.Conditions, v1alpha1.ConditionRedundant) {
		t.Errorf("both lanes are up, but the conditions are %+v", tunnel.Status.Conditions)
	}

	before := tunnel.DeepCopy()
	lab.Throughout(10*time.Second, func() error {
		if err := lab.West.Reload(tunnel); err != nil || tunnel.ResourceVersion == before.ResourceVersion {
			return err
		}
		return fmt.Errorf("nothing happened, but the status was written: from %+v to %+v", before.Status, tunnel.Status)
	})
}

func TestAConnectionOutlivesAGatewayNode(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSlice("lanes", lab.West, lab.North)
	doomed, spared := lab.West.GatewayNode(), lab.West.OtherNode()
	web, shopper := lab.West.ExportEcho(slice, "web", harness.OnNode(spared)), lab.North.StartTools(slice.Namespace)
	shopper.AwaitAnswers(web)
	held := shopper.Hold(web)

	lab.Cut(doomed)

	tunnel := lab.North.AwaitPaths(lab.West, down, up)
	if c := tunnel.Status.Conditions; !meta.IsStatusConditionTrue(c, v1alpha1.ConditionReady) || !meta.IsStatusConditionFalse(c, v1alpha1.ConditionRedundant) {
		t.Errorf("with one lane the conditions are %+v, want Ready and not Redundant", c)
	}
	held.MustBeUnbroken()
	shopper.MustReach(web)

	lab.West.DeleteNode(doomed)

	lab.West.AwaitLanesOn(spared, spared)
	lab.North.AwaitPaths(lab.West, up, up)
	held.MustBeUnbroken()
}

func TestLanesMoveWithNoLostPacket(t *testing.T) {
	lab := useLab(t)
	mustHaveLostNone := startPings(lab, "move", lab.East, lab.West)
	cordoned, spared, chosen := lab.West.GatewayNode(), lab.West.OtherNode(), lab.East.OtherNode()

	lab.West.Cordon(cordoned)
	lab.East.SetGateway(fmt.Sprintf("nodeSelector: {%s: %s}", corev1.LabelHostname, chosen))

	lab.West.AwaitLanesOn(spared, spared)
	lab.East.AwaitLanesOn(chosen, chosen)
	lab.East.AwaitPaths(lab.West, up, up)
	mustHaveLostNone()
}

// startPings has every node of some clusters ping a node of the next.
func startPings(lab *harness.Lab, prefix string, clusters ...*harness.Cluster) (mustHaveLostNone func()) {
	slice := lab.NewSliceWith("access: All", prefix, clusters...)
	var all []*harness.Pings
	for i, c := range clusters {
		next := clusters[(i+1)%len(clusters)]
		target := next.StartTools(slice.Namespace)
		for _, node := range c.Nodes() {
			all = append(all, c.StartPings(node.Name, target))
		}
	}
	return func() {
		for _, pings := range all {
			pings.MustHaveLostNone()
		}
	}
}
