package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
)

// QoS returns the profile in force for a slice. Named is the SliceQoSConfig that the slice names, or nil.
func QoS(s *v1alpha1.SliceConfig, named *v1alpha1.SliceQoSConfig) (*v1alpha1.QoSProfile, *Problem) {
	switch name := s.Spec.StandardQoSProfileName; {
	case name == "":
		return s.Spec.QoSProfileDetails, nil
	case named == nil:
		return s.Status.QoS, problemf("QoSProfileMissing",
			"namespace %s has no SliceQoSConfig %s, so the slice keeps any limits that it had; create it, or change spec.standardQosProfileName", s.Namespace, name)
	}
	return &named.Spec, nil
}

// GuaranteedKbps returns the rate that a slice's profile in force promises, or 0.
func GuaranteedKbps(s *v1alpha1.SliceConfig) int64 {
	if s.Status.QoS == nil {
		return 0
	}
	return int64(s.Status.QoS.BandwidthGuaranteedKbps)
}

// Guarantee says which member cannot give a slice its guarantee. The slice may be newer than the snapshot's copy of it.
func (p Project) Guarantee(s *v1alpha1.SliceConfig) *Problem {
	for _, name := range slices.Sorted(maps.Keys(s.Status.Blocks.Held)) {
		c := p.Clusters[name]
		if c == nil {
			continue
		}
		if c.Spec.Gateway.UplinkKbps == 0 {
			return problemf("NoUplink", "cluster %s cannot guarantee a share of an uplink whose rate it does not know; set spec.gateway.uplinkKbps of its Cluster", name)
		}
		sum, sharers := GuaranteedKbps(s), []string{s.Name}
		for _, other := range p.Slices {
			if other.Name != s.Name && GuaranteedKbps(other) > 0 && len(other.Status.Blocks.Held[name]) > 0 {
				sum, sharers = sum+GuaranteedKbps(other), append(sharers, other.Name)
			}
		}
		if room := c.Spec.Gateway.SliceKbps(); sum > room {
			slices.Sort(sharers)
			return problemf("Oversubscribed",
				"cluster %s has %d kbps for slices and their guarantees (%.900s) add up to %d, so all are scaled down alike; lower a bandwidthGuaranteedKbps, or raise spec.gateway.uplinkKbps of its Cluster",
				name, room, strings.Join(sharers, ", "), sum)
		}
	}
	return nil
}

// AdmitProfileDeletion says why a SliceQoSConfig must not be deleted.
func (p Project) AdmitProfileDeletion(profile string) *Problem {
	uses := func(s *v1alpha1.SliceConfig) bool {
		return s.DeletionTimestamp.IsZero() && s.Spec.StandardQoSProfileName == profile
	}
	if names := p.sliceNames(uses); names != "" {
		return problemf("InSlices", "profile %s is still used by slices (%s); change their spec.standardQosProfileName first", profile, names)
	}
	return nil
}
