package hub

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

func (r *rig) testClusters(t *testing.T) {
	project := r.newProject(t, "fleet")
	east, west := r.join(t, project, "east"), r.join(t, project, "west")

	t.Run("a cluster is ready while it is alive and has set up the system slice", func(t *testing.T) {
		r.follow(t, east)
		east.renewAt(t, time.Now().Add(time.Second-leaseLife), nil)
		r.AwaitReason(t, east.cluster, "Silent")
		east.renewAt(t, time.Now(), nil)
		r.AwaitReason(t, east.cluster, "Ready")
		r.awaitEventOn(t, east.cluster, "Silent")
	})

	t.Run("node addresses follow the report, and the spec decides where peers dial", func(t *testing.T) {
		west.say(t, func(report *v1alpha1.WorkerReportSpec) { report.NodeIPs = []string{"192.0.2.1"} })
		r.AwaitObject(t, west.cluster, func() bool { return slices.Equal(west.cluster.Status.NodeIPs, []string{"192.0.2.1"}) })
		r.MustEdit(t, west.cluster, func() { west.cluster.Spec.NodeIPs = []string{"203.0.113.9"} })
		peer := &v1alpha1.WorkerSliceGateway{ObjectMeta: named(east.namespace, "west")}
		r.AwaitObject(t, peer, func() bool {
			return len(peer.Spec.Gateways) == 1 && peer.Spec.Gateways[0].Endpoint == "203.0.113.9:51900"
		})
	})

	t.Run("a hub that is behind its worker says so, until the worker joins again", func(t *testing.T) {
		oldID := plan.HubID(east.cluster)
		held := east.report.Spec.Slices[0].Blocks
		east.say(t, func(report *v1alpha1.WorkerReportSpec) { report.HubID, report.Peers = oldID, []string{"west", "south"} })
		east.renewAt(t, time.Now(), map[string]string{v1alpha1.AnnotationHubID: oldID, v1alpha1.AnnotationSerial: strconv.Itoa(1000)})
		r.AwaitReason(t, east.cluster, "Restored")
		r.MustEdit(t, east.cluster, func() { metav1.SetMetaDataAnnotation(&east.cluster.ObjectMeta, v1alpha1.AnnotationRejoin, "1") })
		newID := plan.HubID(east.cluster)
		r.AwaitObject(t, east.credential, func() bool { return string(east.credential.Data[v1alpha1.CredentialHubID]) == newID })
		r.AwaitReason(t, east.cluster, "AwaitingPeers")

		r.join(t, project, "south")
		index := &v1alpha1.WorkerOrders{ObjectMeta: named(east.namespace, v1alpha1.OrdersName)}
		r.AwaitObject(t, index, func() bool { return index.Spec.HubID == newID })
		r.order(t, east, v1alpha1.SystemSlice, func(order v1alpha1.WorkerSliceConfigSpec) bool { return slices.Equal(order.Blocks, held) })
		east.say(t, func(report *v1alpha1.WorkerReportSpec) { report.HubID = newID })
		r.AwaitObject(t, east.cluster, func() bool { return east.cluster.Status.ReturnedAt == nil })
		r.AwaitReason(t, east.cluster, "Ready")
	})

	t.Run("a worker that leaves is removed at once", func(t *testing.T) {
		north := r.join(t, project, "north")
		testenv.Must(t, r.Delete(t.Context(), north.cluster))
		r.AwaitReason(t, north.cluster, "Leaving")
		testenv.Must(t, north.Delete(t.Context(), north.report))
		r.AwaitGone(t, north.cluster)
		r.awaitTerminating(t, north.namespace)
		r.awaitEventOn(t, north.cluster, "Left")
	})

	t.Run("the hub gives up on a worker that is gone", func(t *testing.T) {
		silent, gone := r.join(t, project, "silent"), r.join(t, project, "gone")
		r.MustEdit(t, gone.cluster, func() { gone.cluster.Annotations = map[string]string{v1alpha1.AnnotationGone: "true"} })
		for _, w := range []*fakeWorker{silent, gone} {
			testenv.Must(t, r.Delete(t.Context(), w.cluster))
		}
		r.AwaitReason(t, silent.cluster, "Leaving")
		for _, w := range []*fakeWorker{silent, gone} {
			r.AwaitGone(t, w.cluster)
			r.awaitTerminating(t, w.namespace)
			r.awaitEventOn(t, w.cluster, "GaveUp")
		}
	})

	t.Run("a token is revoked only after the worker uses the next", func(t *testing.T) {
		first := west.credential.Data[v1alpha1.CredentialToken]
		r.MustEdit(t, project, func() { project.Spec.CredentialRotationInterval = &metav1.Duration{Duration: 30 * time.Second} })
		r.AwaitObject(t, west.credential, func() bool { return !bytes.Equal(west.credential.Data[v1alpha1.CredentialToken], first) })

		var offer corev1.Secret
		key := client.ObjectKey{Namespace: west.namespace, Name: v1alpha1.OfferedTokenName}
		testenv.Must(t, west.Get(t.Context(), key, &offer)) // with the first token
		next := string(offer.Data[v1alpha1.CredentialToken])
		old := west.Client
		west.Client = r.withToken(t, next)
		west.renewAt(t, time.Now(), map[string]string{v1alpha1.AnnotationToken: kube.Digest(next)})
		r.awaitEventOn(t, west.cluster, "CredentialRotated")
		testenv.Await(t, func() error {
			if !apierrors.IsUnauthorized(old.Get(t.Context(), key, &offer)) {
				return errors.New("the first token still works")
			}
			return nil
		})
		testenv.Must(t, west.Get(t.Context(), key, &offer))
		testenv.Must(t, east.Get(t.Context(), client.ObjectKeyFromObject(east.report), east.report)) // it confirmed nothing
		r.MustEdit(t, project, func() { project.Spec.CredentialRotationInterval = nil })
	})
}

