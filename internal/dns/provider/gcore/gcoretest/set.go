package gcoretest

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
)

// Set is a record set, as the API shows it. A PUT replaces all of it.
type Set struct {
	Name    string           `json:"name"`
	Type    string           `json:"type"`
	TTL     int              `json:"ttl"`
	Records []Record         `json:"resource_records"`
	Pickers []map[string]any `json:"pickers"`
	Meta    map[string]any   `json:"meta"`
}

// Record is one value, or several addresses.
type Record struct {
	Content []any          `json:"content"`
	Enabled bool           `json:"enabled"`
	Meta    map[string]any `json:"meta"`
}

// shapes spell each type's content: n is a number, s a string and l a list.
var shapes = map[string]string{
	"A": "s+", "AAAA": "s+", "CNAME": "s", "NS": "s", "PTR": "s", "TXT": "s",
	"MX": "ns", "SRV": "nnns", "CAA": "nss", "HTTPS": "nsl*", "SVCB": "nsl*",
}

func (z *Zone) readSet(r *http.Request, name, recordType string) (set Set, err error) {
	if err := faketest.ReadJSON(r, &set); err != nil || set.Name != "" || set.Type != "" {
		return set, errors.New("invalid body")
	}
	set.Name, set.Type = name, recordType
	switch {
	case shapes[recordType] == "", recordType == "PTR" && !strings.HasSuffix(name, ".arpa"):
		return set, errors.New("unsupported record type")
	case set.TTL < z.MinTTL:
		return set, fmt.Errorf("ttl must be at least %d on this plan", z.MinTTL)
	case len(set.Records) == 0:
		return set, errors.New("resource_records is empty")
	case slices.ContainsFunc(z.Sets, func(other Set) bool { return other.Name == name && (other.Type == "CNAME") != (recordType == "CNAME") }):
		return set, errors.New("CNAME cannot coexist with other records")
	}
	for _, record := range set.Records {
		if !record.valid(recordType) {
			return set, fmt.Errorf("invalid content %v", record.Content)
		}
	}
	return set, nil
}

func (r Record) valid(recordType string) bool {
	var shape strings.Builder
	for _, field := range r.Content {
		switch field := field.(type) {
		case float64:
			shape.WriteByte('n')
		case []any:
			shape.WriteByte('l')
		case string:
			shape.WriteByte('s')
			if address, err := netip.ParseAddr(field); recordType == "A" && !address.Is4() || recordType == "AAAA" && (err != nil || address.Is4()) {
				return false
			}
		default:
			return false
		}
	}
	return regexp.MustCompile("^" + shapes[recordType] + "$").MatchString(shape.String())
}
