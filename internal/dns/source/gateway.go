package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gateways;httproutes,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=skein.dev,resources=dnsintegrations,verbs=list;watch
// +kubebuilder:rbac:groups=skein.dev,resources=dnsrecords,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// byGateway indexes HTTPRoutes by their parents, and DNSRecords by their owner, as namespace/name.
const byGateway = "dns.gateway"

// gateways keeps the DNSRecords of annotated Gateways.
type gateways struct {
	client.Client
	events events.EventRecorder
	// warned holds each Gateway's standing warnings, so that each is given once. The controller has one worker.
	warned map[types.NamespacedName][]warning
}

// warning is an Event for a Gateway, whose status belongs to its own controller.
// The recorder merges Events that differ only in their message, so the action names the subject.
type warning struct{ reason, action, message string }

func setupGateways(ctx context.Context, mgr ctrl.Manager) error {
	for kind, gatewaysOf := range map[client.Object]func(context.Context, client.Object) []reconcile.Request{
		&gatewayv1.HTTPRoute{}: parentsOf,
		&v1alpha1.DNSRecord{}:  ownerOf,
	} {
		err := mgr.GetFieldIndexer().IndexField(ctx, kind, byGateway, func(obj client.Object) []string {
			var keys []string
			for _, gateway := range gatewaysOf(ctx, obj) {
				keys = append(keys, gateway.String())
			}
			return keys
		})
		if err != nil {
			return fmt.Errorf("index %T: %w", kind, err)
		}
	}
	r := &gateways{Client: mgr.GetClient(), events: mgr.GetEventRecorder(v1alpha1.ManagedBy), warned: map[types.NamespacedName][]warning{}}
	annotated := handler.EnqueueRequestsFromMapFunc(r.annotated)
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		Named("dns-gateway").
		For(&gatewayv1.Gateway{}).
		Watches(&gatewayv1.HTTPRoute{}, handler.EnqueueRequestsFromMapFunc(parentsOf)).
		Watches(&v1alpha1.DNSRecord{}, handler.EnqueueRequestsFromMapFunc(ownerOf), specChanged).
		Watches(&v1alpha1.DNSIntegration{}, annotated, specChanged).
		Watches(&corev1.Namespace{}, annotated, builder.WithPredicates(predicate.LabelChangedPredicate{})).
		Complete(r)
}

func parentsOf(_ context.Context, obj client.Object) []reconcile.Request {
	route := obj.(*gatewayv1.HTTPRoute)
	var requests []reconcile.Request
	for _, ref := range route.Spec.ParentRefs {
		if parent, ok := parentOf(route, ref); ok {
			requests = append(requests, reconcile.Request{NamespacedName: parent.gateway})
		}
	}
	return requests
}

// ownerOf returns the Gateway that this source made a record for, if it did.
func ownerOf(_ context.Context, rec client.Object) []reconcile.Request {
	owner := metav1.GetControllerOf(rec)
	if owner == nil || owner.Kind != "Gateway" || owner.APIVersion != gatewayv1.GroupVersion.String() ||
		rec.GetLabels()[v1alpha1.LabelManagedBy] != v1alpha1.ManagedBy {
		return nil
	}
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: rec.GetNamespace(), Name: owner.Name}}}
}

func (r *gateways) annotated(ctx context.Context, _ client.Object) []reconcile.Request {
	var list gatewayv1.GatewayList
	if err := r.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list Gateways")
	}
	var requests []reconcile.Request
	for i := range list.Items {
		if gw := &list.Items[i]; metav1.HasAnnotation(gw.ObjectMeta, v1alpha1.AnnotationDNS) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(gw)})
		}
	}
	return requests
}

func (r *gateways) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	gw := &gatewayv1.Gateway{}
	switch err := r.Get(ctx, req.NamespacedName, gw); {
	case apierrors.IsNotFound(err):
		gw.Namespace, gw.Name = req.Namespace, req.Name // with no annotation, it keeps no record
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("read Gateway: %w", err)
	}
	return kube.Retry(r.sync(ctx, gw))
}

