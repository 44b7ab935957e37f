package azure

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch

// wish is what an object asks of Azure, with all that it refers to filled in.
type wish struct {
	id, resourceType, apiVersion string
	body                         body.Document
	// salt is in every digest of the body. It has the UIDs of the body's Secrets, so that a reader of the status cannot test guesses.
	salt      string
	signature string
}

// tagged reports whether a write says whose the resource is.
func (w wish) tagged() bool { return w.body.Text(ownerTagPath) != "" }

func invalid(field string, err error) error { return kube.Waitf("Invalid", "%s: %v", field, err) }

// gather finds the account, and makes and checks the wish.
func (p *pass) gather(ctx context.Context) (w wish, err error) {
	spec, status := &p.res.Spec, &p.res.Status
	if p.account, err = p.accounts.get(ctx, accountName(p.res)); err != nil {
		return w, err
	}
	w = wish{resourceType: strings.TrimSpace(spec.Type), apiVersion: strings.TrimSpace(spec.APIVersion), salt: string(p.res.UID)}
	ownerID, err := p.ownerID(ctx)
	if err != nil {
		return w, err
	}
	name := cmp.Or(strings.TrimSpace(spec.AzureName), p.res.Name)
	if w.id, err = scope.Resolve(strings.TrimSpace(string(p.account.object.Spec.SubscriptionID)), w.resourceType, name, ownerID); err != nil {
		return w, invalid("spec", err)
	}
	if status.Claim != nil && scope.Key(status.ID) != scope.Key(w.id) {
		return w, kube.Waitf("Invalid", "this object holds %s, and its spec now means %s; Azure moves nothing, so change the spec back, or delete the object and make another", status.ID, w.id)
	}
	if err := p.account.allows(p.res.Namespace, w.id, nil); err != nil {
		return w, err
	}
	if status.Claim == nil {
		status.ID = w.id
	}
	if err := p.fillBody(ctx, &w); err != nil {
		return w, err
	}
	w.signature = kube.Digest(w.salt, scope.Key(w.id), w.apiVersion, string(w.body.JSON()))
	return w, p.account.allows(p.res.Namespace, w.id, body.IDs(w.body))
}

func (p *pass) ownerID(ctx context.Context) (string, error) {
	switch owner := p.res.Spec.Owner; {
	case owner == nil:
		return "", nil
	case owner.Name == "":
		return strings.TrimSpace(owner.ARMID), nil
	}
	// An owner is not deleted in Azure while anything inside it has a claim, so managing that cannot race with the delete.
	if owner := p.leavingOwner(ctx); owner != nil && (p.res.Status.Claim != nil || p.res.Spec.Policy == v1alpha1.AzureObserve) {
		return owner.Status.ID, nil
	}
	owner, err := p.other(ctx, ownerName(p.res), "WaitingForOwner")
	if err != nil {
		return "", err
	}
	return owner.Status.ID, nil
}

// usable reports whether others may build on a resource. One that has been written stays so through its updates and its errors.
func usable(res *v1alpha1.AzureResource) bool {
	return res.DeletionTimestamp.IsZero() && res.Status.ID != "" && (kube.NotReady(res) == "" || res.Status.Claim != nil && res.Status.Signature != "")
}

// other returns an AzureResource of the namespace, once it is usable.
func (p *pass) other(ctx context.Context, name, reason string) (*v1alpha1.AzureResource, error) {
	other := &v1alpha1.AzureResource{}
	switch err := p.client.Get(ctx, client.ObjectKey{Namespace: p.res.Namespace, Name: name}, other, client.UnsafeDisableDeepCopy); {
	case name == p.res.Name:
		return nil, kube.Waitf("Invalid", "the object refers to itself; name another AzureResource")
	case apierrors.IsNotFound(err):
		return nil, kube.Waitf(reason, "there is no AzureResource %s in this namespace; create it, or correct the name", name)
	case err != nil:
		return nil, fmt.Errorf("read AzureResource %s: %w", name, err)
	case !usable(other):
		return nil, kube.Waitf(reason, "AzureResource %s is not ready; its own status says why", name)
	}
	return other, nil
}

func bodyOf(res *v1alpha1.AzureResource) (body.Document, error) {
	if res.Spec.Body == nil {
		return body.Document{}, nil
	}
	return body.Parse(res.Spec.Body.Raw)
}

func (p *pass) fillBody(ctx context.Context, w *wish) (err error) {
	if w.body, err = bodyOf(p.res); err != nil {
		return invalid("spec.body", err)
	}
	for i, from := range p.res.Spec.ValuesFrom {
		if from.SecretKeyRef != nil && strings.HasSuffix(strings.ToLower(string(from.Path)), "].name") {
			return kube.Waitf("Invalid", "spec.valuesFrom[%d]: the names of list items show in status, so one cannot come from a Secret; use a ConfigMap", i)
		}
		value, err := p.value(ctx, from, w)
		if err != nil {
			return err
		}
		if err := w.body.Set(string(from.Path), value); err != nil {
			return invalid(fmt.Sprintf("spec.valuesFrom[%d].path", i), err)
		}
	}
	// ARM gives tags to the types that have a location.
	if hasTags := w.body.Text("location") != "" || w.body.Text("tags") != ""; hasTags && p.res.Spec.Policy != v1alpha1.AzureObserve {
		if err := w.body.Set(ownerTagPath, p.ownerTag()); err != nil {
			return invalid("spec.body.tags", err)
		}
	}
	return nil
}

// value returns one of valuesFrom: text, or any JSON from another resource.
func (p *pass) value(ctx context.Context, from v1alpha1.AzureValue, w *wish) (any, error) {
	switch {
	case from.ConfigMapKeyRef != nil:
		return p.values.ConfigMapKey(ctx, p.res.Namespace, *from.ConfigMapKeyRef)
	case from.SecretKeyRef != nil:
		value, uid, err := p.values.SecretKey(ctx, p.res.Namespace, *from.SecretKeyRef)
		w.salt, p.secrets = w.salt+string(uid), append(p.secrets, value)
		return value, err
	}
	const reason = "WaitingForValue"
	source, err := p.other(ctx, from.ResourceRef.Name, reason)
	if err != nil {
		return nil, err
	}
	path := string(cmp.Or(from.ResourceRef.Path, "id"))
	if path == "id" {
		return source.Status.ID, nil
	}
	have, err := p.outputsOf(ctx, source)
	if err != nil {
		return nil, &kube.Waiting{Reason: reason, Message: fmt.Sprintf("cannot read AzureResource %s: %v", source.Name, err), Retry: p.paced(time.Minute)}
	}
	value, found, err := have.Get(path)
	if err != nil {
		return nil, invalid("spec.valuesFrom", err)
	} else if !found {
		return nil, kube.Waitf(reason, "Azure has no %s for AzureResource %s; if it never will, correct resourceRef.path", path, source.Name)
	}
	return value, nil
}

// outputsOf returns another object's resource as it was last read. Only after a restart does that take a call.
func (p *pass) outputsOf(ctx context.Context, source *v1alpha1.AzureResource) (body.Document, error) {
	text := p.memory.lastRead(source.UID)
	if text == nil {
		acc, err := p.accounts.get(ctx, accountName(source))
		if err == nil {
			err = acc.allows(source.Namespace, source.Status.ID, nil)
		}
		if err == nil {
			text, err = acc.Get(ctx, source.Status.ID, strings.TrimSpace(source.Spec.APIVersion))
		}
		if err != nil {
			return nil, err
		}
		p.memory.noteRead(source.UID, text)
	}
	return body.Parse(text)
}
