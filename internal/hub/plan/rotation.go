package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// ReasonSilent is that of a recycler whose cluster a rotation does not wait for.
const ReasonSilent = "Silent"

// defaultKeyInterval matches the default of the Project's schema.
const defaultKeyInterval = 720 * time.Hour

// lanePatience is how long a rotation allows for each lane.
const lanePatience = 30 * time.Minute

// Recyclers are a project's WorkerSliceGwRecyclers, by name.
type Recyclers map[string]*v1alpha1.WorkerSliceGwRecycler

// Rotation returns the next state of the project's key rotation. It takes at most one step, so each is saved before it is acted on.
func (p Project) Rotation(recyclers Recyclers, now time.Time) *v1alpha1.KeyRotation {
	stamp := metav1.NewTime(now).Rfc3339Copy()
	r := p.Status.KeyRotation.DeepCopy()
	switch {
	case Running(r):
		r.WaitingFor, r.Skipped = p.behind(r, recyclers)
		if len(r.WaitingFor) > 0 && now.Before(RotationDeadline(r)) {
			return r
		}
		r.WaitingFor, r.Skipped = nil, slices.Sorted(slices.Values(append(r.Skipped, r.WaitingFor...)))
		if next := v1alpha1.Lane(len(r.Rotations)); next < v1alpha1.Lanes {
			r.Rotations = append(r.Rotations, v1alpha1.LaneRotation{Lane: next, ID: r.Rotations.Of(0)})
			r.WaitingFor = slices.DeleteFunc(p.covered(r), func(name string) bool { return slices.Contains(r.Skipped, name) })
		} else {
			r.CompletedAt = &stamp
		}
	case p.rotationRequested() || !now.Before(RotationDue(p.Project)):
		// Lane 1 has no order, not even the last rotation's: a cluster that missed that would re-key lane 1 while its peers re-key lane 0.
		r = &v1alpha1.KeyRotation{
			Request: p.Annotations[v1alpha1.AnnotationRotate], StartedAt: stamp,
			Rotations: v1alpha1.LaneRotations{{Lane: 0, ID: now.UTC().Format("20060102T150405.000Z")}},
		}
		r.WaitingFor = p.covered(r)
	case r != nil:
		r.Skipped = slices.DeleteFunc(r.Skipped, func(name string) bool {
			return !Covers(r, p.Clusters[name]) || recyclers[name] != nil && fulfils(recyclers[name].Status.Rotations, r.Rotations)
		})
	}
	return r
}

// Running reports whether a rotation has started and not completed.
func Running(r *v1alpha1.KeyRotation) bool { return r != nil && r.CompletedAt == nil }

// RotationDeadline returns when the current lane stops waiting for clusters that are alive, so that one
// of them cannot keep the project's keys for ever. Each worker still guards its own last good lane.
func RotationDeadline(r *v1alpha1.KeyRotation) time.Time {
	return r.StartedAt.Add(time.Duration(len(r.Rotations)) * lanePatience)
}

// RotationDue returns when the interval calls for a rotation, if none is running.
func RotationDue(project *v1alpha1.Project) time.Time {
	since, interval := project.CreationTimestamp, defaultKeyInterval
	if last := project.Status.KeyRotation; last != nil && last.CompletedAt != nil {
		since = *last.CompletedAt
	}
	if set := project.Spec.KeyRotationInterval; set != nil {
		interval = set.Duration
	}
	return since.Add(interval)
}

// rotationRequested takes no removal of the annotation for a request, because a tool that prunes it means none.
func (p Project) rotationRequested() bool {
	request, last := p.Annotations[v1alpha1.AnnotationRotate], p.Status.KeyRotation
	return request != "" && (last == nil || last.Request != request)
}

// Covers reports whether a cluster takes part in a rotation. One that came later has new keys anyway.
func Covers(r *v1alpha1.KeyRotation, c *v1alpha1.Cluster) bool {
	return r != nil && c != nil && c.DeletionTimestamp.IsZero() && !c.CreationTimestamp.After(r.StartedAt.Time)
}

func (p Project) covered(r *v1alpha1.KeyRotation) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Clusters)), func(name string) bool { return !Covers(r, p.Clusters[name]) })
}

// behind names the clusters that have not done all that is ordered.
func (p Project) behind(r *v1alpha1.KeyRotation, recyclers Recyclers) (waitingFor, skipped []string) {
	for _, name := range p.covered(r) {
		switch recycler := recyclers[name]; {
		case recycler != nil && fulfils(recycler.Status.Rotations, r.Rotations):
		case recycler != nil && silent(recycler):
			skipped = append(skipped, name)
		default:
			waitingFor = append(waitingFor, name)
		}
	}
	return waitingFor, skipped
}

func silent(recycler *v1alpha1.WorkerSliceGwRecycler) bool {
	ready := meta.FindStatusCondition(recycler.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.Reason == ReasonSilent
}

func fulfils(done, ordered v1alpha1.LaneRotations) bool {
	return !slices.ContainsFunc(ordered, func(order v1alpha1.LaneRotation) bool { return done.Of(order.Lane) != order.ID })
}

// Recycle returns the rotations that a recycler's worker has done, and why those are not all
// that it was ordered. The report is nil if there is none, and alive says that the Lease is current.
func (p Project) Recycle(recycler *v1alpha1.WorkerSliceGwRecycler, report *v1alpha1.WorkerReportSpec, alive bool) (v1alpha1.LaneRotations, *Problem) {
	name, done := recycler.Name, recycler.Status.Rotations
	// Keys in a report that the hub refuses reach no peer, so they count for nothing.
	var refusal *Problem
	if report != nil {
		if refusal = p.CheckReport(name, *report); refusal == nil {
			done = report.Rotations
		}
	}
	switch {
	case fulfils(done, recycler.Spec.Rotations):
		return done, nil
	case report == nil || !heard(p.Clusters[name]) || len(p.Status.SystemBlocks.Held[name]) == 0:
		return done, problemf(ReasonSilent, "the worker has not joined, and rotates its keys when it has; see the status of its Cluster")
	case !alive:
		return done, problemf(ReasonSilent, "the worker has stopped renewing its Lease, and rotates its keys when it is back; see the status of its Cluster")
	case refusal != nil:
		return done, refusal
	}
	return done, problemf("Rotating", "%s", cmp.Or(report.RotationWait, "the worker has not reported its new keys yet"))
}
