package azure

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// childrenOf returns the objects that are deleted with one.
func (r *resources) childrenOf(ctx context.Context, owner *v1alpha1.AzureResource) ([]v1alpha1.AzureResource, error) {
	users, err := r.find(ctx, byUse, useKey(resourceKind.Kind, owner.Namespace, owner.Name))
	return slices.DeleteFunc(users, func(user v1alpha1.AzureResource) bool { return !goesWith(&user, owner) }), err
}

func goesWith(child, owner *v1alpha1.AzureResource) bool {
	return ownerName(child) == owner.Name && !controllerutil.ContainsFinalizer(owner, metav1.FinalizerOrphanDependents) &&
		slices.ContainsFunc(child.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
}

// deleteChildren deletes the objects that this one owns, and waits until no object has a resource inside its own.
// Kubernetes would delete them only after their owner.
func (p *pass) deleteChildren(ctx context.Context, children []v1alpha1.AzureResource) error {
	var names []string
	for _, child := range children {
		if err := kube.Delete(ctx, p.client, &child); err != nil {
			return err
		}
		names = append(names, child.Name)
	}
	if len(names) > 0 {
		return kube.Waitf("Deleting", "waiting for its children to be deleted first, such as the AzureResource %s", slices.Min(names))
	}
	inside, err := p.find(ctx, byHolders, scope.Key(p.res.Status.ID))
	for _, other := range inside {
		names = append(names, nameOf(&other))
	}
	if len(names) > 0 {
		return objectInside(slices.Min(names))
	}
	return err
}

// holdsChildren reports whether an object is being deleted, and has not yet found that it can go.
func holdsChildren(res *v1alpha1.AzureResource) bool {
	return !res.DeletionTimestamp.IsZero() && controllerutil.ContainsFinalizer(res, finalizer) && res.Status.Deletion != v1alpha1.AzureDeletionBegun
}

// waitForOwner holds a deletion back while the owner may have to stay. A foreground
// deletion marks the children at once, and that looks the same as a delete of each.
func (p *pass) waitForOwner(ctx context.Context) error {
	owner, op := p.leavingOwner(ctx), p.res.Status.Operation
	begun := p.res.Status.Deletion == v1alpha1.AzureDeletionBegun || op != nil && op.Kind == v1alpha1.AzureDelete
	if begun || owner == nil || !holdsChildren(owner) || !goesWith(p.res, owner) {
		return nil
	}
	return kube.Waitf("WaitingForOwner", "it is kept until its owner, the AzureResource %s, can be deleted too, whose status says what to do; "+
		"to go on without that, remove this object's spec.owner", owner.Name)
}

// leavingOwner returns the owner, if that is being deleted and its resource holds this one.
func (p *pass) leavingOwner(ctx context.Context) *v1alpha1.AzureResource {
	if owner := p.ownerOf(ctx, p.res); owner != nil && !owner.DeletionTimestamp.IsZero() && scope.Contains(owner.Status.ID, p.res.Status.ID) {
		return owner
	}
	return nil
}

// spareChildren keeps what is below an object from being deleted in Azure once that has gone.
// It orphans the children, but detaches those that are being deleted, which Kubernetes cannot take back.
func (p *pass) spareChildren(ctx context.Context, owner *v1alpha1.AzureResource) error {
	children, err := p.childrenOf(ctx, owner)
	if err != nil {
		return err
	}
	for _, child := range children {
		spared := child.DeepCopy()
		if child.DeletionTimestamp.IsZero() {
			spared.OwnerReferences = slices.DeleteFunc(spared.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
		} else if child.UID != p.res.UID { // owners may form a ring
			if err := p.spareChildren(ctx, &child); err != nil {
				return err
			}
			spared.Spec.Policy = v1alpha1.AzureDetachOnDelete
		}
		if err := p.client.Patch(ctx, spared, client.MergeFromWithOptions(&child, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("spare AzureResource %s: %w", child.Name, err)
		}
	}
	return nil
}
