package worker

import (
	"context"
	"errors"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/worker/plan"
)

// endpointManager marks imported EndpointSlices, so that Kubernetes' own controller leaves them alone.
const endpointManager = "worker.skein.dev"

// syncEndpoints keeps an import's EndpointSlices, from what each exporting cluster has sent.
func (w *worker) syncEndpoints(ctx context.Context, order *v1alpha1.WorkerServiceImport, slice *v1alpha1.WorkerSliceConfig, imp *mcsv1beta1.ServiceImport) error {
	orders, err := w.orders(ctx)
	if err != nil {
		return err
	}
	var want []*discoveryv1.EndpointSlice
	var errs []error // one cluster's bad endpoints hold up no other's
	withheld := 0
	for _, cluster := range order.Spec.SourceClusters {
		blocks := slice.Spec.Peers[cluster]
		sent, heard := w.subscriber.received(cluster, order.Name)
		if cluster == orders.Spec.Cluster {
			blocks, heard = slice.Spec.Blocks, true
			if sent, err = w.exported(ctx, client.ObjectKeyFromObject(imp)); err != nil {
				return err
			}
		}
		if !heard {
			stored, err := w.storedEndpoints(ctx, imp, cluster)
			if err != nil {
				return err
			}
			if want = append(want, stored...); len(stored) == 0 {
				errs = append(errs, kube.Waitf(string(mcsv1beta1.ServiceImportReasonPending), "no endpoints have arrived from cluster %s; see the status of its WorkerSliceGateway", cluster))
			}
			continue
		}
		if sent.Slice == "" {
			withheld++
		}
		for group, endpoints := range plan.Import(order.Spec.ServiceDefinition, sent, ipam.Prefixes(blocks)) {
			endpoints.ObjectMeta = endpointsMeta(imp, cluster, kube.UniqueName(imp.Name, cluster, kube.Digest(group)))
			if sent.AllowFrom != nil {
				endpoints.Annotations = map[string]string{v1alpha1.AnnotationAllowFrom: strings.Join(sent.AllowFrom, ",")}
			}
			want = append(want, endpoints)
		}
	}
	if withheld == len(order.Spec.SourceClusters) {
		errs = append(errs, kube.Waitf("NotOffered", "no exporting cluster offers this one its endpoints; see the annotation %s on the ServiceExport", v1alpha1.AnnotationAllowFrom))
	}

	dead, err := w.unreachable(ctx, orders)
	if err != nil {
		return err
	}
	plan.LeaveOut(want, order.Spec.Type, dead)
	var keep []string
	for _, endpoints := range want {
		keep = append(keep, endpoints.Name)
		errs = append(errs, kube.Apply(ctx, w, endpoints))
	}
	return errors.Join(append(errs, w.pruneEndpoints(ctx, imp, keep))...)
}

// storedEndpoints returns what a cluster sent before this process started, which is the best that is known until it is heard again.
func (w *worker) storedEndpoints(ctx context.Context, imp *mcsv1beta1.ServiceImport, cluster string) (stored []*discoveryv1.EndpointSlice, err error) {
	var list discoveryv1.EndpointSliceList
	err = w.List(ctx, &list, client.InNamespace(imp.Namespace), client.MatchingFields{byImport: imp.Name},
		client.MatchingLabels{mcsv1beta1.LabelSourceCluster: cluster, discoveryv1.LabelManagedBy: endpointManager})
	for _, s := range list.Items {
		stored = append(stored, &discoveryv1.EndpointSlice{ObjectMeta: endpointsMeta(imp, cluster, s.Name), AddressType: s.AddressType, Ports: s.Ports, Endpoints: s.Endpoints})
	}
	return stored, err
}

func endpointsMeta(imp *mcsv1beta1.ServiceImport, cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       imp.Namespace,
		Name:            name,
		Labels:          map[string]string{mcsv1beta1.LabelServiceName: imp.Name, mcsv1beta1.LabelSourceCluster: cluster, discoveryv1.LabelManagedBy: endpointManager},
		OwnerReferences: kube.ControlledBy(imp, schema.GroupVersion(mcsv1beta1.GroupVersion).WithKind(mcsv1beta1.ServiceImportKindName)),
	}
}

func (w *worker) pruneEndpoints(ctx context.Context, imp *mcsv1beta1.ServiceImport, keep []string) error {
	return kube.Prune(ctx, w, &discoveryv1.EndpointSliceList{}, keep, client.InNamespace(imp.Namespace), client.MatchingFields{byImport: imp.Name})
}

// unreachable returns the clusters that do not answer any gateway node's probes.
func (w *worker) unreachable(ctx context.Context, orders *v1alpha1.WorkerOrders) (dead []string, err error) {
	for i, g := range orders.Status.GatewayNodes {
		var node v1alpha1.SliceNode
		if err := w.Get(ctx, client.ObjectKey{Name: g.Node}, &node, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if i == 0 {
			dead = slices.Clone(node.Status.UnreachableClusters)
		}
		dead = slices.DeleteFunc(dead, func(cluster string) bool { return !slices.Contains(node.Status.UnreachableClusters, cluster) })
	}
	return dead, nil
}
