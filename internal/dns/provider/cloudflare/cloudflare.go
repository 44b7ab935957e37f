// Package cloudflare is the provider for Cloudflare DNS.
//
// Cloudflare keeps an object for each value (object.go). List gathers them into
// sets, whose remote info names them, and Apply turns changes of sets into one
// transaction on objects (batch.go).
package cloudflare

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/rest"
	"github.com/skein-project/skein/provider"
)

// The provider's variables.
const (
	envToken  = "CF_API_TOKEN"
	envZoneID = "CF_ZONE_ID"
)

// pageSize is how many objects the first page asks for.
const pageSize = 5000

var zoneIDPattern = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Provider talks to Cloudflare with one token. [New] makes one.
type Provider struct {
	client *rest.Client
	zoneID string // or "", to find zones by name
	zones  *rest.Cache[zoneInfo]
}

// New returns a provider for the token that the variables give.
func New(getenv func(string) string) (*Provider, error) { return NewWithClock(getenv, rest.RealTime{}) }

// NewWithClock is [New] for a provider that keeps a fake's time.
func NewWithClock(getenv func(string) string, clock rest.Clock) (*Provider, error) {
	client, err := rest.New(rest.Service{
		Name:          "Cloudflare",
		Endpoint:      "https://api.cloudflare.com/client/v4",
		TokenVariable: envToken,
		Scheme:        "Bearer",
		Calls:         []provider.Rate{{Calls: ownCalls, Per: ratePeriod}},
		Explain:       explain,
		Pause:         pause,
	}, getenv, clock)
	if err != nil {
		return nil, err
	}
	p := &Provider{client: client, zoneID: strings.ToLower(strings.TrimSpace(getenv(envZoneID)))}
	if p.zoneID != "" && !zoneIDPattern.MatchString(p.zoneID) {
		return nil, fmt.Errorf("%s is not 32 hexadecimal digits; copy it from the zone's overview page, or leave it out", envZoneID)
	}
	p.zones = rest.NewCache(clock, p.findZone)
	return p, nil
}

// Limits are those of the zone's plan. If that is not known, they are ones that every plan allows.
func (p *Provider) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	info, err := p.zones.Get(ctx, zone)
	if err != nil {
		return provider.Limits{}, err
	}
	limits := provider.Limits{
		MaxChanges: 200,
		Writes:     []provider.Rate{{Calls: ownCalls / 2, Per: ratePeriod}},
		MinTTL:     60,
		MaxTTL:     86400,
		Properties: []string{propertyProxied, propertyComment, propertyTags},
	}
	switch info.Plan.LegacyID {
	case "free":
		limits.MaxRecords = 200
		if info.CreatedOn.Before(time.Date(2024, time.September, 1, 0, 0, 0, 0, time.UTC)) {
			limits.MaxRecords = 1000
		}
	case "pro", "business":
		limits.MaxChanges, limits.MaxRecords = 3500, 3500
	case "enterprise":
		limits.MaxChanges, limits.MinTTL = 3500, 30
	}
	limits.MaxBatchValues = limits.MaxChanges // a value, old or new, is at most one operation
	return limits, nil
}

// List reads every object of the zone.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	info, err := p.zones.Get(ctx, zone)
	if err != nil {
		return nil, err
	}
	var number, size int
	objects, err := rest.ReadPages(func(o object) string { return o.ID }, func(have int) (page rest.Page[object], err error) {
		// There is no offset to ask for, but pages overlap if each is one shorter than the last.
		if number, size = number+1, size-1; have == 0 {
			number, size = 1, pageSize
		}
		var reply struct {
			Success bool     `json:"success"`
			Result  []object `json:"result"`
			Info    struct {
				PerPage    int `json:"per_page"`
				TotalCount int `json:"total_count"`
			} `json:"result_info"`
		}
		query := url.Values{"page": {strconv.Itoa(number)}, "per_page": {strconv.Itoa(size)}}
		if _, err := p.client.Get(ctx, rest.Path{"zones", info.ID, "dns_records"}, query, &reply); err != nil {
			return page, err
		}
		if size = reply.Info.PerPage; !reply.Success || size == 0 {
			return page, p.client.Garbled()
		}
		return rest.Page[object]{Items: reply.Result, Offset: (number - 1) * size, Total: reply.Info.TotalCount}, nil
	})
	if status := rest.Status(err); status/100 == 4 && status != http.StatusUnauthorized {
		p.zones.Forget(zone) // it may have been made anew, with another ID
		return nil, fmt.Errorf("%w; check that the token in %s has the permission DNS Edit for %s", err, envToken, zone)
	} else if err != nil {
		return nil, err
	}
	// This is the only check of the ID that a token which may not read the zone allows.
	for _, o := range objects {
		if !strings.HasSuffix("."+strings.ToLower(o.Name), "."+zone) {
			return nil, wrongZone(zone)
		}
	}
	return gather(objects), nil
}

// Apply makes the changes in one transaction.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	info, err := p.zones.Get(ctx, zone)
	if err != nil {
		return err
	}
	var b batch
	for _, change := range changes {
		if err := b.add(change); err != nil {
			return err
		}
	}
	var reply struct {
		Success bool `json:"success"`
		Result  struct {
			Posts []object `json:"posts"`
		} `json:"result"`
	}
	if len(b.Deletes)+len(b.Patches)+len(b.Posts) > 0 {
		if err := p.client.Write(ctx, http.MethodPost, rest.Path{"zones", info.ID, "dns_records", "batch"}, b, &reply); err != nil {
			return batchError(zone, err)
		}
		if !reply.Success || len(reply.Result.Posts) != len(b.Posts) {
			return p.client.Garbled()
		}
	}
	for i, made := range reply.Result.Posts {
		// Cloudflare takes a name outside the zone as relative to it.
		if !strings.EqualFold(made.Name, b.Posts[i].Name) {
			return wrongZone(zone)
		}
		b.Posts[i].ID = made.ID
	}
	b.stage()
	return nil
}
