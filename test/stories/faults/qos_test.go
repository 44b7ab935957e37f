//go:build stories

package faults

import (
	"errors"
	"fmt"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestSlicesDivideANarrowUplink(t *testing.T) {
	const uplink, large, small, ceiling = 20000, 14000, 4000, 6000
	lab := useLab(t)
	lab.West.NarrowUplink(uplink)
	lab.West.SetGateway(fmt.Sprint("uplinkKbps: ", uplink))
	profile := &v1alpha1.SliceQoSConfig{
		ObjectMeta: harness.Named(harness.ProjectNamespace, harness.Unique("gold")),
		Spec:       v1alpha1.QoSProfile{Priority: new(int32(3)), BandwidthGuaranteedKbps: large},
	}
	lab.East.MustOwn(profile)
	// Without its guarantee, gold would get only what bulk leaves.
	gold := lab.NewSliceWith("standardQosProfileName: "+profile.Name, "gold", lab.West, lab.North)
	bulk := lab.NewSliceWith(fmt.Sprintf("qosProfileDetails: {priority: 0, bandwidthGuaranteedKbps: %d}", small), "bulk", lab.West, lab.North)
	bulky := bulk.StartFlood(lab.West, lab.North) // first, so that gold never has the link to itself
	golden := gold.StartFlood(lab.West, lab.North)

	lab.Await("each slice to get its guarantee", func() error {
		return errors.Join(golden.Holds(large*9/10, uplink), bulky.Holds(small*9/10, uplink))
	})

	lab.East.Edit(profile, fmt.Sprintf("spec: {bandwidthGuaranteedKbps: %d, bandwidthCeilingKbps: %[1]d}", small))
	bulk.Edit(fmt.Sprintf("qosProfileDetails: {bandwidthCeilingKbps: %d}", ceiling))

	lab.Await("the same connections to keep to their ceilings", func() error {
		return errors.Join(golden.Holds(small*9/10, small*11/10), bulky.Holds(ceiling*9/10, ceiling*11/10))
	})
}
