package plan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-project/skein/api/v1alpha1"
)

func checkProblem(t *testing.T, got *Problem, reason, saying string) {
	t.Helper()
	if got == nil {
		got = &Problem{}
	}
	if got.Reason != reason || !strings.Contains(got.Message, saying) {
		t.Errorf("got %+v, want reason %q and the words %q", *got, reason, saying)
	}
}

func TestQoS(t *testing.T) {
	last, own := &v1alpha1.QoSProfile{BandwidthCeilingKbps: 1}, &v1alpha1.QoSProfile{BandwidthCeilingKbps: 2}
	gold := &v1alpha1.SliceQoSConfig{Spec: v1alpha1.QoSProfile{BandwidthCeilingKbps: 3}}
	for _, tc := range []struct {
		name   string
		spec   v1alpha1.SliceConfigSpec
		named  *v1alpha1.SliceQoSConfig
		want   *v1alpha1.QoSProfile
		reason string
	}{
		{"no profile lifts the limits", v1alpha1.SliceConfigSpec{}, nil, nil, ""},
		{"details are taken as they are", v1alpha1.SliceConfigSpec{QoSProfileDetails: own}, nil, own, ""},
		{"a name is looked up", v1alpha1.SliceConfigSpec{StandardQoSProfileName: "gold"}, gold, &gold.Spec, ""},
		{"a missing profile leaves the last in force", v1alpha1.SliceConfigSpec{StandardQoSProfileName: "gold"}, nil, last, "QoSProfileMissing"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, problem := QoS(&v1alpha1.SliceConfig{Spec: tc.spec, Status: v1alpha1.SliceConfigStatus{QoS: last}}, tc.named)
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
			checkProblem(t, problem, tc.reason, "")
		})
	}
}

func TestGuarantee(t *testing.T) {
	promising := func(name string, kbps int32, members ...string) v1alpha1.SliceConfig {
		s := slice(name, 0, "")
		s.Status.QoS, s.Status.Blocks.Held = &v1alpha1.QoSProfile{BandwidthGuaranteedKbps: kbps}, map[string][]string{}
		for _, member := range members {
			s.Status.Blocks.Held[member] = []string{"10.200.32.0/24"}
		}
		return s
	}
	clusters := append(both(), cluster("north"))
	clusters[0].Spec.Gateway.UplinkKbps, clusters[1].Spec.Gateway.UplinkKbps = 1000, 100000
	for _, tc := range []struct {
		name           string
		shop, other    v1alpha1.SliceConfig
		reason, saying string
	}{
		{"guarantees may fill the slices' share", promising("shop", 900, "east"), promising("blog", 30, "east"), "", ""},
		{"and no more", promising("shop", 900, "east", "west"), promising("blog", 31, "east"), "Oversubscribed", "cluster east has 930 kbps for slices and their guarantees (blog, shop) add up to 931"},
		{"a slice counts only where it is", promising("shop", 900, "east", "west"), promising("blog", 900, "west"), "", ""},
		{"its own older copy does not count", promising("shop", 900, "east"), promising("shop", 5000, "east"), "", ""},
		{"each member needs an uplink", promising("shop", 1, "east", "north"), promising("blog", 0), "NoUplink", "cluster north"},
		{"a deleted member needs none", promising("shop", 1, "south"), promising("blog", 0), "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			checkProblem(t, project(clusters, tc.other).Guarantee(&tc.shop), tc.reason, tc.saying)
		})
	}
}
