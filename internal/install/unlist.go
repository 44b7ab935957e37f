package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// unlist makes sure that no slice names a cluster. Without force, it changes nothing and names those that do.
func unlist(ctx context.Context, hub *remote.Cluster, cluster *v1alpha1.Cluster, force bool, progress Progress) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var list v1alpha1.SliceConfigList
		if err := hub.List(ctx, &list, client.InNamespace(cluster.Namespace)); err != nil {
			return fmt.Errorf("list the project's slices in %s: %w", hub.Context, err)
		}
		var naming []string
		for _, slice := range list.Items {
			patch := client.MergeFromWithOptions(slice.DeepCopy(), client.MergeFromWithOptimisticLock{})
			if !slice.DeletionTimestamp.IsZero() || !dropCluster(&slice.Spec, cluster.Name) {
				continue
			}
			if !force {
				naming = append(naming, slice.Name)
				continue
			}
			if err := admitted(ctx, hub, func() error { return hub.Patch(ctx, &slice, patch) }); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("take %s out of slice %s: %w", cluster.Name, slice.Name, err)
			}
			progress.Done("slice %s no longer lists %s", slice.Name, cluster.Name)
		}
		if len(naming) > 0 {
			return fmt.Errorf("these slices list %s: %s; take it out of them, or pass --force to have that done", cluster.Name, strings.Join(naming, ", "))
		}
		return nil
	})
}

// dropCluster takes a name out of all of a slice's lists, and reports whether any had it.
// An entry for that cluster alone goes too, because an empty list would mean every cluster.
func dropCluster(spec *v1alpha1.SliceConfigSpec, name string) bool {
	found := drop(&spec.Clusters, name)
	profile := &spec.NamespaceIsolationProfile
	for _, entries := range []*[]v1alpha1.ApplicationNamespace{&profile.ApplicationNamespaces, &profile.AllowedNamespaces} {
		var kept []v1alpha1.ApplicationNamespace
		for _, entry := range *entries {
			had := drop(&entry.Clusters, name)
			if !had || len(entry.Clusters) > 0 {
				kept = append(kept, entry)
			}
			found = found || had
		}
		*entries = kept
	}
	return found
}

func drop(list *v1alpha1.ClusterSet, name string) bool {
	before := len(*list)
	*list = slices.DeleteFunc(*list, func(s string) bool { return s == name })
	return len(*list) < before
}
