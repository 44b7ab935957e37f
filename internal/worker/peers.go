package worker

import (
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

func (w *worker) watchPeers(mgr ctrl.Manager) error {
	all := w.every(&v1alpha1.WorkerSliceGatewayList{})
	return ctrl.NewControllerManagedBy(mgr).Named("worker-peer").
		For(&v1alpha1.WorkerSliceGateway{}, local).
		WatchesRawSource(&w.wake.peers).
		Watches(&v1alpha1.WorkerOrders{}, all, local).
		Watches(&v1alpha1.SliceNode{}, all, exceptPods).
		Complete(kube.WithStatus(mgr, w.syncPeer))
}

// syncPeer says whether another cluster is connected: it answers the gateway node's probes, and its endpoints arrive.
func (w *worker) syncPeer(ctx context.Context, peer *v1alpha1.WorkerSliceGateway) (kube.Ready, error) {
	if len(peer.Spec.Gateways) == 0 {
		return kube.Ready{}, kube.Waitf("NoGateway", "cluster %s has reported no gateway node; check its skein-node pods", peer.Name)
	}
	orders, err := w.orders(ctx)
	if err != nil {
		return kube.Ready{}, err
	}
	for _, g := range orders.Status.GatewayNodes {
		var node v1alpha1.SliceNode
		if err := w.Get(ctx, client.ObjectKey{Name: g.Node}, &node, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return kube.Ready{}, err
		}
		if !slices.Contains(node.Status.ConnectedClusters, peer.Name) {
			return kube.Ready{}, kube.Waitf("NoAnswer", "cluster %s does not answer probes; check that it is up, and allow UDP both ways between node %s and %s", peer.Name, g.Node, peer.Spec.Gateways[0].Endpoint)
		}
	}
	if err := w.subscriber.problem(peer.Name); err != nil {
		return kube.Ready{}, kube.Waitf("NoEndpoints", "no endpoints arrive from cluster %s (%v); check its operator, and that UDP passes between the nodes of each cluster", peer.Name, err)
	}
	return kube.Ready{Message: "the cluster answers probes, and its endpoints arrive"}, nil
}
