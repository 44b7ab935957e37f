// Package hub decides who may talk. It gives projects their namespaces, slices
// their subnets, clusters their blocks and credentials, and workers their
// orders. It carries no traffic and no endpoints.
//
// A worker can write only in its own namespace, and is known by that namespace,
// never by what it writes. Each report is checked before anyone else sees it.
//
// Every allocation lives in the status of one object and is saved only over the
// version it was made from, so a stale cache cannot give an address out twice.
//
// The decisions are in package plan. Here, read project.go, cluster.go,
// slice.go and orders.go, in that order.
package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=skein.dev,resources=projects;sliceconfigs,verbs=get;list;watch
// +kubebuilder:rbac:groups=skein.dev,resources=clusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=skein.dev,resources=projects/status;clusters/status;sliceconfigs/status;workerreports/status;serviceexportconfigs/status,verbs=update
// +kubebuilder:rbac:groups=skein.dev,resources=workerorders;workersliceconfigs;workerslicegateways;workerserviceimports,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts;secrets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,resourceNames=kubernetes,verbs=get
//
// Kubernetes lets the hub grant a worker only rights that it has itself:
// +kubebuilder:rbac:groups=skein.dev,resources=workerreports;serviceexportconfigs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;patch

// Options are the hub's settings.
type Options struct {
	// Endpoint is the URL of this cluster's API server as workers reach it.
	// If empty, the address that the API server advertises is used.
	Endpoint string
}

// namespacePrefix starts the name of every namespace that the hub makes.
const namespacePrefix = "skein-"

// Cache indexes.
const (
	byWorkerNamespace = "status.namespace" // of Clusters
	bySlice           = "spec.sliceName"   // of ServiceExportConfigs
)

type hub struct {
	client.Client
	// live reads from the API server.
	live client.Reader
	// managed sees Secrets and Leases in all namespaces, but only Skein's own.
	managed  cluster.Cluster
	endpoint string
}

// Setup adds the hub's controllers to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	managed, err := cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.HTTPClient = mgr.GetScheme(), mgr.GetHTTPClient()
		o.Cache.DefaultLabelSelector = kube.Managed()
	})
	if err != nil {
		return err
	}
	h := &hub{Client: mgr.GetClient(), live: mgr.GetAPIReader(), managed: managed, endpoint: opts.Endpoint}
	if h.endpoint == "" {
		if h.endpoint, err = h.advertisedEndpoint(ctx); err != nil {
			return err
		}
	}
	return errors.Join(
		mgr.Add(managed),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Cluster{}, byWorkerNamespace, func(obj client.Object) []string {
			return []string{obj.(*v1alpha1.Cluster).Status.Namespace}
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ServiceExportConfig{}, bySlice, func(obj client.Object) []string {
			return []string{string(obj.(*v1alpha1.ServiceExportConfig).Spec.SliceName)}
		}),
		h.watchProjects(mgr), h.watchClusters(mgr), h.watchSlices(mgr), h.watchReports(mgr), h.watchOrders(mgr),
	)
}

func projectNamespace(project string) string { return namespacePrefix + project }

// projectIn returns a snapshot of the project that has that namespace.
func (h *hub) projectIn(ctx context.Context, namespace string) (plan.Project, error) {
	var project v1alpha1.Project
	err := h.Get(ctx, client.ObjectKey{Name: strings.TrimPrefix(namespace, namespacePrefix)}, &project)
	if apierrors.IsNotFound(err) || err == nil && project.Status.Namespace != namespace {
		return plan.Project{}, kube.Waitf("NoProject", "namespace %s is not a project's; use the namespace in the status of a Project", namespace)
	}
	if err != nil {
		return plan.Project{}, err
	}
	return h.snapshot(ctx, &project)
}

func (h *hub) snapshot(ctx context.Context, project *v1alpha1.Project) (plan.Project, error) {
	var clusters v1alpha1.ClusterList
	var slices v1alpha1.SliceConfigList
	opts := []client.ListOption{client.InNamespace(project.Status.Namespace), client.UnsafeDisableDeepCopy}
	if err := errors.Join(h.List(ctx, &clusters, opts...), h.List(ctx, &slices, opts...)); err != nil {
		return plan.Project{}, fmt.Errorf("read project %s: %w", project.Name, err)
	}
	return plan.NewProject(project, clusters.Items, slices.Items), nil
}

// wholeProject answers a change to a project, or to an object in its namespace,
// with a pass over each of its objects of one kind.
func (h *hub) wholeProject(kind client.ObjectList) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []reconcile.Request {
		namespace := obj.GetNamespace()
		if namespace == "" {
			namespace = projectNamespace(obj.GetName())
		}
		return kube.Requests(ctx, h, kind.DeepCopyObject().(client.ObjectList), client.InNamespace(namespace))
	})
}

// worker returns the Cluster that has that worker namespace, or nil.
func (h *hub) worker(ctx context.Context, namespace string) (*v1alpha1.Cluster, error) {
	var clusters v1alpha1.ClusterList
	if err := h.List(ctx, &clusters, client.MatchingFields{byWorkerNamespace: namespace}); err != nil || len(clusters.Items) == 0 {
		return nil, err
	}
	return &clusters.Items[0], nil
}

// toWorker maps an object in a worker's namespace to that worker's Cluster.
func (h *hub) toWorker(ctx context.Context, obj client.Object) []reconcile.Request {
	return kube.Requests(ctx, h, &v1alpha1.ClusterList{}, client.MatchingFields{byWorkerNamespace: obj.GetNamespace()})
}

// waiting turns a planner's verdict into a reconciler's.
func waiting(p *plan.Problem) error {
	if p == nil {
		return nil
	}
	return &kube.Waiting{Reason: p.Reason, Message: p.Message}
}
