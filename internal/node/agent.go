package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/node/attach"
	"github.com/skein-project/skein/internal/node/probe"
	"github.com/skein-project/skein/internal/node/qos"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// No watch reports sandboxes or devices, so passes also run by the clock.
const (
	// pollSandbox is the pause while a new pod is starting on a runtime without NRI.
	pollSandbox = 20 * time.Millisecond
	// newPodAge is how long a pod counts as new; one stuck for longer is not worth that pace.
	newPodAge = time.Minute
	// pollRepair is the pause while something is failing.
	pollRepair = time.Second
	pollIdle   = 5 * time.Second
)

type agent struct {
	client.Client
	opts     Options
	disk     *disk
	runtime  *attach.Runtime
	router   *router.Router
	tunnels  *tunnel.Control
	pilot    *pilot
	reporter *reporter
	// publicKeys and status are the last known; a failed pass changes only the parts that it learned.
	publicKeys laneKeys
	status     v1alpha1.SliceNodeStatus
	// importer is that of the last pass, if that set the router. stale names the imports that have changed since.
	importer *importer
	stale    staleImports
	// viewed is false until a pass has set the router.
	viewed  bool
	lastErr string
}

// newAgent opens the node's disk, router and tunnels. It calls wake when probes call for a pass.
func newAgent(opts Options, routerPath string, wake func()) (a *agent, err error) {
	a = &agent{opts: opts}
	if a.disk, err = openDisk(opts.StateDir); err != nil {
		return nil, err
	}
	if ns, err := router.OpenNamespace(routerPath); errors.Is(err, fs.ErrNotExist) {
		a.disk.Paths = nil // the node has rebooted, so its tunnels are yet to be proved
	} else if err := errors.Join(err, ns.Close()); err != nil {
		return nil, err
	}
	if err := a.disk.save(); err != nil {
		return nil, err
	}
	a.publicKeys = a.disk.publicKeys()
	if a.router, err = router.Open(routerPath); err != nil {
		return nil, err
	}
	a.tunnels = tunnel.NewControl(a.router.Namespace())
	a.pilot, err = newPilot(a.router, opts.MTU, a.disk.Paths, wake)
	return a, err
}

