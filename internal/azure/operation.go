package azure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/azure/arm"
	"github.com/skein-project/skein/internal/azure/scope"
)

// begin saves a claim and an operation, and then sends the request. It returns nil if that has succeeded at once.
// The save is conditional, so a pass over a stale object sends nothing.
func (p *pass) begin(ctx context.Context, claim *v1alpha1.AzureClaim, op v1alpha1.AzureOperation, send func() (arm.Progress, error)) error {
	status := &p.res.Status
	if rival := p.memory.claim(scope.Key(status.ID), p.res); rival != nil {
		return heldBy(status.ID, nameOf(rival))
	}
	claimed, earlier := status.Claim != nil, status.Operation
	undo := func() {
		if status.Operation = earlier; !claimed {
			p.unclaim()
		}
	}
	status.Claim, status.Operation = claim, &op
	if err := p.client.Status().Update(ctx, p.res); err != nil {
		undo()
		return fmt.Errorf("save the operation: %w", err)
	}

	saved := p.res.DeepCopy()
	progress, err := send()
	if refusal, ok := errors.AsType[*arm.Error](err); ok && refusal.Final {
		undo()
	} else if err == nil {
		status.Operation.Token, status.Operation.Succeeded = progress.Token, progress.Token == ""
		status.Claim.Unproven = status.Claim.Unproven && op.Kind == v1alpha1.AzurePurge
	}
	if err := p.saveOutcome(ctx, saved); err != nil {
		return err
	}
	if errors.Is(err, arm.ErrLost) || err == nil && progress.Token != "" {
		return progressOf(&op, progress.RetryAfter)
	}
	return err
}

// saveOutcome saves how a request ended, even if the object has been edited since it was sent.
func (p *pass) saveOutcome(ctx context.Context, saved *v1alpha1.AzureResource) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second) // a shutdown must not lose the token
	defer cancel()
	latest := p.res.DeepCopy()
	if err := p.client.Status().Patch(ctx, latest, client.MergeFrom(saved)); err != nil {
		return fmt.Errorf("save the operation's outcome: %w", err)
	}
	if latest.Generation == p.res.Generation {
		p.res.ObjectMeta, p.res.Status.Detached = latest.ObjectMeta, latest.Status.Detached
	}
	return nil
}

// monitor polls the operation once. It returns nil if there is none, or it has succeeded or can be followed no further.
func (p *pass) monitor(ctx context.Context) error {
	op := p.res.Status.Operation
	if op == nil || op.Token == "" {
		return nil
	}
	progress, err := p.account.Poll(ctx, op.Token)
	refusal, refused := errors.AsType[*arm.Error](err)
	switch {
	case errors.Is(err, arm.ErrLost):
		op.Token = ""
	case refused && refusal.Final:
		p.res.Status.Operation = nil
		return err
	case err != nil:
		return err
	case progress.Token != "":
		op.Token = progress.Token
		return progressOf(op, progress.RetryAfter)
	default:
		op.Token, op.Succeeded, p.memo.waits = "", true, 0
	}
	return nil
}

func progressOf(op *v1alpha1.AzureOperation, after time.Duration) error {
	switch op.Kind {
	case v1alpha1.AzureDelete:
		return &underWay{"Deleting", "Azure is deleting the resource", after}
	case v1alpha1.AzureUpdate:
		return &underWay{"Updating", "Azure is updating the resource", after}
	case v1alpha1.AzurePurge:
		return &underWay{"Creating", "Azure is purging the deleted key vault of this name", after}
	}
	return &underWay{"Creating", "Azure is creating the resource", after}
}

// unclaim gives up the resource, and all that status knows of it.
func (p *pass) unclaim() {
	status := &p.res.Status
	status.Claim, status.Operation, status.Signature, status.Baseline = nil, nil, "", nil
	status.Repairs = v1alpha1.AzureRepairs{}
	p.memory.release(scope.Key(status.ID), p.res.UID)
}
