package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// patience is how long a command waits for an operator that it can do without, before it goes on.
var patience = 15 * time.Second

// Departure says who leaves.
type Departure struct {
	// Member may lack either name; the worker's own is then used.
	Member
	// Force takes the cluster out of the slices that list it by name.
	Force bool
}

// Validate says what is wrong with the names that are given.
func (d Departure) Validate() error {
	return Member{Project: cmp.Or(d.Project, "any"), Name: cmp.Or(d.Name, "any")}.Validate()
}

// Leave takes a worker out of its project, and waits until its imports and its pods'
// interfaces are gone. If hub is nil it does the worker's side, and says what remains.
func Leave(ctx context.Context, hub, worker *remote.Cluster, d Departure, progress Progress) error {
	m, err := depart(ctx, hub, worker, d, progress)
	if err != nil {
		return err
	}
	if err := awaitDetached(ctx, worker, progress); err != nil {
		return err
	}
	if m.Project == "" {
		progress.Done("%s is in no project", worker.Context)
	} else {
		progress.Done("%s has left project %s", worker.Context, m.Project)
	}
	return nil
}

// Forget removes from the hub a cluster that is gone for good.
func Forget(ctx context.Context, hub *remote.Cluster, d Departure, progress Progress) error {
	cluster, err := findCluster(ctx, hub, d.Member)
	if err != nil {
		return err
	}
	if cluster == nil {
		progress.Done("%s has no cluster %s in a project %s", hub.Context, d.Name, d.Project)
		return nil
	}
	if err := unlist(ctx, hub, cluster, d.Force, progress); err != nil {
		return err
	}
	if kube.NotReady(cluster) == "" {
		progress.Warn("the hub heard from %s a short while ago; if it still runs, run `skein leave` or `skein uninstall` there", d.Name)
	}
	if err := markGone(ctx, hub, cluster); err != nil {
		return err
	}
	if err := deleteCluster(ctx, hub, cluster); err != nil {
		return err
	}
	if err := awaitRemoved(ctx, hub, cluster); err != nil {
		return err
	}
	progress.Done("project %s no longer has %s", d.Project, d.Name)
	return nil
}

// depart ends the membership on both sides, and returns what it was. The hub goes first, since it may refuse.
func depart(ctx context.Context, hub, worker *remote.Cluster, d Departure, progress Progress) (Member, error) {
	held, err := heldCredential(ctx, worker)
	if err != nil {
		return Member{}, err
	}
	if d.Member, err = identify(ctx, worker, held, d.Member); err != nil {
		return Member{}, err
	}
	if d.Member == (Member{}) {
		return Member{}, dropOrders(ctx, worker)
	}
	if hub == nil {
		if err := dropOrders(ctx, worker); err != nil {
			return Member{}, err
		}
		progress.Warn("the hub was not told, and still lists %s; run `%s`, with --force if slices name it", d.Name, goneCommand(d.Member, "HUB"))
		return d.Member, nil
	}

	cluster, err := withdraw(ctx, hub, worker, held, d, progress)
	if err != nil && !silent(err) {
		return Member{}, err
	}
	if err := dropOrders(ctx, worker); err != nil {
		return Member{}, err
	}
	if err == nil && cluster != nil {
		// The worker has let go, whether or not it could say so itself.
		err = briefly(ctx, func(ctx context.Context) error {
			if err := markGone(ctx, hub, cluster); err != nil {
				return err
			}
			return awaitRemoved(ctx, hub, cluster)
		})
	}
	if err != nil && ctx.Err() == nil {
		progress.Warn("the hub or its operator does not answer, and it still lists %s; when it does, run `%s`", d.Name, goneCommand(d.Member, hub.Context))
	}
	return d.Member, ctx.Err()
}

// identify completes the names from the worker's credential, or else from its orders.
func identify(ctx context.Context, worker *remote.Cluster, held credential, given Member) (Member, error) {
	own := held.member()
	if held == nil {
		orders := localOrders()
		if err := worker.Get(ctx, client.ObjectKeyFromObject(orders), orders); ignoreAbsent(err) != nil {
			return Member{}, fmt.Errorf("read the orders of %s: %w", worker.Context, err)
		}
		own = Member{Project: orders.Spec.Project, Name: orders.Spec.Cluster}
	}
	m := Member{Project: cmp.Or(given.Project, own.Project), Name: cmp.Or(given.Name, own.Name)}
	switch {
	case own != Member{} && m != own:
		return Member{}, fmt.Errorf("%s has joined project %q as %q; leave the names out, use another --context, or pass --gone for a cluster that no longer exists",
			worker.Context, own.Project, own.Name)
	case m.Project == "" || m.Name == "":
		return Member{}, nil
	}
	return m, nil
}

// withdraw deletes the worker's Cluster, if the hub has it, and gives the worker a moment to obey.
func withdraw(ctx context.Context, hub, worker *remote.Cluster, held credential, d Departure, progress Progress) (*v1alpha1.Cluster, error) {
	cluster, err := findCluster(ctx, hub, d.Member)
	if err != nil {
		return nil, err
	}
	if cluster == nil {
		if held != nil {
			progress.Warn("%s has no cluster %s in a project %s; if the hub is another, run `%s`", hub.Context, d.Name, d.Project, goneCommand(d.Member, "HUB"))
		}
		return nil, nil
	}
	if ours, err := standsFor(ctx, cluster, worker, held); err != nil {
		return nil, err
	} else if !ours {
		return nil, fmt.Errorf("the Cluster %s in %s does not stand for %s; check both contexts, or leave --hub-context out to change only %s",
			nameOf(cluster), hub.Context, worker.Context, worker.Context)
	}
	err = briefly(ctx, func(ctx context.Context) error {
		if err := unlist(ctx, hub, cluster, d.Force, progress); err != nil {
			return err
		}
		return deleteCluster(ctx, hub, cluster)
	})
	if err != nil {
		return nil, err
	}
	progress.Begin("the hub has ordered %s out of project %s", d.Name, d.Project)
	if held != nil && kube.NotReady(cluster) == "" {
		// A worker that does not obey is no obstacle: the caller does its part for it.
		_ = briefly(ctx, func(ctx context.Context) error { return awaitRemoved(ctx, hub, cluster) })
	}
	return cluster, nil
}