func (r *rig) testGateways(t *testing.T) {
	project := r.newProject(t, "lanes")
	east, west := r.join(t, project, "east"), r.join(t, project, "west")
	r.follow(t, east)
	peer := &v1alpha1.WorkerSliceGateway{ObjectMeta: named(east.namespace, "west")}
	awaitEndpoint := func(t *testing.T, endpoint string) {
		t.Helper()
		r.AwaitObject(t, peer, func() bool { return len(peer.Spec.Gateways) == 1 && peer.Spec.Gateways[0].Endpoint == endpoint })
	}

	t.Run("a cluster's settings reach its worker, and its MTU its peers", func(t *testing.T) {
		index := &v1alpha1.WorkerOrders{ObjectMeta: named(west.namespace, v1alpha1.OrdersName)}
		for _, gateway := range []v1alpha1.ClusterGateway{{MTU: 1300, UplinkKbps: 5000, NodeSelector: map[string]v1alpha1.LabelValue{"edge": "true"}}, {}} {
			r.MustEdit(t, west.cluster, func() { west.cluster.Spec.Gateway = gateway })
			r.AwaitObject(t, index, func() bool { return equality.Semantic.DeepEqual(index.Spec.Gateway, gateway) })
			r.AwaitObject(t, peer, func() bool { return peer.Spec.MTU == gateway.MTU })
		}
	})

	t.Run("an endpoint may be empty, or IPv6", func(t *testing.T) {
		for _, endpoint := range []string{"", "[2001:db8::1]:51900"} {
			west.say(t, func(report *v1alpha1.WorkerReportSpec) { report.Gateways[0].Endpoint = endpoint })
			awaitEndpoint(t, endpoint)
		}
	})

	t.Run("a cluster that is not exposed has no endpoint, whatever it reports", func(t *testing.T) {
		r.MustEdit(t, west.cluster, func() { west.cluster.Spec.Gateway.Expose = v1alpha1.ExposeNone })
		awaitEndpoint(t, "")
	})

	t.Run("a deleted cluster leaves its peers' orders before its worker has answered", func(t *testing.T) {
		r.MustEdit(t, west.cluster, func() { west.cluster.Finalizers = append(west.cluster.Finalizers, "example.test/hold") })
		testenv.Must(t, r.Delete(t.Context(), west.cluster))
		r.AwaitGone(t, peer)
		r.order(t, east, v1alpha1.SystemSlice, func(order v1alpha1.WorkerSliceConfigSpec) bool { return len(order.Peers) == 0 })
		r.AwaitReason(t, west.cluster, "Leaving") // and not yet Left
	})
}
