//go:build stories

package faults

import (
	"slices"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

var rotate = []string{"skein", "rotate", "--project", harness.Project, "--context", "east", "--wait"}

func TestKeysRotateThroughARestartWithNoLostPacket(t *testing.T) {
	lab := useLab(t)
	mustHaveLostNone := startPings(lab, "rotate", lab.Clusters()...)
	old := slices.Concat(lab.East.Keys(), lab.West.Keys(), lab.North.Keys())

	rotated := make(chan error, 1)
	go func() {
		_, err := lab.Run(rotate...)
		rotated <- err
	}()
	lab.West.AwaitLaneChange()
	lab.Restart("operator")
	lab.Must(<-rotated)

	mustHaveNoneOf(t, old, lab.Clusters()...)
	mustHaveLostNone()
}

func TestAClusterThatIsOffRotatesWhenItIsBack(t *testing.T) {
	lab := useLab(t)
	slice := lab.NewSlice("away", lab.West, lab.North)
	web, shopper := lab.North.ExportEcho(slice, "web"), lab.West.StartTools(slice.Namespace)
	shopper.AwaitAnswers(web)
	old := slices.Concat(lab.East.Keys(), lab.West.Keys(), lab.North.Keys())

	lab.Stop("north")
	lab.MustRun(rotate...)

	mustHaveNoneOf(t, old, lab.East, lab.West)
	project := &v1alpha1.Project{ObjectMeta: harness.Named("", harness.Project)}
	if lab.Must(lab.East.Reload(project)); !slices.Equal(project.Status.KeyRotation.Skipped, []v1alpha1.Name{"north"}) {
		t.Errorf("the rotation is %+v, want north skipped", project.Status.KeyRotation)
	}

	lab.Start("north")

	shopper.AwaitAnswers(web)
	lab.East.AwaitReady(&v1alpha1.WorkerSliceGwRecycler{ObjectMeta: harness.Named(harness.ProjectNamespace, "north")})
	mustHaveNoneOf(t, old, lab.North)
	shopper.MustReach(web)
}

func mustHaveNoneOf(t *testing.T, old []string, clusters ...*harness.Cluster) {
	t.Helper()
	for _, c := range clusters {
		keys := c.Keys()
		if len(keys) != len(c.Nodes())*int(v1alpha1.Lanes) || slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(old, key) }) {
			t.Errorf("%s has the keys %q, want one for each node and lane, and none of %q", c.Context, keys, old)
		}
	}
}
