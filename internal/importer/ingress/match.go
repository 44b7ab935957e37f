package ingress

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// ingress-nginx tries a host's paths longest first. With use-regex or rewrite-target on any Ingress of the host, each is a
// pattern that ignores case and may match only the start. Skein tries exact paths, then patterns, longest first, then
// prefixes, and can rewrite the start of a path only after a prefix. This file keeps the first order within the second.

const maxPath = 1024

// location is a path, and the ways in which it can be matched.
type location struct {
	*path
	// pattern matches just what ingress-nginx did. Every such path starts with stem.
	pattern, stem string
	// plain says that the stem will do as a prefix or an exact path, and loose that the pattern matches more than that.
	plain, loose bool
	// blind says that it ignores case, as on a host with use-regex.
	blind bool
	// rest is the variable that held what follows the stem, such as $2.
	rest string
}

var (
	// prefixPattern is a pattern that only spells a prefix.
	prefixPattern = regexp.MustCompile(`^((?:/[-\w.~]+)*?)(/?|/?\.\*|/\??\(\.\*\)|\(/\|\$\)\(\.\*\)|/\(\)\(\.\*\))\$?$`)
	oddSegment    = regexp.MustCompile(`//|/\.\.?(/|$)`)
)

func locate(p *path, regex bool) (l location, err error) {
	l = location{path: p, stem: p.text, plain: plainPath.MatchString(p.text)}
	quoted := regexp.QuoteMeta(p.text)
	switch {
	case regex && (p.redirect == nil || p.redirect != p.from.appRoot):
		text := strings.TrimPrefix(p.text, "^")
		l.pattern, l.loose, l.blind = "(?is)(?:"+text+").*", true, true
		compiled, err := regexp.Compile(text)
		if err == nil {
			_, err = regexp.Compile(l.pattern) // \Q can swallow the bracket
		}
		if err != nil {
			return l, err
		}
		l.stem, _ = compiled.LiteralPrefix()
		parts := prefixPattern.FindStringSubmatch(text)
		if l.plain = parts != nil && (strings.Contains(parts[2], "*") || !strings.HasSuffix(text, "$")); l.plain {
			l.stem, l.rest = cmp.Or(parts[1], "/"), []string{"", "$1", "$2"}[compiled.NumSubexp()]
			if p.kind == networkingv1.PathTypeExact && l.rest == "" {
				l.stem, l.plain = text, plainPath.MatchString(text) && !strings.Contains(text, "*")
			}
		}
	case p.kind == networkingv1.PathTypeExact:
		l.pattern = quoted
	case p.kind == networkingv1.PathTypePrefix:
		l.pattern = "(?s)" + strings.TrimSuffix(quoted, "/") + "(?:/.*)?"
	default:
		l.pattern, l.loose = "(?s)"+quoted+".*", !strings.HasSuffix(p.text, "/")
	}
	l.plain = l.plain && !oddSegment.MatchString(l.stem)
	return l, nil
}

// matchPaths gives each path its match and its rewrite, and drops those that could never be reached.
func (s *site) matchPaths() {
	regex := slices.ContainsFunc(s.sources, func(from *source) bool { return from.regex })
	var locations []location
	var unmatched *source
	for _, p := range s.distinct(func(p *path) [2]string { return [2]string{p.text, kindKey(p)} }) {
		l, err := locate(p, regex)
		if err != nil || len(l.pattern) > maxPath/2 {
			p.from.losef("%s is left out: it is too long, or not a pattern in RE2's syntax", p)
			if p.guarded() {
				p.from.losef("%s was guarded, so every path of its host answers 500", p)
				unmatched = p.from
			}
			continue
		}
		l.readRewrite()
		locations = append(locations, l)
	}
	slices.SortStableFunc(locations, func(a, b location) int {
		return cmp.Or(cmp.Compare(len(b.text), len(a.text)), cmp.Compare(kindKey(b.path), kindKey(a.path)))
	})
	locations = withoutBypasses(locations)
	// Patterns are the faithful form, but would hide every prefix.
	patterns := regex && !slices.ContainsFunc(locations, location.needsPrefix)
	s.paths = make([]*path, len(locations))
	for i, l := range slices.Backward(locations) {
		l.choose(locations[i+1:], patterns)
		s.paths[i] = l.path
	}
	s.paths = s.distinct(func(p *path) [2]string {
		if *p.match.Type == gatewayv1.PathMatchPathPrefix {
			return [2]string{strings.TrimSuffix(*p.match.Value, "/")}
		}
		return [2]string{*p.match.Value, string(*p.match.Type)}
	})
	if unmatched != nil {
		s.close(unmatched)
	}
}

// kindKey tells exact paths from the rest, which compete with each other.
func kindKey(p *path) string {
	if p.kind == networkingv1.PathTypeExact {
		return string(p.kind)
	}
	return ""
}

