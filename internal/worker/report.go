package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

func (w *worker) watchReport(mgr ctrl.Manager) error {
	pass := kube.Enqueue(ordersKey)
	return ctrl.NewControllerManagedBy(mgr).Named("worker-report").
		WatchesRawSource(&w.wake.report).
		Watches(&v1alpha1.WorkerOrders{}, pass, local).
		Watches(&v1alpha1.WorkerSliceConfig{}, pass, local).
		Watches(&v1alpha1.SliceNode{}, pass, exceptPods).
		Watches(&corev1.Node{}, pass).
		Watches(&corev1.Service{}, pass, laneObjects).
		Watches(&mcsv1beta1.ServiceExport{}, pass).
		Complete(singleton(w.sendReport))
}

// sendReport tells the hub about this cluster. It holds nothing that changes with a pod.
func (w *worker) sendReport(ctx context.Context) error {
	orders, err := w.orders(ctx)
	if err != nil {
		return err
	}
	if cred, err := w.credential(ctx); err == nil && orders.Spec.Leave && orders.Spec.HubID == cred.hubID {
		return w.leave(ctx)
	}
	h, err := w.link.hub()
	if err != nil {
		return err
	}
	nodes, err := w.nodes(ctx)
	if err != nil {
		return err
	}
	serviceRanges, err := w.serviceRanges(ctx)
	if err != nil {
		return err
	}
	balancers, err := w.balancers(ctx, orders)
	if err != nil {
		return err
	}
	var configs v1alpha1.WorkerSliceConfigList
	if err := w.List(ctx, &configs, inSystem, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}

	spec := v1alpha1.WorkerReportSpec{
		For:       h.hubID,
		Ranges:    plan.Ranges(nodes, serviceRanges),
		NodeIPs:   plan.NodeIPs(nodes),
		Gateways:  plan.Gateways(orders, nodes, balancers),
		Rotations: plan.Rotations(orders.Status.GatewayNodes),
	}
	if len(orders.Spec.Rotations) > 0 && !slices.Equal(spec.Rotations, orders.Spec.Rotations) {
		spec.RotationWait = fmt.Sprintf("%.1000s", orders.Status.LaneWait)
	}
	if orders.Spec.Serial > 0 && !orders.Spec.Leave {
		spec.HubID = orders.Spec.HubID
	}
	if spec.HubID != "" && spec.HubID != h.hubID {
		// A hub that has forgotten this worker must learn what to wait for before it gives new orders.
		if spec.Peers, err = systemPeers(ctx, w, v1alpha1.SystemNamespace); client.IgnoreNotFound(err) != nil {
			return err
		}
		if spec.Exports, err = w.countExports(ctx); err != nil {
			return err
		}
	}
	for _, config := range configs.Items {
		spec.Slices = append(spec.Slices, v1alpha1.SliceReport{
			Name:       config.Name,
			Subnet:     config.Spec.SliceSubnet,
			Blocks:     config.Spec.Blocks,
			WantBlocks: config.Status.WantBlocks,
			Problem:    fmt.Sprintf("%.1000s", kube.NotReady(&config)),
		})
	}
	slices.SortFunc(spec.Slices, func(a, b v1alpha1.SliceReport) int { return cmp.Compare(a.Name, b.Name) })
	return kube.Apply(ctx, h, &v1alpha1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: v1alpha1.ReportName}, Spec: spec})
}

func (w *worker) countExports(ctx context.Context) (count int32, err error) {
	for _, req := range kube.Requests(ctx, w, &mcsv1beta1.ServiceExportList{}) {
		e, err := w.export(ctx, req.NamespacedName)
		if err != nil {
			return 0, err
		}
		if e.shared() {
			count++
		}
	}
	return count, nil
}

// leave tells the hub that this worker has obeyed, by deleting its report, and
// then gives up its credential. A hub that cannot be told stops waiting by itself.
func (w *worker) leave(ctx context.Context) error {
	h, err := w.link.hub()
	if errors.Is(err, errConnecting) {
		return err
	}
	if err == nil {
		report := &v1alpha1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: v1alpha1.ReportName}}
		if err := h.Delete(ctx, report); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return w.forgetCredential(ctx)
}

// serviceRanges returns the cluster's Service ranges. Before Kubernetes 1.33
// no object records them, and the API server's own address stands in.
func (w *worker) serviceRanges(ctx context.Context) (ranges []string, err error) {
	var list networkingv1.ServiceCIDRList
	if err = w.List(ctx, &list); meta.IsNoMatchError(err) {
		var api corev1.Service
		err = w.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &api)
		return []string{api.Spec.ClusterIP + "/32"}, err
	}
	for _, item := range list.Items {
		ranges = append(ranges, item.Spec.CIDRs...)
	}
	return ranges, err
}
