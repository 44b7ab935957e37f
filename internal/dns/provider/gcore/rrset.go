package gcore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

// rrset is a set as Gcore keeps it. A write leaves out the name and the type.
type rrset struct {
	Name    string  `json:"name,omitempty"`
	Type    string  `json:"type,omitempty"`
	TTL     uint32  `json:"ttl"`
	Entries []entry `json:"resource_records"`
	// Pickers choose among the entries by their Meta: by country, say, or by weight.
	Pickers []json.RawMessage `json:"pickers,omitempty"`
	// Meta holds health checks and the link to a CDN.
	Meta map[string]json.RawMessage `json:"meta,omitempty"`
}

// entry is one value, or several addresses.
type entry struct {
	Content content                    `json:"content"`
	Enabled *bool                      `json:"enabled"`
	Meta    map[string]json.RawMessage `json:"meta,omitempty"`
}

func (e entry) enabled() bool { return e.Enabled == nil || *e.Enabled }

// served returns the set without its disabled values, which may leave it none.
func (s rrset) served() provider.RecordSet {
	set := provider.RecordSet{Name: strings.ToLower(strings.TrimSuffix(s.Name, ".")), Type: s.Type, TTL: s.TTL}
	for _, e := range s.Entries {
		if e.enabled() {
			for _, c := range e.Content.split(s.Type) {
				set.Values = append(set.Values, c.value(s.Type))
			}
		}
	}
	// Two entries may hold one address, for two regions.
	slices.Sort(set.Values)
	set.Values = slices.Compact(set.Values)
	return set
}

// holding returns the body of a write after which the set serves what is wanted and has lost nothing else.
func (s rrset) holding(want provider.RecordSet) (rrset, error) {
	next := rrset{TTL: want.TTL, Pickers: s.Pickers, Meta: s.Meta}
	values, served := record.Values(want), s.served().Values
	placed := map[string]bool{}
	for _, e := range s.Entries {
		var on, off content
		for _, c := range e.Content.split(s.Type) {
			value := c.value(s.Type)
			switch wanted := slices.Contains(values, value); {
			case wanted && (e.enabled() || !slices.Contains(served, value)):
				on, placed[value] = append(on, c...), true
			case !e.enabled():
				off = append(off, c...)
			case len(s.Pickers) > 0 && len(e.Meta) > 0:
				return rrset{}, fmt.Errorf("the value %s has rules for the set's pickers, which would be lost with it; keep the value, or first remove or disable it at Gcore", value)
			}
		}
		if len(on) > 0 {
			next.Entries = append(next.Entries, entry{on, new(true), e.Meta})
		}
		if len(off) > 0 {
			next.Entries = append(next.Entries, entry{off, new(false), e.Meta})
		}
	}
	for _, value := range values {
		if !placed[value] {
			c, err := newContent(want.Type, value)
			if err != nil {
				return rrset{}, err
			}
			next.Entries = append(next.Entries, entry{Content: c, Enabled: new(true)})
		}
	}
	return next, nil
}
