package webhook

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dnsname"
)

// filter is the names that a webhook answers for. An empty one admits all.
type filter struct {
	Include []string `json:"include"`
	// Filters is what the protocol's OpenAPI document calls Include.
	Filters      []string       `json:"filters"`
	Exclude      []string       `json:"exclude"`
	RegexInclude *regexp.Regexp `json:"regexInclude"`
	RegexExclude *regexp.Regexp `json:"regexExclude"`
}

func (f *filter) admits(name string) bool {
	// A domain covers itself and what is below it, or with a leading dot, only the latter.
	covers := func(domain string) bool {
		domain, onlyBelow := strings.CutPrefix(strings.TrimSpace(domain), ".")
		domain = dnsname.Canonical(domain)
		return strings.HasSuffix(name, "."+domain) || name == domain && !onlyBelow
	}
	include := slices.DeleteFunc(slices.Concat(f.Include, f.Filters), func(domain string) bool { return strings.Trim(domain, ". ") == "" })
	included := (len(include) == 0 || slices.ContainsFunc(include, covers)) && (f.RegexInclude == nil || f.RegexInclude.MatchString(name))
	excluded := slices.ContainsFunc(f.Exclude, covers) || f.RegexExclude != nil && f.RegexExclude.String() != "" && f.RegexExclude.MatchString(name)
	return included && !excluded
}
