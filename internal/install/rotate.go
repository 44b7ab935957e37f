package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// Rotation asks for new WireGuard keys in all of a project's clusters.
type Rotation struct {
	Project string
	// Wait waits until every cluster has its new keys, or is skipped.
	Wait bool
}

// Rotate requests a key rotation. The hub carries it out, whatever becomes of the caller.
func Rotate(ctx context.Context, hub *remote.Cluster, r Rotation, progress Progress) error {
	project := &v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: r.Project}}
	if err := requestRotation(ctx, hub, project); err != nil {
		return err
	}
	// The answer to the request holds the last rotation that began before it.
	f := rotationFollower{hub: hub, project: r.Project, progress: progress}
	if last := project.Status.KeyRotation; last != nil {
		f.earlier = last.Rotations.Of(0)
		if last.CompletedAt == nil {
			progress.Warn("rotation %s is still running; the new one follows it", f.earlier)
		}
	}
	if !r.Wait {
		progress.Done("project %s is asked to rotate its keys; `skein status` shows how far it is", r.Project)
		return nil
	}
	if err := remote.Await(ctx, "project "+r.Project+" to rotate its keys", func() error { return f.check(ctx) }); err != nil {
		return fmt.Errorf("%w\n  the request stands, and `skein status` shows how far it is; running this again asks for one more rotation", err)
	}
	progress.Done("the key rotation of project %s is complete", r.Project)
	return nil
}

func requestRotation(ctx context.Context, hub *remote.Cluster, project *v1alpha1.Project) error {
	if err := readProject(ctx, hub, project); err != nil {
		return err
	}
	if !project.DeletionTimestamp.IsZero() {
		return fmt.Errorf("project %s is being deleted, and its keys go with it", project.Name)
	}
	patch := client.MergeFrom(project.DeepCopy())
	metav1.SetMetaDataAnnotation(&project.ObjectMeta, v1alpha1.AnnotationRotate, time.Now().UTC().Format(time.RFC3339Nano))
	switch err := hub.Patch(ctx, project, patch); {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("rotating keys takes an administrator of the hub, who may patch Project %s: %w", project.Name, err)
	case err != nil:
		return fmt.Errorf("annotate Project %s in %s: %w", project.Name, hub.Context, err)
	}
	return nil
}

// rotationFollower reports on the first rotation that begins after a request, whoever else has asked for one.
type rotationFollower struct {
	hub      *remote.Cluster
	project  string
	progress Progress
	// earlier is the ID of the last rotation before the request, and own that of the first after it, once seen.
	earlier, own string
	// step is the rotation and lane last shown, and said the lines shown of it.
	step string
	said map[string]bool
}

// check says what the rotation is waiting for.
func (f *rotationFollower) check(ctx context.Context) error {
	project := &v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: f.project}}
	if err := readProject(ctx, f.hub, project); err != nil {
		return err
	}
	r := project.Status.KeyRotation
	if r == nil || r.Rotations.Of(0) == f.earlier && r.CompletedAt != nil {
		return errors.New("the hub has not started the rotation; check that its operator runs, and that the Project is ready")
	}
	if id := r.Rotations.Of(0); id != f.earlier {
		if f.own = cmp.Or(f.own, id); id != f.own {
			return nil // the next starts only after it is complete
		}
	}
	var recyclers v1alpha1.WorkerSliceGwRecyclerList
	if err := f.hub.List(ctx, &recyclers, client.InNamespace(project.Status.Namespace)); err != nil {
		return fmt.Errorf("list WorkerSliceGwRecyclers in %s: %w", f.hub.Context, err)
	}
	why := map[string]string{}
	for _, recycler := range recyclers.Items {
		if ready := meta.FindStatusCondition(recycler.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
			why[recycler.Name] = ready.Message
		}
	}
	if r.CompletedAt != nil {
		for _, name := range r.Skipped {
			f.progress.Warn("%s was skipped: %s", name, cmp.Or(why[name], "it was silent"))
		}
		return nil
	}

	return f.showWait(r, why)
}

// showWait prints what is new about a running rotation, and returns all that it waits for.
func (f *rotationFollower) showWait(r *v1alpha1.KeyRotation, why map[string]string) error {
	if len(r.WaitingFor) == 0 {
		return errors.New("the hub has not taken the next step; check that its operator runs")
	}
	step := fmt.Sprintf("rotation %s, lane %d", r.Rotations.Of(0), len(r.Rotations)-1)
	if step != f.step {
		f.step, f.said = step, map[string]bool{}
		f.progress.Begin("%s: waiting for %s", step, strings.Join(r.WaitingFor, ", "))
	}
	var waits []string
	for _, name := range r.WaitingFor {
		wait := name + ": " + cmp.Or(why[name], "the hub has not acted on it yet")
		if why[name] != "" && !f.said[wait] {
			f.said[wait] = true
			f.progress.Begin("%s", wait)
		}
		waits = append(waits, wait)
	}
	return fmt.Errorf("%s is waiting for:%s", step, indented(waits))
}
