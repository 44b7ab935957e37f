package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// deleteWindow is the period in which maxDeletes counts. A mass deletion reaches the engine one record at a time.
const deleteWindow = 10 * time.Minute

// guard enforces an integration's maxDeletes. Once it holds some deletes it holds
// all, however much time passes, until a person agrees or edits the integration.
type guard struct {
	// admitted are the deletes that may go ahead and are not yet done.
	admitted map[string]bool
	recent   []time.Time

	// held counts the deletes that wait, and approval is the annotation's value that agrees to exactly those.
	held       int
	approval   string
	generation int64
}

// newGuard resumes from what the last pod reported.
func newGuard(in *v1alpha1.DNSIntegration) guard {
	return guard{admitted: map[string]bool{}, held: int(in.Status.Report.HeldDeletes), approval: in.Status.Report.Approval, generation: in.Generation}
}

// admit is given all the deletes that wait, by an ID that no later delete has, and marks those that may go ahead.
func (g *guard) admit(in *v1alpha1.DNSIntegration, deletes []string, now time.Time) {
	deletes = slices.DeleteFunc(slices.Sorted(slices.Values(deletes)), func(id string) bool { return g.admitted[id] })
	g.recent = slices.DeleteFunc(g.recent, func(at time.Time) bool { return now.Sub(at) >= deleteWindow })
	approval := kube.Digest(deletes...)
	holding := g.held > 0 && g.generation == in.Generation
	switch limit := in.Spec.MaxDeletes; {
	case limit == nil, len(deletes) == 0, in.Emptying():
	case strings.TrimSpace(in.Annotations[v1alpha1.AnnotationApproveDeletes]) == approval:
		g.recent = nil
	case holding, len(g.recent)+len(deletes) > int(*limit):
		g.held, g.approval, g.generation = len(deletes), approval, in.Generation
		return
	default:
		g.recent = append(g.recent, slices.Repeat([]time.Time{now}, len(deletes))...)
	}
	g.held, g.approval = 0, ""
	for _, id := range deletes {
		g.admitted[id] = true
	}
}
