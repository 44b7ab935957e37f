package ingress

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// canary says which requests for another Ingress's paths go to this one's backends.
type canary struct {
	// detours are in order of precedence. A request that fits none is placed by weight.
	detours       []detour
	weight, total int32
}

type detour struct {
	header   gatewayv1.HTTPHeaderMatch
	toCanary bool
}

func (s *source) readCanary() {
	const most = 1e6 // Gateway API's largest weight
	s.canary = &canary{total: max(s.number("canary-weight-total", 100, most), 100)}
	s.canary.weight = min(s.number("canary-weight", 0, most), s.canary.total)
	add := func(name string, kind gatewayv1.HeaderMatchType, value string, toCanary bool) {
		s.canary.detours = append(s.canary.detours, detour{gatewayv1.HTTPHeaderMatch{Type: &kind, Name: gatewayv1.HTTPHeaderName(name), Value: value}, toCanary})
	}
	header, value, pattern := s.take("canary-by-header"), s.take("canary-by-header-value"), s.take("canary-by-header-pattern")
	_, err := regexp.Compile(pattern)
	switch {
	case header+value+pattern == "":
	case !headerName.MatchString(header) || !headerValue.MatchString(value+pattern) || value == "" && err != nil:
		s.losef("canary-by-header is not converted: it needs a header's name, and a short value or a pattern in RE2's syntax")
	case value != "":
		add(header, gatewayv1.HeaderMatchExact, value, true)
	case pattern != "":
		add(header, gatewayv1.HeaderMatchRegularExpression, ".*(?:"+pattern+").*", true)
	default:
		add(header, gatewayv1.HeaderMatchExact, "always", true)
		add(header, gatewayv1.HeaderMatchExact, "never", false)
	}
	if cookie := s.take("canary-by-cookie"); headerName.MatchString(cookie) {
		for _, value := range []string{"always", "never"} {
			add("Cookie", gatewayv1.HeaderMatchRegularExpression, `(?:.*;\s*)?`+regexp.QuoteMeta(cookie)+"="+value+"(?:;.*)?", value == "always")
		}
	} else if cookie != "" {
		s.losef("canary-by-cookie is not converted: it cannot name a cookie")
	}
}

var headerValue = regexp.MustCompile(`^[ -~]{0,1000}$`)

// joinCanary attaches a canary's path to the one that it shadows, whose annotations then hold for both.
func (s *site) joinCanary(p *path) {
	i := slices.IndexFunc(s.paths, func(main *path) bool { return main.text == p.text && main.kind == p.kind && main.redirect == nil })
	if i < 0 || s.paths[i].canary != nil {
		p.from.losef("%s is left out: a canary needs an Ingress with the same host, path and type, and no other canary", p)
		return
	}
	main, fit := s.paths[i], !p.closed
	for _, key := range slices.Sorted(maps.Keys(p.from.unread)) {
		switch name := strings.TrimPrefix(key, nginxPrefix); {
		case p.from.unread[key] == strings.TrimSpace(main.from.Annotations[key]):
		case p.from.isGuard(key):
			fit = false
			p.from.losef("%s is not the same on the Ingress %s, so the canary is left out", name, main.from.Name)
		default:
			p.from.losef("%s is not converted: a canary takes the settings of the Ingress %s", name, main.from.Name)
		}
	}
	if fit {
		main.canary = p
	}
}
