package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// The reasons of a Cluster's Ready condition that a join acts on.
const (
	reasonRestored      = "Restored"
	reasonAwaitingPeers = "AwaitingPeers"
)

// Member is a worker's place on a hub.
type Member struct {
	Project string
	Name    string
}

// Validate says what is wrong with the names. The hub's own rules are stricter.
func (m Member) Validate() error {
	return cmp.Or(validName("cluster", m.Name), validName("project", m.Project))
}

func validName(what, name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q cannot name a %s; use lower-case letters, digits and inner hyphens, at most 63 of them", name, what)
	}
	return nil
}

// Join makes worker a member of a project on hub, and waits until both agree that it is.
// On the hub, the rights of one of the project's read-write users are enough.
func Join(ctx context.Context, hub, worker *remote.Cluster, m Member, progress Progress) error {
	if err := m.Validate(); err != nil {
		return err
	}
	if err := errors.Join(unlessForbidden(needModule(ctx, hub, Hub)), needModule(ctx, worker, Worker)); err != nil {
		return err
	}
	held, err := heldCredential(ctx, worker)
	if err != nil {
		return err
	}
	if was := held.member(); held != nil && was != m {
		return fmt.Errorf("%s has already joined project %q as %q, and a cluster joins only one; use those names or another --context, or run `skein leave` first",
			worker.Context, was.Project, was.Name)
	}
	if err := errors.Join(unlessForbidden(awaitOperator(ctx, hub)), awaitOperator(ctx, worker)); err != nil {
		return err
	}

	j := &joining{hub: hub, worker: worker, progress: progress}
	if err := j.register(ctx, m); apierrors.IsForbidden(err) {
		return fmt.Errorf("joining takes an administrator of the hub, or a read-write user of project %s: %w", m.Project, err)
	} else if err != nil {
		return err
	}
	if ours, err := standsFor(ctx, j.cluster, worker, held); err != nil {
		return err
	} else if !ours {
		return fmt.Errorf("another cluster has joined project %s as %q; choose another name, or, if %s replaces that cluster, first run `%s`",
			m.Project, m.Name, worker.Context, goneCommand(m, hub.Context))
	}

	// The same Cluster with another hub ID was restored from before an earlier rejoin, and its orders are as old.
	if reason(j.cluster) == reasonRestored || held.issuedFor(j.cluster) && held.hubID() != j.issued.hubID() {
		err = j.rejoin(ctx)
	} else {
		err = saveCredential(ctx, worker, j.issued)
	}
	if err != nil {
		return err
	}
	if held != nil && !held.issuedFor(j.cluster) {
		progress.Warn("%s held the credential of an earlier hub, at %s; it is replaced", worker.Context, held.endpoint())
	}

	progress.Begin("%s has its credential; waiting for it to reach the hub at %s", worker.Context, j.issued.endpoint())
	if err := remote.Await(ctx, worker.Context+" to follow the hub", func() error { return j.settled(ctx) }); err != nil {
		return err
	}
	if reason(j.cluster) == reasonAwaitingPeers {
		progress.Warn("%s has no new orders yet: %s", worker.Context, kube.NotReady(j.cluster))
	}
	progress.Done("%s has joined project %s as %s", worker.Context, m.Project, m.Name)
	return nil
}

// Joined returns the place that a worker holds a credential for, if it holds one.
func Joined(ctx context.Context, worker *remote.Cluster) (m Member, joined bool, err error) {
	held, err := heldCredential(ctx, worker)
	return held.member(), held != nil, err
}

// unlessForbidden skips a check of the hub's operator, which a project's user may not see.
func unlessForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// joining is one run of [Join].
type joining struct {
	hub, worker *remote.Cluster
	progress    Progress

	cluster  *v1alpha1.Cluster
	issued   credential
	rejoined bool
}

// register makes what is missing on the hub, and waits for the credential.
func (j *joining) register(ctx context.Context, m Member) error {
	namespace, err := ensureProject(ctx, j.hub, m.Project)
	if err != nil {
		return err
	}
	j.cluster = &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: m.Name}}
	if err := getOrCreate(ctx, j.hub, "Cluster", j.cluster); err != nil {
		return err
	}
	return remote.Await(ctx, "the hub to issue a credential", func() (err error) {
		j.issued, err = issuedCredential(ctx, j.hub, j.cluster)
		return err
	})
}

