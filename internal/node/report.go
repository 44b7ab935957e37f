package node

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// reporter keeps the node's SliceNode. It is a controller of its own, so that a
// slow API server never delays a pod.
type reporter struct {
	client.Client
	self        client.ObjectKey
	opts        Options
	writeStatus reconcile.Reconciler
	changed     kube.Trigger
	// writing and writingErr are the outcome that the current pass reports.
	writing    *v1alpha1.SliceNodeStatus
	writingErr error

	mu sync.Mutex
	// keys, status and err are the agent's last outcome; status is nil before the first.
	keys   laneKeys
	status *v1alpha1.SliceNodeStatus
	err    error
}

func newReporter(mgr ctrl.Manager, opts Options, keys laneKeys) *reporter {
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
func (r *reporter) set(keys laneKeys, status v1alpha1.SliceNodeStatus, err error) {
	r.mu.Lock()
	r.keys, r.status, r.err = keys, &status, err
	r.mu.Unlock()
	r.changed.Fire(r.self)
}

func (r *reporter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var node corev1.Node
	if err := r.Get(ctx, r.self, &node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// Both are taken at once, so that the status never claims a rotation whose key is not in the spec.
	r.mu.Lock()
	keys := r.keys
	r.writing, r.writingErr = r.status, r.err
	r.mu.Unlock()
	report := &v1alpha1.SliceNode{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, OwnerReferences: kube.ControlledBy(&node, corev1.SchemeGroupVersion.WithKind("Node"))},
		Spec:       r.spec(&node, keys),
	}
	if err := kube.Apply(ctx, r, report); err != nil {
		return kube.Retry(err)
	}
	if r.writing == nil {
		return reconcile.Result{}, nil // an empty status would take this node's pods out of every service
	}
	return r.writeStatus.Reconcile(ctx, req)
}

func (r *reporter) spec(node *corev1.Node, keys laneKeys) (spec v1alpha1.SliceNodeSpec) {
	address := currentAddress(node, r.opts.Address)
	for lane := range v1alpha1.Lanes {
		spec.Lanes = append(spec.Lanes, v1alpha1.LaneEndpoint{
			Lane:      lane,
			PublicKey: keys[lane].String(),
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
	conditions := report.Status.Conditions
	report.Status = *r.writing.DeepCopy()
	report.Status.Conditions = conditions
	if _, waiting := errors.AsType[*kube.Waiting](r.writingErr); r.writingErr != nil && !waiting {
		return kube.Ready{}, kube.Waitf("Failed", "%v", r.writingErr) // the agent logs it, and tries again
	}
	return kube.Ready{Message: "the router and its tunnels are set up"}, r.writingErr
}
