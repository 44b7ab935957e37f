package route53

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/skein-project/skein/provider"
)

// Every field of a set but its name, type, ID, TTL and values is a property.
const (
	propEvaluateHealth = "EvaluateTargetHealth"
	propHealthCheck    = "HealthCheckID"
	propTrafficPolicy  = "TrafficPolicyInstanceID" // read so that adopting such a set fails

	propWeight         = "Weight"
	propRegion         = "Region"
	propFailover       = "Failover"
	propMultiValue     = "MultiValueAnswer"
	propContinent      = "GeoContinentCode"
	propCountry        = "GeoCountryCode"
	propSubdivision    = "GeoSubdivisionCode"
	propNearRegion     = "ProximityRegion"
	propNearLocalZone  = "ProximityLocalZoneGroup"
	propNearLatitude   = "ProximityLatitude"
	propNearLongitude  = "ProximityLongitude"
	propNearBias       = "ProximityBias"
	propCidrCollection = "CidrCollectionID"
	propCidrLocation   = "CidrLocationName"
)

// routingProperties choose among the sets of one name and type.
var routingProperties = []string{
	propWeight, propRegion, propFailover, propMultiValue, propContinent, propCountry, propSubdivision,
	propNearRegion, propNearLocalZone, propNearLatitude, propNearLongitude, propNearBias, propCidrCollection, propCidrLocation,
}

func propertyNames() []string {
	return slices.Concat([]string{provider.PropertyAlias, provider.PropertyAliasZone, propEvaluateHealth, propHealthCheck, propTrafficPolicy}, routingProperties)
}

// decode is the inverse of encode.
func decode(in types.ResourceRecordSet) provider.RecordSet {
	set := provider.RecordSet{
		Name:  decodeName(aws.ToString(in.Name)),
		Type:  string(in.Type),
		SetID: aws.ToString(in.SetIdentifier),
		TTL:   uint32(aws.ToInt64(in.TTL)),
	}
	for _, record := range in.ResourceRecords {
		set.Values = append(set.Values, toDecimal(aws.ToString(record.Value)))
	}
	put := func(name string, value *string) {
		if aws.ToString(value) != "" {
			if set.Properties == nil {
				set.Properties = map[string]string{}
			}
			set.Properties[name] = *value
		}
	}
	if alias := in.AliasTarget; alias != nil {
		set.TTL, set.Values = 0, []string{decodeName(aws.ToString(alias.DNSName)) + "."}
		put(provider.PropertyAliasZone, alias.HostedZoneId)
		if alias.EvaluateTargetHealth {
			put(propEvaluateHealth, new("true"))
		}
	}
	put(propHealthCheck, in.HealthCheckId)
	put(propTrafficPolicy, in.TrafficPolicyInstanceId)
	put(propRegion, new(string(in.Region)))
	put(propFailover, new(string(in.Failover)))
	if in.Weight != nil {
		put(propWeight, new(fmt.Sprint(*in.Weight)))
	}
	if aws.ToBool(in.MultiValueAnswer) {
		put(propMultiValue, new("true"))
	}
	if geo := in.GeoLocation; geo != nil {
		put(propContinent, geo.ContinentCode)
		put(propCountry, geo.CountryCode)
		put(propSubdivision, geo.SubdivisionCode)
	}
	if near := in.GeoProximityLocation; near != nil {
		put(propNearRegion, near.AWSRegion)
		put(propNearLocalZone, near.LocalZoneGroup)
		if near.Coordinates != nil {
			put(propNearLatitude, near.Coordinates.Latitude)
			put(propNearLongitude, near.Coordinates.Longitude)
		}
		if near.Bias != nil {
			put(propNearBias, new(fmt.Sprint(*near.Bias)))
		}
	}
	if cidr := in.CidrRoutingConfig; cidr != nil {
		put(propCidrCollection, cidr.CollectionId)
		put(propCidrLocation, cidr.LocationName)
	}
	return set
}