// Reconcile runs a pass. It picks its own retry, because pods wait on it and must not wait out a back-off.
func (a *agent) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if req.NamespacedName == importsKey && a.syncImports(ctx) {
		return reconcile.Result{}, nil
	}
	next, err := a.sync(ctx)
	if a.viewed {
		a.reporter.set(a.publicKeys, a.status, err)
	}
	if err != nil {
		next = min(next, pollRepair)
		if _, waiting := errors.AsType[*kube.Waiting](err); !waiting && err.Error() != a.lastErr {
			log.FromContext(ctx).Error(err, "The node is not fully set up")
		}
	}
	a.lastErr = fmt.Sprint(err)
	if req.NamespacedName == importsKey {
		return reconcile.Result{}, nil // the clock is the other key's
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

func (a *agent) sync(ctx context.Context) (next time.Duration, err error) {
	// While the runtime is away, its last list will do: services must still follow their endpoints.
	sandboxes, runtimeErr := a.runtime.Sandboxes(ctx)
	if sandboxes == nil {
		return pollRepair, runtimeErr
	}
	snap, err := a.gather(ctx)
	if err != nil {
		return pollRepair, err
	}
	starting, err := a.apply(ctx, snap, sandboxes)
	next = pollIdle
	if len(a.status.Lanes) < int(v1alpha1.Lanes) {
		next = pollRepair
	}
	if starting && !a.runtime.Announces() {
		next = pollSandbox
	}
	return next, cmp.Or(runtimeErr, err)
}

// apply sets the node from a snapshot of the API, and reports whether a new pod is yet to be attached.
func (a *agent) apply(ctx context.Context, snap snapshot, sandboxes map[string]attach.Sandbox) (starting bool, err error) {
	snap.node, snap.mtu, snap.addresses, snap.paths = a.opts.Name, a.opts.MTU, a.disk.Addresses, a.pilot.prober.Paths()
	snap.netns = map[string]string{}
	for uid, sandbox := range sandboxes {
		snap.netns[uid] = sandbox.Netns
	}
	placed := place(snap)
	// An address or a key is on disk before it is in use, so no crash can give it out twice or lose it.
	a.disk.Addresses = placed.addresses
	if err := errors.Join(a.disk.rotate(snap.gateways), a.disk.save()); err != nil {
		return false, err
	}
	a.publicKeys = a.disk.publicKeys()
	snap.keys = a.publicKeys

	// Routes go first, so that a new pod's first packet finds one. The filters admit nothing that they do not know.
	lanes, shares := planLanes(snap), shaping(snap)
	chosen, steerErr := a.pilot.set(snap, lanes)
	a.pilot.prober.Set(probes(snap, placed, chosen))
	snap.paths = a.pilot.prober.Paths() // new keys void what was known
	imports, state := newImporter(snap, placed), routerState(snap, placed, shares)
	state.Imports, a.importer = imports.all(), nil
	attached, routerErr := a.router.Set(ctx, state)
	if attached == nil {
		return false, routerErr
	}
	if a.importer = imports; steerErr != nil {
		chosen = nil
	}
	laneStatus, laneErr := a.setLanes(snap, lanes, shares, chosen)
	errs := []error{steerErr, routerErr, laneErr}

	// A pod stays held while it lacks an address or an interface, or is not in the snapshot yet.
	held := maps.Clone(placed.waiting)
	for _, m := range placed.members {
		if uid := string(m.UID); !attached[uid] {
			held[uid] = true
			starting = starting || m.DeletionTimestamp.IsZero() && time.Since(m.CreationTimestamp.Time) < newPodAge
			if err := sandboxes[uid].Err; err != nil {
				errs = append(errs, fmt.Errorf("the runtime cannot describe the sandbox of pod %s/%s; if this lasts, delete the pod: %w", m.Namespace, m.Name, err))
			}
		}
	}
	for i := range snap.pods {
		uid := string(snap.pods[i].UID)
		if sandbox, ok := sandboxes[uid]; ok && !held[uid] {
			sandbox.Release()
		}
	}

	a.viewed = true
	a.status = v1alpha1.SliceNodeStatus{
		Pods: slicePods(placed, attached), WantPieces: placed.wantPieces,
		ConnectedClusters: snap.clusters(probe.Alive), UnreachableClusters: snap.clusters(probe.Dead), Lanes: laneStatus,
	}
	a.disk.Paths = snap.findings()
	if err := errors.Join(append(errs, a.disk.save())...); err != nil {
		return starting, err
	}
	if len(placed.full) > 0 {
		return starting, kube.Waitf("NoAddress", "this node is waiting for addresses in slice %s; if this lasts, see the status of that WorkerSliceConfig", placed.full[0])
	}
	return starting, nil
}

func (a *agent) gather(ctx context.Context) (snapshot, error) {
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
		slices:   map[string]*v1alpha1.WorkerSliceConfig{},
		settings: orders.Spec.Gateway, peers: peers.Items, imports: imports.Items, gateways: orders.Status.GatewayNodes,
		grants: grants.Items, nodes: nodes.Items, endpoints: endpoints.Items, pods: pods.Items,
	}
	for i := range configs.Items {
		snap.slices[configs.Items[i].Name] = &configs.Items[i]
	}
	return snap, err
}

// setLanes sets the devices, and reports those that exist. One will do: WorkerSliceGateways say that the other is down.
func (a *agent) setLanes(snap snapshot, lanes lanePlans, shares qos.State, chosen course) (status []v1alpha1.NodeLane, err error) {
	var errs []error
	for _, plan := range lanes {
		lane := plan.lane
		err := a.tunnels.Set(tunnel.State{Lane: lane, PrivateKey: a.disk.private[lane], Port: a.opts.Port + int(lane), Peers: plan.peers})
		if errors.Is(err, tunnel.ErrNoDevice) {
			continue
		}
		var own qos.State
		if snap.gateway(lane).Node == snap.node {
			own = shares
		}
		if errs = append(errs, err, qos.Set(a.router.Namespace(), lane, own)); err == nil {
			status = append(status, snap.laneStatus(lane, a.disk.Rotations[lane], chosen))
		}
	}
	if len(errs) == 0 {
		return nil, kube.Waitf("NoTunnel", "there is no WireGuard device; if this lasts, check the skein-tunnel pod on this node")
	}
	return status, errors.Join(errs...)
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
