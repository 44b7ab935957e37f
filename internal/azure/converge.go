package azure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/arm"
	"github.com/skein-project/skein/internal/azure/body"
	"github.com/skein-project/skein/internal/azure/plan"
	"github.com/skein-project/skein/internal/azure/scope"
	"github.com/skein-project/skein/internal/kube"
)

const (
	// maxLag is how many reads may miss a resource that was just written, before it is taken to be gone.
	maxLag = 5
	// maxDrift bounds status.drift.
	maxDrift = 20
)

// converge takes steps until the resource is as wished, or there is something to wait for.
func (p *pass) converge(ctx context.Context, w wish) error {
	status := &p.res.Status
	idle := status.Operation == nil
	if err := p.monitor(ctx); err != nil {
		return err
	}
	have, err := p.read(ctx, w.id, w.apiVersion)
	if err != nil {
		return err
	}
	if claim := status.Claim; claim != nil && have != nil { // so the spec's account and version work
		claim.Account, claim.APIVersion = accountName(p.res), w.apiVersion
		claim.Unproven = claim.Unproven && have.Text(ownerTagPath) != p.ownerTag()
	}
	for wrote := false; ; {
		var s plan.Snapshot
		var refusal error
		if s.Standing, refusal, err = p.standing(ctx, w, have); err != nil {
			return err
		}
		s.State, s.Write, s.Changed = stateOf(have), p.lastWrite(w, have), status.Signature != w.signature
		var drift []string
		if have != nil && !s.Changed {
			drift = body.Drift(status.Baseline, w.body, have, w.salt)
		}
		s.Drifted = len(drift) > 0

		switch step := plan.Next(s); step {
		case plan.Rest:
			if idle && !wrote {
				status.Repairs = v1alpha1.AzureRepairs{}
			}
			return p.export(ctx, w, have)
		case plan.Refuse:
			if status.Signature != "" && have.Text(ownerTagPath) != "" {
				status.CededAt = p.res.Generation
			}
			p.unclaim()
			return refusal
		case plan.Wait:
			return busy(have, status.Operation)
		case plan.Record:
			p.countRepair()
			if status.Signature = status.Operation.Signature; status.Signature == w.signature {
				status.Baseline = body.Baseline(w.body, have, w.salt)
			}
			status.Operation = nil
			// Left to the end of the pass, a conflict would lose the baseline while the outcome stood.
			if err := p.client.Status().Update(ctx, p.res); err != nil {
				return fmt.Errorf("record the write: %w", err)
			}
		case plan.Fail:
			status.Operation = nil
			return &arm.Error{Code: "ProvisioningFailed", Message: "Azure took the write, and the resource's provisioningState is " + provisioningState(have), Class: arm.Retry}
		case plan.Create, plan.Update:
			ancestor, err := p.mayWrite(ctx, w, have, drift)
			if err != nil {
				return err
			}
			if s.Drifted || s.Changed {
				status.Drift = drift[:min(len(drift), maxDrift)]
			}
			if err := p.write(ctx, w, have, ancestor); err != nil {
				return err
			}
			if wrote { // a purge or a recovery is followed by a write, but no write by a third
				return busy(have, status.Operation)
			}
			wrote = true
			if have, err = p.read(ctx, w.id, w.apiVersion); err != nil {
				return err
			}
		}
	}
}

// observe reads a resource, compares it with the body, and exports it.
func (p *pass) observe(ctx context.Context, w wish) error {
	have, err := p.read(ctx, w.id, w.apiVersion)
	switch state := stateOf(have); {
	case err != nil:
		return err
	case state == plan.Absent:
		p.res.Status.WouldRemove = nil
		return kube.Waitf("NotFound", "%s does not exist, and the policy Observe creates nothing; correct the spec, or use the policy Manage", w.id)
	case state == plan.Busy:
		return busy(have, nil)
	case state == plan.Failed:
		return kube.Waitf("ProvisioningFailed", "the resource's provisioningState is %s, and the policy Observe repairs nothing", provisioningState(have))
	}
	differences := body.Differences(w.body, have)
	p.res.Status.Drift = differences[:min(len(differences), maxDrift)]
	children, err := p.childrenApart(ctx, w.id)
	if err != nil {
		return err
	}
	put := p.forPut(w, have, children)
	_ = put.Set(ownerTagPath, p.ownerTag()) // a write has it; if the body's tags are no object, that shows as drift
	p.res.Status.WouldRemove = body.Omitted(w.resourceType, put, have)
	return p.export(ctx, w, have)
}

// read returns a resource, or nil if it does not exist. It tells the objects that take values from it of a change.
func (p *pass) read(ctx context.Context, id, apiVersion string) (body.Document, error) {
	text, err := p.account.Get(ctx, id, apiVersion)
	if err != nil || text == nil {
		return nil, err
	}
	have, err := body.Parse(text)
	if err != nil {
		return nil, &arm.Error{Code: "UnreadableReply", Message: err.Error(), Class: arm.Retry}
	}
	if stateOf(have) == plan.Settled && p.memory.noteRead(p.res.UID, text) {
		for _, user := range p.usersOf(ctx, resourceKind.Kind, p.res.Namespace, p.res.Name) {
			p.wake.Fire(user.NamespacedName)
		}
	}
	return have, nil
}

