package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// AdmitSlice says why a SliceConfig can never be right, and warns of what it must wait for.
// Before is blank for a new slice. A fault that it already had refuses no change.
func (p Project) AdmitSlice(before, s *v1alpha1.SliceConfig) (refusal *Problem, warnings []string) {
	warn := func(problem *Problem) {
		if problem != nil {
			warnings = append(warnings, problem.Message)
		}
	}
	if strayCluster(before) == nil {
		refusal = strayCluster(s)
	}
	subnet := ipam.Prefix(cmp.Or(string(s.Spec.SliceSubnet), before.Status.Subnet))
	members, crowded := p.members(s)
	warn(crowded)
	for _, name := range members {
		if slices.Contains(before.Spec.Clusters, name) || len(before.Status.Blocks.Held[name]) > 0 {
			continue
		}
		if overlap := p.overlap(name, s.Name, subnet); s.Spec.Clusters.All() {
			warn(overlap)
		} else {
			refusal = cmp.Or(refusal, overlap)
		}
		if absent := p.absence(name); absent != nil {
			warn(absent)
		} else if !meta.IsStatusConditionTrue(p.Clusters[name].Status.Conditions, v1alpha1.ConditionReady) {
			warnings = append(warnings, fmt.Sprintf("cluster %s is not ready; see the status of its Cluster", name))
		}
	}
	ledger := ipam.Open(p.Status.Subnets)
	if holder, taken := ledger.Holder(subnet); taken && holder != s.Name {
		warn(subnetTaken(subnet, ledger, holder))
	}
	owners := p.namespaceOwners()
	for _, entry := range s.Spec.NamespaceIsolationProfile.ApplicationNamespaces {
		if owner := owners[entry.Namespace]; owner != "" && owner != s.Name {
			warn(namespaceTaken(entry.Namespace, owner))
		}
	}
	return refusal, warnings
}

// AdmitDeletion says why the project must not be deleted.
func (p Project) AdmitDeletion() *Problem {
	if names := p.sliceNames(func(*v1alpha1.SliceConfig) bool { return true }); names != "" {
		return problemf("HasSlices", "project %s still has slices (%s); delete those SliceConfigs in namespace %s first", p.Name, names, p.Status.Namespace)
	}
	return nil
}

// AdmitLeaving says why a Cluster must not be deleted.
func (p Project) AdmitLeaving(cluster string) *Problem {
	lists := func(s *v1alpha1.SliceConfig) bool {
		return s.DeletionTimestamp.IsZero() && slices.Contains(s.Spec.Clusters, cluster)
	}
	if names := p.sliceNames(lists); names != "" {
		return problemf("InSlices", "cluster %s is still in slices (%s); take it out of their spec.clusters first", cluster, names)
	}
	return nil
}

func (p Project) sliceNames(match func(*v1alpha1.SliceConfig) bool) string {
	var names []string
	for _, s := range p.Slices {
		if match(s) {
			names = append(names, s.Name)
		}
	}
	return strings.Join(names, ", ")
}
