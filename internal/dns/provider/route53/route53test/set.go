package route53test

import (
	"cmp"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"
)

type set struct {
	Name, Type    string
	SetIdentifier string   `xml:",omitempty"`
	TTL           *int64   `xml:",omitempty"`
	Records       *records `xml:"ResourceRecords"`
	AliasTarget   *alias
	HealthCheck   string `xml:"HealthCheckId,omitempty"`
	TrafficPolicy string `xml:"TrafficPolicyInstanceId,omitempty"`

	Weight           *int
	Region, Failover *string
	MultiValueAnswer *bool
	GeoLocation      *struct{ ContinentCode, CountryCode, SubdivisionCode *string }
	Proximity        *struct {
		AWSRegion, LocalZoneGroup *string
		Coordinates               *struct{ Latitude, Longitude string }
		Bias                      *int
	} `xml:"GeoProximityLocation"`
	CidrRoutingConfig *struct {
		Collection   string `xml:"CollectionId"`
		LocationName string
	}
}

type records struct {
	Values []record `xml:"ResourceRecord"`
}

type record struct{ Value string }

type alias struct {
	Zone                 string `xml:"HostedZoneId"`
	DNSName              string
	EvaluateTargetHealth bool
}

// setKey sorts as a listing does: by the name with its labels reversed.
type setKey struct{ name, recordType, id string }

func (s set) key() setKey { return setKey{reversed(s.Name), s.Type, s.SetIdentifier} }

func (k setKey) compare(o setKey) int {
	return cmp.Or(cmp.Compare(k.name, o.name), cmp.Compare(k.recordType, o.recordType), cmp.Compare(k.id, o.id))
}

func reversed(name string) string {
	labels := strings.Split(strings.TrimSuffix(name, "."), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

var unusual = regexp.MustCompile(`\\[0-7]{3}|[^a-z0-9_.-]`)

// canonicalName is in lower case, ends in a dot, and has every unusual character in octal.
func canonicalName(name string) string {
	return unusual.ReplaceAllStringFunc(strings.ToLower(strings.TrimSuffix(name, ".")), func(c string) string {
		if c[0] == '\\' && len(c) == 4 {
			return c
		}
		return fmt.Sprintf(`\%03o`, c[0])
	}) + "."
}

func (s set) canonical() set {
	s.Name = canonicalName(s.Name)
	if s.AliasTarget != nil {
		s.AliasTarget.DNSName = canonicalName(s.AliasTarget.DNSName)
	}
	return s
}

func (s set) values() []record {
	if s.Records == nil {
		return nil
	}
	return s.Records.Values
}

// equal compares every field, and the values as text in any order.
func (s set) equal(o set) bool {
	sorted := func(s set) set {
		s.Records = &records{slices.SortedFunc(slices.Values(s.values()), func(a, b record) int { return cmp.Compare(a.Value, b.Value) })}
		return s
	}
	return reflect.DeepEqual(sorted(s), sorted(o))
}

// policies names the routing policies that the set has.
func (s set) policies() (names []string) {
	for name, has := range map[string]bool{
		"Weight": s.Weight != nil, "Region": s.Region != nil, "Failover": s.Failover != nil, "MultiValueAnswer": s.MultiValueAnswer != nil,
		"GeoLocation": s.GeoLocation != nil, "GeoProximityLocation": s.Proximity != nil, "CidrRoutingConfig": s.CidrRoutingConfig != nil,
	} {
		if has {
			names = append(names, name)
		}
	}
	return names
}

// malformed returns the message of an InvalidInput error, or "".
func (s set) malformed() string {
	switch n := len(s.policies()); {
	case (s.AliasTarget != nil) == (s.TTL != nil), (s.TTL != nil) != (len(s.values()) > 0):
		return "Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords], or TrafficPolicyInstanceId]"
	case n > 1, (n == 1) != (s.SetIdentifier != ""):
		return "Invalid request: Expected a SetIdentifier and exactly one of [Weight, Region, Failover, GeoLocation, MultiValueAnswer, GeoProximityLocation, or CidrRoutingConfig]"
	case s.TTL != nil && (*s.TTL < 0 || *s.TTL >= 1<<31), s.Weight != nil && (*s.Weight < 0 || *s.Weight > 255):
		return "Invalid XML ; a number is out of range"
	case slices.ContainsFunc(s.values(), func(r record) bool { return len(r.Value) > 4000 }):
		return "Invalid XML ; a value is longer than 4000 characters"
	}
	return ""
}

var (
	textPattern   = regexp.MustCompile(`^"(?:[ !#-\[\]-~]|\\[0-3][0-7]{2}|\\\D){0,255}"`)
	octalsPattern = regexp.MustCompile(`\\[0-7]{3}`)
)

// validValue reports whether a value is one of a type, with its escapes in octal.
func validValue(recordType, value string) bool {
	switch recordType {
	case "A", "AAAA":
		addr, err := netip.ParseAddr(value)
		return err == nil && addr.Is4() == (recordType == "A")
	case "TXT":
		for first := textPattern.FindString(value); first != ""; first = textPattern.FindString(value) {
			if value = strings.TrimPrefix(value[len(first):], " "); value == "" {
				return true
			}
		}
		return false
	}
	value = octalsPattern.ReplaceAllStringFunc(value, func(escape string) string {
		n, _ := strconv.ParseUint(escape[1:], 8, 16) // the pattern has only octal digits
		return fmt.Sprintf(`\%03d`, n)
	})
	_, err := dns.NewRR(". 0 IN " + recordType + " " + value)
	return err == nil
}
