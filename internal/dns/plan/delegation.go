package plan

import (
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dnsname"
	"github.com/skein-project/skein/provider"
)

// delegation returns the name at which the zone hands a set's name over to
// other servers, if it does. Such a set would be stored but never served.
func (z *Zone) delegation(key Key) (cut string, ok bool) {
	for name := key.Name; name != z.name && name != ""; name = record.Parent(name) {
		ns := z.Set(Key{Name: name, Type: "NS"})
		if ns == nil || key == KeyOf(*ns) {
			continue
		}
		if !isGlue(key, *ns) {
			return name, true
		}
	}
	return "", false
}

func isGlue(key Key, ns provider.RecordSet) bool {
	isServer := func(host string) bool { return dnsname.Canonical(host) == key.Name }
	return (key.Type == "A" || key.Type == "AAAA") && slices.ContainsFunc(ns.Values, isServer)
}

// wouldHide returns the first set that a new delegation would take out of service, unless that is of the claim's own namespace.
func (z *Zone) wouldHide(c Claim) (first Key, ok bool) {
	if c.Set.Type != "NS" || z.Set(KeyOf(c.Set)) != nil {
		return Key{}, false
	}
	namespace, _, _ := strings.Cut(c.Record, "/")
	for name, sets := range z.sets {
		if !record.Within(name, c.Set.Name) {
			continue
		}
		for _, set := range sets {
			key := KeyOf(set)
			m, marked := z.marker(key)
			own := marked && strings.HasPrefix(m.parts[0].record, namespace+"/") && len(z.partners(m)) == 0
			if !own && !isGlue(key, c.Set) && !slices.Contains([]string{"DS", "RRSIG", "NSEC"}, key.Type) && (!ok || compareKeys(key, first) < 0) {
				first, ok = key, true
			}
		}
	}
	return first, ok
}
