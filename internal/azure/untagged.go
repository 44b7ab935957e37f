package azure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/arm"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/plan"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// maxRepairs is how often in a row a field is put back, where no tag says that the resource is this cluster's.
const maxRepairs = 3

// mayWrite refuses a write to a resource with no tags that is, or seems to be, another cluster's.
// It returns what the claim must record, which for a resource with tags is nothing.
func (p *pass) mayWrite(ctx context.Context, w wish, have body.Document, drift []string) (*v1alpha1.AzureAncestor, error) {
	if w.tagged() || have.Text(ownerTagPath) != "" {
		return nil, nil
	}
	status := &p.res.Status
	again := slices.IndexFunc(drift, func(field string) bool { return slices.Contains(status.Drift, field) })
	if again < 0 || status.Repairs.Generation != p.res.Generation {
		status.Repairs = v1alpha1.AzureRepairs{}
	}
	switch lineage, ancestor, err := p.lineage(ctx, w.apiVersion, have); {
	case err != nil:
		return nil, err
	case lineage.Held() && lineage.Claimed:
		status.CededAt = p.res.Generation
		p.unclaim()
		return nil, wentWithAncestor(w.id)
	case lineage.Held():
		return nil, kube.Waitf("Held", "%s has no tags, and is inside a resource of another cluster, whose tag skein-owner is %.256q; to adopt it all the same, give that as spec.adoptFrom", w.id, lineage.Tag)
	case p.givesWay(lineage):
		if err := p.export(ctx, w, have); err != nil {
			return nil, err
		}
		return nil, kube.Waitf("Contested", "%s was changed back after each of %d repairs, so Skein has stopped; another cluster or tool may manage the resource. "+
			"Delete this object or set the policy Observe to leave it to that, or stop that and change the spec to resume", drift[again], maxRepairs)
	default:
		return ancestor, nil
	}
}

// givesWay reports whether a resource has been changed back so often that it is taken to be another's.
func (p *pass) givesWay(lineage plan.Lineage) bool {
	return p.res.Status.Repairs.Count >= maxRepairs && !lineage.AtHome()
}

func wentWithAncestor(id string) error {
	return kube.Waitf("Held", "%s has no tags, and another cluster has taken over what holds it; delete this object, which leaves it in Azure, "+
		"or to have it again, set spec.adopt and give that resource's tag skein-owner as spec.adoptFrom", id)
}

// countRepair counts a write that has succeeded, if it only put back what the last one wrote.
func (p *pass) countRepair() {
	status := &p.res.Status
	if op := status.Operation; status.Claim.Ancestor != nil && op.Kind == v1alpha1.AzureUpdate && op.Signature == status.Signature {
		status.Repairs = v1alpha1.AzureRepairs{Count: status.Repairs.Count + 1, Generation: p.res.Generation}
	}
}

// lineage reads whose cluster a resource with no tags is in. It costs a GET for each ancestor, so it is only for a write or a delete.
func (p *pass) lineage(ctx context.Context, apiVersion string, have body.Document) (plan.Lineage, *v1alpha1.AzureAncestor, error) {
	claim, owner := p.res.Status.Claim, p.ownerOf(ctx, p.res)
	var ancestor v1alpha1.AzureAncestor
	recorded := claim != nil && claim.Ancestor != nil
	if recorded {
		ancestor = *claim.Ancestor
	}
	if owner != nil && scope.Contains(owner.Status.ID, p.res.Status.ID) {
		ancestor.APIVersion = strings.TrimSpace(owner.Spec.APIVersion)
	}
	id, tag, err := p.nearestTag(ctx, apiVersion, ancestor.APIVersion)
	lineage := plan.Lineage{Tag: tag, Before: ancestor.Tag, Mine: p.ownerTag(), Exists: have != nil, Claimed: claim != nil, AdoptFrom: strings.TrimSpace(p.res.Spec.AdoptFrom)}
	if !recorded { // a claim with no record keeps its resource, unless the owner's object shows that the parent was this cluster's
		lineage.Before = tag
		if owner != nil && scope.Key(owner.Status.ID) == scope.Key(id) && (owner.Status.Claim != nil || owner.Status.CededAt != 0) {
			lineage.Before = p.tagOf(owner)
		}
	}
	ancestor.Tag = cmp.Or(tag, ancestor.Tag) // a tag that is gone for a while has not changed
	return lineage, &ancestor, err
}

// nearestTag returns the nearest ancestor that has an owner tag. Those of the resource's own provider are read
// in its API version, and those that it extends in extendedVersion. One that can never be read is passed over.
func (p *pass) nearestTag(ctx context.Context, apiVersion, extendedVersion string) (id, tag string, err error) {
	for _, id := range scope.Ancestors(p.res.Status.ID) {
		version := extendedVersion
		if scope.IsGroup(id) {
			version = resourcesAPI
		} else if scope.Provider(id) == scope.Provider(p.res.Status.ID) {
			version = apiVersion
		}
		if version == "" {
			continue
		}
		text, err := p.account.Get(ctx, id, version)
		if unreadable(err) {
			continue
		} else if err != nil || text == nil {
			return "", "", err
		}
		ancestor, _ := body.Parse(text) // what is no object has no tag
		if tag := ancestor.Text(ownerTagPath); tag != "" {
			return id, tag, nil
		}
	}
	return "", "", nil
}

// unreadable reports whether a read failed for good: the credential's role may end at the child, and a parent may lack the child's API version.
func unreadable(err error) bool {
	refusal, ok := errors.AsType[*arm.Error](err)
	return ok && refusal.Final && (refusal.Class != arm.Retry || refusal.Code == "AuthorizationFailed" || refusal.Code == "NoRegisteredProviderFound")
}
