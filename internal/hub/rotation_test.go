package hub

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

// TestKeyRotation has a hub to itself, because it restarts it.
func TestKeyRotation(t *testing.T) {
	r := newRig(t)
	project := r.newProject(t, "keys")
	east, west, north := r.join(t, project, "east"), r.join(t, project, "west"), r.join(t, project, "north")
	r.follow(t, east)
	r.follow(t, west)

	request := func(value string) {
		r.MustEdit(t, project, func() { metav1.SetMetaDataAnnotation(&project.ObjectMeta, v1alpha1.AnnotationRotate, value) })
	}
	await := func(lanes int, waitingFor, skipped []string) *v1alpha1.KeyRotation {
		t.Helper()
		r.AwaitObject(t, project, func() bool {
			got := project.Status.KeyRotation
			return got != nil && len(got.Rotations) == lanes && slices.Equal(got.WaitingFor, waitingFor) && slices.Equal(got.Skipped, skipped)
		})
		return project.Status.KeyRotation.DeepCopy()
	}
	obey := func(w *fakeWorker, ordered v1alpha1.LaneRotations) {
		t.Helper()
		index := &v1alpha1.WorkerOrders{ObjectMeta: named(w.namespace, v1alpha1.OrdersName)}
		r.AwaitObject(t, index, func() bool {
			w.renewAt(t, time.Now(), nil)
			return slices.Equal(index.Spec.Rotations, ordered)
		})
		w.say(t, func(report *v1alpha1.WorkerReportSpec) { report.Rotations, report.RotationWait = ordered, "" })
	}
	recyclerOf := func(w *fakeWorker) *v1alpha1.WorkerSliceGwRecycler {
		return &v1alpha1.WorkerSliceGwRecycler{ObjectMeta: named(w.cluster.Namespace, w.cluster.Name)}
	}

	t.Log("a request orders lane 0, and waits for all but the silent")
	request("one")
	first := await(1, []string{"east", "west"}, []string{"north"})
	r.awaitEventOn(t, project, "RotationStarted")
	obey(east, first.Rotations)
	west.say(t, func(report *v1alpha1.WorkerReportSpec) { report.RotationWait = "lane 1 to east is down" })
	slow := recyclerOf(west)
	r.AwaitObject(t, slow, func() bool {
		ready := meta.FindStatusCondition(slow.Status.Conditions, v1alpha1.ConditionReady)
		return ready != nil && ready.Reason == "Rotating" && ready.Message == "lane 1 to east is down"
	})
	await(1, []string{"west"}, []string{"north"})

	t.Log("a hub that restarts goes on with the same rotation")
	r.stop()
	west.say(t, func(report *v1alpha1.WorkerReportSpec) { report.Rotations = first.Rotations })
	r.start(t)
	second := await(2, []string{"east", "west"}, []string{"north"})
	if second.Rotations.Of(1) != first.Rotations.Of(0) || !second.StartedAt.Equal(&first.StartedAt) {
		t.Fatalf("the rotation was %+v, and is now %+v", first, second)
	}

	t.Log("a worker that falls silent holds nothing up")
	obey(east, second.Rotations)
	west.renewAt(t, time.Now().Add(time.Second-leaseLife), nil)
	if done := await(2, nil, []string{"north", "west"}); done.CompletedAt == nil {
		t.Fatalf("the rotation waits for no one, and is not complete: %+v", done)
	}
	r.awaitEventOn(t, project, "RotationCompleted")

	t.Log("and catches up when it is back")
	obey(west, second.Rotations)
	r.AwaitReason(t, slow, "Ready")
	await(2, nil, []string{"north"})

	t.Log("a deleted cluster takes its recycler along")
	testenv.Must(t, r.Delete(t.Context(), north.cluster))
	r.AwaitGone(t, recyclerOf(north))
	await(2, nil, nil)

	t.Log("a new hub writes nothing of a rotation that is settled")
	r.stop()
	settled := []client.Object{recyclerOf(east), recyclerOf(west)}
	versions := func() (all []string) {
		for _, obj := range settled {
			testenv.Must(t, r.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
			all = append(all, obj.GetResourceVersion())
		}
		return all
	}
	before := versions()
	r.start(t)
	r.newProject(t, "later")
	if after := versions(); !slices.Equal(before, after) {
		t.Errorf("the recyclers' versions went from %v to %v", before, after)
	}

	t.Log("a request during a rotation starts after it")
	request("two")
	third := await(1, []string{"east", "west"}, nil)
	request("three")
	for lanes := 1; lanes <= 2; lanes++ {
		now := await(lanes, []string{"east", "west"}, nil)
		if now.Rotations.Of(0) != third.Rotations.Of(0) {
			t.Fatalf("rotation %+v took the place of %+v", now, third)
		}
		obey(east, now.Rotations)
		obey(west, now.Rotations)
	}
	r.AwaitObject(t, project, func() bool { return project.Status.KeyRotation.Request == "three" })
}

func (r *rig) testKeyInterval(t *testing.T) {
	project := r.newProject(t, "timed")
	almostDue := metav1.NewTime(time.Now().Add(2*time.Second - project.Spec.KeyRotationInterval.Duration))
	testenv.Await(t, func() error {
		testenv.Must(t, r.Get(t.Context(), client.ObjectKeyFromObject(project), project))
		project.Status.KeyRotation = &v1alpha1.KeyRotation{StartedAt: almostDue, CompletedAt: &almostDue, Rotations: v1alpha1.LaneRotations{{ID: "old"}, {Lane: 1, ID: "old"}}}
		return r.Status().Update(t.Context(), project)
	})
	r.AwaitObject(t, project, func() bool {
		rotation := project.Status.KeyRotation
		return rotation.CompletedAt != nil && rotation.Rotations.Of(1) != "old"
	})
}
