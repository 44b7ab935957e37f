// Package azuredns is the provider for Azure DNS and Azure Private DNS. Neither
// has a batch, so a change is one PUT or DELETE, made conditional by the etag
// that its set was listed or last written with. The two services differ in
// their paths, limits and spelling, which service.go holds.
package azuredns

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/skein-project/skein/provider"
)

// The keys of a set's remote info.
const (
	infoID   = "recordID"
	infoEtag = "etag"
)

// Provider talks to the public or the private zones of one resource group. [New] makes one.
type Provider struct {
	service
	pipeline runtime.Pipeline
	zonesURL string
	onlyZone string // if it is not ""
}

// Limits are the service's defaults.
func (p *Provider) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{
		MaxChanges:  1,
		Writes:      []provider.Rate{{Calls: p.writesPerMinute, Per: time.Minute}},
		Conditional: true,
		MinTTL:      1,
		MaxTTL:      math.MaxInt32,
		MaxValues:   20,
		MaxSets:     p.maxSets,
		Types:       p.types,
		Properties:  []string{propMetadata, propTarget, propAutoRegistered},
	}, nil
}

// List reads the zone page by page.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	var sets []provider.RecordSet
	query := url.Values{"api-version": {p.version}, "$top": {p.pageSize}}.Encode()
	// A large zone has more pages than may be read in a minute. To give up midway would be to start again for ever.
	patience := 5 * time.Second
	for seen := map[string]bool{}; !seen[query]; patience = 90 * time.Second {
		seen[query] = true
		var page struct {
			Value    []recordSet `json:"value"`
			NextLink string      `json:"nextLink"`
		}
		retries := policy.RetryOptions{MaxRetries: 3, RetryDelay: 100 * time.Millisecond, MaxRetryDelay: patience}
		req, err := p.request(policy.WithRetryOptions(ctx, retries), http.MethodGet, zone, p.listPath+"?"+query)
		if err == nil {
			err = p.send(req, zone, &page)
		}
		if err != nil {
			return nil, err
		}
		next, err := url.Parse(page.NextLink)
		if err != nil || page.Value == nil {
			break
		}
		for _, listed := range page.Value {
			sets = append(sets, listed.decode(zone))
		}
		if page.NextLink == "" {
			return sets, nil
		}
		query = next.RawQuery // and not its host or path, so that the token goes nowhere else
	}
	return nil, errIncomplete
}

// Apply makes one change.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	if len(changes) != 1 {
		return fmt.Errorf("%w: Azure takes one change at a time", provider.ErrRejected)
	}
	change := changes[0]
	set := change.Set()
	name, ok := relativeName(set.Name, zone)
	if !ok {
		return fmt.Errorf("%w: %s is not in the zone %s", provider.ErrRejected, set.Name, zone)
	}
	method := http.MethodPut
	if change.New == nil {
		method = http.MethodDelete
	}
	req, err := p.request(ctx, method, zone, url.PathEscape(set.Type)+"/"+url.PathEscape(name)+"?api-version="+p.version)
	if err != nil {
		return err
	}
	switch old := change.Old; {
	case old == nil:
		req.Raw().Header.Set("If-None-Match", "*")
	case old.Properties[propAutoRegistered] != "":
		return fmt.Errorf("%w: %w", provider.ErrRejected, errAutoRegistered)
	case old.RemoteInfo[infoEtag] == "":
		return fmt.Errorf("%w: the set's etag is not known", provider.ErrConflict)
	default:
		req.Raw().Header.Set("If-Match", old.RemoteInfo[infoEtag])
	}
	if change.New == nil {
		return p.send(req, zone, nil)
	}
	props, err := encode(*set)
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	if err := runtime.MarshalAsJSON(req, p.body(props)); err != nil {
		return err
	}
	var written recordSet
	if err := p.send(req, zone, &written); err != nil {
		return err
	}
	if written.Etag == "" {
		return errIncomplete
	}
	change.StageRemoteInfo(written.remoteInfo())
	return nil
}

func relativeName(name, zone string) (string, bool) {
	if name == zone {
		return "@", true
	}
	return strings.CutSuffix(name, "."+zone)
}

// request addresses something below a zone.
func (p *Provider) request(ctx context.Context, method, zone, below string) (*policy.Request, error) {
	if p.onlyZone != "" && p.onlyZone != zone {
		return nil, fmt.Errorf("%s is %s, not %s; correct it or spec.zones, or leave it out to serve several zones", envZoneName, p.onlyZone, zone)
	}
	return runtime.NewRequest(ctx, method, p.zonesURL+"/"+url.PathEscape(zone)+"/"+below)
}

// send decodes a successful answer into reply, unless that is nil.
func (p *Provider) send(req *policy.Request, zone string, reply any) error {
	resp, err := p.pipeline.Do(req)
	if err != nil {
		if refused, ok := errors.AsType[tokenError](err); ok {
			return refused
		}
		return fmt.Errorf("cannot reach %s: %w", req.Raw().URL.Host, rootCause(err))
	}
	defer resp.Body.Close()
	if !runtime.HasStatusCode(resp, http.StatusOK, http.StatusCreated, http.StatusNoContent) {
		return p.explain(resp, zone)
	}
	if reply != nil && runtime.UnmarshalAsJSON(resp, reply) != nil {
		return errIncomplete
	}
	return nil
}
