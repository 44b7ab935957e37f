package plan

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// privateRanges hold every subnet that a slice may have.
var privateRanges = ipam.Prefixes([]string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"})

// applicant is a slice that needs a subnet.
type applicant struct {
	name string
	// named is invalid where Skein chooses.
	named netip.Prefix
	// members are those that have reported.
	members []*v1alpha1.Cluster
	// blocks are the members' blocks on record.
	blocks map[string][]string
}

// Subnets gives each slice its subnet, and each cluster its blocks of the system slice.
func (p Project) Subnets() (subnets, systemBlocks v1alpha1.Allocations, problem *Problem) {
	everyone := slices.Sorted(maps.Keys(p.Clusters))
	applicants := []applicant{{name: v1alpha1.SystemSlice, members: p.reported(everyone), blocks: p.Status.SystemBlocks.Held}}
	for _, s := range p.Slices {
		members, _ := p.members(s)
		applicants = append(applicants, applicant{s.Name, ipam.Prefix(string(s.Spec.SliceSubnet)), p.reported(members), s.Status.Blocks.Held})
	}
	ledger := ipam.Open(p.Status.Subnets)
	claimSubnets(ledger, applicants)

	if p.expecting() == "" {
		for _, a := range applicants {
			// A subnet never moves, so it waits to see one member's ranges, and any subnet that the member brings.
			if a.named.IsValid() || len(a.members) == 0 || ledger.First(a.name).IsValid() {
				continue
			}
			// Any cluster may join later, but one that uses the whole pool holds up only its own slices.
			chosen := p.choose(ledger, a.name, p.reported(everyone)) || p.choose(ledger, a.name, a.members)
			if !chosen && a.name == v1alpha1.SystemSlice {
				problem = p.poolExhausted()
			}
		}
	}
	if system := ledger.First(v1alpha1.SystemSlice); system.IsValid() {
		systemBlocks = p.blocks(p.Status.SystemBlocks, v1alpha1.SystemSlice, ipam.Blocks(system, ipam.SystemClusters), everyone)
	}
	return ledger.Record(), systemBlocks, problem
}

// claimSubnets frees what no slice needs, and records the subnets that slices name or that returning workers bring.
func claimSubnets(ledger *ipam.Ledger, applicants []applicant) {
	byName, brought := map[string]applicant{}, map[string]netip.Prefix{}
	for _, a := range applicants {
		byName[a.name] = a
		if subnet := a.brought(); subnet.IsValid() {
			brought[a.name] = subnet
		}
	}
	ledger.Keep(func(slice string, held netip.Prefix) bool {
		a, exists := byName[slice]
		if !exists || a.named.IsValid() {
			return held == a.named
		}
		for claimant, subnet := range brought {
			if contested := claimant == slice && subnet != held || claimant != slice && subnet.Overlaps(held); contested {
				return a.uses(held)
			}
		}
		return true
	})
	for _, a := range applicants {
		if subnet, ok := brought[a.name]; ok && !ledger.First(a.name).IsValid() {
			ledger.Claim(a.name, subnet)
		}
	}
	for _, a := range applicants {
		if a.named.IsValid() {
			ledger.Claim(a.name, a.named)
		}
	}
}

// brought returns the subnet that a returning member has for the slice, if Skein could have given it.
func (a applicant) brought() netip.Prefix {
	for _, c := range a.members {
		if !returning(c) {
			continue
		}
		subnet := ipam.Prefix(sliceReport(c, a.name).Subnet)
		if a.named.IsValid() {
			if subnet == a.named {
				return subnet
			}
			continue
		}
		clashes := func(member *v1alpha1.Cluster) bool { return clash(member, subnet).IsValid() }
		if subnet.Bits() == ipam.SubnetBits && ipam.Covers(privateRanges, subnet.Addr()) && !slices.ContainsFunc(a.members, clashes) {
			return subnet
		}
	}
	return netip.Prefix{}
}

// uses reports whether a member has, or has been sent, addresses of the subnet on record.
func (a applicant) uses(held netip.Prefix) bool {
	return slices.ContainsFunc(a.members, func(c *v1alpha1.Cluster) bool {
		if returning(c) {
			return ipam.Prefix(sliceReport(c, a.name).Subnet) == held
		}
		return len(a.blocks[c.Name]) > 0
	})
}

// choose gives a slice a subnet of the pool that none of some clusters uses, if there is one.
func (p Project) choose(ledger *ipam.Ledger, slice string, clusters []*v1alpha1.Cluster) bool {
	pool := ipam.Pool{Ranges: ipam.Prefixes([]string{string(p.Spec.SubnetPool)}), Bits: ipam.SubnetBits}
	for _, c := range clusters {
		pool.Avoid = append(pool.Avoid, ipam.Prefixes(c.Status.Ranges)...)
	}
	return len(ledger.Grow(pool, map[string]int{slice: 1})) == 0
}

// sliceSubnet returns the subnet that the project's record gives a slice, or says why there is none.
func (p Project) sliceSubnet(s *v1alpha1.SliceConfig, members []string) (netip.Prefix, *Problem) {
	held, want := p.subnet(s.Name), ipam.Prefix(string(s.Spec.SliceSubnet))
	if held.IsValid() && (!want.IsValid() || want == held) {
		return held, nil
	}
	if !want.IsValid() {
		if len(p.reported(members)) == 0 {
			return netip.Prefix{}, p.membersProblem(s.Name, members, netip.Prefix{}, v1alpha1.Allocations{})
		}
		if problem := p.held(); problem != nil {
			return netip.Prefix{}, problem
		}
	}
	next, _, _ := p.Subnets()
	ledger := ipam.Open(next)
	if ledger.First(s.Name).IsValid() {
		return netip.Prefix{}, problemf("Pending", "the subnet is being reserved")
	}
	if holder, taken := ledger.Holder(want); taken {
		return netip.Prefix{}, subnetTaken(want, ledger, holder)
	}
	return netip.Prefix{}, p.poolExhausted()
}

func subnetTaken(want netip.Prefix, ledger *ipam.Ledger, holder string) *Problem {
	return problemf("SubnetOverlap", "spec.sliceSubnet %s overlaps %s, the subnet of slice %s; make the slice again with another subnet, or with none",
		want, ledger.First(holder), holder)
}

// held says why no address is being chosen, if none is.
func (p Project) held() *Problem {
	if peer := p.expecting(); peer != "" {
		return problemf("AwaitingPeers", "no address is given out for up to %.0f minutes, because cluster %s may still use it; run `skein join %[2]s --project %s`", ReturnPatience.Minutes(), peer, p.Name)
	}
	return nil
}

func (p Project) poolExhausted() *Problem {
	return problemf("PoolExhausted", "%s has no /%d that slices and members leave free; change spec.subnetPool of Project %s", p.Spec.SubnetPool, ipam.SubnetBits, p.Name)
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
