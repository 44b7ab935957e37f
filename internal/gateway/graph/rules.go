package graph

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// rules is the part of a route that is the same under every parent.
type rules struct {
	matches  []*match
	backends []backend // those that resolved
	resolved metav1.Condition
	// unsupported names the first field that Skein cannot honour. Serving the
	// rest without it could open what a filter was meant to close.
	unsupported error
}

// match is one entry of a rule's matches.
type match struct {
	routing.Match
	exact bool
	path  string

	created time.Time
	route   string
	place   int // within the route
}

func (m *match) key(site routing.Site) string {
	if m.exact {
		return site.ExactKey(m.path)
	}
	return site.PrefixKey(m.path)
}

// precedence orders matches of one host and path as HTTPRouteRule.Matches
// prescribes. Hosts and paths are ordered by the router's walk of the table.
func precedence(a, b *match) int {
	return cmp.Or(
		cmp.Compare(min(len(b.Method), 1), min(len(a.Method), 1)),
		cmp.Compare(len(b.Headers), len(a.Headers)),
		cmp.Compare(len(b.Query), len(a.Query)),
		a.created.Compare(b.created),
		cmp.Compare(a.route, b.route),
		cmp.Compare(a.place, b.place),
	)
}

func (g *Graph) compile(r *route) *rules {
	out := &rules{resolved: holds(gatewayv1.RouteConditionResolvedRefs, gatewayv1.RouteReasonResolvedRefs, "all backends are resolved")}
	if r.spec.Spec.UseDefaultGateways == gatewayv1.GatewayDefaultScopeAll {
		out.refuse(errors.New("spec.useDefaultGateways is not supported; remove it"))
	}
	for i, rule := range r.spec.Spec.Rules {
		field := fmt.Sprintf("spec.rules[%d]", i)
		if name := unsupportedRuleField(rule); name != "" {
			out.refuse(fmt.Errorf("%s.%s is not supported; remove it", field, name))
		}
		backends := g.shares(r, out, field, rule.BackendRefs)
		specs := rule.Matches
		if len(specs) == 0 {
			specs = []gatewayv1.HTTPRouteMatch{{}}
		}
		for j, spec := range specs {
			m, err := newMatch(spec)
			if err != nil {
				out.refuse(fmt.Errorf("%s.matches[%d].%w", field, j, err))
				continue
			}
			m.Backends = backends
			m.created, m.route, m.place = r.spec.CreationTimestamp.Time, r.spec.Namespace+"/"+r.spec.Name, len(out.matches)
			out.matches = append(out.matches, m)
		}
	}
	return out
}

func (rs *rules) refuse(err error) {
	if rs.unsupported == nil {
		rs.unsupported = err
	}
}

// shares resolves a rule's backends, and notes the outcome in out.
func (g *Graph) shares(r *route, out *rules, field string, refs []gatewayv1.HTTPBackendRef) []routing.Backend {
	var shares []routing.Backend
	for i, spec := range refs {
		share := routing.Backend{Weight: ptr.Deref(spec.Weight, 1)}
		if b, why := g.resolve(r, spec.BackendObjectReference); why == nil {
			share.Key = b.key()
			out.backends = append(out.backends, b)
		} else if isTrue(out.resolved) {
			out.resolved = fails(gatewayv1.RouteConditionResolvedRefs, why.reason, "%s.backendRefs[%d]: %s", field, i, why.message)
		}
		if share.Weight > 0 {
			shares = append(shares, share)
		}
	}
	return shares
}

func unsupportedRuleField(rule gatewayv1.HTTPRouteRule) string {
	switch {
	case len(rule.Filters) > 0:
		return "filters"
	case rule.Timeouts != nil:
		return "timeouts"
	case rule.Retry != nil:
		return "retry"
	case rule.SessionPersistence != nil:
		return "sessionPersistence"
	}
	for i, b := range rule.BackendRefs {
		if len(b.Filters) > 0 {
			return fmt.Sprintf("backendRefs[%d].filters", i)
		}
	}
	return ""
}

// newMatch returns an error that starts with the name of the field at fault.
func newMatch(spec gatewayv1.HTTPRouteMatch) (*match, error) {
	path := ptr.Deref(spec.Path, gatewayv1.HTTPPathMatch{})
	kind := ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix)
	if kind != gatewayv1.PathMatchExact && kind != gatewayv1.PathMatchPathPrefix {
		return nil, fmt.Errorf("path.type %s is not supported; use Exact or PathPrefix", kind)
	}
	// nginx decodes a request's path before the router sees it.
	decoded, err := url.PathUnescape(ptr.Deref(path.Value, "/"))
	if err != nil || !utf8.ValidString(decoded) {
		return nil, errors.New("path.value does not decode to UTF-8; correct its % escapes")
	}
	m := &match{exact: kind == gatewayv1.PathMatchExact, path: decoded}
	m.Method = string(ptr.Deref(spec.Method, ""))
	for i, h := range spec.Headers {
		if kind := ptr.Deref(h.Type, gatewayv1.HeaderMatchExact); kind != gatewayv1.HeaderMatchExact {
			return nil, fmt.Errorf("headers[%d].type %s is not supported; use Exact", i, kind)
		}
		m.Headers = withFirst(m.Headers, strings.ToLower(string(h.Name)), h.Value)
	}
	for i, q := range spec.QueryParams {
		if kind := ptr.Deref(q.Type, gatewayv1.QueryParamMatchExact); kind != gatewayv1.QueryParamMatchExact {
			return nil, fmt.Errorf("queryParams[%d].type %s is not supported; use Exact", i, kind)
		}
		m.Query = withFirst(m.Query, string(q.Name), q.Value)
	}
	return m, nil
}

// withFirst adds a pair unless the name is there: of equivalent names, the standard counts only the first.
func withFirst(pairs map[string]string, name, value string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	if _, ok := pairs[name]; !ok {
		pairs[name] = value
	}
	return pairs
}
