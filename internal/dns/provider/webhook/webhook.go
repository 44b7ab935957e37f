// Package webhook is the provider for any of external-dns's webhook providers.
//
// Their protocol has no zones, no conditional or atomic write, and no way to
// blame one record. apply.go builds those from listings; read it first.
// endpoint.go converts records, filter.go is the domain filter, and client.go is HTTP.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

const (
	// EnvText says how the webhook wants TXT values: quoted, the default, or bare.
	EnvText = "SKEIN_WEBHOOK_TXT"

	defaultEndpoint = "http://localhost:8888"
)

// Provider talks to one webhook. [New] makes one.
type Provider struct {
	client *client
	codec  codec
	filter atomic.Pointer[filter] // as last negotiated
}

// New returns a provider for the webhook that the variables name, or for the one beside it in its pod.
func New(getenv func(string) string) (*Provider, error) {
	base, err := url.Parse(cmp.Or(strings.TrimSpace(getenv(provider.EnvEndpoint)), defaultEndpoint))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%s is not a URL; write it like %s", provider.EnvEndpoint, defaultEndpoint)
	}
	text := strings.ToLower(strings.TrimSpace(getenv(EnvText)))
	if text != "" && text != "quoted" && text != "bare" {
		return nil, fmt.Errorf("%s is neither quoted nor bare; set it to one of those", EnvText)
	}
	return &Provider{client: newClient(base), codec: codec{bareText: text == "bare"}}, nil
}

// Limits negotiates anew, which costs the DNS service nothing. The protocol has no
// bound on a batch; this one keeps down what a failure has to take back.
func (p *Provider) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	p.filter.Store(nil)
	if _, err := p.negotiate(ctx, zone); err != nil {
		return provider.Limits{}, err
	}
	return provider.Limits{MaxChanges: 1000, Conditional: true, OptionalTTL: true, SetIDs: true, Properties: []string{provider.AnyProperty}}, nil
}

// negotiate returns the webhook's domain filter, if that admits a zone. Any other zone would be listed as empty.
func (p *Provider) negotiate(ctx context.Context, zone string) (*filter, error) {
	f := p.filter.Load()
	if f == nil {
		f = new(filter)
		if err := p.client.call(ctx, http.MethodGet, "/", nil, f); err != nil {
			return nil, err
		}
		p.filter.Store(f)
	}
	if !f.admits("marker" + markerSuffix(zone)) {
		return nil, fmt.Errorf("the webhook's domain filter leaves out the zone %s, or its names below _skein; add the whole zone to the filter, or correct spec.zones", zone)
	}
	return f, nil
}

func markerSuffix(zone string) string { return "." + record.MarkerLabel + "." + zone }

// List returns the sets in a zone, of all that the webhook has.
func (p *Provider) List(ctx context.Context, zone string) ([]provider.RecordSet, error) {
	listed, err := p.read(ctx, zone)
	if err != nil {
		return nil, err
	}
	sets := make([]provider.RecordSet, 0, len(listed))
	for _, endpoints := range listed {
		sets = append(sets, p.codec.set(merge(endpoints)))
	}
	return sets, nil
}

// listing holds a zone's endpoints as the webhook gave them. Some give one for each value of a set.
type listing map[plan.Key][]endpoint

func (p *Provider) read(ctx context.Context, zone string) (listing, error) {
	if _, err := p.negotiate(ctx, zone); err != nil {
		return nil, err
	}
	var endpoints []endpoint
	if err := p.client.call(ctx, http.MethodGet, "/records", nil, &endpoints); err != nil {
		return nil, err
	}
	listed := listing{}
	for _, e := range endpoints {
		if key := e.key(); record.Within(key.Name, zone) {
			listed[key] = append(listed[key], e)
		}
	}
	return listed, nil
}

// Normalize returns a set as the webhook adjusts it.
func (p *Provider) Normalize(ctx context.Context, zone string, set provider.RecordSet) (provider.RecordSet, error) {
	f, err := p.negotiate(ctx, zone)
	if err != nil {
		return provider.RecordSet{}, err
	}
	if !f.admits(set.Name) {
		return provider.RecordSet{}, fmt.Errorf("%w: the webhook's domain filter leaves out %s; widen the filter", provider.ErrRejected, set.Name)
	}
	adjusted, err := p.adjust(ctx, []endpoint{p.codec.endpoint(set)})
	if err != nil {
		return provider.RecordSet{}, err
	}
	same := slices.DeleteFunc(slices.Clone(adjusted), func(e endpoint) bool { return e.key() != plan.KeyOf(set) })
	switch {
	case len(same) > 0:
		return p.codec.set(merge(same)), nil
	case len(adjusted) > 0:
		return provider.RecordSet{}, fmt.Errorf("%w: the webhook would keep this record as %s; write it that way", provider.ErrRejected, adjusted[0].key())
	}
	return provider.RecordSet{}, fmt.Errorf("%w: the webhook does not support this record; its log may say why", provider.ErrRejected)
}

// adjust has the webhook put endpoints in its own form. If it fails for these and works for none, they are at fault.
func (p *Provider) adjust(ctx context.Context, endpoints []endpoint) (adjusted []endpoint, err error) {
	const path = "/adjustendpoints"
	err = p.client.call(ctx, http.MethodPost, path, endpoints, &adjusted)
	if _, doubtful := errors.AsType[*refusal](err); doubtful && p.client.call(ctx, http.MethodPost, path, []endpoint{}, nil) == nil {
		return nil, fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	return adjusted, err
}
