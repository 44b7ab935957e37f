package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/arm"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/plan"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// resourcesAPI is the version in which a group's contents are listed.
	resourcesAPI = "2021-04-01"
	// leaveIt ends the message of a delete that cannot go on.
	leaveIt = "; to leave the resource in Azure instead, set spec.policy to DetachOnDelete"
)

// finalize deletes a resource, from its status alone, and lets the object go.
func (p *pass) finalize(ctx context.Context) (err error) {
	if !controllerutil.ContainsFinalizer(p.res, finalizer) {
		return kube.Waitf("Deleting", "Skein is done with the object, which waits for other finalizers")
	}
	switch policy := p.res.Spec.Policy; {
	case p.res.Status.Claim == nil:
	case policy == v1alpha1.AzureObserve, policy == v1alpha1.AzureDetachOnDelete:
		err = p.detach(ctx)
	default:
		err = p.remove(ctx)
	}
	if waiting, ok := errors.AsType[*kube.Waiting](err); ok && waiting.Reason != "Deleting" {
		return &kube.Waiting{Reason: waiting.Reason, Message: strings.TrimSuffix(waiting.Message, ".") + leaveIt, Retry: waiting.Retry}
	} else if err != nil {
		return err
	}
	return kube.SetFinalizer(ctx, p.client, p.res, finalizer, false)
}

func (p *pass) remove(ctx context.Context) (err error) {
	if err := p.deleteChildren(ctx); err != nil {
		return err
	}
	if p.account, err = p.accounts.get(ctx, p.res.Status.Claim.Account); err != nil {
		var specErr error
		if p.account, specErr = p.accounts.get(ctx, accountName(p.res)); specErr != nil { // the account may have been replaced
			return err
		}
	}
	if err := p.account.allows(p.res.Namespace, p.res.Status.ID, nil); err != nil {
		return err
	}
	if p.memo.problem == nil {
		p.memo.until = time.Time{} // only a wait stands: an object goes on the strength of a read
	}
	_, err = p.attempt(ctx, fmt.Sprint("delete ", p.res.Generation), p.deleteInAzure)
	return err
}

// deleteChildren deletes the objects that this one owns, and waits until no object has a resource inside its own.
// Kubernetes would delete them only after their owner.
func (p *pass) deleteChildren(ctx context.Context) error {
	users, err := p.find(ctx, byUse, useKey(resourceKind.Kind, p.res.Namespace, p.res.Name))
	if err != nil {
		return err
	}
	children := slices.DeleteFunc(users, func(user v1alpha1.AzureResource) bool {
		return ownerName(&user) != p.res.Name || controllerutil.ContainsFinalizer(p.res, metav1.FinalizerOrphanDependents) ||
			!slices.ContainsFunc(user.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == p.res.UID })
	})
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
		return kube.Waitf("InUse", "the AzureResource %s is inside it; delete that first", slices.Min(names))
	}
	return err
}

// deleteInAzure returns nil once the resource is gone, or has turned out to be another's.
func (p *pass) deleteInAzure(ctx context.Context) error {
	status := &p.res.Status
	writing := status.Operation != nil && status.Operation.Kind != v1alpha1.AzureDelete
	if err := p.monitor(ctx); err != nil && (!writing || status.Operation != nil) { // a write that has failed is over too
		return err
	}
	id, apiVersion := status.ID, status.Claim.APIVersion
	have, err := p.read(ctx, id, apiVersion)
	op := status.Operation
	switch tag := have.Text(ownerTagPath); {
	case err != nil:
		return err
	case have == nil && writing && op != nil && op.Kind != v1alpha1.AzurePurge && p.memo.waits < maxLag:
		return progressOf(op, 0)
	case have == nil, tag != p.ownerTag() && (tag != "" || status.Claim.Unproven):
		return nil
	case stateOf(have) == plan.Busy:
		return busy(have, op)
	case op != nil && op.Kind == v1alpha1.AzureDelete && op.Succeeded && p.memo.waits < maxLag:
		return progressOf(op, 0)
	}
	if err := p.checkEmpty(ctx); err != nil {
		return err
	}
	status.Operation = nil
	err = p.begin(ctx, status.Claim, v1alpha1.AzureOperation{Kind: v1alpha1.AzureDelete}, func() (arm.Progress, error) {
		return p.account.Delete(ctx, id, apiVersion)
	})
	if refusal, ok := errors.AsType[*arm.Error](err); ok && slices.Contains([]string{"MethodNotAllowed", "DeleteNotSupported"}, refusal.Code) && p.ownerIsGoing(ctx) {
		return nil // some children, such as a vault's keys, can go only with their parent
	} else if err != nil {
		return err
	}
	if have, err := p.read(ctx, id, apiVersion); err != nil || have == nil {
		return err
	}
	return progressOf(status.Operation, 0)
}

func (p *pass) ownerIsGoing(ctx context.Context) bool {
	var owner v1alpha1.AzureResource
	err := p.client.Get(ctx, client.ObjectKey{Namespace: p.res.Namespace, Name: ownerName(p.res)}, &owner)
	return err == nil && !owner.DeletionTimestamp.IsZero()
}

// checkEmpty refuses a delete that would take along something which is not Skein's to delete.
func (p *pass) checkEmpty(ctx context.Context) error {
	var left []string
	if id := p.res.Status.ID; scope.IsGroup(id) {
		contents, err := p.account.List(ctx, id+"/resources", resourcesAPI)
		if err != nil {
			return err
		}
		for _, text := range contents {
			resource, _ := body.Parse(text) // what cannot be read is in the group all the same
			left = append(left, resource.Text("id"))
		}
	}
	for _, detached := range p.res.Status.Detached {
		if text, err := p.account.Get(ctx, detached.ID, detached.APIVersion); err != nil {
			return err
		} else if text != nil {
			left = append(left, detached.ID)
		}
	}
	if len(left) > 0 {
		return kube.Waitf("InUse", "deleting it would also delete what is not Skein's to delete, such as %s; delete or move that first", slices.Min(left))
	}
	return nil
}

// detach notes a resource that stays in Azure in the status of the objects that hold it.
// A network has no listing, and a group's shows no role assignment or lock.
func (p *pass) detach(ctx context.Context) error {
	detached := v1alpha1.AzureDetached{ID: p.res.Status.ID, APIVersion: p.res.Status.Claim.APIVersion}
	for _, key := range holdersOf(detached.ID) {
		holders, err := p.find(ctx, byClaim, key)
		if err != nil {
			return err
		}
		for _, holder := range holders {
			listed := scope.IsGroup(holder.Status.ID) && !strings.Contains(scope.Key(detached.ID), "/providers/microsoft.authorization/")
			if listed || slices.Contains(holder.Status.Detached, detached) {
				continue
			}
			noted := holder.DeepCopy()
			noted.Status.Detached = append(noted.Status.Detached, detached)
			if err := p.client.Status().Patch(ctx, noted, client.MergeFromWithOptions(&holder, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("tell AzureResource %s of what stays inside it: %w", holder.Name, err)
			}
		}
	}
	return nil
}
