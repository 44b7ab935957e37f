package qos

import (
	"fmt"
	"testing"

	"github.com/skein-project/skein/api/v1alpha1"
)

func TestPlan(t *testing.T) {
	rates := func(guaranteed, ceiling int32) *v1alpha1.QoSProfile {
		return &v1alpha1.QoSProfile{BandwidthGuaranteedKbps: guaranteed, BandwidthCeilingKbps: ceiling}
	}
	for _, tc := range []struct {
		name   string
		uplink int64
		a, b   *v1alpha1.QoSProfile
		// want has the guarantee, ceiling and priority of a, and then of b.
		want string
	}{
		{"with no uplink and no ceiling nothing is shaped", 0, rates(500, 0), nil, "0-0 0, 0-0 0"},
		{"a ceiling needs no uplink", 0, rates(0, 800), nil, "16-800 1, 16-100000000 1"},
		{"a slice with no profile shares the uplink too", 1000, rates(500, 800), nil, "500-800 1, 16-1000 1"},
		{"no ceiling is above the uplink", 1000, rates(0, 5000), &v1alpha1.QoSProfile{Priority: new(int32(0))}, "16-1000 1, 16-1000 0"},
		{"guarantees beyond the uplink shrink alike", 1000, rates(1500, 0), rates(500, 0), "750-1000 1, 250-1000 1"},
		{"a tiny ceiling holds", 1000, rates(0, 8), nil, "8-8 1, 16-1000 1"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			classes := Plan(tc.uplink, map[string]*v1alpha1.QoSProfile{"a": tc.a, "b": tc.b}).Classes
			a, b := classes["a"], classes["b"]
			if got := fmt.Sprintf("%d-%d %d, %d-%d %d", a.GuaranteedKbps, a.CeilingKbps, a.Priority, b.GuaranteedKbps, b.CeilingKbps, b.Priority); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestASliceKeepsItsClass(t *testing.T) {
	alone := Plan(1000, map[string]*v1alpha1.QoSProfile{"shop": nil}).Classes
	among := Plan(1000, map[string]*v1alpha1.QoSProfile{"bank": nil, "shop": nil}).Classes
	if alone["shop"].Handle != among["shop"].Handle || among["bank"].Handle == among["shop"].Handle {
		t.Errorf("got %v and then %v", alone, among)
	}
}
