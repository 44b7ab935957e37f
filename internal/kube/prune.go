package kube

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
)

// Prune deletes the listed objects that [Apply] wrote and whose names are not in keep.
func Prune(ctx context.Context, c client.Client, list client.ObjectList, keep []string, opts ...client.ListOption) error {
	if err := c.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return err
	}
	wanted := sets.New(keep...)
	return meta.EachListItem(list, func(item runtime.Object) error {
		if obj := item.(client.Object); !wanted.Has(obj.GetName()) && Made(obj) {
			return Delete(ctx, c, obj)
		}
		return nil
	})
}

// PruneOrders deletes the orders in a namespace that an index omits.
func PruneOrders(ctx context.Context, c client.Client, namespace string, index v1alpha1.WorkerOrdersSpec) error {
	in := client.InNamespace(namespace)
	return errors.Join(
		Prune(ctx, c, &v1alpha1.WorkerServiceImportList{}, index.Imports, in),
		Prune(ctx, c, &v1alpha1.WorkerSliceConfigList{}, index.Slices, in),
		Prune(ctx, c, &v1alpha1.WorkerSliceGatewayList{}, index.Gateways, in),
	)
}
