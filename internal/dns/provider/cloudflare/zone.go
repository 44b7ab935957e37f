package cloudflare

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skein-project/skein/internal/dns/provider/rest"
)

// zoneInfo is what Cloudflare says of a zone. It is only an ID if the token may not read more.
type zoneInfo struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Status    string    `json:"status"`
	CreatedOn time.Time `json:"created_on"`
	Plan      struct {
		LegacyID string `json:"legacy_id"`
	} `json:"plan"`
}

func (p *Provider) findZone(ctx context.Context, zone string) (zoneInfo, error) {
	if p.zoneID == "" {
		return p.zoneByName(ctx, zone)
	}
	var reply struct {
		Result zoneInfo `json:"result"`
	}
	_, err := p.client.Get(ctx, rest.Path{"zones", p.zoneID}, nil, &reply)
	switch status := rest.Status(err); {
	case status == http.StatusForbidden:
		return zoneInfo{ID: p.zoneID}, nil
	case status == http.StatusBadRequest, status == http.StatusNotFound:
		return zoneInfo{}, fmt.Errorf("%w; check %s and %s", err, envZoneID, envToken)
	case err != nil:
		return zoneInfo{}, err
	case reply.Result.ID != p.zoneID:
		return zoneInfo{}, p.client.Garbled()
	case !strings.EqualFold(reply.Result.Name, zone):
		return zoneInfo{}, wrongZone(zone)
	}
	return reply.Result, nil
}

func (p *Provider) zoneByName(ctx context.Context, zone string) (zoneInfo, error) {
	var reply struct {
		Result []zoneInfo `json:"result"`
	}
	const fix = "give the token in " + envToken + " the permission Zone Read for it, or set " + envZoneID
	_, err := p.client.Get(ctx, rest.Path{"zones"}, url.Values{"name": {zone}}, &reply)
	if status := rest.Status(err); status == http.StatusForbidden || status == http.StatusBadRequest {
		return zoneInfo{}, fmt.Errorf("find the zone %s: %w; %s", zone, err, fix)
	} else if err != nil {
		return zoneInfo{}, err
	}
	found := slices.DeleteFunc(reply.Result, func(z zoneInfo) bool { return !strings.EqualFold(z.Name, zone) })
	if len(found) == 0 {
		return zoneInfo{}, fmt.Errorf("the zone %s was not found at Cloudflare; create it, %s", zone, fix)
	}
	if len(found) > 1 { // as while it moves between accounts
		found = slices.DeleteFunc(found, func(z zoneInfo) bool { return z.Status != "active" })
	}
	if len(found) != 1 {
		return zoneInfo{}, fmt.Errorf("several Cloudflare accounts have a zone %s; choose one with %s", zone, envZoneID)
	}
	return found[0], nil
}

func wrongZone(zone string) error {
	return fmt.Errorf("%s is the ID of another zone than %s; correct it, or leave it out to find each zone by its name", envZoneID, zone)
}
