package plan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// Slice returns the addresses and namespaces of one of the project's slices.
func (p Project) Slice(s *v1alpha1.SliceConfig) (v1alpha1.SliceConfigStatus, *Problem) {
	members, crowded := p.members(s)
	subnet, problem := p.sliceSubnet(s, members)
	if problem != nil {
		// The project's record may only be lagging; what members hold stays theirs.
		return s.Status, problem
	}
	status := v1alpha1.SliceConfigStatus{Subnet: subnet.String(), Conditions: s.Status.Conditions}
	status.Blocks = p.blocks(s.Status.Blocks, s.Name, ipam.Blocks(subnet, int(s.Spec.MaxClusters)), members)
	status.Namespaces, problem = p.namespaces(s)
	return status, cmp.Or(problem, strayCluster(s), crowded, p.membersProblem(s.Name, members, subnet, status.Blocks))
}

// Membership says what keeps a cluster out of the system slice.
func (p Project) Membership(cluster string) *Problem {
	subnet := p.subnet(v1alpha1.SystemSlice)
	if !subnet.IsValid() {
		return cmp.Or(p.held(), problemf("NoSubnet", "the system slice has no subnet yet; see the status of Project %s", p.Name))
	}
	return p.member(cluster, v1alpha1.SystemSlice, subnet, p.Status.SystemBlocks)
}

// members returns the clusters that a slice is meant for. Where "*" matches more than maxClusters, it says who is left out.
func (p Project) members(s *v1alpha1.SliceConfig) ([]string, *Problem) {
	if !s.Spec.Clusters.All() {
		return s.Spec.Clusters, nil
	}
	names, seats := slices.Sorted(maps.Keys(p.Clusters)), int(s.Spec.MaxClusters)
	if len(names) <= seats {
		return names, nil
	}
	rank := func(c *v1alpha1.Cluster) int {
		switch {
		case len(s.Status.Blocks.Held[c.Name]) > 0:
			return 0
		case returning(c) && len(sliceReport(c, s.Name).Blocks) > 0:
			return 1
		case c.Status.Reported && !clash(c, p.subnet(s.Name)).IsValid():
			return 2
		}
		return 3
	}
	slices.SortFunc(names, func(aName, bName string) int {
		a, b := p.Clusters[aName], p.Clusters[bName]
		return cmp.Or(rank(a)-rank(b), oldestFirst(a.CreationTimestamp, b.CreationTimestamp, aName, bName))
	})
	return slices.Sorted(slices.Values(names[:seats])), problemf("TooManyClusters",
		"the project has %d clusters and maxClusters is %d, so cluster %s is left out; list the members, or make the slice again with a larger maxClusters", len(names), seats, names[seats])
}

// reported returns those of the named clusters that have sent a sound report.
func (p Project) reported(names []string) (clusters []*v1alpha1.Cluster) {
	for _, name := range names {
		if c := p.Clusters[name]; c != nil && c.Status.Reported {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

func (p Project) membersProblem(slice string, members []string, subnet netip.Prefix, blocks v1alpha1.Allocations) *Problem {
	if len(members) == 0 {
		return problemf("NoMembers", "the slice has no members; join a cluster to the project, and list it in spec.clusters")
	}
	for _, name := range members {
		if problem := p.member(name, slice, subnet, blocks); problem != nil {
			return problem
		}
	}
	return nil
}

// member says why a slice does not work in one cluster.
func (p Project) member(name, slice string, subnet netip.Prefix, blocks v1alpha1.Allocations) *Problem {
	if problem := cmp.Or(p.absence(name), p.overlap(name, slice, subnet)); problem != nil {
		return problem
	}
	report := sliceReport(p.Clusters[name], slice)
	switch held := blocks.Held[name]; {
	case len(held) < max(1, int(report.WantBlocks)):
		return cmp.Or(p.held(), problemf("NoFreeBlock", "cluster %s needs a block of %s, the subnet of slice %s, and none can be spared; if this lasts, remove a member or use a larger subnet", name, subnet, slice))
	case !slices.Equal(report.Blocks, held):
		return problemf("MemberPending", "cluster %s has not set up slice %s yet; if this lasts, see the status of its Cluster", name, slice)
	case report.Problem != "":
		return problemf("MemberNotReady", "in cluster %s, %s", name, report.Problem)
	}
	return nil
}

// absence says why a cluster cannot be given blocks yet.
func (p Project) absence(name string) *Problem {
	c, exists := p.Clusters[name]
	if !exists {
		return problemf("MemberMissing", "project %s has no cluster %s; run `skein join %[2]s --project %[1]s`, or take it out of spec.clusters", p.Name, name)
	}
	if !c.Status.Reported {
		return problemf("MemberPending", "cluster %s has not reported yet; see the status of its Cluster", name)
	}
	return nil
}

// overlap says which of a cluster's own ranges a slice's subnet overlaps.
func (p Project) overlap(name, slice string, subnet netip.Prefix) *Problem {
	c, exists := p.Clusters[name]
	if !exists || !clash(c, subnet).IsValid() {
		return nil
	}
	fix := "make the slice with another spec.sliceSubnet, or without that cluster"
	if slice == v1alpha1.SystemSlice {
		fix = "make the project again with a spec.subnetPool that no member uses"
	}
	return problemf("SubnetOverlap", "subnet %s of slice %s overlaps %s, which cluster %s uses for pods, Services or nodes; %s", subnet, slice, clash(c, subnet), name, fix)
}
