// Package qos divides a gateway's uplink among slices, with HTB on a lane's device.
//
// The router gives each packet for another cluster its slice's class. All other
// packets, and probes among them, pass unshaped.
//
// Read plan.go first, which decides; shaper.go acts.
package qos

import (
	"hash/crc32"
	"maps"
	"slices"

	"github.com/vishvananda/netlink"
	"k8s.io/utils/ptr"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	// unlimitedKbps stands for an uplink that is not known.
	unlimitedKbps = 100_000_000
	// floorKbps keeps the connections of a slice with no guarantee alive while others fill the link.
	floorKbps = 16

	major = 1
)

var (
	rootQdisc = netlink.MakeHandle(major, 0)
	rootClass = netlink.MakeHandle(major, 1)
)

// State is how one uplink is divided. Its zero value shapes nothing.
type State struct {
	Kbps int64
	// Classes are by slice.
	Classes map[string]Class
}

// Class is one slice's share.
type Class struct {
	Handle                      uint32
	GuaranteedKbps, CeilingKbps int64
	Priority                    int32
}

// Plan divides an uplink, which is 0 if it is not known, among slices, whose profiles may be nil.
// Guarantees that add up to more than the uplink are scaled down alike.
func Plan(uplinkKbps int64, profiles map[string]*v1alpha1.QoSProfile) State {
	var promised int64
	var limited bool
	for _, profile := range profiles {
		if profile != nil {
			promised += int64(profile.BandwidthGuaranteedKbps)
			limited = limited || profile.BandwidthCeilingKbps > 0
		}
	}
	if uplinkKbps == 0 && !limited {
		return State{}
	}
	state := State{Kbps: uplinkKbps, Classes: map[string]Class{}}
	if uplinkKbps == 0 {
		state.Kbps = unlimitedKbps
	}
	taken := map[uint32]bool{}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		profile := ptr.Deref(profiles[name], v1alpha1.QoSProfile{})
		class := Class{Handle: freeHandle(name, taken), CeilingKbps: state.Kbps, Priority: ptr.Deref(profile.Priority, v1alpha1.DefaultPriority)}
		if profile.BandwidthCeilingKbps > 0 {
			class.CeilingKbps = min(int64(profile.BandwidthCeilingKbps), state.Kbps)
		}
		share := int64(profile.BandwidthGuaranteedKbps) * state.Kbps / max(promised, state.Kbps)
		class.GuaranteedKbps = min(max(share, floorKbps), class.CeilingKbps)
		state.Classes[name] = class
	}
	return state
}

// freeHandle takes a handle that follows from a slice's name, so that the slice keeps its queue and its counts as others come and go.
// Its minor number also names that queue, and the kernel keeps those from 0x8000 up for itself.
func freeHandle(slice string, taken map[uint32]bool) uint32 {
	for n := crc32.ChecksumIEEE([]byte(slice)); ; n++ {
		if handle := rootClass + 1 + n%0x7ff0; !taken[handle] {
			taken[handle] = true
			return handle
		}
	}
}