// rejoin gives the worker a new hub ID, under which it accepts orders with a lower serial.
func (j *joining) rejoin(ctx context.Context) error {
	j.progress.Begin("the hub was restored from a backup; asking it for a new credential")
	patch := client.MergeFrom(j.cluster.DeepCopy())
	metav1.SetMetaDataAnnotation(&j.cluster.ObjectMeta, v1alpha1.AnnotationRejoin, time.Now().UTC().Format(time.RFC3339Nano))
	if err := admitted(ctx, j.hub, func() error { return j.hub.Patch(ctx, j.cluster, patch) }); err != nil {
		return fmt.Errorf("annotate Cluster %s in %s: %w", j.cluster.Name, j.hub.Context, err)
	}
	var issued credential
	err := remote.Await(ctx, "the hub to issue a new credential", func() (err error) {
		if issued, err = issuedCredential(ctx, j.hub, j.cluster); err == nil && issued.hubID() == j.issued.hubID() {
			return errors.New("the Cluster's Secret still has the earlier hub ID")
		}
		return err
	})
	if err == nil {
		err = saveCredential(ctx, j.worker, issued)
	}
	if err != nil {
		return err
	}
	j.issued, j.rejoined = issued, true
	return nil
}

// settled says why the join is not complete.
func (j *joining) settled(ctx context.Context) error {
	err := j.hub.Ready(ctx, j.cluster)
	switch reason(j.cluster) {
	case reasonAwaitingPeers:
		return nil
	case reasonRestored:
		// The hub can tell only once it hears from the worker, which may have lacked a good token until now.
		if !j.rejoined {
			return cmp.Or(j.rejoin(ctx), err)
		}
	}
	return errors.Join(err, follows(ctx, j.worker, j.issued))
}

// reason returns that of the Ready condition, or "" if the hub has not yet acted on the object's latest change.
func reason(obj kube.Conditioned) string {
	if ready := meta.FindStatusCondition(*obj.Conditions(), v1alpha1.ConditionReady); ready != nil && ready.ObservedGeneration == obj.GetGeneration() {
		return ready.Reason
	}
	return ""
}

// ensureProject returns the project's namespace.
func ensureProject(ctx context.Context, hub *remote.Cluster, name string) (string, error) {
	project := &v1alpha1.Project{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := getOrCreate(ctx, hub, "Project", project); err != nil {
		return "", err
	}
	err := remote.Await(ctx, "the hub to make the project's namespace", func() error {
		if err := hub.Ready(ctx, project); project.Status.Namespace == "" {
			return orElse(err, "the Project names no namespace")
		}
		return nil
	})
	return project.Status.Namespace, err
}

// getOrCreate is safe when several joins want the same object. It reads first, since a user may not create its Project.
func getOrCreate(ctx context.Context, hub *remote.Cluster, kind string, obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	err := hub.Get(ctx, key, obj)
	if apierrors.IsNotFound(err) {
		if err := admitted(ctx, hub, func() error { return hub.Create(ctx, obj) }); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create %s %s in %s: %w", kind, obj.GetName(), hub.Context, err)
		}
		err = hub.Get(ctx, key, obj)
	}
	if err != nil {
		return fmt.Errorf("read %s %s in %s: %w", kind, obj.GetName(), hub.Context, err)
	}
	if !obj.GetDeletionTimestamp().IsZero() {
		return fmt.Errorf("%s %s in %s is being deleted; run the command again when it is gone", kind, obj.GetName(), hub.Context)
	}
	return nil
}

// admitted repeats a write for as long as the API server cannot reach the hub's
// webhook, as when the operator has just started. It returns the write's own error.
func admitted(ctx context.Context, hub *remote.Cluster, write func() error) error {
	var answer error
	err := remote.Await(ctx, "the admission webhook in "+hub.Context, func() error {
		if answer = write(); apierrors.IsInternalError(answer) || answer != nil && ctx.Err() != nil {
			return answer
		}
		return nil
	})
	return cmp.Or(err, answer)
}

func orElse(err error, message string) error {
	if err != nil {
		return err
	}
	return errors.New(message)
}

func localOrders() *v1alpha1.WorkerOrders {
	return &v1alpha1.WorkerOrders{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.OrdersName}}
}

// follows says why the worker does not yet follow the hub that issued a credential.
func follows(ctx context.Context, worker *remote.Cluster, issued credential) error {
	orders := localOrders()
	err := worker.Ready(ctx, orders)
	switch {
	case err != nil && orders.UID == "":
		return fmt.Errorf("%w; if %s cannot reach %s, install the hub with --set hub.endpoint=URL", err, worker.Context, issued.endpoint())
	case err == nil && orders.Spec.HubID != issued.hubID():
		return fmt.Errorf("%s still has the orders of an earlier hub", worker.Context)
	}
	return err
}
