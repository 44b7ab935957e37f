package providertest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/skein-project/skein/provider"
)

var reasonPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

// key identifies a set within a zone.
type key struct{ name, recordType, setID string }

func keyOf(set provider.RecordSet) key { return key{set.Name, set.Type, set.SetID} }

func (k key) String() string { return strings.TrimSpace(k.recordType + " " + k.name + " " + k.setID) }

func sortedKeys(sets map[key]*provider.RecordSet) []key {
	return slices.SortedFunc(maps.Keys(sets), func(a, b key) int { return cmp.Compare(a.String(), b.String()) })
}

// sameValues reports whether two sets of one type hold the same records, in any order and spelling.
func sameValues(a, b provider.RecordSet) bool {
	rest := slices.Clone(b.Values)
	for _, value := range a.Values {
		i := slices.IndexFunc(rest, func(other string) bool { return sameValue(a.Type, value, other) })
		if i < 0 {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return len(rest) == 0
}

func sameValue(recordType, a, b string) bool {
	if a == b {
		return true
	}
	if recordType == "TXT" { // a service may split the text where it likes
		textA, errA := provider.UnquoteText(a)
		textB, errB := provider.UnquoteText(b)
		return errA == nil && errB == nil && textA == textB && strings.HasPrefix(a, `"`) && strings.HasPrefix(b, `"`)
	}
	recordA, okA := parse(recordType, a)
	recordB, okB := parse(recordType, b)
	return okA && okB && dns.IsDuplicate(recordA, recordB)
}

// parse has no origin, so that a host name without its final dot fails.
func parse(recordType, value string) (dns.RR, bool) {
	return dns.NewZoneParser(strings.NewReader(". 0 IN "+recordType+" "+value+"\n"), "", "").Next()
}
