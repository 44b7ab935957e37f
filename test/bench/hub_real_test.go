//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
	"github.com/skein-project/skein/internal/worker"
	"github.com/skein-project/skein/internal/worker/coredns"
)

// realName names the real worker, its one node, its slice, and its exported Service and that Service's namespace.
const realName = "real"

// realWorker is the worker module on an API server of its own. The benchmark plays its kubelet and node agent.
type realWorker struct {
	*testenv.Cluster
	node      *v1alpha1.SliceNode
	endpoints *discoveryv1.EndpointSlice
	// address is the slice address of the last pod.
	address netip.Addr
}

// attachRealWorker joins one more worker, which shares a Service with a simulated one.
func (h *hubRig) attachRealWorker(t *testing.T) *realWorker {
	credential, err := h.enrol(t.Context(), realName)
	testenv.Must(t, err)
	peer := h.slices[0].members[0]
	h.addSlice(t, realName, realName, peer.name)

	named := testenv.Named(realName, realName)
	w := &realWorker{
		Cluster:   testenv.NewCluster(t),
		node:      &v1alpha1.SliceNode{ObjectMeta: testenv.Named("", realName), Spec: v1alpha1.SliceNodeSpec{Lanes: lanes(realName)}},
		endpoints: &discoveryv1.EndpointSlice{ObjectMeta: named, AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(80))}}},
	}
	w.endpoints.Labels = map[string]string{discoveryv1.LabelServiceName: realName}
	w.MustCreate(t,
		&corev1.Namespace{ObjectMeta: testenv.Named("", realName)}, &corev1.Node{ObjectMeta: testenv.Named("", realName)}, w.node, w.endpoints,
		&corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}}},
		&mcsv1beta1.ServiceExport{ObjectMeta: named},
		&corev1.Secret{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, v1alpha1.HubSecretName), Data: credential},
	)
	w.node.Status.WantPieces = map[string]int32{v1alpha1.SystemSlice: 1, realName: 1}
	meta.SetStatusCondition(w.node.Conditions(), kube.ReadyCondition(w.node.Generation, "", nil))
	testenv.Must(t, w.Status().Update(t.Context(), w.node))
	w.RunManager(t, func(ctx context.Context, mgr ctrl.Manager) error {
		return worker.Setup(ctx, mgr, worker.Options{Pod: v1alpha1.LeaderPod{Node: realName, Name: "operator"}, CoreDNS: coredns.Manual})
	})

	testenv.Must(t, peer.awaitImport(t.Context(), v1alpha1.ServiceObjectName(realName, realName)))
	slice := &v1alpha1.WorkerSliceConfig{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, realName)}
	piece := func() []string { return slice.Status.Pieces.Held[v1alpha1.NodeHolder(realName)] }
	w.AwaitObject(t, slice, func() bool { return len(piece()) > 0 })
	w.address = netip.MustParsePrefix(piece()[0]).Addr()
	awaitQuiet(t, w.Cluster)
	return w
}

// replacePod gives the Service a new pod in place of its last, and waits until the import has the new address.
func (w *realWorker) replacePod(t *testing.T, n int) {
	name := fmt.Sprint("pod-", n)
	w.address = w.address.Next()
	w.node.Status.Pods = []v1alpha1.SlicePod{{Namespace: realName, Name: name, UID: name, Addresses: map[string]string{realName: w.address.String()}}}
	w.endpoints.Endpoints = []discoveryv1.Endpoint{{
		Addresses: []string{fmt.Sprint("10.244.0.", n+1)}, NodeName: new(realName),
		TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: realName, Name: name, UID: types.UID(name)},
	}}
	testenv.Must(t, w.Status().Update(t.Context(), w.node))
	testenv.Must(t, w.Update(t.Context(), w.endpoints))
	testenv.Await(t, func() error {
		var imported discoveryv1.EndpointSliceList
		testenv.Must(t, w.List(t.Context(), &imported, client.MatchingLabels{mcsv1beta1.LabelServiceName: realName}))
		for _, slice := range imported.Items {
			if len(slice.Endpoints) == 1 && slice.Endpoints[0].Addresses[0] == w.address.String() {
				return nil
			}
		}
		return fmt.Errorf("the import does not have %s alone: %+v", w.address, imported.Items)
	})
}
