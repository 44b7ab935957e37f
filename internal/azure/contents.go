package azure

import (
	"cmp"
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

// checkCanGo refuses to begin on a resource's children if it would have to stay once they had gone.
func (p *pass) checkCanGo(ctx context.Context) error {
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
		return p.checkEmpty(ctx, have, going, detached)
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
func (p *pass) checkEmpty(ctx context.Context, have body.Document, going leaving, detached []v1alpha1.AzureDetached) error {
	left, err := p.strangers(ctx, have, going)
	if err != nil {
		return err
	}
	children, err := p.undeclared(ctx, have, going)
	if err != nil {
		return err
	}
	// Each is read, since a note outlasts its resource, and a parent's list may lag.
	for _, resource := range slices.SortedFunc(slices.Values(slices.Concat(children, detached)), func(a, b v1alpha1.AzureDetached) int { return cmp.Compare(a.ID, b.ID) }) {
		if going[scope.Key(resource.ID)] != nil {
			continue
		}
		if text, err := p.account.Get(ctx, resource.ID, resource.APIVersion); err != nil {
			return err
		} else if text != nil {
			left = append(left, resource.ID)
			break
		}
	}
	if len(left) == 0 {
		return nil
	}
	fix := "delete or move that first"
	if len(going) > 0 {
		fix += ", or if Azure made it for an AzureResource inside this one, delete that object first"
	}
	return kube.Waitf("InUse", "deleting it would also delete what is not Skein's to delete, such as %s; %s", slices.Min(left), fix)
}

// undeclared returns the children, such as subnets, that the resource and the leaving ones list, and that their bodies do not declare.
func (p *pass) undeclared(ctx context.Context, have body.Document, going leaving) ([]v1alpha1.AzureDetached, error) {
	children := undeclaredBy(p.res, have)
	for _, res := range going {
		if !body.ListsChildren(res.Spec.Type) {
			continue
		}
		text, err := p.account.Get(ctx, res.Status.ID, res.Status.Claim.APIVersion)
		if err != nil && !unreadable(err) { // its own account still reads it before its own delete
			return nil, err
		}
		parent, _ := body.Parse(text) // what is no object lists nothing
		children = append(children, undeclaredBy(res, parent)...)
	}
	return children, nil
}

func undeclaredBy(res *v1alpha1.AzureResource, have body.Document) (children []v1alpha1.AzureDetached) {
	want, _ := bodyOf(res) // what is no object declares nothing
	for _, id := range body.Undeclared(want, have, res.Status.Baseline) {
		children = append(children, v1alpha1.AzureDetached{ID: id, APIVersion: res.Status.Claim.APIVersion})
	}
	return children
}

// strangers returns the IDs that the group lists inside the resource, and that are not expected to go with it or the leaving objects.
// What is part of their resources is, and what Azure says that one of those manages, as a machine does its disk, unless it has another owner's tag.
func (p *pass) strangers(ctx context.Context, have body.Document, going leaving) (ids []string, err error) {
	contents, err := p.listInside(ctx, have)
	if err != nil {
		return nil, err
	}
	goes := map[string]bool{scope.Key(p.res.Status.ID): !scope.IsGroup(p.res.Status.ID)}
	ours := map[string]bool{"": true, p.ownerTag(): true} // Azure copies tags to some of what it makes
	for _, res := range going {
		ours[p.tagOf(res)] = true
	}
	var rest []body.Document
	for _, resource := range contents {
		switch key := scope.Key(resource.Text("id")); {
		case going[key] != nil && p.owns(going[key], resource):
			goes[key] = true
		case ours[resource.Text(ownerTagPath)]:
			rest = append(rest, resource)
		default:
			ids = append(ids, resource.Text("id"))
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

// listInside returns what the group lists inside the resource. Of children it lists those with a location, such as SQL databases.
func (p *pass) listInside(ctx context.Context, have body.Document) (inside []body.Document, err error) {
	id := p.res.Status.ID
	places := append(scope.Ancestors(id), id)
	group, isGroup := slices.IndexFunc(places, scope.IsGroup), scope.IsGroup(id)
	if group < 0 || !isGroup && have.Text("location") == "" {
		return nil, nil
	}
	contents, err := p.account.List(ctx, places[group]+"/resources", resourcesAPI)
	if err != nil && (isGroup || !unreadable(err)) { // the credential's role may end at the resource
		return nil, err
	}
	for _, text := range contents {
		resource, _ := body.Parse(text) // what cannot be read is in the group all the same
		if isGroup || scope.Contains(id, resource.Text("id")) {
			inside = append(inside, resource)
		}
	}
	return inside, nil
}
