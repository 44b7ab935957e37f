package route53

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
)

type hostedZone struct{ id, name, kind string }

func newHostedZone(z types.HostedZone) hostedZone {
	zone := hostedZone{id: bareID(aws.ToString(z.Id)), name: decodeName(aws.ToString(z.Name)), kind: "public"}
	if z.Config != nil && z.Config.PrivateZone {
		zone.kind = "private"
	}
	return zone
}

// bareID drops the prefix that the API, and so the AWS CLI, puts before a zone's ID.
func bareID(id string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(id)), "/"), "HOSTEDZONE/")
}

// zoneID returns the ID of the one hosted zone that has the name and fits the variables.
func (p *Provider) zoneID(ctx context.Context, name string) (string, error) {
	if id, ok := p.found.Load(name); ok {
		return id.(string), nil
	}
	find := p.zonesNamed
	if len(p.zoneIDs) > 0 {
		find = p.zonesGiven
	}
	zones, err := find(ctx, name)
	if err != nil {
		return "", err
	}
	fit := slices.DeleteFunc(slices.Clone(zones), func(z hostedZone) bool {
		return z.name != name || p.zoneType != "" && z.kind != p.zoneType
	})
	switch {
	case len(fit) == 1:
		p.found.Store(name, fit[0].id)
		return fit[0].id, nil
	case len(fit) > 1:
		return "", fmt.Errorf("several hosted zones fit: %s; choose one with %s, or with %s=public or private", describe(fit), envZoneID, envZoneType)
	case len(zones) == 0:
		return "", fmt.Errorf("the AWS account has no hosted zone %s; create it, or correct spec.zones", name)
	}
	return "", fmt.Errorf("found %s, but no %s; correct spec.zones, %s or %s", describe(zones), strings.TrimSpace(p.zoneType+" zone "+name), envZoneID, envZoneType)
}

func describe(zones []hostedZone) string {
	var words []string
	for _, z := range zones {
		words = append(words, fmt.Sprintf("%s (%s, %s)", z.id, z.name, z.kind))
	}
	return strings.Join(words, " and ")
}

func (p *Provider) zonesGiven(ctx context.Context, _ string) ([]hostedZone, error) {
	var zones []hostedZone
	for _, id := range p.zoneIDs {
		out, err := p.client.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: &id})
		switch {
		case errorCode(err) == "NoSuchHostedZone":
			return nil, fmt.Errorf("the AWS account has no hosted zone with the ID %s; correct %s", id, envZoneID)
		case err != nil:
			return nil, explain("GetHostedZone", err)
		case out.HostedZone == nil:
			return nil, errIncomplete
		}
		zones = append(zones, newHostedZone(*out.HostedZone))
	}
	return zones, nil
}

func (p *Provider) zonesNamed(ctx context.Context, name string) ([]hostedZone, error) {
	var zones []hostedZone
	// The name is where the sorted list starts, not a filter.
	in := &route53.ListHostedZonesByNameInput{DNSName: encodeName(name)}
	for {
		page, err := p.client.ListHostedZonesByName(ctx, in)
		if err != nil {
			return nil, explain("ListHostedZonesByName", err)
		}
		for _, listed := range page.HostedZones {
			if zone := newHostedZone(listed); zone.name == name {
				zones = append(zones, zone)
			}
		}
		if !page.IsTruncated || decodeName(aws.ToString(page.NextDNSName)) != name {
			return zones, nil
		}
		in.HostedZoneId = page.NextHostedZoneId
	}
}
