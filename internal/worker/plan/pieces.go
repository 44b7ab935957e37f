// Package plan makes a worker's decisions, as pure functions.
//
// pieces.go cuts blocks up for nodes and imports, nodes.go chooses gateways and
// describes the cluster, definition.go and endpoints.go say what travels to the
// hub and to other workers, and isolation.go writes NetworkPolicies.
package plan

import (
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// Addresses is how a worker has cut up its blocks of one slice.
type Addresses struct {
	Pieces, Imports v1alpha1.Allocations
	WantBlocks      int32
	// Short is true while a node or an import is waiting for room.
	Short bool
}

// Pieces gives each node the pieces that it asks for, and each named import an address.
func Pieces(slice *v1alpha1.WorkerSliceConfig, nodes []Node, imports []string) Addresses {
	blocks := ipam.Prefixes(slice.Spec.Blocks)
	if len(blocks) == 0 {
		return Addresses{WantBlocks: 1, Short: true}
	}
	pool, pieces := ipam.Pieces(blocks), ipam.Open(slice.Status.Pieces)
	if slice.Name == v1alpha1.SystemSlice {
		pool.Avoid = append(pool.Avoid, ipam.Single(ipam.OperatorAddress(blocks).Addr()))
	}

	wants := map[string]int{}
	if len(imports) > 0 {
		wants[v1alpha1.WorkerHolder] = ipam.PiecesFor(pool, len(imports))
	} else if pieces.First(v1alpha1.WorkerHolder).IsValid() {
		wants[v1alpha1.WorkerHolder] = 0 // kept, or a node could get an address that clients still remember
	}
	for _, n := range nodes {
		// A node keeps its pieces for as long as it exists, even with no agent: its pods may still run.
		wants[v1alpha1.NodeHolder(n.Name)] = 0
		if n.Report != nil {
			wants[v1alpha1.NodeHolder(n.Name)] = max(1, int(n.Report.Status.WantPieces[slice.Name]))
		}
	}
	short := pieces.Settle(pool, wants)
	needed := len(pool.Avoid)
	for holder, want := range wants {
		needed += max(want, len(pieces.Held(holder)))
	}

	addresses, one := ipam.Open(slice.Status.Imports), map[string]int{}
	for _, name := range imports {
		one[name] = 1
	}
	short = slices.Concat(short, addresses.Settle(ipam.Addresses(pieces.Held(v1alpha1.WorkerHolder)), one))
	return Addresses{
		Pieces:     pieces.Record(),
		Imports:    addresses.Record(),
		WantBlocks: int32(min(ipam.BlocksFor(pool, needed), ipam.SystemClusters)),
		Short:      len(short) > 0,
	}
}
