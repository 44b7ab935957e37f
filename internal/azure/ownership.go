package azure

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/plan"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// ownerTagPath leads to the tag that says whose a resource is. It is stored in Azure, so it must never change.
const ownerTagPath = "tags.skein-owner"

func (p *pass) ownerTag() string { return p.tagOf(p.res) }

// tagOf is an object's value of the owner tag. A tag holds 256 characters.
func (r *resources) tagOf(res *v1alpha1.AzureResource) string {
	tag := r.clusterID + "/" + nameOf(res)
	if len(tag) > 256 {
		return tag[:246] + kube.Digest(tag)
	}
	return tag
}

// owns reports whether a resource's tag bears out an object's claim to it.
func (r *resources) owns(res *v1alpha1.AzureResource, have body.Document) bool {
	tag := have.Text(ownerTagPath)
	return have != nil && (tag == r.tagOf(res) || tag == "" && !res.Status.Claim.Unproven)
}

// title returns what this object knows of who owns a resource, which is nil if it does not exist.
func (p *pass) title(have body.Document) plan.Title {
	status := &p.res.Status
	return plan.Title{
		Exists: have != nil, Tag: have.Text(ownerTagPath), Mine: p.ownerTag(),
		Claimed: status.Claim != nil && !status.Claim.Unproven, Written: status.Signature != "", Ceded: status.CededAt == p.res.Generation,
		Adopt: p.res.Spec.Adopt, AdoptFrom: strings.TrimSpace(p.res.Spec.AdoptFrom),
	}
}

// standing says whose a resource is, and if it is not this object's, why.
func (p *pass) standing(ctx context.Context, w wish, have body.Document) (standing plan.Standing, refusal, err error) {
	id := w.id
	claimants, err := p.find(ctx, byClaim, scope.Key(id))
	title := p.title(have)
	refusal = kube.Waitf("Held", "%s belongs to %.256q, as its tag skein-owner says; to take it over, give that as spec.adoptFrom", id, title.Tag)
	if title.Ceded && title.Tag == "" {
		refusal = kube.Waitf("Held", "another owner took %s over, and has let go of it; delete this object, or change its spec to have the resource again", id)
		if !w.tagged() {
			refusal = wentWithAncestor(id)
		}
	}
	for _, other := range claimants {
		// Only restored objects can both have a claim. The older keeps it.
		if other.UID != p.res.UID && (p.res.Status.Claim == nil || other.CreationTimestamp.Before(&p.res.CreationTimestamp)) {
			title.Rival, refusal = true, heldBy(id, nameOf(&other))
		}
	}
	if standing = title.Standing(); standing == plan.Unowned {
		refusal = kube.Waitf("NotOwned", "%s exists and Skein did not make it; set spec.adopt to take it over, or the policy Observe to read it", id)
	}
	return standing, refusal, err
}

func heldBy(id, object string) error {
	return kube.Waitf("Held", "%s belongs to the AzureResource %s; use another name, or the policy Observe", id, object)
}

// softDeleted returns the ID of the deleted key vault that had the wished ID, or "" if there is none.
// One of that name from another group is beyond this object's grant.
func (p *pass) softDeleted(ctx context.Context, w wish) (string, error) {
	location := strings.ToLower(strings.Join(strings.Fields(w.body.Text("location")), ""))
	if location == "" || strings.ContainsAny(location, "/.") {
		return "", kube.Waitf("Invalid", "spec.body.location: a key vault needs a region, such as westeurope")
	}
	id := fmt.Sprintf("/subscriptions/%s/providers/Microsoft.KeyVault/locations/%s/deletedVaults/%s",
		strings.TrimSpace(string(p.account.object.Spec.SubscriptionID)), location, path.Base(w.id))
	text, err := p.account.Get(ctx, id, w.apiVersion)
	if err != nil || text == nil {
		return "", err
	}
	deleted, _ := body.Parse(text) // what cannot be read has no vaultId
	title := p.title(nil)
	title.Exists, title.Tag, title.Claimed = true, deleted.Text("properties."+ownerTagPath), false
	switch name := path.Base(w.id); {
	case scope.Key(deleted.Text("properties.vaultId")) != scope.Key(w.id):
		return "", kube.Waitf("Held", "a deleted key vault of another resource group holds the name %s; purge it yourself, or use another name", name)
	case title.Standing() != plan.Ours:
		return "", kube.Waitf("Held", "the deleted key vault %s was not this object's, and its tag skein-owner is %.256q; set spec.adoptFrom to that, or spec.adopt if it is empty", name, title.Tag)
	case title.Written && p.res.Spec.OnSoftDeleted == string(v1alpha1.AzurePurge):
		return "", kube.Waitf("Held", "someone has deleted this object's own key vault %s, which Skein does not purge; set spec.onSoftDeleted to Recover, or make the object again", name)
	}
	return id, nil
}
