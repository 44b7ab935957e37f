// Package route53 is the provider for Amazon Route 53. A batch is one atomic
// call, in which a set is replaced by deleting it exactly as it was listed and
// creating it anew: Route 53 refuses the delete if anyone has changed the set.
// That works because sets.go converts in both directions without loss.
package route53

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"golang.org/x/time/rate"

	"github.com/skein-project/skein/provider"
)

// pageSize is the most sets that Route 53 lists at once.
const pageSize = 300

// Provider talks to one AWS account. [New] makes one.
type Provider struct {
	client   *route53.Client
	zoneIDs  []string // if any, the only hosted zones to use
	zoneType string   // "public", "private" or ""

	found  sync.Map // from a zone's name to its ID
	pages  *rate.Limiter
	budget budget
}

// Limits are Route 53's defaults. Writes keep to half of the account's request rate.
func (*Provider) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{
		MaxChanges:     1000,
		MaxBatchValues: 1000,
		MaxBatchBytes:  32000,
		Writes:         []provider.Rate{{Calls: 5, Per: time.Second}},
		Conditional:    true,
		MaxTTL:         math.MaxInt32,
		MaxValues:      400,
		MaxSets:        10000,
		Properties:     propertyNames(),
		SetIDs:         true,
	}, nil
}

// List reads the zone page by page.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	id, err := p.zoneID(ctx, zone)
	if err != nil {
		return nil, err
	}
	var sets []provider.RecordSet
	info := remoteInfo(id)
	in := &route53.ListResourceRecordSetsInput{HostedZoneId: &id, MaxItems: aws.Int32(pageSize)}
	for {
		page, err := p.client.ListResourceRecordSets(ctx, in)
		if err != nil {
			return nil, p.zoneError(zone, "ListResourceRecordSets", err)
		}
		// The SDK reads an empty reply as a last page. A real page always states its MaxItems.
		if page.MaxItems == nil || page.IsTruncated && page.NextRecordName == nil {
			return nil, errIncomplete
		}
		for _, listed := range page.ResourceRecordSets {
			set := decode(listed)
			set.RemoteInfo = info
			sets = append(sets, set)
		}
		if !page.IsTruncated {
			return sets, nil
		}
		in.StartRecordName, in.StartRecordType, in.StartRecordIdentifier = page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier
		if err := p.pages.Wait(ctx); err != nil {
			return nil, err
		}
	}
}

// Apply sends the changes as one batch, once.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	batch, err := newBatch(changes)
	if err != nil || len(batch) == 0 {
		return err
	}
	id, err := p.zoneID(ctx, zone)
	if err != nil {
		return err
	}
	if wait := p.budget.wait(len(batch), time.Now()); wait > 0 {
		return &provider.ThrottledError{RetryAfter: wait}
	}
	in := &route53.ChangeResourceRecordSetsInput{HostedZoneId: &id, ChangeBatch: &types.ChangeBatch{Changes: batch}}
	out, err := p.client.ChangeResourceRecordSets(ctx, in, func(o *route53.Options) { o.Retryer = aws.NopRetryer{} })
	if err != nil {
		return p.writeError(zone, changes, len(batch), err)
	}
	if out.ChangeInfo == nil {
		return errIncomplete
	}
	p.budget.spend(len(batch), time.Now())
	info := remoteInfo(id)
	for _, change := range changes {
		if change.New != nil {
			change.StageRemoteInfo(info)
		}
	}
	return nil
}

func newBatch(changes []provider.Change) ([]types.Change, error) {
	var batch []types.Change
	add := func(action types.ChangeAction, set *provider.RecordSet) error {
		if set == nil {
			return nil
		}
		encoded, err := encode(*set)
		batch = append(batch, types.Change{Action: action, ResourceRecordSet: &encoded})
		return err
	}
	for _, change := range changes {
		if err := errors.Join(add(types.ChangeActionDelete, change.Old), add(types.ChangeActionCreate, change.New)); err != nil {
			change.StageRejection(err.Error())
			return nil, fmt.Errorf("%w: %w", provider.ErrRejected, err)
		}
	}
	return batch, nil
}

func remoteInfo(zoneID string) map[string]string { return map[string]string{"hostedZoneID": zoneID} }
