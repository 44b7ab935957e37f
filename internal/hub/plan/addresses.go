package plan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// Subnets gives each slice its subnet, and each cluster its blocks of the system slice.
func (p Project) Subnets() (subnets, systemBlocks v1alpha1.Allocations, problem *Problem) {
	named := map[string]netip.Prefix{v1alpha1.SystemSlice: {}} // invalid where Skein chooses
	for _, s := range p.Slices {
		named[s.Name] = ipam.Prefix(string(s.Spec.SliceSubnet))
	}
	ledger := ipam.Open(p.Status.Subnets)
	ledger.Keep(func(slice string, held netip.Prefix) bool {
		want, exists := named[slice]
		return exists && (!want.IsValid() || want == held)
	})

	chosen := map[string]int{}
	for _, s := range p.Slices {
		if want := named[s.Name]; want.IsValid() {
			ledger.Claim(s.Name, want)
		} else {
			chosen[s.Name] = 1
		}
	}
	pool := ipam.Pool{Ranges: ipam.Prefixes([]string{string(p.Spec.SubnetPool)}), Bits: ipam.SubnetBits}
	anyReport := false
	for _, c := range p.Clusters {
		pool.Avoid = append(pool.Avoid, ipam.Prefixes(c.Status.Ranges)...)
		anyReport = anyReport || c.Status.Reported
	}
	// The system slice can never move, so it waits to see one cluster's ranges.
	if anyReport && len(ledger.Grow(pool, map[string]int{v1alpha1.SystemSlice: 1})) > 0 {
		problem = p.poolExhausted()
	}
	ledger.Grow(pool, chosen)

	if system := ledger.First(v1alpha1.SystemSlice); system.IsValid() {
		systemBlocks = p.blocks(p.Status.SystemBlocks, v1alpha1.SystemSlice, ipam.Blocks(system, ipam.SystemClusters), slices.Collect(maps.Keys(p.Clusters)))
	}
	return ledger.Record(), systemBlocks, problem
}

// Slice returns the addresses and namespaces of one of the project's slices.
func (p Project) Slice(s *v1alpha1.SliceConfig) (v1alpha1.SliceConfigStatus, *Problem) {
	status := v1alpha1.SliceConfigStatus{Conditions: s.Status.Conditions}
	subnet, problem := p.sliceSubnet(s)
	if problem != nil {
		// The project's record may only be lagging; what members hold stays theirs.
		return s.Status, problem
	}
	var members []string
	for _, name := range s.Spec.Clusters {
		members = append(members, string(name))
	}
	status.Subnet = subnet.String()
	status.Blocks = p.blocks(s.Status.Blocks, s.Name, ipam.Blocks(subnet, int(s.Spec.MaxClusters)), members)
	status.Namespaces, problem = p.namespaces(s)
	for _, name := range members {
		problem = cmp.Or(problem, p.member(name, s.Name, subnet, status.Blocks, "delete the slice and make it again with another spec.sliceSubnet"))
	}
	if len(members) == 0 {
		problem = cmp.Or(problem, problemf("NoMembers", "the slice has no members; list some in spec.clusters"))
	}
	return status, problem
}

// Membership says what keeps a cluster out of the system slice.
func (p Project) Membership(cluster string) *Problem {
	subnet := p.subnet(v1alpha1.SystemSlice)
	if !subnet.IsValid() {
		return problemf("NoSubnet", "the system slice has no subnet yet; see the status of Project %s", p.Name)
	}
	return p.member(cluster, v1alpha1.SystemSlice, subnet, p.Status.SystemBlocks, "make the project again with a spec.subnetPool that no member uses")
}

func (p Project) sliceSubnet(s *v1alpha1.SliceConfig) (netip.Prefix, *Problem) {
	held, want := p.subnet(s.Name), ipam.Prefix(string(s.Spec.SliceSubnet))
	if held.IsValid() && (!want.IsValid() || want == held) {
		return held, nil
	}
	next, _, _ := p.Subnets()
	ledger := ipam.Open(next)
	if ledger.First(s.Name).IsValid() {
		return netip.Prefix{}, problemf("Pending", "the subnet is being reserved")
	}
	if holder, taken := ledger.Holder(want); taken {
		return netip.Prefix{}, problemf("SubnetOverlap", "spec.sliceSubnet %s overlaps %s, the subnet of slice %s; make the slice again with another subnet, or with none",
			want, ledger.First(holder), holder)
	}
	return netip.Prefix{}, p.poolExhausted()
}

func (p Project) poolExhausted() *Problem {
	return problemf("PoolExhausted", "%s has no /%d that slices and members leave free; change spec.subnetPool of Project %s", p.Spec.SubnetPool, ipam.SubnetBits, p.Name)
}

// blocks gives blocks to the members that can use them. A member that holds some keeps them whatever it reports.
func (p Project) blocks(record v1alpha1.Allocations, slice string, pool ipam.Pool, members []string) v1alpha1.Allocations {
	ledger, wants := ipam.Open(record), map[string]int{}
	for _, name := range members {
		c, exists := p.Clusters[name]
		switch {
		case !exists:
		case c.Status.Reported && !clash(c, pool.Ranges[0]).IsValid():
			wants[name] = max(1, int(sliceReport(c, slice).WantBlocks))
		default:
			wants[name] = 0
		}
	}
	ledger.Settle(pool, wants)
	return ledger.Record()
}

// member says why a slice does not work in one cluster.
func (p Project) member(name, slice string, subnet netip.Prefix, blocks v1alpha1.Allocations, clashFix string) *Problem {
	c, exists := p.Clusters[name]
	if !exists {
		return problemf("MemberMissing", "project %s has no cluster %s; run `skein join %[2]s --project %[1]s`, or take it out of spec.clusters", p.Name, name)
	}
	if !c.Status.Reported {
		return problemf("MemberPending", "cluster %s has not reported yet; see the status of its Cluster", name)
	}
	if own := clash(c, subnet); own.IsValid() {
		return problemf("SubnetOverlap", "subnet %s of slice %s overlaps %s, which cluster %s uses for pods, Services or nodes; %s", subnet, slice, own, name, clashFix)
	}
	report := sliceReport(c, slice)
	switch held := blocks.Held[name]; {
	case len(held) < max(1, int(report.WantBlocks)):
		return problemf("NoFreeBlock", "cluster %s is waiting for a free block of %s, the subnet of slice %s; if none comes, remove a member or use a larger subnet", name, subnet, slice)
	case !slices.Equal(report.Blocks, held):
		return problemf("MemberPending", "cluster %s has not set up slice %s yet; if this lasts, see the status of its Cluster", name, slice)
	case report.Problem != "":
		return problemf("MemberNotReady", "in cluster %s, %s", name, report.Problem)
	}
	return nil
}

// clash returns one of a cluster's own ranges that overlaps subnet, or an invalid prefix.
func clash(c *v1alpha1.Cluster, subnet netip.Prefix) netip.Prefix {
	for _, own := range ipam.Prefixes(c.Status.Ranges) {
		if own.Overlaps(subnet) {
			return own
		}
	}
	return netip.Prefix{}
}
