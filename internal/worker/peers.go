package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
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

// syncPeer says whether another cluster is connected: a gateway node's probes are answered, and its endpoints arrive.
func (w *worker) syncPeer(ctx context.Context, peer *v1alpha1.WorkerSliceGateway) (kube.Ready, error) {
	orders, err := w.orders(ctx)
	if err != nil {
		return kube.Ready{}, err
	}
	peer.Status.Lanes = nil
	for _, g := range orders.Status.GatewayNodes {
		var node v1alpha1.SliceNode
		if err := w.Get(ctx, client.ObjectKey{Name: g.Node}, &node, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return kube.Ready{}, err
		}
		lane := v1alpha1.PeerLane{Lane: g.Lane, Node: g.Node, LanePath: plan.Node{Report: &node}.Lane(g.Lane).Peers[peer.Name]}
		if lane.State = cmp.Or(lane.State, v1alpha1.PathUnknown); w.isolated(ctx, g, orders.Status.GatewayNodes) {
			lane.LanePath = v1alpha1.LanePath{State: v1alpha1.PathDown}
		}
		peer.Status.Lanes = append(peer.Status.Lanes, lane)
	}
	working, fault := laneFaults(peer, orders.Spec)
	redundant := kube.ReadyCondition(peer.Generation, "both lanes work", fault)
	if redundant.Type = v1alpha1.ConditionRedundant; fault == nil {
		redundant.Reason = v1alpha1.ConditionRedundant
	}
	meta.SetStatusCondition(&peer.Status.Conditions, redundant)
	if !working {
		return kube.Ready{}, fault
	}
	if err := w.subscriber.problem(peer.Name); err != nil {
		return kube.Ready{}, kube.Waitf("NoEndpoints", "no endpoints arrive from cluster %s (%v); check its operator, and that UDP passes between the nodes of each cluster", peer.Name, err)
	}
	return kube.Ready{Message: "the cluster answers probes, and its endpoints arrive"}, nil
}

// isolated reports whether a gateway has stopped answering the other lane's, which itself reaches a peer.
// A node that has died cannot say so, and what it last reported is stale.
func (w *worker) isolated(ctx context.Context, g v1alpha1.GatewayNode, all []v1alpha1.GatewayNode) bool {
	var witness v1alpha1.SliceNode
	i := slices.IndexFunc(all, func(other v1alpha1.GatewayNode) bool { return other.Node != g.Node })
	if i < 0 || g.Phase != "" || w.Get(ctx, client.ObjectKey{Name: all[i].Node}, &witness, client.UnsafeDisableDeepCopy) != nil {
		return false
	}
	seen, own := plan.Node{Report: &witness}.Lane(g.Lane), plan.Node{Report: &witness}.Lane(all[i].Lane)
	sound := slices.ContainsFunc(slices.Collect(maps.Values(own.Peers)), func(p v1alpha1.LanePath) bool { return p.State.Works() })
	return sound && seen.Gateway == g.Node && !seen.Connected
}

// laneFaults reports whether any lane to a peer works, and says why the first that does not, does not.
func laneFaults(peer *v1alpha1.WorkerSliceGateway, own v1alpha1.WorkerOrdersSpec) (working bool, fault error) {
	for lane := range v1alpha1.Lanes {
		here := slices.IndexFunc(peer.Status.Lanes, func(l v1alpha1.PeerLane) bool { return l.Lane == lane })
		there := slices.IndexFunc(peer.Spec.Gateways, func(end v1alpha1.LaneEndpoint) bool { return end.Lane == lane })
		var why error
		switch {
		case there < 0:
			why = kube.Waitf("NoGateway", "cluster %s has reported no gateway node for lane %d; check its skein-node pods, and its spec.gateway.nodeSelector", peer.Name, lane)
		case here < 0:
			why = kube.Waitf("NoGateway", "this cluster has no gateway node for lane %d; check its skein-node pods, and its spec.gateway.nodeSelector", lane)
		case peer.Status.Lanes[here].State.Works():
			working = true
		case peer.Spec.Gateways[there].Endpoint != "":
			why = kube.Waitf("NoAnswer", "cluster %s does not answer probes on lane %d; check that it is up, and allow UDP both ways between node %s and %s",
				peer.Name, lane, peer.Status.Lanes[here].Node, peer.Spec.Gateways[there].Endpoint)
		case own.Gateway.Expose == v1alpha1.ExposeNone:
			why = kube.Waitf("NoPath", "clusters %s and %s both only dial out, so neither can call the other; set spec.gateway.expose of one Cluster to NodeIP or LoadBalancer", own.Cluster, peer.Name)
		default:
			why = kube.Waitf("NoAnswer", "cluster %s only dials out, and has not called on lane %d; check that it is up, and allow UDP from it to node %s", peer.Name, lane, peer.Status.Lanes[here].Node)
		}
		fault = cmp.Or(fault, why)
	}
	return working, fault
}
