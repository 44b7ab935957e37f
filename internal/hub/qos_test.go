package hub

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/testenv"
)

func (r *rig) testQoS(t *testing.T) {
	type order = v1alpha1.WorkerSliceConfigSpec
	project := r.newProject(t, "shaped")
	in := project.Status.Namespace
	east := r.join(t, project, "east")
	gold := &v1alpha1.SliceQoSConfig{ObjectMeta: named(in, "gold"), Spec: v1alpha1.QoSProfile{BandwidthCeilingKbps: 8000}}
	shop, blog := sliceOf(project, "shop", "shop", "east"), sliceOf(project, "blog", "blog", "east")
	shop.Spec.StandardQoSProfileName = gold.Name
	r.MustCreate(t, shop, blog)
	r.follow(t, east, "shop", "blog")
	awaitGuarantee := func(t *testing.T, s *v1alpha1.SliceConfig, reason string) {
		t.Helper()
		r.AwaitObject(t, s, func() bool {
			cond := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionGuaranteed)
			return cond == nil && reason == "" || cond != nil && cond.Reason == reason
		})
	}

	t.Run("a slice waits for its profile, which a writer may make and a reader may not", func(t *testing.T) {
		r.AwaitReason(t, shop, "QoSProfileMissing")
		viewer, deployer := r.user(t, project, "viewer"), r.user(t, project, "deployer")
		if err := viewer.Create(t.Context(), gold); !apierrors.IsForbidden(err) {
			t.Errorf("a reader made a profile: %v", err)
		}
		testenv.Must(t, deployer.Create(t.Context(), gold))
		testenv.Must(t, viewer.List(t.Context(), &v1alpha1.SliceQoSConfigList{}, client.InNamespace(in)))
		testenv.Must(t, viewer.List(t.Context(), &v1alpha1.WorkerSliceGwRecyclerList{}, client.InNamespace(in)))
		r.AwaitReason(t, shop, "Ready")
		r.order(t, east, "shop", func(o order) bool { return o.QoS != nil && o.QoS.BandwidthCeilingKbps == 8000 })
	})

	t.Run("an edit of a profile reaches the worker", func(t *testing.T) {
		r.MustEdit(t, gold, func() { gold.Spec.BandwidthGuaranteedKbps, gold.Spec.Priority = 6000, new(int32(0)) })
		r.order(t, east, "shop", func(o order) bool { return o.QoS.BandwidthGuaranteedKbps == 6000 && *o.QoS.Priority == 0 })
	})

	t.Run("a guarantee needs an uplink with room for it and the others", func(t *testing.T) {
		awaitGuarantee(t, shop, "NoUplink")
		r.MustEdit(t, east.cluster, func() { east.cluster.Spec.Gateway.UplinkKbps = 10000 })
		awaitGuarantee(t, shop, "Guaranteed")
		r.MustEdit(t, blog, func() { blog.Spec.QoSProfileDetails = &v1alpha1.QoSProfile{BandwidthGuaranteedKbps: 3301} })
		awaitGuarantee(t, shop, "Oversubscribed")
		awaitGuarantee(t, blog, "Oversubscribed")
		r.awaitEventOn(t, shop, "Oversubscribed")
		r.MustEdit(t, blog, func() { blog.Spec.QoSProfileDetails = nil })
		awaitGuarantee(t, shop, "Guaranteed")
		awaitGuarantee(t, blog, "")
		r.order(t, east, "blog", func(o order) bool { return o.QoS == nil })
	})

	t.Run("the last profile stays in force while the next is missing", func(t *testing.T) {
		r.MustEdit(t, shop, func() { shop.Spec.StandardQoSProfileName = "silver" })
		r.AwaitReason(t, shop, "QoSProfileMissing")
		testenv.Must(t, r.Delete(t.Context(), gold))
		if got := shop.Status.QoS; got == nil || got.BandwidthCeilingKbps != 8000 {
			t.Errorf("the profile in force is %+v", got)
		}
	})

	t.Run("the default profile keeps an edit, and comes back without it", func(t *testing.T) {
		profile := &v1alpha1.SliceQoSConfig{ObjectMeta: named(in, v1alpha1.DefaultQoSName)}
		r.MustEdit(t, profile, func() { profile.Spec.BandwidthCeilingKbps = 500 })
		r.MustEdit(t, project, func() { project.Spec.ServiceAccount.ReadOnly = nil })
		r.AwaitObject(t, project, func() bool { return project.Status.Accounts["viewer"] == "" })
		r.AwaitObject(t, profile, func() bool { return profile.Spec.BandwidthCeilingKbps == 500 })
		testenv.Must(t, r.Delete(t.Context(), profile))
		r.AwaitObject(t, profile, func() bool { return profile.Spec.BandwidthCeilingKbps == 0 })
	})
}
