// Package gcore is the provider for Gcore (G-Core) Managed DNS.
//
// Gcore writes one set a request. A set there may have more than Skein can
// express: pickers, health checks and disabled values. An update reads the set
// and writes all of that back (rrset.go).
package gcore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/skein-project/skein/internal/dns/provider/rest"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// The provider's variables.
const (
	envToken  = "GCORE_API_TOKEN"
	envMinTTL = "GCORE_MIN_TTL"
)

const pageSize = 1000

// Provider talks to Gcore with one token. [New] makes one.
type Provider struct {
	client *rest.Client
	minTTL uint32
}

// New returns a provider for the token that the variables give.
func New(getenv func(string) string) (*Provider, error) { return NewWithClock(getenv, rest.RealTime{}) }

// NewWithClock is [New] for a provider that keeps a fake's time.
func NewWithClock(getenv func(string) string, clock rest.Clock) (*Provider, error) {
	client, err := rest.New(rest.Service{
		Name:          "Gcore",
		Endpoint:      "https://api.gcore.com/dns/v2",
		TokenVariable: envToken,
		Scheme:        "APIKey",
		Explain:       explain,
	}, getenv, clock)
	if err != nil {
		return nil, err
	}
	minTTL, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(getenv(envMinTTL)), "120"), 10, 31)
	if err != nil || minTTL == 0 {
		return nil, fmt.Errorf("%s is not a number of seconds; write 120 for the Free plan, 30 for Pro or 1 for Enterprise", envMinTTL)
	}
	return &Provider{client: client, minTTL: uint32(minTTL)}, nil
}

// Limits states no rate, since Gcore publishes none. The engine waits when it is throttled.
func (p *Provider) Limits(_ context.Context, zone string) (provider.Limits, error) {
	types := []string{"A", "AAAA", "CAA", "CNAME", "HTTPS", "MX", "NS", "SRV", "SVCB", "TXT"}
	if strings.HasSuffix(zone, ".in-addr.arpa") || strings.HasSuffix(zone, ".ip6.arpa") {
		types = append(types, "PTR")
	}
	return provider.Limits{MaxChanges: 1, Conditional: true, MinTTL: p.minTTL, Types: types}, nil
}

// List returns every set, with the values that are enabled.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	listed, err := rest.ReadPages(func(s rrset) string { return s.Name + " " + s.Type }, func(have int) (rest.Page[rrset], error) {
		var reply struct {
			RRSets []rrset `json:"rrsets"`
			Total  *int    `json:"total_amount"`
		}
		offset := max(have-1, 0)
		query := url.Values{"limit": {strconv.Itoa(pageSize)}, "offset": {strconv.Itoa(offset)}}
		if _, err := p.client.Get(ctx, rest.Path{"zones", zone, "rrsets"}, query, &reply); err != nil {
			return rest.Page[rrset]{}, err
		}
		if reply.Total == nil {
			return rest.Page[rrset]{}, p.client.Garbled()
		}
		return rest.Page[rrset]{Items: reply.RRSets, Offset: offset, Total: *reply.Total}, nil
	})
	if rest.Status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("the account of %s has no zone %s; create it at Gcore, or correct spec.zones", envToken, zone)
	} else if err != nil {
		return nil, withRights(err)
	}
	sets := make([]provider.RecordSet, len(listed))
	for i, set := range listed {
		sets[i] = set.served()
	}
	return sets, nil
}

// Apply makes one change.
func (p *Provider) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	if len(changes) == 0 {
		return nil
	}
	if len(changes) > 1 {
		return fmt.Errorf("%w: Gcore takes one change at a time", provider.ErrRejected)
	}
	change := changes[0]
	path := rest.Path{"zones", zone, change.Set().Name, change.Set().Type}
	var err error
	if change.Old == nil {
		err = p.create(ctx, path, *change.New)
	} else {
		err = p.replace(ctx, path, *change.Old, change.New)
	}
	switch {
	case rest.Status(err) == http.StatusNotFound:
		return fmt.Errorf("%w: %w", provider.ErrConflict, err)
	case refusesContent(err):
		return fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	return withRights(err)
}

func (p *Provider) create(ctx context.Context, path rest.Path, want provider.RecordSet) error {
	body, err := rrset{}.holding(want)
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	refusal := p.client.Write(ctx, http.MethodPost, path, body, nil)
	if !refusesContent(refusal) {
		return refusal
	}
	// Gcore does not document how it says that the set exists, so look.
	switch _, err := p.client.Get(ctx, path, nil, new(rrset)); {
	case err == nil:
		return fmt.Errorf("%w: %s %s exists", provider.ErrConflict, want.Type, want.Name)
	case rest.Status(err) == http.StatusNotFound, refusesContent(err):
		return refusal
	default:
		return err
	}
}

// replace deletes the set if want is nil. That reads it first too, since a change of type must not cost a name its geo rules.
func (p *Provider) replace(ctx context.Context, path rest.Path, old provider.RecordSet, want *provider.RecordSet) error {
	var have rrset
	if _, err := p.client.Get(ctx, path, nil, &have); err != nil {
		return err
	}
	if !record.Matches(have.served(), old) {
		return fmt.Errorf("%w: %s %s is not as it was listed", provider.ErrConflict, old.Type, old.Name)
	}
	body, err := have.holding(*cmp.Or(want, new(provider.RecordSet)))
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	if want == nil {
		return p.client.Write(ctx, http.MethodDelete, path, nil, nil)
	}
	return p.client.Write(ctx, http.MethodPut, path, body, nil)
}

func refusesContent(err error) bool {
	refusal, ok := errors.AsType[*rest.Refusal](err)
	return ok && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusConflict ||
		refusal.Status == http.StatusRequestEntityTooLarge || refusal.Status == http.StatusUnprocessableEntity)
}

func withRights(err error) error {
	if rest.Status(err) == http.StatusForbidden {
		return fmt.Errorf("%w; give the token in %s a role that may change DNS", err, envToken)
	}
	return err
}

func explain(body []byte) string {
	var reply struct{ Error, Message string }
	if json.Unmarshal(body, &reply) != nil {
		return ""
	}
	return cmp.Or(reply.Error, reply.Message)
}