func provisioningState(have body.Document) string { return have.Text("properties.provisioningState") }

func stateOf(have body.Document) plan.State {
	if have == nil {
		return plan.Absent
	}
	return plan.StateOf(provisioningState(have))
}

func busy(have body.Document, op *v1alpha1.AzureOperation) error {
	if op != nil {
		return progressOf(op, 0)
	}
	return &underWay{reason: "Busy", message: "waiting for Azure to finish with the resource, whose provisioningState is " + provisioningState(have)}
}

// lastWrite judges the operation in status, once monitor has left it with no token.
func (p *pass) lastWrite(w wish, have body.Document) plan.Write {
	lagging := have == nil && p.memo.waits < maxLag
	switch op := p.res.Status.Operation; {
	case op == nil, op.Kind == v1alpha1.AzurePurge:
		return plan.NoWrite
	case op.Succeeded && (have != nil || lagging):
		return plan.Succeeded
	case lagging:
		return plan.Landed
	case have == nil:
		return plan.Doubtful
	case op.Kind != v1alpha1.AzureUpdate:
		return plan.Landed
	case op.Signature == w.signature && op.Before != digestOf(have, w) && len(body.Differences(w.body, have)) == 0:
		return plan.Landed
	}
	return plan.Doubtful
}

func digestOf(have body.Document, w wish) string { return kube.Digest(w.salt, string(have.JSON())) }

// write begins a create or an update, and returns nil if that has succeeded at once.
func (p *pass) write(ctx context.Context, w wish, have body.Document, ancestor *v1alpha1.AzureAncestor) error {
	op := v1alpha1.AzureOperation{Kind: v1alpha1.AzureCreate, Signature: w.signature}
	if have != nil {
		op.Kind, op.Before = v1alpha1.AzureUpdate, digestOf(have, w)
	}
	children, err := p.childrenApart(ctx, w.id)
	if err != nil {
		return err
	}
	for _, child := range children {
		if listsChild(w.body, child.Status.ID) {
			return kube.Waitf("Held", "the body lists %s, which is the AzureResource %s; remove it from the body", path.Base(child.Status.ID), nameOf(&child))
		}
	}
	put := p.forPut(w, have, children)
	send := func() (arm.Progress, error) {
		// Without the etag, a child made since the read would be deleted.
		progress, err := p.account.Put(ctx, w.id, w.apiVersion, put.JSON(), have.Text("etag"))
		if refusal, ok := errors.AsType[*arm.Error](err); !ok || !refusal.Final {
			// If the spec changes before this write is recorded, the next must still know which fields to take back.
			fields := body.Baseline(w.body, have, w.salt)
			maps.Copy(fields, p.res.Status.Baseline)
			p.res.Status.Baseline = fields
		}
		return progress, err
	}

	if have == nil && p.res.Spec.OnSoftDeleted != "" {
		switch remains, err := p.softDeleted(ctx, w); {
		case err != nil:
			return err
		case remains == "":
		case p.res.Spec.OnSoftDeleted == string(v1alpha1.AzurePurge):
			op = v1alpha1.AzureOperation{Kind: v1alpha1.AzurePurge}
			send = func() (arm.Progress, error) { return p.account.Post(ctx, remains+"/purge", w.apiVersion) }
		default: // it comes back as it was, so with no signature the wish is written next
			op = v1alpha1.AzureOperation{Kind: v1alpha1.AzureRecover}
			if err := put.Set("properties.createMode", "recover"); err != nil {
				return invalid("spec.body", err)
			}
		}
	}
	claim := &v1alpha1.AzureClaim{Account: accountName(p.res), APIVersion: w.apiVersion, Unproven: have == nil && w.tagged(), Ancestor: ancestor}
	return p.begin(ctx, claim, op, send)
}

// childrenApart returns the objects that have claimed a direct child of a resource.
func (p *pass) childrenApart(ctx context.Context, id string) ([]v1alpha1.AzureResource, error) {
	inside, err := p.find(ctx, byHolders, scope.Key(id))
	return slices.DeleteFunc(inside, func(res v1alpha1.AzureResource) bool { return holdersOf(res.Status.ID)[0] != scope.Key(id) }), err
}

// forPut returns what a write sends.
func (p *pass) forPut(w wish, have body.Document, children []v1alpha1.AzureResource) body.Document {
	var apart []string
	for _, child := range children {
		apart = append(apart, path.Base(child.Status.ID))
	}
	return body.ForPut(w.resourceType, w.body, have, p.res.Status.Baseline, apart)
}

// listsChild reports whether a parent's body has a child of its own in a list, as a network's may have a subnet.
func listsChild(parent body.Document, childID string) bool {
	for i := 0; ; i++ {
		item := fmt.Sprintf("properties.%s[%d]", path.Base(path.Dir(childID)), i)
		if parent.Text(item) == "" {
			return false
		}
		if strings.EqualFold(parent.Text(item+".name"), path.Base(childID)) {
			return true
		}
	}
}
