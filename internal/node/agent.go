package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/node/attach"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// No watch reports sandboxes, devices or handshakes, so passes also run by the clock.
const (
	// pollSandbox is the pause while a new pod is starting on a runtime without NRI.
	pollSandbox = 20 * time.Millisecond
	// newPodAge is how long a pod counts as new; one stuck for longer is not worth that pace.
	newPodAge = time.Minute
	// pollRepair is the pause while something is failing or not yet connected.
	pollRepair = time.Second
	pollIdle   = 5 * time.Second
)

type agent struct {
	client.Client
	opts     Options
	disk     *disk
	keys     map[v1alpha1.Lane]wgtypes.Key
	runtime  *attach.Runtime
	router   *router.Router
	tunnels  *tunnel.Control
	reporter *reporter
	// status is the last known; a failed pass changes only the parts that it learned.
	status v1alpha1.SliceNodeStatus
	// viewed is false until a pass has set the router.
	viewed  bool
	lastErr string
}

// Reconcile runs a pass. It picks its own retry, because pods wait on it and must not wait out a back-off.
func (a *agent) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	next, err := a.sync(ctx)
	if a.viewed {
		a.reporter.set(a.status, err)
	}
	if err != nil {
		next = min(next, pollRepair)
		if _, waiting := errors.AsType[*kube.Waiting](err); !waiting && err.Error() != a.lastErr {
			log.FromContext(ctx).Error(err, "The node is not fully set up")
		}
	}
	a.lastErr = fmt.Sprint(err)
	return reconcile.Result{RequeueAfter: next}, nil
}

func (a *agent) sync(ctx context.Context) (next time.Duration, err error) {
	sandboxes, err := a.runtime.Sandboxes(ctx)
	if err != nil {
		return pollRepair, err
	}
	snap, err := a.gather(ctx, sandboxes)
	if err != nil {
		return pollRepair, err
	}
	placed := place(snap)
	// An address is on disk before it is in use, so no crash can give it out twice.
	a.disk.Addresses = placed.addresses
	if err := a.disk.save(); err != nil {
		return pollRepair, err
	}

	var lanes []lanePlan
	for _, lane := range tunnel.Lanes {
		lanes = append(lanes, planLane(snap, lane))
	}
	attached, routerErr := a.router.Set(ctx, routerState(snap, placed, lanes))
	if attached == nil {
		return pollRepair, routerErr
	}
	connected, tunnelErr := a.setTunnels(lanes)
	holders := snap.namespaceHolders()
	for _, pod := range snap.pods {
		if sandbox, ok := sandboxes[string(pod.UID)]; ok && (attached[string(pod.UID)] || len(snap.slicesOf(&pod, holders)) == 0) {
			sandbox.Release()
		}
	}
	a.viewed = true
	a.status = v1alpha1.SliceNodeStatus{Pods: slicePods(placed, attached), WantPieces: placed.wantPieces, ConnectedClusters: connected}

	next = pollIdle
	if len(connected) < len(lanes[0].clusters) {
		next = pollRepair
	}
	for _, m := range placed.members {
		if !attached[string(m.UID)] && m.DeletionTimestamp.IsZero() && !a.runtime.Announces() && time.Since(m.CreationTimestamp.Time) < newPodAge {
			next = pollSandbox
		}
	}
	if err := errors.Join(routerErr, tunnelErr); err != nil {
		return next, err
	}
	if len(placed.full) > 0 {
		return next, kube.Waitf("NoAddress", "a pod is waiting for an address in slice %s; if this lasts, see the status of that WorkerSliceConfig", placed.full[0])
	}
	return next, nil
}

func (a *agent) gather(ctx context.Context, sandboxes map[string]attach.Sandbox) (snapshot, error) {
	var (
		orders    v1alpha1.WorkerOrders
		configs   v1alpha1.WorkerSliceConfigList
		peers     v1alpha1.WorkerSliceGatewayList
		imports   v1alpha1.WorkerServiceImportList
		grants    v1alpha1.SliceGrantList
		nodes     v1alpha1.SliceNodeList
		endpoints discoveryv1.EndpointSliceList
		pods      corev1.PodList
	)
	err := client.IgnoreNotFound(a.Get(ctx, kube.SystemKey(v1alpha1.OrdersName), &orders))
	for _, list := range []client.ObjectList{&configs, &peers, &imports, &grants, &nodes, &endpoints, &pods} {
		err = errors.Join(err, a.List(ctx, list, client.UnsafeDisableDeepCopy))
	}
	snap := snapshot{
		node: a.opts.Name, mtu: a.opts.MTU, addresses: a.disk.Addresses,
		slices: map[string]*v1alpha1.WorkerSliceConfig{}, netns: map[string]string{},
		peers: peers.Items, imports: imports.Items, gateways: orders.Status.GatewayNodes,
		grants: grants.Items, nodes: nodes.Items, endpoints: endpoints.Items, pods: pods.Items,
	}
	for i := range configs.Items {
		snap.slices[configs.Items[i].Name] = &configs.Items[i]
	}
	for uid, sandbox := range sandboxes {
		snap.netns[uid] = sandbox.Netns
	}
	return snap, err
}

// setTunnels returns the clusters with which this node has a live session.
func (a *agent) setTunnels(lanes []lanePlan) ([]string, error) {
	connected := map[string]bool{}
	for _, lane := range lanes {
		live, err := a.tunnels.Set(tunnel.State{Lane: lane.lane, PrivateKey: a.keys[lane.lane], Port: a.opts.Port + int(lane.lane), Peers: lane.peers})
		if errors.Is(err, tunnel.ErrNoDevice) {
			return nil, kube.Waitf("NoTunnel", "lane %d has no WireGuard device; if this lasts, check the skein-tunnel pod on this node", lane.lane)
		} else if err != nil {
			return nil, err
		}
		for key, cluster := range lane.clusters {
			if live[key] {
				connected[cluster] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(connected)), nil
}

func slicePods(placed placement, attached map[string]bool) (pods []v1alpha1.SlicePod) {
	for _, m := range placed.members {
		if !attached[string(m.UID)] {
			continue
		}
		pod := v1alpha1.SlicePod{Namespace: m.Namespace, Name: m.Name, UID: string(m.UID), Addresses: map[string]string{}}
		for slice, addr := range m.addresses {
			pod.Addresses[slice] = addr.String()
		}
		pods = append(pods, pod)
	}
	return pods
}
