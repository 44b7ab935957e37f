// Package desec is the provider for deSEC.
//
// Its sets are Skein's, and one request changes any number of them atomically.
// What is scarce is requests: quota.go shares out an account's day.
package desec

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/skein-project/skein/internal/dns/provider/rest"
	"github.com/skein-project/skein/provider"
)

const envToken = "DESEC_TOKEN"

// Provider talks to deSEC with one token. [New] makes one.
type Provider struct {
	client *rest.Client
	minTTL *rest.Cache[uint32]
	quota  quota
}

// rrset is a set, named relative to its zone.
type rrset struct {
	Subname string   `json:"subname"`
	Type    string   `json:"type"`
	TTL     uint32   `json:"ttl,omitempty"`
	Records []string `json:"records"`
}

// New returns a provider for the token that the variables give.
func New(getenv func(string) string) (*Provider, error) { return NewWithClock(getenv, rest.RealTime{}) }

// NewWithClock is [New] for a provider that keeps a fake's time.
func NewWithClock(getenv func(string) string, clock rest.Clock) (*Provider, error) {
	client, err := rest.New(rest.Service{
		Name:          "deSEC",
		Endpoint:      "https://desec.io/api/v1",
		TokenVariable: envToken,
		Scheme:        "Token",
		Calls:         callRates,
		Reads:         readRates,
		Explain:       explain,
	}, getenv, clock)
	if err != nil {
		return nil, err
	}
	p := &Provider{client: client, quota: quota{pages: map[string]int{}}}
	p.minTTL = rest.NewCache(clock, p.fetchMinTTL)
	return p, nil
}

// Limits has the zone's least TTL, and rates that suit the size that the zones last had.
func (p *Provider) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	minTTL, err := p.minTTL.Get(ctx, zone)
	if err != nil {
		return provider.Limits{}, err
	}
	interval, writes := p.quota.share(zone)
	return provider.Limits{
		// deSEC states no bound on a batch. These keep one to a size that should not time out.
		MaxChanges:    2500,
		MaxBatchBytes: 1 << 20,
		Writes:        writes,
		ListInterval:  interval,
		MinTTL:        minTTL,
		MaxTTL:        86400,
		MaxValues:     4091,
	}, nil
}

func (p *Provider) fetchMinTTL(ctx context.Context, zone string) (uint32, error) {
	var domain struct {
		MinimumTTL *uint32 `json:"minimum_ttl"`
	}
	if _, err := p.client.Get(ctx, rest.Path{"domains", zone, ""}, nil, &domain); err != nil {
		return 0, zoneError(zone, err)
	}
	if domain.MinimumTTL == nil {
		return 0, p.client.Garbled()
	}
	return max(*domain.MinimumTTL, 1), nil
}

// List follows the cursor to the last page. A cursor keeps its place while the zone changes.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	var sets []provider.RecordSet
	visited := map[string]bool{}
	for cursor, more := "", true; more; {
		if visited[cursor] {
			return nil, p.client.Garbled()
		}
		visited[cursor] = true
		var page []rrset
		header, err := p.client.Get(ctx, rrsetsPath(zone), url.Values{"cursor": {cursor}}, &page)
		if err != nil {
			return nil, zoneError(zone, err)
		}
		if page == nil {
			return nil, p.client.Garbled()
		}
		for _, set := range page {
			sets = append(sets, provider.RecordSet{Name: strings.TrimPrefix(set.Subname+"."+zone, "."), Type: set.Type, TTL: set.TTL, Values: set.Records})
		}
		cursor, more = nextCursor(header)
	}
	p.quota.listed(zone, len(visited))
	return sets, nil
}

var nextLink = regexp.MustCompile(`(?i)<[^>?]*\??([^>]*)>[^<]*;\s*rel="?next\b`)

// nextCursor takes only the cursor from the link to the next page, so the token
// goes to no other host. It is "", that of the first page, if the link has none.
func nextCursor(header http.Header) (cursor string, more bool) {
	match := nextLink.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
	if match == nil {
		return "", false
	}
	query, _ := url.ParseQuery(match[1]) // it returns what it could read
	return query.Get("cursor"), true
}

// Apply sends the changes as one bulk request, in which a set with no values is a delete.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	bulk := make([]rrset, len(changes))
	for i, change := range changes {
		set := change.Set()
		subname, ok := strings.CutSuffix("."+set.Name, "."+zone)
		if !ok {
			why := fmt.Sprintf("%s is not in the zone %s", set.Name, zone)
			change.StageRejection(why)
			return fmt.Errorf("%w: %s", provider.ErrRejected, why)
		}
		bulk[i] = rrset{Subname: strings.TrimPrefix(subname, "."), Type: set.Type, Records: []string{}}
		if change.New != nil {
			bulk[i].TTL, bulk[i].Records = set.TTL, append(bulk[i].Records, set.Values...)
		}
	}
	if len(bulk) == 0 {
		return nil
	}
	return bulkError(zone, changes, p.client.Write(ctx, http.MethodPatch, rrsetsPath(zone), bulk, nil))
}

// rrsetsPath ends in a slash, as all of deSEC's paths do.
func rrsetsPath(zone string) rest.Path { return rest.Path{"domains", zone, "rrsets", ""} }
