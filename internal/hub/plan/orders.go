package plan

import (
	"slices"
	"sync"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Planner says what one order of one worker must be, in time that does not grow
// with the project. It is safe for concurrent use, and what it returns is read-only.
type Planner struct {
	Project
	slices map[string]*v1alpha1.SliceConfig
	// senders maps each worker's namespace to its name.
	senders map[string]string
	// members holds each member's view of each slice, made when first asked for.
	members map[member]func() v1alpha1.WorkerSliceConfigSpec
}

type member struct{ slice, cluster string }

// NewPlanner indexes a snapshot.
func NewPlanner(project Project) *Planner {
	p := &Planner{
		Project: project,
		slices:  map[string]*v1alpha1.SliceConfig{},
		senders: map[string]string{},
		members: map[member]func() v1alpha1.WorkerSliceConfigSpec{},
	}
	for name, c := range p.Clusters {
		p.senders[c.Status.Namespace] = name
	}
	p.addMembers(v1alpha1.SystemSlice, p.subnet(v1alpha1.SystemSlice).String(), p.Status.SystemBlocks,
		func(string) v1alpha1.WorkerSliceConfigSpec { return v1alpha1.WorkerSliceConfigSpec{} })
	for _, s := range p.Slices {
		p.slices[s.Name] = s
		p.addMembers(s.Name, s.Status.Subnet, s.Status.Blocks,
			func(cluster string) v1alpha1.WorkerSliceConfigSpec { return p.SliceOrder(s, cluster) })
	}
	return p
}

// addMembers leaves out a deleted cluster even while the record still gives it blocks.
func (p *Planner) addMembers(slice, subnet string, record v1alpha1.Allocations, rules func(cluster string) v1alpha1.WorkerSliceConfigSpec) {
	for cluster, blocks := range record.Held {
		if p.Clusters[cluster] == nil || len(blocks) == 0 {
			continue
		}
		p.members[member{slice, cluster}] = sync.OnceValue(func() v1alpha1.WorkerSliceConfigSpec {
			order := rules(cluster)
			order.SliceSubnet, order.Blocks, order.Peers = subnet, blocks, map[string][]string{}
			for peer, theirs := range record.Held {
				if peer != cluster && p.IsMember(peer, slice) {
					order.Peers[peer] = theirs
				}
			}
			return order
		})
	}
}

// IsMember reports whether a cluster holds blocks of a slice.
func (p *Planner) IsMember(cluster, slice string) bool {
	return p.members[member{slice, cluster}] != nil
}

// Sender returns the name of the project's worker that has a namespace on the hub.
func (p *Planner) Sender(namespace string) (cluster string, ok bool) {
	cluster, ok = p.senders[namespace]
	return cluster, ok
}

// SlicesOf names the slices that a cluster is in, the system slice among them.
func (p *Planner) SlicesOf(cluster string) (names []string) {
	if p.IsMember(cluster, v1alpha1.SystemSlice) {
		names = append(names, v1alpha1.SystemSlice)
	}
	for _, s := range p.Slices {
		if p.IsMember(cluster, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// CutInto returns the slices that hold a pattern which covers one of some names and patterns.
func (p *Planner) CutInto(entries []string) (cut []*v1alpha1.SliceConfig) {
	covers := func(pattern string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return narrows(entry, pattern) })
	}
	for _, s := range p.Slices {
		if slices.ContainsFunc(s.Status.Namespaces, covers) {
			cut = append(cut, s)
		}
	}
	return cut
}

// SliceFor returns a cluster's order for a slice, if it is a member.
func (p *Planner) SliceFor(cluster, slice string) (v1alpha1.WorkerSliceConfigSpec, bool) {
	if order := p.members[member{slice, cluster}]; order != nil {
		return order(), true
	}
	return v1alpha1.WorkerSliceConfigSpec{}, false
}

// GatewayFor returns a cluster's order for reaching a peer, if that is in the system slice.
func (p *Planner) GatewayFor(cluster, peer string) (v1alpha1.WorkerSliceGatewaySpec, bool) {
	if peer == cluster || !p.IsMember(peer, v1alpha1.SystemSlice) {
		return v1alpha1.WorkerSliceGatewaySpec{}, false
	}
	return GatewayOf(p.Clusters[peer]), true
}

// GatewayOf returns what a cluster's peers are told of its gateways.
func GatewayOf(c *v1alpha1.Cluster) v1alpha1.WorkerSliceGatewaySpec {
	return v1alpha1.WorkerSliceGatewaySpec{Gateways: exposed(c.Status.Gateways, c.Spec.Gateway.Expose), MTU: c.Spec.Gateway.MTU}
}

// ImportFor returns a cluster's order for a Service, given all exports of that Service.
//
// A namespace can be in one slice here and in another elsewhere, but an import is in one
// only: the slice that holds its namespace in this cluster, or else the oldest export's.
func (p *Planner) ImportFor(cluster string, exports []Export) (v1alpha1.WorkerServiceImportSpec, bool) {
	exports = p.accepted(exports)
	var slice string
	for _, e := range exports {
		order, member := p.SliceFor(cluster, e.SliceName)
		if member && (slice == "" || order.Holds(e.ServiceNamespace)) {
			slice = e.SliceName
		}
	}
	if slice == "" {
		return v1alpha1.WorkerServiceImportSpec{}, false
	}
	return merge(p.slices[slice], exports), true
}
