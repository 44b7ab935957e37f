package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// lanes gives lane 0 the first ID, and lane 1 the second.
func lanes(ids ...string) (rotations v1alpha1.LaneRotations) {
	for lane, id := range ids {
		rotations = append(rotations, v1alpha1.LaneRotation{Lane: v1alpha1.Lane(lane), ID: id})
	}
	return rotations
}

func TestRotation(t *testing.T) {
	type (
		rotation = v1alpha1.KeyRotation
		names    = []string
	)
	const now, freshID = 1000, "19700101T001640.000Z"
	recycler := func(reason string, done ...string) *v1alpha1.WorkerSliceGwRecycler {
		return &v1alpha1.WorkerSliceGwRecycler{Status: v1alpha1.WorkerSliceGwRecyclerStatus{
			Rotations: lanes(done...), Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: reason}},
		}}
	}
	// Cluster late is younger than rotation a.
	running := func(waitingFor, skipped names, ids ...string) *rotation {
		return &rotation{Request: "x", StartedAt: at(100), Rotations: lanes(ids...), WaitingFor: waitingFor, Skipped: skipped}
	}
	completed := func(second int64, skipped ...string) *rotation {
		r := running(nil, skipped, "a", "a")
		r.CompletedAt = new(at(second))
		return r
	}
	started := func(request string) *rotation {
		return &rotation{Request: request, StartedAt: at(now), Rotations: lanes(freshID), WaitingFor: names{"east", "late", "west"}}
	}
	for _, tc := range []struct {
		name       string
		request    string
		interval   time.Duration
		east, west *v1alpha1.WorkerSliceGwRecycler
		last, want *rotation
	}{
		{name: "a young project rests"},
		{name: "a request starts one", request: "x", want: started("x")},
		{name: "so does the interval, from the project's creation", interval: now * time.Second, want: started("")},
		{name: "or from the last completion", request: "x", interval: 800 * time.Second, last: completed(200), want: started("x")},
		{name: "and not before", request: "x", interval: 801 * time.Second, last: completed(200), want: completed(200)},
		{name: "removing the annotation requests nothing", last: completed(200), want: completed(200)},
		{name: "the next rotation does not order lane 1 yet", request: "y", last: completed(200, "west"), want: started("y")},
		{
			name: "a request waits for the running rotation, as that does for recyclers", request: "y",
			last: running(nil, nil, "a"), want: running(names{"east", "west"}, nil, "a"),
		},
		{
			name: "an earlier rotation's Ready counts for nothing", east: recycler("Ready", "a"), west: recycler("Ready", "old", "old"),
			last: running(nil, nil, "a"), want: running(names{"west"}, nil, "a"),
		},
		{
			name: "lane 1 follows when all have done lane 0", east: recycler("Ready", "a", "old"), west: recycler("Ready", "a"),
			last: running(nil, nil, "a"), want: running(names{"east", "west"}, nil, "a", "a"),
		},
		{
			name: "or are silent", east: recycler("Ready", "a"), west: recycler(ReasonSilent),
			last: running(nil, nil, "a"), want: running(names{"east"}, names{"west"}, "a", "a"),
		},
		{
			name: "a cluster that is back in time is waited for", east: recycler("Ready", "a", "a"), west: recycler("Rotating"),
			last: running(nil, names{"west"}, "a", "a"), want: running(names{"west"}, nil, "a", "a"),
		},
		{
			name: "lane 1 completes it", east: recycler("Ready", "a", "a"), west: recycler(ReasonSilent, "a"),
			last: running(names{"east"}, nil, "a", "a"), want: completed(now, "west"),
		},
		{
			name: "a skipped cluster stays so until it has caught up, or is gone", east: recycler("Ready", "a", "a"), west: recycler("Rotating", "a"),
			last: completed(200, "east", "gone", "late", "west"), want: completed(200, "west"),
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := project(append(both(), cluster("late")))
			p.CreationTimestamp, p.Clusters["west"].CreationTimestamp, p.Clusters["late"].CreationTimestamp = at(0), at(100), at(101)
			p.Annotations, p.Status.KeyRotation = map[string]string{v1alpha1.AnnotationRotate: tc.request}, tc.last.DeepCopy()
			if tc.interval > 0 {
				p.Spec.KeyRotationInterval = &metav1.Duration{Duration: tc.interval}
			}
			recyclers := Recyclers{"east": tc.east, "west": tc.west}
			got := p.Rotation(recyclers, at(now).Time)
			if diff := cmp.Diff(tc.want, got, cmpopts.EquateEmpty()) + cmp.Diff(tc.last, p.Status.KeyRotation); diff != "" {
				t.Error(diff)
			}
			p.Status.KeyRotation = got
			if diff := cmp.Diff(got, p.Rotation(recyclers, at(now).Time), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("a second pass changes it:\n%s", diff)
			}
		})
	}
}

func TestRecycle(t *testing.T) {
	type report = v1alpha1.WorkerReportSpec
	for _, tc := range []struct {
		name, cluster  string
		report         *report
		alive          bool
		done           v1alpha1.LaneRotations
		reason, saying string
	}{
		{"only the ordered lanes must match", "east", &report{Rotations: lanes("a", "old")}, true, lanes("a", "old"), "", ""},
		{"silence takes nothing back", "east", &report{Rotations: lanes("a")}, false, lanes("a"), "", ""},
		{"the worker says what it waits for", "east", &report{RotationWait: "lane 1 is down"}, true, nil, "Rotating", "lane 1 is down"},
		{"or nothing yet", "east", &report{}, true, nil, "Rotating", "has not reported"},
		{"a lapsed Lease is silence", "east", &report{}, false, nil, ReasonSilent, "Lease"},
		{"so is no report", "east", nil, true, lanes("old"), ReasonSilent, "has not joined"},
		{"and so is a worker that can be given no orders", "west", &report{}, true, nil, ReasonSilent, "has not joined"},
		{"a refused report counts for nothing", "east", &report{Rotations: lanes("a"), Ranges: []string{"banana"}}, true, lanes("old"), ReasonInvalidReport, "banana"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := project(both())
			p.Status.SystemBlocks.Held = map[string][]string{"east": {"10.200.0.0/27"}}
			var recycler v1alpha1.WorkerSliceGwRecycler
			recycler.Name, recycler.Spec.Rotations, recycler.Status.Rotations = tc.cluster, lanes("a"), lanes("old")
			done, problem := p.Recycle(&recycler, tc.report, tc.alive)
			if !slices.Equal(done, tc.done) {
				t.Errorf("got rotations %v, want %v", done, tc.done)
			}
			checkProblem(t, problem, tc.reason, tc.saying)
		})
	}
}

func TestNoClusterHoldsUpARotationForEver(t *testing.T) {
	p := project(both())
	p.Status.KeyRotation = &v1alpha1.KeyRotation{StartedAt: at(1000), Rotations: lanes("a")}
	recyclers := Recyclers{"east": {Status: v1alpha1.WorkerSliceGwRecyclerStatus{Rotations: lanes("a")}}}
	got := p.Rotation(recyclers, at(1000).Add(lanePatience))
	if len(got.Rotations) != 2 || !slices.Equal(got.Skipped, []string{"west"}) {
		t.Errorf("got %+v, want lane 1 ordered and west skipped", got)
	}
}
