//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestRunningPodsJoinAndLeaveByPatternAndLabel(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSliceWith(`clusters: ["*"]`, "teams", lab.West)
	for _, c := range lab.Clusters() {
		c.AwaitReady(slice.Order())
	}
	team := slice.Namespace + "-a"
	lab.West.AddNamespace(team)
	lab.North.AddNamespace(team)
	web := lab.West.NewEcho(team, "web")
	lab.West.MustCreate(web.Objects()...)
	caller := lab.North.StartTools(team)
	web.AwaitPods(1)
	caller.AwaitInNoSlice()

	slice.SetNamespaces(slice.Namespace + "-*")
	caller.AwaitAnswers(web)

	lab.North.Edit(caller.Pod(), fmt.Sprintf(`metadata: {labels: {%s: "true"}}`, v1alpha1.LabelExclude))
	caller.AwaitInNoSlice()
	lab.North.Edit(caller.Pod(), fmt.Sprintf(`metadata: {labels: {%s: null}}`, v1alpha1.LabelExclude))
	caller.AwaitInSlice(slice)

	exact := lab.AddSlice(harness.SliceConfig(team, lab.West, lab.North)) // a name beats a pattern
	caller.AwaitInSlice(exact)
	caller.AwaitAnswers(web)

	if restarts := caller.Pod().Status.ContainerStatuses[0].RestartCount; restarts != 0 {
		t.Errorf("%s restarted %d times", caller, restarts)
	}
}

func TestSwappingMembersKeepsTheOthersBlocksAndTraffic(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSliceWith("clusters: [east, west]", "swap", lab.Clusters()...)
	web := lab.West.ExportEcho(slice, "web")
	inEast, inNorth := lab.East.StartTools(slice.Namespace), lab.North.StartTools(slice.Namespace)
	inEast.AwaitAnswers(web)
	east, west, address := slice.Blocks(lab.East), slice.Blocks(lab.West), web.PodAddress()

	slice.Edit("clusters: [north, west]")
	inEast.AwaitInNoSlice()
	inNorth.AwaitAnswers(web)
	north, held := slice.Blocks(lab.North), inNorth.Hold(web)
	if slices.Equal(north, east) {
		t.Errorf("north was given %v, which east has only just freed", north)
	}

	slice.Edit("clusters: [east, north, west]")
	inEast.AwaitAnswers(web)
	slice.Edit("clusters: [west, north]")
	inEast.AwaitInNoSlice()

	held.MustBeUnbroken()
	if !slices.Equal(slice.Blocks(lab.West), west) || !slices.Equal(slice.Blocks(lab.North), north) || web.PodAddress() != address {
		t.Errorf("west had %v and north %v; now the blocks are %v", west, north, slice.Config.Status.Blocks.Held)
	}
}

func TestAClusterThatFillsItsBlockGetsAnother(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSliceWith("sliceSubnet: 10.78.0.0/24", "full", lab.East, lab.North) // blocks of 16 addresses
	web := lab.North.ExportEcho(slice, "web")
	caller := lab.East.StartTools(slice.Namespace)

	web.Scale(13) // the imports have a piece of 4

	caller.AwaitAnswers(web)
	if blocks := slice.Blocks(lab.North); len(blocks) < 2 {
		t.Errorf("north has only %v", blocks)
	}
}

func TestDeletingASliceRemovesAllOfIt(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("doomed", lab.East, lab.West)
	web := lab.West.ExportEcho(slice, "web")
	caller := lab.East.StartTools(slice.Namespace)
	caller.AwaitAnswers(web)

	lab.East.Remove(slice.Config)

	caller.AwaitInNoSlice()
	for _, c := range []*harness.Cluster{lab.East, lab.West} {
		c.AwaitGone(slice.Order())
		c.AwaitGone(web.Import())
	}
	lab.Await("the hub to forget the slice", func() error {
		if left := slices.DeleteFunc(lab.HubVersions(), func(object string) bool { return !strings.Contains(object, slice.Namespace) }); len(left) > 0 {
			return fmt.Errorf("it has %v", left)
		}
		return nil
	})
	project := &v1alpha1.Project{ObjectMeta: harness.Named("", harness.Project)}
	lab.East.AwaitObject(project, "to free the subnet", func() bool { return project.Status.Subnets.Held[slice.Namespace] == nil })
}

func TestEditsToOrdersArePutBack(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("orders", lab.West)
	order := &v1alpha1.WorkerSliceConfig{ObjectMeta: harness.Named(lab.West.Member().Status.Namespace, slice.Config.Name)}

	lab.East.Edit(order, "spec: {access: All}")
	lab.East.AwaitObject(order, "to be put back", func() bool { return order.Spec.Access != v1alpha1.AccessAll })

	deleted := order.UID
	lab.East.Remove(order)
	lab.East.AwaitObject(order, "to be remade", func() bool { return order.UID != deleted })
}

func TestManifestsApplyInReverseOrder(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	namespace := lab.NewNamespace("reverse", lab.East, lab.West)
	caller := lab.East.StartTools(namespace)
	web := lab.West.NewEcho(namespace, "web")

	for _, obj := range slices.Backward(web.Objects()) {
		lab.West.MustCreate(obj)
		lab.West.AwaitObject(web.Export, "to say what it waits for", func() bool { return meta.IsStatusConditionFalse(web.Export.Status.Conditions, "Ready") })
	}
	web.AwaitPods(1)
	lab.AddSlice(harness.SliceConfig(namespace, lab.East, lab.West))

	caller.AwaitAnswers(web)
}

func TestARemovedMemberLosesItsOpenConnections(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	slice := lab.NewSlice("ousted", lab.West, lab.North)
	web := lab.West.ExportEcho(slice, "web")
	outcast := lab.North.StartTools(slice.Namespace)
	outcast.AwaitAnswers(web)
	held := outcast.Hold(web)

	slice.Edit("clusters: [west]")

	outcast.AwaitInNoSlice()
	held.MustBeCut()
}
