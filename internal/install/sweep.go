package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

var (
	inSystem    = client.InNamespace(v1alpha1.SystemNamespace)
	madeBySkein = client.MatchingLabels{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}
)

// selection is some objects of one kind.
type selection struct {
	kind schema.GroupVersionKind
	opts []client.ListOption
}

func all(version schema.GroupVersion, kind string, opts ...client.ListOption) selection {
	return selection{version.WithKind(kind), opts}
}

func named(name string) client.ListOption { return client.MatchingFields{"metadata.name": name} }

// list finds nothing if the cluster does not serve the kind.
func (s selection) list(ctx context.Context, c *remote.Cluster) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(s.kind.GroupVersion().WithKind(s.kind.Kind + "List"))
	if err := c.List(ctx, &list, s.opts...); ignoreAbsent(err) != nil {
		return nil, fmt.Errorf("list the kind %s in %s: %w", s.kind.Kind, c.Context, err)
	}
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(s.kind)
	}
	return list.Items, nil
}

// ignoreAbsent drops the error for an object, or a whole kind, that does not exist.
func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// sweep deletes the selections, in order, until a whole pass finds nothing. So
// it also catches what a controller with a stale cache puts back.
func sweep(ctx context.Context, c *remote.Cluster, what string, selections ...selection) error {
	return remote.Await(ctx, fmt.Sprintf("%s to go from %s", what, c.Context), func() error {
		var remain []error
		for _, s := range selections {
			found, err := s.list(ctx, c)
			if err != nil {
				return err
			}
			for _, obj := range found {
				if err := kube.Delete(ctx, c, &obj); err != nil {
					return err
				}
			}
			if len(found) > 0 {
				remain = append(remain, fmt.Errorf("%s %s remains; see its finalizers and its status", s.kind.Kind, nameOf(&found[0])))
			}
		}
		return errors.Join(remain...)
	})
}

func nameOf(obj client.Object) string {
	if obj.GetNamespace() == "" {
		return obj.GetName()
	}
	return client.ObjectKeyFromObject(obj).String()
}

// awaitPodsGone follows the deletion of the pods' workloads. A node that is down
// never confirms that a pod has stopped, so its pods are removed without that.
func awaitPodsGone(ctx context.Context, c *remote.Cluster, what string, opts ...client.ListOption) error {
	return remote.Await(ctx, fmt.Sprintf("%s to stop in %s", what, c.Context), func() error {
		var pods corev1.PodList
		if err := c.List(ctx, &pods, opts...); err != nil || len(pods.Items) == 0 {
			return err
		}
		live, err := c.LiveNodes(ctx)
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if !slices.Contains(live, pod.Spec.NodeName) {
				if err := c.Delete(ctx, &pod, client.GracePeriodSeconds(0)); client.IgnoreNotFound(err) != nil {
					return err
				}
			}
		}
		return fmt.Errorf("pod %s is still on node %s", nameOf(&pods.Items[0]), pods.Items[0].Spec.NodeName)
	})
}

// sliceNodes returns a report for each node on which an agent has run.
func sliceNodes(ctx context.Context, c *remote.Cluster) ([]v1alpha1.SliceNode, error) {
	var list v1alpha1.SliceNodeList
	if err := c.List(ctx, &list); ignoreAbsent(err) != nil {
		return nil, fmt.Errorf("list SliceNodes in %s: %w", c.Context, err)
	}
	return list.Items, nil
}
