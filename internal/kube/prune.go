package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