// encode returns a set as Route 53 takes it.
func encode(set provider.RecordSet) (types.ResourceRecordSet, error) {
	r := reader{properties: set.Properties}
	out := types.ResourceRecordSet{
		Name:                    encodeName(set.Name),
		Type:                    types.RRType(set.Type),
		HealthCheckId:           r.text(propHealthCheck),
		TrafficPolicyInstanceId: r.text(propTrafficPolicy),
		Weight:                  r.number(propWeight, 0, 255),
		Region:                  types.ResourceRecordSetRegion(strings.ToLower(aws.ToString(r.text(propRegion)))),
		Failover:                types.ResourceRecordSetFailover(aws.ToString(r.code(propFailover))),
	}
	if set.SetID != "" {
		out.SetIdentifier = &set.SetID
	}
	if r.flag(propMultiValue) {
		out.MultiValueAnswer = new(true)
	}
	if r.has(propContinent, propCountry, propSubdivision) {
		out.GeoLocation = &types.GeoLocation{ContinentCode: r.code(propContinent), CountryCode: r.code(propCountry), SubdivisionCode: r.code(propSubdivision)}
	}
	if r.has(propNearRegion, propNearLocalZone, propNearLatitude, propNearLongitude, propNearBias) {
		near := &types.GeoProximityLocation{AWSRegion: r.text(propNearRegion), LocalZoneGroup: r.text(propNearLocalZone)}
		if bias := r.number(propNearBias, -99, 99); bias != nil {
			near.Bias = new(int32(*bias))
		}
		if latitude, longitude := r.pair(propNearLatitude, propNearLongitude); latitude != nil {
			near.Coordinates = &types.Coordinates{Latitude: latitude, Longitude: longitude}
		}
		out.GeoProximityLocation = near
	}
	if collection, location := r.pair(propCidrCollection, propCidrLocation); collection != nil {
		out.CidrRoutingConfig = &types.CidrRoutingConfig{CollectionId: collection, LocationName: location}
	}

	if zone := r.text(provider.PropertyAliasZone); zone != nil {
		if len(set.Values) != 1 {
			return out, fmt.Errorf("an alias has one target, and there are %d; keep one", len(set.Values))
		}
		out.AliasTarget = &types.AliasTarget{HostedZoneId: new(bareID(*zone)), DNSName: encodeName(set.Values[0]), EvaluateTargetHealth: r.flag(propEvaluateHealth)}
		return out, r.err
	}
	out.TTL = new(int64(set.TTL))
	for _, value := range set.Values {
		if _, err := netip.ParseAddr(value); err != nil && (set.Type == "A" || set.Type == "AAAA") {
			return out, cmp.Or(r.err, fmt.Errorf("%q is not an address; for an alias, set the property %s", value, provider.PropertyAlias))
		}
		out.ResourceRecords = append(out.ResourceRecords, types.ResourceRecord{Value: new(toOctal(value))})
	}
	return out, r.err
}

// reader parses properties and keeps the first error. An empty property is an absent one.
type reader struct {
	properties map[string]string
	err        error
}

func (r *reader) text(name string) *string {
	if value := strings.TrimSpace(r.properties[name]); value != "" {
		return &value
	}
	return nil
}

func (r *reader) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.text(name) != nil })
}

func (r *reader) code(name string) *string {
	if !r.has(name) {
		return nil
	}
	return new(strings.ToUpper(*r.text(name)))
}

func (r *reader) flag(name string) bool {
	value := aws.ToString(r.code(name))
	if value != "" && value != "TRUE" && value != "FALSE" {
		r.err = cmp.Or(r.err, fmt.Errorf("the property %s is %q; set it to true or false", name, r.properties[name]))
	}
	return value == "TRUE"
}

func (r *reader) number(name string, least, most int64) *int64 {
	if !r.has(name) {
		return nil
	}
	n, err := strconv.ParseInt(*r.text(name), 10, 64)
	if err != nil || n < least || n > most {
		r.err = cmp.Or(r.err, fmt.Errorf("the property %s is %q; set it to a number from %d to %d", name, r.properties[name], least, most))
	}
	return &n
}

func (r *reader) pair(first, second string) (*string, *string) {
	if r.has(first) != r.has(second) {
		r.err = cmp.Or(r.err, fmt.Errorf("set both of the properties %s and %s, or neither", first, second))
	}
	return r.text(first), r.text(second)
}
