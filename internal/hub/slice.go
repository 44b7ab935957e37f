package hub

import (
	"cmp"
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

func (h *hub) syncSlice(ctx context.Context, slice *v1alpha1.SliceConfig) (kube.Ready, error) {
	project, err := h.projectIn(ctx, slice.Namespace)
	if err != nil {
		return kube.Ready{}, err
	}
	named, err := namedProfile(ctx, h, slice)
	if err != nil {
		return kube.Ready{}, err
	}
	status, problem := project.Slice(slice)
	profile, missing := plan.QoS(slice, named)
	status.QoS = profile
	slice.Status = status
	judgeGuarantee(project, slice)
	return kube.Ready{Message: "every member has set the slice up and reaches the others"}, waiting(cmp.Or(problem, missing))
}

func (h *hub) watchSlices(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("hub-slice").
		For(&v1alpha1.SliceConfig{}).
		WatchesRawSource(onDifference(mgr.GetCache(), h.slicesAfterSlice)).
		WatchesRawSource(onDifference(mgr.GetCache(), h.slicesAfterProject)).
		WatchesRawSource(onDifference(mgr.GetCache(), h.slicesAfterCluster)).
		Watches(&v1alpha1.SliceQoSConfig{}, handler.EnqueueRequestsFromMapFunc(h.slicesAfterProfile)).
		WatchesRawSource(onDifference(mgr.GetCache(), h.guaranteesAfterSlice)).
		WatchesRawSource(onDifference(mgr.GetCache(), h.guaranteesAfterCluster)).
		Complete(kube.WithStatus(mgr, h.syncSlice))
}

// slicesAfterSlice announces a saved change of members, and finds the slices that want a namespace which this one wanted.
func (h *hub) slicesAfterSlice(ctx context.Context, before, after *v1alpha1.SliceConfig) []reconcile.Request {
	if before.UID == after.UID {
		was, is := before.Status.Blocks, after.Status.Blocks
		h.announce(after, "MemberJoined", "clusters joined the slice", addedKeys(was.Held, is.Held))
		h.announce(after, "MemberLeft", "clusters left the slice", addedKeys(is.Held, was.Held))
		h.announce(after, "BlockAdded", "clusters were given another block", slices.DeleteFunc(changedHolders(was, is), func(name string) bool {
			return len(was.Held[name]) == 0 || len(is.Held[name]) <= len(was.Held[name])
		}))
	}
	if !cameOrWent(before, after) && before.Generation == after.Generation && slices.Equal(before.Status.Namespaces, after.Status.Namespaces) {
		return nil
	}
	contested := map[string]bool{}
	for _, entry := range slices.Concat(before.Spec.NamespaceIsolationProfile.ApplicationNamespaces, after.Spec.NamespaceIsolationProfile.ApplicationNamespaces) {
		contested[entry.Namespace] = true
	}
	return h.slicesWhere(ctx, after.Namespace, func(s *v1alpha1.SliceConfig) bool {
		return slices.ContainsFunc(s.Spec.NamespaceIsolationProfile.ApplicationNamespaces, func(entry v1alpha1.ApplicationNamespace) bool { return contested[entry.Namespace] })
	})
}

func (h *hub) slicesAfterProject(ctx context.Context, before, after *v1alpha1.Project) []reconcile.Request {
	if before.Status.Namespace != after.Status.Namespace {
		all := func(*v1alpha1.SliceConfig) bool { return true }
		return append(h.slicesWhere(ctx, before.Status.Namespace, all), h.slicesWhere(ctx, after.Status.Namespace, all)...)
	}
	changed := changedHolders(before.Status.Subnets, after.Status.Subnets)
	if len(changed) == 0 && before.Spec.SubnetPool == after.Spec.SubnetPool {
		return nil
	}
	return h.slicesWhere(ctx, after.Status.Namespace, func(s *v1alpha1.SliceConfig) bool {
		return s.Status.Subnet == "" || slices.Contains(changed, s.Name)
	})
}

func (h *hub) slicesAfterCluster(ctx context.Context, before, after *v1alpha1.Cluster) []reconcile.Request {
	in := client.InNamespace(after.Namespace)
	switch {
	case !standingChanged(before, after):
		return passesOver(after.Namespace, changedSlices(before, after)...)
	case before.Status.ReturnedAt != nil || after.Status.ReturnedAt != nil || len(h.doubtful(ctx, after.Namespace)) > 0:
		// While a worker is awaited, no slice gives out a block.
		return kube.Requests(ctx, h, &v1alpha1.SliceConfigList{}, in)
	}
	return append(
		kube.Requests(ctx, h, &v1alpha1.SliceConfigList{}, in, client.MatchingFields{byMember: after.Name}),
		kube.Requests(ctx, h, &v1alpha1.SliceConfigList{}, in, client.MatchingFields{byMember: v1alpha1.AllClusters})...)
}

func (h *hub) slicesWhere(ctx context.Context, namespace string, concerned func(*v1alpha1.SliceConfig) bool) (requests []reconcile.Request) {
	var list v1alpha1.SliceConfigList
	if namespace == "" || h.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) != nil {
		return nil // a cache fails only when it is stopping
	}
	for i := range list.Items {
		if s := &list.Items[i]; concerned(s) {
			requests = append(requests, passesOver(namespace, s.Name)...)
		}
	}
	return requests
}

// standingChanged reports a change to a cluster that bears on every slice that it is in.
func standingChanged(before, after *v1alpha1.Cluster) bool {
	was, is := &before.Status, &after.Status
	return cameOrWent(before, after) || plan.HubID(before) != plan.HubID(after) ||
		was.Reported != is.Reported || was.HubID != is.HubID || !slices.Equal(was.Ranges, is.Ranges) ||
		!was.ReturnedAt.Equal(is.ReturnedAt) || !slices.Equal(was.Peers, is.Peers)
}

// changedSlices names the slices of which a cluster reports something else.
func changedSlices(before, after *v1alpha1.Cluster) (names []string) {
	earlier := map[string]v1alpha1.SliceReport{}
	for _, report := range before.Status.Slices {
		earlier[report.Name] = report
	}
	for _, is := range after.Status.Slices {
		if was := earlier[is.Name]; was.Subnet != is.Subnet || was.WantBlocks != is.WantBlocks || was.Problem != is.Problem || !slices.Equal(was.Blocks, is.Blocks) {
			names = append(names, is.Name)
		}
		delete(earlier, is.Name)
	}
	return append(names, addedKeys(nil, earlier)...)
}
