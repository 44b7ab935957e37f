package record

import (
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dnsname"
)

// Granted reports whether an integration's grants let a namespace have a canonical name, and adopt a set there.
func Granted(grants []v1alpha1.DNSGrant, namespace, name string) (have, adopt bool) {
	covers := func(pattern string) bool {
		pattern = dnsname.Canonical(pattern)
		suffix, wild := strings.CutPrefix(pattern, "*")
		return name == pattern || wild && strings.HasSuffix(name, suffix)
	}
	for _, grant := range grants {
		if (len(grant.Namespaces) == 0 || v1alpha1.Closeness(grant.Namespaces, namespace) > 0) && (len(grant.Names) == 0 || slices.ContainsFunc(grant.Names, covers)) {
			have, adopt = true, adopt || grant.Adopt
		}
	}
	return have || len(grants) == 0, adopt
}
