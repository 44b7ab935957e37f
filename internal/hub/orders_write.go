package hub

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// annotationDigest holds the digest of an order as the hub wrote it. It tells an edit from an order that is only out of date.
const annotationDigest = "skein.dev/digest"

type objectOf[T any] interface {
	*T
	client.Object
}

// orderKind reads and writes one kind of order. A spec is wholly the hub's, so it is
// replaced in one request: server-side apply would keep what someone else had added.
type orderKind[T any, P objectOf[T], Spec any] struct {
	name string
	list client.ObjectList
	spec func(P) *Spec
}

func newOrderKind[T any, P objectOf[T], Spec any](name string, list client.ObjectList, spec func(P) *Spec) orderKind[T, P, Spec] {
	return orderKind[T, P, Spec]{name, list, spec}
}

var (
	indexOrders = newOrderKind("WorkerOrders", &v1alpha1.WorkerOrdersList{},
		func(o *v1alpha1.WorkerOrders) *v1alpha1.WorkerOrdersSpec { return &o.Spec })
	sliceOrders = newOrderKind("WorkerSliceConfig", &v1alpha1.WorkerSliceConfigList{},
		func(o *v1alpha1.WorkerSliceConfig) *v1alpha1.WorkerSliceConfigSpec { return &o.Spec })
	gatewayOrders = newOrderKind("WorkerSliceGateway", &v1alpha1.WorkerSliceGatewayList{},
		func(o *v1alpha1.WorkerSliceGateway) *v1alpha1.WorkerSliceGatewaySpec { return &o.Spec })
	importOrders = newOrderKind("WorkerServiceImport", &v1alpha1.WorkerServiceImportList{},
		func(o *v1alpha1.WorkerServiceImport) *v1alpha1.WorkerServiceImportSpec { return &o.Spec })
)

// issue makes the named orders and their listing what want says, and returns the names of those that are not wanted.
func (k orderKind[T, P, Spec]) issue(ctx context.Context, p *pass, listing *plan.Listing, names sets.Set[string], want func(name string) (Spec, bool)) (unwanted []string, _ error) {
	var errs []error
	for name := range names {
		spec, wanted := want(name)
		if !wanted {
			listing.Drop(name)
			unwanted = append(unwanted, name)
			continue
		}
		key := client.ObjectKey{Namespace: p.cluster.Status.Namespace, Name: name}
		digest := plan.DigestOf(key.Namespace, name, spec)
		unchanged := listing.Put(name, digest)
		stored, err := k.read(ctx, p, key)
		if err == nil && (stored == nil || k.digest(stored) != digest) {
			if _, err = k.write(ctx, p, key, stored, spec); err == nil && stored == nil && unchanged {
				p.warn("OrderPutBack", k.name, name, "was missing, and the hub wrote it again")
			}
		}
		if !overtaken(err) {
			errs = append(errs, err)
		}
	}
	return unwanted, errors.Join(errs...)
}

// writeIndex stores the index, under a serial that grows whenever it or any order changes.
func (p *pass) writeIndex(ctx context.Context, spec v1alpha1.WorkerOrdersSpec) error {
	key := client.ObjectKey{Namespace: p.cluster.Status.Namespace, Name: v1alpha1.OrdersName}
	spec.HubID, spec.Cluster, spec.Serial = p.hubID, p.cluster.Name, p.serial
	if p.index != nil && !p.standing.Ahead() && indexOrders.digest(p.index) == plan.DigestOf(key.Namespace, key.Name, spec) {
		return nil
	}
	spec.Serial = p.standing.NextSerial()
	written, err := indexOrders.write(ctx, p, key, p.index, spec)
	if overtaken(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return kube.Waitf("Overtaken", "the index has changed since it was read")
	} else if err != nil {
		return err
	}
	if p.index == nil && !p.standing.First() {
		p.warn("OrderPutBack", indexOrders.name, key.Name, "was missing, and the hub wrote it again")
	}
	p.index, p.serial = written, spec.Serial
	return nil
}

// overtaken reports whether a write failed because the object was not as it had been read.
// The event that says so is on its way, and asks for another pass.
func overtaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// read returns a stored order that must not be modified, or nil.
func (orderKind[T, P, Spec]) read(ctx context.Context, from client.Reader, key client.ObjectKey) (P, error) {
	order := P(new(T))
	if err := from.Get(ctx, key, order, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return order, nil
}

// write makes an order, or replaces the version that was read.
func (k orderKind[T, P, Spec]) write(ctx context.Context, p *pass, key client.ObjectKey, stored P, spec Spec) (order P, err error) {
	order = new(T)
	if stored != nil {
		*order = *stored
	}
	*k.spec(order) = spec
	order = order.DeepCopyObject().(P) // the answer is decoded over it
	order.SetNamespace(key.Namespace)
	order.SetName(key.Name)
	order.SetLabels(withEntry(order.GetLabels(), v1alpha1.LabelManagedBy, v1alpha1.ManagedBy))
	order.SetAnnotations(withEntry(order.GetAnnotations(), annotationDigest, k.digest(order).String()))
	order.SetManagedFields(nil) // the server keeps its own
	if stored == nil {
		err = p.Create(ctx, order)
	} else {
		err = p.Update(ctx, order)
	}
	if err != nil {
		return nil, fmt.Errorf("write %s %s: %w", k.name, key, err)
	}
	if stored != nil && !k.untouched(stored) {
		p.warn("OrderPutBack", k.name, key.Name, "was edited, and the hub put it back")
	}
	return order, nil
}

// remove deletes the named orders, whoever wrote them.
func (k orderKind[T, P, Spec]) remove(ctx context.Context, p *pass, names []string) error {
	var errs []error
	for _, name := range names {
		stored, err := k.read(ctx, p, client.ObjectKey{Namespace: p.cluster.Status.Namespace, Name: name})
		if stored != nil && stored.GetDeletionTimestamp().IsZero() {
			if err = kube.Delete(ctx, p, stored); err == nil && !k.untouched(stored) {
				p.warn("OrderRemoved", k.name, name, "is not the hub's, and was removed")
			}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// addStored adds the name of each object of this kind in the worker's namespace.
func (k orderKind[T, P, Spec]) addStored(ctx context.Context, p *pass, names *sets.Set[string]) error {
	list := k.list.DeepCopyObject().(client.ObjectList)
	if err := p.List(ctx, list, client.InNamespace(p.cluster.Status.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		insert(names, item.(P).GetName())
		return nil
	})
}

func (k orderKind[T, P, Spec]) digest(order P) plan.Digest {
	return plan.DigestOf(order.GetNamespace(), order.GetName(), *k.spec(order))
}

// untouched reports whether an order is as the hub wrote it.
func (k orderKind[T, P, Spec]) untouched(order P) bool {
	return order.GetAnnotations()[annotationDigest] == k.digest(order).String()
}

// warn records on the Cluster what the hub did about someone else's write. Events that differ only
// in their message are folded into one, so the order is named as the related object too.
func (p *pass) warn(reason, kind, name, what string) {
	order := &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Namespace: p.cluster.Status.Namespace, Name: name}
	p.recorder.Eventf(p.cluster, order, corev1.EventTypeWarning, reason, "Reconcile",
		"%s %s/%s %s; to change a worker's orders, change the SliceConfig or the ServiceExport", kind, order.Namespace, name, what)
}

func withEntry(m map[string]string, key, value string) map[string]string {
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}
