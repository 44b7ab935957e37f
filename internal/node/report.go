package node

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"

	"golang.zx2c4.com/wireguard/wgctrl/wgtypes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/node/tunnel"
)

// reporter keeps the node's SliceNode. It is a controller of its own, so that a
// slow API server never delays a pod.
type reporter struct {
	client.Client
	self        client.ObjectKey
	opts        Options
	keys        map[v1alpha1.Lane]wgtypes.Key
	writeStatus reconcile.Reconciler
	changed     kube.Trigger

	mu sync.Mutex
	// status and err are the agent's last outcome; status is nil before the first.
	status *v1alpha1.SliceNodeStatus
	err    error
}

func newReporter(mgr ctrl.Manager, opts Options, keys map[v1alpha1.Lane]wgtypes.Key) *reporter {
	r := &reporter{Client: mgr.GetClient(), self: client.ObjectKey{Name: opts.Name}, opts: opts, keys: keys}
	r.writeStatus = kube.WithStatus(mgr, r.fillStatus)
	return r
}

func (r *reporter) watch(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("node-report").
		WatchesRawSource(&r.changed).
		Watches(&corev1.Node{}, kube.Enqueue(r.self)).
		For(&v1alpha1.SliceNode{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetName() == r.self.Name }))).
		Complete(r)
}

// set records the outcome of a pass.
func (r *reporter) set(status v1alpha1.SliceNodeStatus, err error) {
	r.mu.Lock()
	r.status, r.err = &status, err
	r.mu.Unlock()
	r.changed.Fire(r.self)
}

func (r *reporter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var node corev1.Node
	if err := r.Get(ctx, r.self, &node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	report := &v1alpha1.SliceNode{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, OwnerReferences: kube.ControlledBy(&node, corev1.SchemeGroupVersion.WithKind("Node"))},
		Spec:       r.spec(&node),
	}
	if err := kube.Apply(ctx, r, report); err != nil {
		return kube.Retry(err)
	}
	r.mu.Lock()
	known := r.status != nil
	r.mu.Unlock()
	if !known {
		return reconcile.Result{}, nil // an empty status would take this node's pods out of every service
	}
	return r.writeStatus.Reconcile(ctx, req)
}

func (r *reporter) spec(node *corev1.Node) (spec v1alpha1.SliceNodeSpec) {
	address := currentAddress(node, r.opts.Address)
	for _, lane := range tunnel.Lanes {
		spec.Lanes = append(spec.Lanes, v1alpha1.LaneEndpoint{
			Lane:      lane,
			PublicKey: r.keys[lane].PublicKey().String(),
			Endpoint:  netip.AddrPortFrom(address, uint16(r.opts.Port+int(lane))).String(),
		})
	}
	return spec
}

// currentAddress is the address that the agent started with or, if the node has lost that, its first internal one of the same family.
func currentAddress(node *corev1.Node, started netip.Addr) netip.Addr {
	current := started
	for _, a := range slices.Backward(node.Status.Addresses) {
		addr, err := netip.ParseAddr(a.Address)
		if addr == started {
			return started
		}
		if err == nil && a.Type == corev1.NodeInternalIP && addr.Is4() == started.Is4() {
			current = addr
		}
	}
	return current
}

func (r *reporter) fillStatus(_ context.Context, report *v1alpha1.SliceNode) (kube.Ready, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	conditions := report.Status.Conditions
	report.Status = *r.status.DeepCopy()
	report.Status.Conditions = conditions
	if _, waiting := errors.AsType[*kube.Waiting](r.err); r.err != nil && !waiting {
		return kube.Ready{}, kube.Waitf("Failed", "%v", r.err) // the agent logs it, and tries again
	}
	return kube.Ready{Message: "the router and its tunnels are set up"}, r.err
}
