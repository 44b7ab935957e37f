package hub

import (
	"slices"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

func (r *rig) testSlices(t *testing.T) {
	type order = v1alpha1.WorkerSliceConfigSpec
	project := r.newProject(t, "teams")
	all, one := sliceOf(project, "all", "team-*", v1alpha1.AllClusters), sliceOf(project, "one", "team-a", "east")
	all.Spec.MaxClusters = 2
	r.MustCreate(t, all, one)
	r.AwaitReason(t, all, "NoMembers")
	r.AwaitReason(t, one, "MemberMissing")
	east, west := r.join(t, project, "east"), r.join(t, project, "west")

	t.Run("slices that came before their members become ready", func(t *testing.T) {
		r.follow(t, east, "all", "one")
		r.follow(t, west, "all")
		r.AwaitReason(t, all, "Ready")
		r.AwaitReason(t, one, "Ready")
		r.awaitEventOn(t, all, "MemberJoined")
	})

	t.Run("a name beats a pattern in every cluster", func(t *testing.T) {
		r.order(t, west, "all", func(o order) bool { return o.Holds("team-b") && !o.Holds("team-a") })
	})

	t.Run("a slice that is full takes the next cluster when one leaves", func(t *testing.T) {
		north := r.join(t, project, "north")
		r.AwaitReason(t, all, "TooManyClusters")
		testenv.Must(t, r.Delete(t.Context(), west.cluster))
		r.order(t, north, "all", nil)
		r.awaitEventOn(t, all, "MemberLeft")
	})

	t.Run("a member that fills its block gets another", func(t *testing.T) {
		east.say(t, func(report *v1alpha1.WorkerReportSpec) {
			report.Slices[slices.IndexFunc(report.Slices, func(s v1alpha1.SliceReport) bool { return s.Name == "one" })].WantBlocks = 2
		})
		r.order(t, east, "one", func(o order) bool { return len(o.Blocks) == 2 })
		r.awaitEventOn(t, one, "BlockAdded")
	})

	t.Run("a deleted slice frees its orders, subnet and namespaces", func(t *testing.T) {
		rival := sliceOf(project, "rival", "team-a", "east")
		r.MustCreate(t, rival)
		r.AwaitReason(t, rival, "NamespaceTaken")
		testenv.Must(t, r.Delete(t.Context(), one))
		r.AwaitGone(t, &v1alpha1.WorkerSliceConfig{ObjectMeta: named(east.namespace, "one")})
		r.AwaitObject(t, project, func() bool { return project.Status.Subnets.Held["one"] == nil })
		r.order(t, east, "rival", func(o order) bool { return o.Holds("team-a") })
		r.awaitEventOn(t, project, "SubnetFreed")
	})
}
