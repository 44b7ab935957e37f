package rfc2136

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/provider"
)

// signatureRoom is more than a TSIG record can take of a message.
const signatureRoom = 512

// commonTypes are the types that an update checks for before it replaces others with a CNAME.
var commonTypes = []uint16{
	dns.TypeA, dns.TypeAAAA, dns.TypeCAA, dns.TypeHTTPS, dns.TypeMX, dns.TypeNS, dns.TypePTR, dns.TypeSRV, dns.TypeSVCB, dns.TypeTXT,
}

// newUpdate builds a message that makes the changes only if each set is as its change expects.
func newUpdate(zone string, changes []provider.Change) (*dns.Msg, error) {
	deleted := map[string][]uint16{}
	for _, change := range changes {
		if change.New == nil {
			deleted[change.Old.Name] = append(deleted[change.Old.Name], dns.StringToType[change.Old.Type])
		}
	}

	m := new(dns.Msg).SetUpdate(dns.Fqdn(zone))
	m.Compress = true
	for _, change := range changes {
		set := change.Set()
		rrtype := dns.StringToType[set.Type]
		if change.New != nil && rrtype == dns.TypeNS && strings.HasPrefix(set.Name, "*.") {
			// Its meaning is undefined (RFC 4592, section 4.2), and BIND drops it and reports success.
			return nil, errors.New("a wildcard cannot have NS records; delegate each name by itself")
		}
		if change.Old == nil {
			m.RRsetNotUsed(wholeSet(set.Name, rrtype))
			requireNoClash(m, set.Name, rrtype, deleted[set.Name])
		} else {
			old, err := parse(change.Old)
			if err != nil {
				return nil, err
			}
			m.Used(old)
			m.RemoveRRset(wholeSet(set.Name, rrtype))
		}
		if change.New != nil {
			records, err := parse(change.New)
			if err != nil {
				return nil, err
			}
			m.Insert(records)
		}
	}
	if m.Len() > dns.MaxMsgSize-signatureRoom {
		return nil, errors.New("it does not fit in one DNS message; use fewer or shorter targets")
	}
	return m, nil
}

// requireNoClash makes the update fail if a new set would put a CNAME beside
// another type. Otherwise the server would drop the set and still report
// success (RFC 2136, section 3.4.2.2). Prerequisites are checked before any
// change is made, so they must pass over the types that this update deletes.
func requireNoClash(m *dns.Msg, name string, rrtype uint16, deleted []uint16) {
	clashing := []uint16{dns.TypeCNAME}
	if rrtype == dns.TypeCNAME {
		if len(deleted) == 0 {
			m.NameNotUsed(wholeSet(name, dns.TypeANY))
			return
		}
		clashing = commonTypes
	}
	for _, other := range clashing {
		if !slices.Contains(deleted, other) {
			m.RRsetNotUsed(wholeSet(name, other))
		}
	}
}

// wholeSet stands for a set where only its name and type matter.
func wholeSet(name string, rrtype uint16) []dns.RR {
	return []dns.RR{&dns.ANY{Hdr: dns.RR_Header{Name: dns.Fqdn(name), Rrtype: rrtype}}}
}

func parse(set *provider.RecordSet) ([]dns.RR, error) {
	records := make([]dns.RR, len(set.Values))
	for i, value := range set.Values {
		rr, err := dns.NewRR(fmt.Sprintf("%s. %d IN %s %s", set.Name, set.TTL, set.Type, value))
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", set.Type, set.Name, err)
		}
		records[i] = rr
	}
	return records, nil
}