// distinct keeps one path for each key: a real one before a default backend, a guarded one before an open one, and then the first.
func (s *site) distinct(key func(*path) [2]string) (kept []*path) {
	rank := func(p *path) int {
		return slices.Index([]bool{!p.fallback && p.guarded(), !p.fallback, p.guarded(), true}, true)
	}
	for _, rivals := range groupBy(s.paths, key) {
		winner := slices.MinFunc(rivals, func(a, b *path) int { return cmp.Compare(rank(a), rank(b)) })
		for _, p := range rivals {
			if !p.fallback && (p.from != winner.from || p.backend != winner.backend && winner.redirect == nil) {
				p.from.losef("%s is left out: the Ingress %s has it too", p, winner.from.Name)
			}
		}
		kept = append(kept, winner)
	}
	return kept
}

// withoutBypasses drops each open, exact path that another Ingress's guarded pattern kept from being reached, since it would now come first.
func withoutBypasses(locations []location) (kept []location) {
	for _, l := range locations {
		i := slices.IndexFunc(kept, func(earlier location) bool {
			return l.exact() && l.blind && !l.guarded() && earlier.guarded() && earlier.from != l.from && earlier.matches(l.stem)
		})
		if i >= 0 {
			l.from.losef("%s is left out: %s, which is guarded, takes its requests", l.path, kept[i].path)
		} else {
			kept = append(kept, l)
		}
	}
	return kept
}

func (l location) matches(request string) bool {
	matched, _ := regexp.MatchString(`^(?:`+l.pattern+`)$`, request) // locate has checked the pattern
	return matched
}

func (l location) exact() bool { return l.kind == networkingv1.PathTypeExact && l.rest == "" }

func (l location) readRewrite() {
	target := l.from.rewrite
	start, keepsRest := strings.CutSuffix(target, "/"+l.rest)
	switch {
	case target == "" || target == l.text || l.closed || l.redirect != nil:
	case plainPath.MatchString(target):
		l.rewrite = fullPath(target)
	case l.rest == "" || !keepsRest || start != "" && !plainPath.MatchString(start):
		l.close("Gateway API can only replace a whole path or a prefix, and rewrite-target is %s", target)
	case cmp.Or(start, "/") != l.stem:
		l.rewrite = &gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: new(cmp.Or(start, "/"))}
	}
}

// needsPrefix reports whether the path cannot be served behind a pattern.
func (l location) needsPrefix() bool {
	return l.from.grpc || l.rewrite != nil && l.rewrite.ReplacePrefixMatch != nil
}

// choose sets the match, given those of the paths that ingress-nginx tried later.
func (l location) choose(later []location, patterns bool) {
	exact := l.exact()
	// The prefix /a/ also matches /a, which may have been a guarded path's.
	widens := !exact && l.stem != "/" && !l.matches(strings.TrimSuffix(l.stem, "/"))
	hidden, leaks := false, false
	for _, other := range later {
		mine, theirs := strings.ToLower(l.stem), strings.ToLower(other.stem)
		if !strings.HasPrefix(mine, theirs) && !strings.HasPrefix(theirs, mine) {
			continue
		}
		leaks = leaks || widens && other.guarded() && other.from != l.from && other.backend.service == l.backend.service
		switch *other.match.Type {
		case gatewayv1.PathMatchRegularExpression:
			hidden = hidden || !exact
			for len(l.pattern) <= len(*other.match.Value) {
				l.pattern += "(?:)" // matches nothing, and puts it first
			}
		case gatewayv1.PathMatchPathPrefix:
			// A longer prefix would take some of its paths, and a shorter one those that only the pattern matches.
			takes := len(theirs) > len(mine) || other.backend.service == l.backend.service && l.stem != "/"
			leaks = leaks || l.loose && l.guarded() && other.from != l.from && takes
		}
	}
	pattern := !l.plain || leaks || hidden || patterns && !exact || exact && l.blind && l.guarded()
	switch {
	case !pattern || !l.needsPrefix() || l.closed:
	case l.plain && !leaks && !l.guarded():
		pattern = false
		l.from.warnf("%s has to be a prefix, so a pattern of the same host now comes first; check that none matches its requests", l.path)
	default:
		l.close("its rewrite or protocol needs a prefix, and only a pattern matches its requests ahead of the host's other paths")
	}
	switch {
	case pattern:
		l.match = pathMatch(gatewayv1.PathMatchRegularExpression, l.pattern)
	case exact:
		l.match = pathMatch(gatewayv1.PathMatchExact, l.stem)
	default:
		l.match = pathMatch(gatewayv1.PathMatchPathPrefix, l.stem)
	}
}

func pathMatch(kind gatewayv1.PathMatchType, value string) gatewayv1.HTTPPathMatch {
	return gatewayv1.HTTPPathMatch{Type: &kind, Value: &value}
}

func (p *path) matchesAll() bool {
	return *p.match.Type == gatewayv1.PathMatchPathPrefix && *p.match.Value == "/"
}