func (r *gateways) sync(ctx context.Context, gw *gatewayv1.Gateway) error {
	value, annotated := gw.Annotations[v1alpha1.AnnotationDNS]
	switch mode := strings.ToLower(strings.TrimSpace(value)); {
	case slices.Contains(gw.Finalizers, metav1.FinalizerOrphanDependents):
		return nil // kubectl delete --cascade=orphan asks that the records stay
	case !annotated, mode == "false", !gw.DeletionTimestamp.IsZero():
		r.setWarnings(gw)
		return r.setRecords(ctx, gw, nil)
	case mode != "true":
		r.setWarnings(gw, warning{"InvalidDNSAnnotation", "Read " + v1alpha1.AnnotationDNS, fmt.Sprintf(
			`the annotation %s is %.50q; set it to "true" or "false". Until then, the Gateway's DNSRecords stay as they are`, v1alpha1.AnnotationDNS, value)})
		return nil
	}

	want, err := r.gather(ctx, gw)
	if err != nil {
		return err
	}
	var warnings []warning
	for _, host := range want.homeless {
		warnings = append(warnings, warning{"NoDNSZone", fmt.Sprintf("Publish %.100s", host), fmt.Sprintf(
			"no DNS record for %s: no DNSIntegration has both its zone in spec.zones and %s in spec.sources; add them to one", host, v1alpha1.DNSSourceGateway)})
	}
	r.setWarnings(gw, warnings...)
	return r.setRecords(ctx, gw, want.specs)
}

// gather reads what a Gateway's records depend on, and returns those that it should have.
func (r *gateways) gather(ctx context.Context, gw *gatewayv1.Gateway) (wanted, error) {
	var integrations v1alpha1.DNSIntegrationList
	if err := r.List(ctx, &integrations); err != nil {
		return wanted{}, fmt.Errorf("list DNSIntegrations: %w", err)
	}
	willing := slices.DeleteFunc(integrations.Items, func(in v1alpha1.DNSIntegration) bool {
		return !slices.Contains(in.Spec.Sources, v1alpha1.DNSSourceGateway)
	})
	var routes gatewayv1.HTTPRouteList
	if err := r.List(ctx, &routes, of(gw), client.UnsafeDisableDeepCopy); err != nil {
		return wanted{}, fmt.Errorf("list HTTPRoutes: %w", err)
	}
	namespaces := map[string]labels.Set{}
	for i := range routes.Items {
		name := routes.Items[i].Namespace
		if _, ok := namespaces[name]; ok {
			continue
		}
		var namespace corev1.Namespace
		if err := r.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
			return wanted{}, fmt.Errorf("read the namespace of a route: %w", err)
		}
		namespaces[name] = namespace.Labels
	}
	return wantedRecords(gw, hostnames(gw, routes.Items, namespaces), record.NewRoutes(willing)), nil
}

// setRecords makes a Gateway's records match specs. One that fails holds up no other.
func (r *gateways) setRecords(ctx context.Context, gw *gatewayv1.Gateway, specs map[string]*v1alpha1.DNSRecordSpec) error {
	var list v1alpha1.DNSRecordList
	if err := r.List(ctx, &list, of(gw), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("list DNSRecords: %w", err)
	}
	var errs []error
	settled := map[string]bool{}
	for i := range list.Items {
		rec := &list.Items[i]
		spec, ok := specs[rec.Name]
		if !ok {
			errs = append(errs, kube.Delete(ctx, r.Client, rec.DeepCopy()))
		}
		// One that is being deleted is made again once it has gone.
		settled[rec.Name] = !rec.DeletionTimestamp.IsZero() || metav1.IsControlledBy(rec, gw) && equality.Semantic.DeepEqual(spec, &rec.Spec)
	}
	for name, spec := range specs {
		if spec == nil || settled[name] {
			continue
		}
		errs = append(errs, kube.Apply(ctx, r.Client, &v1alpha1.DNSRecord{
			ObjectMeta: metav1.ObjectMeta{
				Name:      name,
				Namespace: gw.Namespace,
				OwnerReferences: []metav1.OwnerReference{
					{APIVersion: gatewayv1.GroupVersion.String(), Kind: "Gateway", Name: gw.Name, UID: gw.UID, Controller: new(true)},
				},
			},
			Spec: *spec.DeepCopy(),
		}))
	}
	return errors.Join(errs...)
}

// setWarnings takes all of a Gateway's warnings, and gives those that are new.
func (r *gateways) setWarnings(gw *gatewayv1.Gateway, warnings ...warning) {
	key := client.ObjectKeyFromObject(gw)
	for _, w := range warnings {
		if !slices.Contains(r.warned[key], w) {
			r.events.Eventf(gw, nil, corev1.EventTypeWarning, w.reason, w.action, "%s", w.message)
		}
	}
	if r.warned[key] = warnings; len(warnings) == 0 {
		delete(r.warned, key)
	}
}

// of selects the routes or the records of a Gateway.
func of(gw *gatewayv1.Gateway) client.MatchingFields {
	return client.MatchingFields{byGateway: client.ObjectKeyFromObject(gw).String()}
}