// errSilent marks a step that outlasted [patience].
var errSilent = errors.New("no answer")

func briefly(ctx context.Context, step func(context.Context) error) error {
	deadline := time.Now().Add(patience)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := step(ctx)
	if err != nil && !time.Now().Before(deadline) {
		return fmt.Errorf("%w: %w", errSilent, err)
	}
	return err
}

// silent tells a hub that does not answer from one that refuses.
func silent(err error) bool { return errors.Is(err, errSilent) || apierrors.IsServiceUnavailable(err) }

func goneCommand(m Member, hubContext string) string {
	return fmt.Sprintf("skein leave %s --project %s --hub-context %s --gone", m.Name, m.Project, hubContext)
}

// findCluster returns nil if the hub has no such project or cluster.
func findCluster(ctx context.Context, hub *remote.Cluster, m Member) (*v1alpha1.Cluster, error) {
	var (
		project v1alpha1.Project
		cluster v1alpha1.Cluster
	)
	err := hub.Get(ctx, client.ObjectKey{Name: m.Project}, &project)
	if err == nil && project.Status.Namespace != "" {
		err = hub.Get(ctx, client.ObjectKey{Namespace: project.Status.Namespace, Name: m.Name}, &cluster)
	}
	if ignoreAbsent(err) != nil {
		return nil, fmt.Errorf("look for cluster %s of project %s in %s: %w", m.Name, m.Project, hub.Context, err)
	}
	if cluster.UID == "" {
		return nil, nil
	}
	return &cluster, nil
}

func deleteCluster(ctx context.Context, hub *remote.Cluster, cluster *v1alpha1.Cluster) error {
	return admitted(ctx, hub, func() error { return kube.Delete(ctx, hub, cluster) })
}

// markGone tells the hub not to wait for the worker.
func markGone(ctx context.Context, hub *remote.Cluster, cluster *v1alpha1.Cluster) error {
	marked := cluster.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, v1alpha1.AnnotationGone, "true")
	err := admitted(ctx, hub, func() error { return hub.Patch(ctx, marked, client.MergeFrom(cluster)) })
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotate Cluster %s in %s: %w", cluster.Name, hub.Context, err)
	}
	return nil
}

func awaitRemoved(ctx context.Context, hub *remote.Cluster, cluster *v1alpha1.Cluster) error {
	return remote.Await(ctx, "the hub to remove "+cluster.Name, func() error {
		var live v1alpha1.Cluster
		if err := hub.Get(ctx, client.ObjectKeyFromObject(cluster), &live); err != nil || live.UID != cluster.UID {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("the Cluster %s remains; check that Skein's operator runs in %s", nameOf(cluster), hub.Context)
	})
}

// dropOrders does what a worker does when it is ordered out, so that it needs neither the hub nor the operator.
// The Secrets go first, or the operator would fetch the orders again.
func dropOrders(ctx context.Context, worker *remote.Cluster) error {
	return sweep(ctx, worker, "the project's orders and imports",
		all(corev1.SchemeGroupVersion, "Secret", inSystem, named(v1alpha1.HubSecretName)),
		all(corev1.SchemeGroupVersion, "Secret", inSystem, named(v1alpha1.SavedTokenName)),
		all(v1alpha1.GroupVersion, "WorkerServiceImport", inSystem),
		all(v1alpha1.GroupVersion, "WorkerSliceConfig", inSystem),
		all(v1alpha1.GroupVersion, "WorkerSliceGateway", inSystem),
		all(v1alpha1.GroupVersion, "WorkerOrders", inSystem),
		all(schema.GroupVersion(mcsv1beta1.GroupVersion), mcsv1beta1.ServiceImportKindName, madeBySkein),
		all(discoveryv1.SchemeGroupVersion, "EndpointSlice", madeBySkein, client.HasLabels{mcsv1beta1.LabelSourceCluster}),
		all(networkingv1.SchemeGroupVersion, "NetworkPolicy", madeBySkein),
	)
}

// awaitDetached waits until no agent reports a pod with an interface, but for those on nodes that are down.
func awaitDetached(ctx context.Context, worker *remote.Cluster, progress Progress) error {
	var down []string
	err := remote.Await(ctx, "the pods of "+worker.Context+" to lose their slice interfaces", func() error {
		nodes, err := sliceNodes(ctx, worker)
		if err != nil {
			return err
		}
		live, err := worker.LiveNodes(ctx)
		if err != nil {
			return err
		}
		down = nil
		var attached []error
		for _, node := range nodes {
			switch {
			case len(node.Status.Pods) == 0:
			case slices.Contains(live, node.Name):
				pod := node.Status.Pods[0]
				attached = append(attached, fmt.Errorf("pod %s/%s still has one; check the skein-node pod on node %s", pod.Namespace, pod.Name, node.Name))
			default:
				down = append(down, node.Name)
			}
		}
		return errors.Join(attached...)
	})
	if err == nil && len(down) > 0 {
		progress.Warn("these nodes are down or gone, and their pods keep their interfaces until they return: %s", strings.Join(down, ", "))
	}
	return err
}
