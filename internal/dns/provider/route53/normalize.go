package route53

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/skein-project/skein/provider"
)

// Normalize finds an alias's hosted zone, and returns the set as Route 53 will list it.
func (p *Provider) Normalize(ctx context.Context, zone string, set provider.RecordSet) (provider.RecordSet, error) {
	r := reader{properties: set.Properties}
	if r.flag(provider.PropertyAlias) && !r.has(provider.PropertyAliasZone) && len(set.Values) > 0 {
		id, err := p.aliasZone(ctx, zone, decodeName(set.Values[0]))
		if err != nil {
			return provider.RecordSet{}, err
		}
		set.Properties = maps.Clone(set.Properties)
		set.Properties[provider.PropertyAliasZone] = id
	}
	encoded, err := encode(set)
	normal := decode(encoded)
	if err = cmp.Or(r.err, err); err == nil {
		err = check(normal)
	}
	if err != nil {
		return provider.RecordSet{}, fmt.Errorf("%w: %w", provider.ErrRejected, err)
	}
	return normal, nil
}

// check refuses what Route 53 would, in the terms of a DNSRecord and without spoiling a batch.
func check(set provider.RecordSet) error {
	r := reader{properties: set.Properties}
	switch routed := r.has(routingProperties...); {
	case r.has(propTrafficPolicy):
		return errors.New("a traffic policy manages this set; delete the policy's record in Route 53 first")
	case r.has(provider.PropertyAliasZone) && set.Type != "A" && set.Type != "AAAA":
		return fmt.Errorf("an alias cannot be of type %s; set spec.recordType to A or AAAA", set.Type)
	case routed && set.SetID == "":
		return fmt.Errorf("a routing property such as %s needs spec.setIdentifier; set it", propWeight)
	case !routed && set.SetID != "":
		return fmt.Errorf("spec.setIdentifier needs a routing property; set one, such as %s", propWeight)
	}
	return nil
}

// aliasZone returns the ID of the hosted zone that a target is in.
func (p *Provider) aliasZone(ctx context.Context, zone, target string) (string, error) {
	if id := serviceZone(target); id != "" {
		return id, nil
	}
	if target == zone || strings.HasSuffix(target, "."+zone) {
		return p.zoneID(ctx, zone)
	}
	return "", fmt.Errorf("%w: the hosted zone of %s is not known; set the property %s, or use a CNAME", provider.ErrRejected, target, provider.PropertyAliasZone)
}
