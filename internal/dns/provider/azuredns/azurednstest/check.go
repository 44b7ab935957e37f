package azurednstest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
)

// fields are those of each type's records, sorted.
var fields = map[string][]string{
	"A": {"ipv4Address"}, "AAAA": {"ipv6Address"}, "CAA": {"flags", "tag", "value"}, "CNAME": {"cname"}, "MX": {"exchange", "preference"},
	"NS": {"nsdname"}, "PTR": {"ptrdname"}, "SRV": {"port", "priority", "target", "weight"}, "TXT": {"value"},
}

var namePattern = regexp.MustCompile(`^(@|(\*|[\w-]{1,63})(\.[\w-]{1,63})*)$`)

// check returns the message of a BadRequest, if a set deserves one.
func (s *Server) check(recordType, name string, properties map[string]json.RawMessage) error {
	key, ok := s.records[recordType]
	if !ok || !namePattern.MatchString(name) {
		return fmt.Errorf("the name %q or the type %s is invalid", name, recordType)
	}
	for property := range properties {
		if property != s.ttl && property != key && property != "metadata" {
			return fmt.Errorf("the property %s is not known", property)
		}
	}
	var ttl int32
	if json.Unmarshal(properties[s.ttl], &ttl) != nil || ttl < 1 {
		return errors.New("the TTL must be from 1 to 2147483647")
	}
	list := properties[key]
	if recordType == "CNAME" {
		list = slices.Concat([]byte("["), list, []byte("]"))
	}
	var records []map[string]json.RawMessage
	if json.Unmarshal(list, &records) != nil || len(records) > 20 {
		return errors.New("a record set holds at most 20 records")
	}
	seen, characters := map[string]bool{}, 0
	for _, record := range records {
		text := fmt.Sprintf("%s", record)
		if seen[text] || !slices.Equal(slices.Sorted(maps.Keys(record)), fields[recordType]) {
			return fmt.Errorf("the record %s is a duplicate, or has the wrong fields", text)
		}
		seen[text] = true
		switch recordType {
		case "A", "AAAA":
			var addr netip.Addr
			if raw := record[fields[recordType][0]]; json.Unmarshal(raw, &addr) != nil || addr.Is4() != (recordType == "A") {
				return fmt.Errorf("the address %s is invalid", raw)
			}
		case "TXT":
			var parts []string
			if json.Unmarshal(record["value"], &parts) != nil || slices.ContainsFunc(parts, func(part string) bool { return len(part) > 255 }) {
				return errors.New("a TXT record is a list of strings of at most 255 bytes")
			}
			for _, part := range parts {
				characters += len(part)
			}
		}
	}
	if characters > 4096 {
		return errors.New("a TXT record set holds at most 4096 characters")
	}
	return nil
}
