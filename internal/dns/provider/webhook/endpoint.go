package webhook

import (
	"maps"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/provider"
)

// endpoint is external-dns's record set.
type endpoint struct {
	DNSName          string            `json:"dnsName"`
	RecordType       string            `json:"recordType"`
	SetIdentifier    string            `json:"setIdentifier,omitempty"`
	RecordTTL        uint32            `json:"recordTTL,omitempty"`
	Targets          []string          `json:"targets"`
	Labels           map[string]string `json:"labels,omitempty"`
	ProviderSpecific []property        `json:"providerSpecific,omitempty"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (e endpoint) key() plan.Key {
	return plan.Key{Name: dnsname.Canonical(e.DNSName), Type: strings.ToUpper(e.RecordType), SetID: e.SetIdentifier}
}

// merge returns the first of a set's endpoints, with the targets of all.
func merge(endpoints []endpoint) endpoint {
	merged := endpoints[0]
	for _, e := range endpoints[1:] {
		merged.Targets = slices.Concat(merged.Targets, e.Targets)
	}
	return merged
}

// codec converts between sets and endpoints.
type codec struct {
	// bareText is for a webhook that would serve the quotes around a TXT value as part of it.
	bareText bool
}

// endpoint spells a set as external-dns would: host names have no final dot, except in an SRV record.
func (c codec) endpoint(set provider.RecordSet) endpoint {
	e := endpoint{DNSName: set.Name, RecordType: set.Type, SetIdentifier: set.SetID, RecordTTL: set.TTL}
	for _, value := range set.Values {
		switch set.Type {
		case "A", "AAAA", "CNAME", "MX", "NS", "PTR": // an alias's address is a host name
			if !strings.HasSuffix(value, " .") {
				value = strings.TrimSuffix(value, ".")
			}
		case "TXT":
			if text, err := provider.UnquoteText(value); err == nil && c.bareText {
				value = text
			}
		}
		e.Targets = append(e.Targets, value)
	}
	for _, name := range slices.Sorted(maps.Keys(set.Properties)) {
		e.ProviderSpecific = append(e.ProviderSpecific, property{name, set.Properties[name]})
	}
	return e
}

func (c codec) set(e endpoint) provider.RecordSet {
	key := e.key()
	set := provider.RecordSet{Name: key.Name, Type: key.Type, SetID: key.SetID, TTL: e.RecordTTL}
	for _, p := range e.ProviderSpecific {
		if set.Properties == nil {
			set.Properties = map[string]string{}
		}
		set.Properties[p.Name] = p.Value
	}
	for _, value := range e.Targets {
		if set.Type == "TXT" && (c.bareText || !isQuoted(value)) { // many take quotes and list none
			value = provider.QuoteText(value)
		}
		set.Values = append(set.Values, value)
	}
	set.Values = slices.Compact(record.Values(set))
	return set
}

func isQuoted(value string) bool {
	_, err := provider.UnquoteText(value)
	return err == nil && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`)
}

// values returns the canonical, sorted values of a set's endpoints.
func (c codec) values(endpoints []endpoint) []string {
	if len(endpoints) == 0 {
		return nil
	}
	return c.set(merge(endpoints)).Values
}

// holds reports whether a set's endpoints have its values. A service may have moved the TTL since it was written.
func (c codec) holds(endpoints []endpoint, set provider.RecordSet) bool {
	return slices.Equal(c.values(endpoints), record.Values(set))
}

// same reports whether two states of a set are alike in all that the engine compares.
func (c codec) same(a, b []endpoint) bool {
	if len(a) == 0 || len(b) == 0 {
		return len(a) == len(b)
	}
	return record.Matches(c.set(merge(a)), c.set(merge(b)))
}
