package ipam

import (
	"math/bits"
	"net/netip"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	// SubnetBits is the length of a subnet that Skein chooses.
	SubnetBits = 19
	// SystemClusters is how many blocks the system slice has.
	SystemClusters = 256

	// OperatorPort is the TCP port on which operators stream endpoints to one another.
	OperatorPort = 7946
)

// Blocks is the pool from which a slice's clusters get their blocks.
func Blocks(subnet netip.Prefix, maxClusters int) Pool {
	return Pool{Ranges: []netip.Prefix{subnet}, Bits: subnet.Bits() + bits.Len(uint(maxClusters-1))}
}

// Pieces is the pool from which a cluster's nodes get their pieces: 32 to a
// block, but none of more than 64 addresses or fewer than 4. There must be a block.
func Pieces(blocks []netip.Prefix) Pool {
	return Pool{Ranges: blocks, Bits: min(max(blocks[0].Bits()+5, 26), 30)}
}

// Addresses is the pool of single addresses in some pieces.
func Addresses(pieces []netip.Prefix) Pool { return Pool{Ranges: pieces, Bits: 32} }

// PiecesFor returns how many pieces of a pool are sure to hold that many
// addresses with some to spare, so that the next is asked for before it is needed.
func PiecesFor(pieces Pool, addresses int) int {
	usable := 1<<(32-pieces.Bits) - 1 // a piece may hold one address that ends in 0 or 255
	return (addresses+usable/4)/usable + 1
}

// BlocksFor returns how many blocks hold that many pieces of a pool.
func BlocksFor(pieces Pool, count int) int {
	perBlock := 1 << max(0, pieces.Bits-pieces.Ranges[0].Bits())
	return max(1, (count+perBlock-1)/perBlock)
}

// OperatorAddress is where a cluster's leading operator answers other clusters,
// given its blocks of the system slice. It follows from the orders alone, so it
// survives a new operator pod while the hub is down.
func OperatorAddress(systemBlocks []netip.Prefix) netip.AddrPort {
	if len(systemBlocks) == 0 {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(systemBlocks[0].Addr().Next(), OperatorPort)
}

// ProbeAddress is where a cluster's gateway on a lane answers probes, given the
// cluster's blocks of the system slice. The lanes' addresses follow the
// operator's, in a piece that no node is given.
func ProbeAddress(systemBlocks []netip.Prefix, lane v1alpha1.Lane) netip.Addr {
	addr := OperatorAddress(systemBlocks).Addr()
	if !addr.IsValid() {
		return addr // Next would count on from it
	}
	for range lane + 1 {
		addr = addr.Next()
	}
	return addr
}
