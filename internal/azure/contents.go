package azure

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// leaving holds the objects that are about to delete their resources, by the key of the ID.
type leaving map[string]*v1alpha1.AzureResource

// checkGroupCanGo refuses to begin on a group's children if the group would have to stay once they had gone.
func (p *pass) checkGroupCanGo(ctx context.Context) error {
	inside, err := p.find(ctx, byHolders, scope.Key(p.res.Status.ID))
	if err != nil {
		return err
	}
	going, detached := leaving{}, slices.Clone(p.res.Status.Detached)
	var staying, versions []string
	for i := range inside {
		res := &inside[i]
		switch {
		case !p.willBeDeleted(ctx, res):
			staying = append(staying, nameOf(res))
		case detaches(res):
			detached = append(detached, v1alpha1.AzureDetached{ID: res.Status.ID, APIVersion: res.Status.Claim.APIVersion})
		default:
			going[scope.Key(res.Status.ID)] = res
		}
		detached, versions = append(detached, res.Status.Detached...), append(versions, fmt.Sprint(res.UID, res.Generation))
	}
	if len(staying) > 0 {
		return objectInside(slices.Min(staying))
	}
	slices.Sort(versions) // a refusal stands only while these objects do
	return p.attemptByClaim(ctx, "check "+kube.Digest(versions...), func(ctx context.Context) error {
		have, err := p.read(ctx, p.res.Status.ID, p.res.Status.Claim.APIVersion)
		if err != nil || !p.owns(p.res, have) { // then only the object goes, which nothing blocks
			return err
		}
		return p.checkEmpty(ctx, going, detached)
	})
}

func objectInside(name string) error {
	return kube.Waitf("InUse", "the AzureResource %s is inside it; delete that first", name)
}

// willBeDeleted reports whether an object is being deleted, or goes with an owner that will be.
func (p *pass) willBeDeleted(ctx context.Context, res *v1alpha1.AzureResource) bool {
	for seen := map[string]bool{}; res.DeletionTimestamp.IsZero(); {
		owner := p.ownerOf(ctx, res)
		if owner == nil || seen[owner.Name] || !goesWith(res, owner) {
			return false
		}
		res, seen[owner.Name] = owner, true
	}
	return true
}

// checkEmpty refuses a delete that would take along something which is not Skein's to delete.
func (p *pass) checkEmpty(ctx context.Context, going leaving, detached []v1alpha1.AzureDetached) (err error) {
	var left []string
	if scope.IsGroup(p.res.Status.ID) {
		if left, err = p.strangers(ctx, going); err != nil {
			return err
		}
	}
	for _, resource := range detached {
		if going[scope.Key(resource.ID)] != nil { // it has been adopted again
			continue
		}
		if text, err := p.account.Get(ctx, resource.ID, resource.APIVersion); err != nil {
			return err
		} else if text != nil {
			left = append(left, resource.ID)
		}
	}
	if len(left) == 0 {
		return nil
	}
	fix := "delete or move that first"
	if len(going) > 0 {
		fix += ", or if Azure made it for an AzureResource of the group, delete that object first"
	}
	return kube.Waitf("InUse", "deleting it would also delete what is not Skein's to delete, such as %s; %s", slices.Min(left), fix)
}

// strangers returns the IDs in a group that are not expected to go with the leaving objects.
// What is part of their resources is, and what Azure says that one of those manages, as a machine does its disk.
func (p *pass) strangers(ctx context.Context, going leaving) (ids []string, err error) {
	contents, err := p.account.List(ctx, p.res.Status.ID+"/resources", resourcesAPI)
	if err != nil {
		return nil, err
	}
	goes, rest := map[string]bool{}, []body.Document{}
	for _, text := range contents {
		resource, _ := body.Parse(text) // what cannot be read is in the group all the same
		if key := scope.Key(resource.Text("id")); going[key] != nil && p.owns(going[key], resource) {
			goes[key] = true
		} else {
			rest = append(rest, resource)
		}
	}
	for before := -1; before != len(rest); {
		before = len(rest)
		rest = slices.DeleteFunc(rest, func(resource body.Document) bool {
			id, manager := resource.Text("id"), resource.Text("managedBy")
			follows := slices.ContainsFunc(slices.Concat(holdersOf(id), holdersOf(manager), []string{scope.Key(manager)}), func(key string) bool { return goes[key] })
			goes[scope.Key(id)] = follows
			return follows
		})
	}
	for _, resource := range rest {
		ids = append(ids, resource.Text("id"))
	}
	return ids, nil
}
