package graph

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"reflect"
	"time"

	"golang.org/x/net/http/httpguts"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// defaultRetries is for a retry that names no attempts.
const defaultRetries = 2

// streamProtocols are those of the routes that carry connections, and not requests.
var streamProtocols = map[string]routing.Protocol{KindTLSRoute: routing.TLS, KindTCPRoute: routing.TCP, KindUDPRoute: routing.UDP}

// rules is the part of a route that is the same under every parent of one Gateway.
type rules struct {
	matches []*match
	// backends and secrets are those that resolved.
	backends []backend
	secrets  []secret
	// refused is the first field that Skein cannot honour. Serving the
	// rest without it could open what a filter was meant to close.
	refused    *fault
	unresolved *fault
	// guarded says that the route itself asks who the client is.
	guarded        bool
	patternClasses int
}

// compiler makes one route's rules.
type compiler struct {
	*Graph
	*rules
	route Ref
}

func (g *Graph) compile(r *route, gw *gateway) *rules {
	c := compiler{g, &rules{guarded: len(g.effectOn(r.id, r.id).Policy.Access) > 0}, r.id}
	label, policy := r.id.Kind+"/"+r.id.Name.String(), g.effectOn(r.id, gw.id, r.id).Policy
	if protocol, ok := streamProtocols[r.id.Kind]; ok {
		stream := &routing.Stream{Route: label, Access: policy.Access}
		for i, spec := range r.spec.rules() {
			stream.Backends = append(stream.Backends, c.shares(fmt.Sprintf("spec.rules[%d]", i), spec.BackendRefs)...)
		}
		c.add(r, &match{protocol: protocol, stream: stream})
		return c.rules
	}
	for i, spec := range r.spec.rules() {
		field := fmt.Sprintf("spec.rules[%d]", i)
		rule := c.rule(field, spec)
		if rule.Route, rule.GRPC = label, r.id.Kind == KindGRPCRoute; !reflect.ValueOf(policy).IsZero() {
			rule.Policy = new(policy)
		}
		specs := spec.Matches
		if len(specs) == 0 {
			specs = []gatewayv1.HTTPRouteMatch{{}}
		}
		for j, spec := range specs {
			if c.patternClasses += classesIn(spec); c.patternClasses > maxClasses {
				c.refuse("%s.matches[%d]: the route's patterns have over %d character classes; split it", field, j, maxClasses)
			} else if m, err := newMatch(spec); err == nil {
				m.Rule = rule
				c.add(r, m)
			} else {
				c.refuse("%s.matches[%d].%v", field, j, err)
			}
		}
	}
	return c.rules
}

func (c compiler) add(r *route, m *match) {
	m.created, m.route, m.place = r.spec.GetCreationTimestamp().Time, r.id, len(c.matches)
	c.matches = append(c.matches, m)
}

func (c compiler) refuse(format string, args ...any) {
	c.refused = cmp.Or(c.refused, faultf(gatewayv1.RouteReasonUnsupportedValue, format, args...))
}

// rule leaves out the backends of a rule whose guard cannot be found, so that it answers 500.
func (c compiler) rule(field string, spec gatewayv1.HTTPRouteRule) *routing.Rule {
	filters, whole := c.filtersOf(field, spec.Filters)
	rule := &routing.Rule{
		Filters:  filters,
		Backends: c.shares(field, spec.BackendRefs),
		Session:  c.session(field, spec),
		Attempts: attemptsOf(spec.Timeouts, spec.Retry),
	}
	c.checkAuth(field, filters)
	for _, share := range rule.Backends {
		c.checkAuth(field, filters, share.Filters)
	}
	if !whole {
		return &routing.Rule{}
	}
	return rule
}

// shares resolves a rule's backends.
func (c compiler) shares(field string, refs []gatewayv1.HTTPBackendRef) (shares []routing.Backend) {
	for i, spec := range refs {
		field := fmt.Sprintf("%s.backendRefs[%d]", field, i)
		share := routing.Backend{Key: c.backend(field, spec.BackendObjectReference), Weight: ptr.Deref(spec.Weight, 1)}
		var whole bool
		if share.Filters, whole = c.filtersOf(field, spec.Filters); !whole {
			share.Key, share.Filters = "", nil
		}
		if share.Weight > 0 {
			shares = append(shares, share)
		}
	}
	return shares
}

// backend returns the key of the backend that a reference leads to, or "".
func (c compiler) backend(field string, spec gatewayv1.BackendObjectReference) string {
	b, why := c.resolve(c.route, spec)
	if why != nil {
		c.unresolved = cmp.Or(c.unresolved, why.at("%s", field))
		return ""
	}
	c.backends = append(c.backends, b)
	return b.key()
}

func attemptsOf(timeouts *gatewayv1.HTTPRouteTimeouts, retry *gatewayv1.HTTPRouteRetry) *routing.Attempts {
	var attempts routing.Attempts
	if timeouts != nil {
		attempts.Deadline, attempts.Each = millisOf(timeouts.Request), millisOf(timeouts.BackendRequest)
	}
	if retry != nil {
		attempts.Retry = &routing.Retry{
			Times:   ptr.Deref(retry.Attempts, defaultRetries),
			Codes:   each(retry.Codes, func(code gatewayv1.HTTPRouteRetryStatusCode) int { return int(code) }),
			Backoff: millisOf(retry.Backoff),
		}
	}
	if attempts == (routing.Attempts{}) {
		return nil
	}
	return &attempts
}

func millisOf(d *gatewayv1.Duration) routing.Millis {
	parsed, _ := time.ParseDuration(string(ptr.Deref(d, "0s"))) // the CRD allows only a part of Go's form
	return routing.Millis(parsed.Milliseconds())
}

func (c compiler) session(field string, rule gatewayv1.HTTPRouteRule) *routing.Session {
	spec := rule.SessionPersistence
	if spec == nil {
		return nil
	}
	// A rule's own name keeps its sessions when the rules are reordered.
	sum := sha256.Sum256(fmt.Append(nil, c.route, ptr.Deref(rule.Name, gatewayv1.SectionName(field))))
	session := &routing.Session{
		Name:      ptr.Deref(spec.SessionName, fmt.Sprintf("skein-%x", sum[:5])),
		Header:    ptr.Deref(spec.Type, gatewayv1.CookieBasedSessionPersistence) == gatewayv1.HeaderBasedSessionPersistence,
		Lifetime:  millisOf(spec.AbsoluteTimeout),
		Permanent: spec.CookieConfig != nil && ptr.Deref(spec.CookieConfig.LifetimeType, "") == gatewayv1.PermanentCookieLifetimeType,
	}
	if !httpguts.ValidHeaderFieldName(session.Name) || session.Header && reserved(session.Name) {
		c.refuse("%s.sessionPersistence.sessionName cannot name a cookie or a header; use letters, digits and hyphens", field)
	}
	return session
}
