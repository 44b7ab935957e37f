package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skein-project/skein/provider"
)

// Fit returns a set as a service with some limits can take it, and the sorted names of the properties that it has no use for.
func Fit(set provider.RecordSet, limits provider.Limits) (fitted provider.RecordSet, unused []string, err error) {
	fitted = set
	fitted.TTL = FitTTL(set.TTL, limits)
	if len(set.Properties) > 0 && !slices.Contains(limits.Properties, provider.AnyProperty) {
		fitted.Properties = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(set.Properties)) {
			if i := slices.IndexFunc(limits.Properties, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
				fitted.Properties[limits.Properties[i]] = set.Properties[name]
			} else {
				unused = append(unused, name)
			}
		}
	}
	const elsewhere = "; set spec.integration to one whose provider has"
	switch {
	case len(limits.Types) > 0 && !slices.Contains(limits.Types, set.Type):
		err = fmt.Errorf("spec.recordType: this provider has no %s records%s", set.Type, elsewhere)
	case set.SetID != "" && !limits.SetIDs:
		err = errors.New("spec.setIdentifier: this provider has no set identifiers" + elsewhere)
	case IsAlias(set) && !IsAlias(fitted):
		err = errors.New("spec.properties: this provider has no aliases" + elsewhere + ", or use a CNAME")
	case limits.MaxValues > 0 && len(set.Values) > limits.MaxValues:
		err = fmt.Errorf("spec.targets: this provider takes %d values in a set, and there are %d; remove some", limits.MaxValues, len(set.Values))
	}
	return fitted, unused, err
}

// FitTTL returns the nearest TTL that a service allows.
func FitTTL(ttl uint32, limits provider.Limits) uint32 {
	if limits.MaxTTL > 0 {
		ttl = min(ttl, limits.MaxTTL)
	}
	return max(ttl, limits.MinTTL)
}
