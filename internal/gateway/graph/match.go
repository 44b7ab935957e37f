package graph

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp/syntax"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// maxPattern bounds a pattern as nginx gets it, with classes such as \pL spelled out.
const maxPattern = 16 << 10

// match is one entry of a rule's matches, or the whole of a TLS, TCP or UDP route.
type match struct {
	routing.Match
	kind gatewayv1.PathMatchType
	path string

	protocol routing.Protocol
	stream   *routing.Stream

	created time.Time
	route   Ref
	place   int // within the route
}

func (m *match) key(site routing.Site) string {
	switch {
	case m.stream != nil:
		return site.StreamKey(m.protocol)
	case m.kind == gatewayv1.PathMatchExact:
		return site.ExactKey(m.path)
	case m.kind == gatewayv1.PathMatchRegularExpression:
		return site.RegexKey()
	case m.kind == anyService:
		return site.PrefixKey("/")
	}
	return site.PrefixKey(m.path)
}

// precedence orders the matches under one key as HTTPRouteRule.Matches prescribes, and
// of two patterns puts the longer first. Keys are ordered by the router's walk of the table.
func precedence(a, b *match) int {
	patternLength := func(m *match) int { return min(len(m.Path), 1) * len(m.path) }
	return cmp.Or(
		cmp.Compare(patternLength(b), patternLength(a)),
		cmp.Compare(min(len(b.Method), 1), min(len(a.Method), 1)),
		cmp.Compare(len(b.Headers)+len(b.HeaderPatterns), len(a.Headers)+len(a.HeaderPatterns)),
		cmp.Compare(len(b.Query)+len(b.QueryPatterns), len(a.Query)+len(a.QueryPatterns)),
		a.created.Compare(b.created),
		compareNames(a.route.Name, b.route.Name),
		cmp.Compare(a.route.Kind, b.route.Kind),
		cmp.Compare(a.place, b.place),
	)
}

// newMatch returns an error that starts with the name of the field at fault.
func newMatch(spec gatewayv1.HTTPRouteMatch) (m *match, err error) {
	path := ptr.Deref(spec.Path, gatewayv1.HTTPPathMatch{})
	m = &match{kind: ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix), path: ptr.Deref(path.Value, "/")}
	switch m.kind {
	case gatewayv1.PathMatchExact, gatewayv1.PathMatchPathPrefix:
		// nginx decodes a request's path before the router sees it.
		if m.path, err = url.PathUnescape(m.path); err != nil || !utf8.ValidString(m.path) {
			return nil, errors.New("path.value does not decode to UTF-8; correct its % escapes")
		}
	case gatewayv1.PathMatchRegularExpression, anyService:
		if m.Path, err = pattern(m.path); err != nil {
			return nil, fmt.Errorf("path.value %w", err)
		}
	default:
		return nil, fmt.Errorf("path.type %s is not supported; use Exact, PathPrefix or RegularExpression", m.kind)
	}
	m.Method = string(ptr.Deref(spec.Method, ""))
	for i, h := range spec.Headers {
		if err := require(&m.Headers, &m.HeaderPatterns, ptr.Deref(h.Type, gatewayv1.HeaderMatchExact), strings.ToLower(string(h.Name)), h.Value); err != nil {
			return nil, fmt.Errorf("headers[%d].%w", i, err)
		}
	}
	for i, q := range spec.QueryParams {
		if err := require(&m.Query, &m.QueryPatterns, ptr.Deref(q.Type, gatewayv1.QueryParamMatchExact), string(q.Name), q.Value); err != nil {
			return nil, fmt.Errorf("queryParams[%d].%w", i, err)
		}
	}
	return m, nil
}

// require adds a value or a pattern unless the name has one: of equivalent names, the standard counts only the first.
func require[Kind ~string](values, patterns *map[string]string, kind Kind, name, value string) (err error) {
	_, hasValue := (*values)[name]
	if _, hasPattern := (*patterns)[name]; hasValue || hasPattern {
		return nil
	}
	into := values
	switch gatewayv1.HeaderMatchType(kind) {
	case gatewayv1.HeaderMatchExact:
	case gatewayv1.HeaderMatchRegularExpression:
		into = patterns
		if value, err = pattern(value); err != nil {
			return fmt.Errorf("value %w", err)
		}
	default:
		return fmt.Errorf("type %s is not supported; use Exact or RegularExpression", kind)
	}
	if *into == nil {
		*into = map[string]string{}
	}
	(*into)[name] = value
	return nil
}

// pattern returns a regular expression as nginx gets it. Go reads it and writes it anew, so PCRE
// never sees a user's text, nor the back-references and verbs with which that could escape its limits.
func pattern(text string) (string, error) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return "", fmt.Errorf("is not a regular expression in RE2's syntax: %w", err)
	}
	whole := `\A(?:` + withoutCaptures(parsed).String() + `)\z`
	if len(whole) > maxPattern {
		return "", errors.New("is too large a regular expression; simplify it")
	}
	return whole, nil
}

// withoutCaptures drops the groups' numbers and names, which nothing reads and PCRE is stricter about.
func withoutCaptures(re *syntax.Regexp) *syntax.Regexp {
	if re.Op == syntax.OpCapture {
		return withoutCaptures(re.Sub[0])
	}
	for i, sub := range re.Sub {
		re.Sub[i] = withoutCaptures(sub)
	}
	return re
}
