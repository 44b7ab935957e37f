package ingress

import (
	"net/http"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	kindHTTPRoute  = "HTTPRoute"
	kindGRPCRoute  = "GRPCRoute"
	kindTLSRoute   = "TLSRoute"
	kindAuthFilter = "AuthenticationFilter"
	// routeFamily is the routes of all kinds, and the policies that share their names.
	routeFamily = "route"
	dnsOptIn    = "skein.dev/dns"
	maxRules    = 16
)

// draft is what the routes of one Ingress on one host have in common.
type draft struct {
	*converter
	from    *source
	site    *site
	gateway *gateway
	parents []gatewayv1.ParentReference
}

// emitSite emits the routes of a host, guarded ones first, so that a Gateway that is already running opens nothing meanwhile.
func (c *converter) emitSite(g *gateway, s *site) {
	groups := groupBy(s.paths, func(p *path) *source { return p.from })
	for _, guarded := range []bool{true, false} {
		for _, paths := range groups {
			if paths[0].guarded() == guarded {
				draft{converter: c, from: paths[0].from, site: s, gateway: g}.emit(paths)
			}
		}
	}
}

func (d draft) emit(paths []*path) {
	plain, secure := d.gateway.plain, d.gateway.secureFor(d.site.host)
	redirected := secure != nil && (d.from.redirectsHTTP || d.site.authority.Name != "" || d.site.passes) && !d.site.fence
	if secure == nil && d.from.forceTLS {
		d.from.losef("force-ssl-redirect is not converted for %q, which has no certificate here; redirect where TLS ends", d.site.host)
	}
	if redirected {
		insecure := d
		insecure.parents = []gatewayv1.ParentReference{plain.admit(d.from.Namespace)}
		insecure.emitRedirects(paths)
	} else {
		d.parents = append(d.parents, plain.admit(d.from.Namespace))
	}
	if secure != nil {
		d.parents = append(d.parents, secure.admit(d.from.Namespace))
	}
	if d.site.passes {
		d.emitPassthrough(paths[0])
		return
	}
	var served, closed []*path
	for _, p := range paths {
		if !p.closed && p.redirect == nil && d.from.grpc && !grpcPath.MatchString(*p.match.Value) {
			p.close("a GRPCRoute matches only /, /SERVICE and /SERVICE/METHOD")
		}
		if p.closed {
			closed = append(closed, p)
		} else {
			served = append(served, p)
		}
	}
	for _, batch := range batches(served) {
		if !d.emitServed(batch) {
			d.from.losef("a guard or a route was refused, so its paths answer 500")
			closed = append(closed, batch...)
		} else if d.from.external != nil && d.from.redirect == nil {
			// The standard CRDs refuse the route. Where it exists it beats this one, as the older or the first by name.
			d.from.warnf("auth-url needs Gateway API's experimental CRDs; without them the route is refused, and the one named -closed answers 500. Delete that one once the route is accepted")
			closed = append(closed, batch...)
		}
	}
	for batch := range slices.Chunk(closed, maxRules) {
		d.emitHTTP(d.meta("closed"), gatewayv1.HTTPRouteRule{Matches: matchesOf(batch)})
	}
}

// batches cuts paths into routes. A path's rules stay together, since their order counts.
func batches(paths []*path) (routes [][]*path) {
	room := 0
	for _, p := range paths {
		rules := 1
		if p.canary != nil {
			rules += len(p.canary.from.canary.detours)
		}
		if rules > room {
			routes, room = append(routes, nil), maxRules
		}
		routes[len(routes)-1], room = append(routes[len(routes)-1], p), room-rules
	}
	return routes
}

func matchesOf(paths []*path) (matches []gatewayv1.HTTPRouteMatch) {
	for _, p := range paths {
		matches = append(matches, gatewayv1.HTTPRouteMatch{Path: &p.match})
	}
	return matches
}

// meta names a route. One with no role serves.
func (d draft) meta(role string) metav1.ObjectMeta {
	host := ""
	if len(d.from.hosts()) > 1 {
		host = d.site.host
	}
	meta := metav1.ObjectMeta{Namespace: d.from.Namespace, Name: d.name(routeFamily, d.from.Namespace, d.from.Name, host, role)}
	switch {
	case d.site.fence || d.from.dns[dnsOptIn] == "false":
		meta.Annotations = map[string]string{dnsOptIn: "false"}
	case d.from.dnsTarget != d.gateway.dnsTarget:
		d.from.losef("external-dns's target is not converted: it holds for a whole Gateway, whose Ingresses differ. The routes are not published")
		meta.Annotations = map[string]string{dnsOptIn: "false"}
	default:
		meta.Annotations = d.from.dns
	}
	return meta
}

func (d draft) hostnames() []gatewayv1.Hostname {
	if d.site.host == "" {
		return nil
	}
	return []gatewayv1.Hostname{gatewayv1.Hostname(d.site.host)}
}

func (d draft) emitHTTP(meta metav1.ObjectMeta, rules ...gatewayv1.HTTPRouteRule) bool {
	return d.out.Emit(d.from.Where, &gatewayv1.HTTPRoute{
		TypeMeta: standardKind(kindHTTPRoute), ObjectMeta: meta,
		Spec: gatewayv1.HTTPRouteSpec{CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: d.parents}, Hostnames: d.hostnames(), Rules: rules},
	})
}

func (d draft) emitRedirects(paths []*path) {
	for batch := range slices.Chunk(paths, maxRules) {
		d.emitHTTP(d.meta("redirect"), redirectRule(batch, &gatewayv1.HTTPRequestRedirectFilter{Scheme: new("https"), StatusCode: new(http.StatusPermanentRedirect)}))
	}
}

func redirectRule(paths []*path, to *gatewayv1.HTTPRequestRedirectFilter) gatewayv1.HTTPRouteRule {
	return gatewayv1.HTTPRouteRule{Matches: matchesOf(paths), Filters: []gatewayv1.HTTPRouteFilter{{Type: gatewayv1.HTTPRouteFilterRequestRedirect, RequestRedirect: to}}}
}

// emitPassthrough needs no closed route: a listener with none refuses connections.
func (d draft) emitPassthrough(p *path) {
	meta := d.meta("")
	if p.closed || !d.emitPolicies(d.from, kindTLSRoute, meta.Name) {
		return
	}
	d.out.Emit(d.from.Where, &gatewayv1.TLSRoute{TypeMeta: standardKind(kindTLSRoute), ObjectMeta: meta, Spec: gatewayv1.TLSRouteSpec{
		CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: d.parents}, Hostnames: d.hostnames(),
		Rules: []gatewayv1.TLSRouteRule{{BackendRefs: []gatewayv1.BackendRef{{BackendObjectReference: d.reference(kindTLSRoute, p.backend)}}}},
	}})
}

func (d draft) emitServed(paths []*path) bool {
	meta, kind := d.meta(""), kindHTTPRoute
	if d.from.grpc && d.from.redirect == nil {
		kind = kindGRPCRoute
	}
	if !d.emitPolicies(d.from, kind, meta.Name) {
		return false
	}
	var rules []gatewayv1.HTTPRouteRule
	for _, p := range paths {
		rules = append(rules, d.rulesOf(kind, p)...)
	}
	if kind == kindHTTPRoute {
		return d.emitHTTP(meta, rules...)
	}
	route := &gatewayv1.GRPCRoute{TypeMeta: standardKind(kind), ObjectMeta: meta}
	route.Spec.ParentRefs, route.Spec.Hostnames = d.parents, d.hostnames()
	for _, rule := range rules {
		route.Spec.Rules = append(route.Spec.Rules, grpcRule(rule))
	}
	return d.out.Emit(d.from.Where, route)
}

func (d draft) reference(kind string, b backend) gatewayv1.BackendObjectReference {
	return gatewayv1.BackendObjectReference{
		Name: gatewayv1.ObjectName(b.service.Name), Namespace: d.grant(d.from.Where, kind, d.from.Namespace, "Service", b.service), Port: &b.port,
	}
}

// rulesOf returns a path's rules: those of its canary's detours, and then its own.
func (d draft) rulesOf(kind string, p *path) (rules []gatewayv1.HTTPRouteRule) {
	if p.redirect != nil {
		// As in nginx, a redirect comes before authentication.
		return []gatewayv1.HTTPRouteRule{redirectRule([]*path{p}, p.redirect)}
	}
	filters := d.filtersOf(p)
	add := func(headers []gatewayv1.HTTPHeaderMatch, backends ...gatewayv1.HTTPBackendRef) {
		rules = append(rules, gatewayv1.HTTPRouteRule{
			Matches: []gatewayv1.HTTPRouteMatch{{Path: &p.match, Headers: headers}}, Filters: filters, BackendRefs: backends, SessionPersistence: d.from.session,
		})
	}
	refer := func(b backend) gatewayv1.HTTPBackendRef {
		d.emitBackendPolicies(d.from, b)
		return gatewayv1.HTTPBackendRef{BackendRef: gatewayv1.BackendRef{BackendObjectReference: d.reference(kind, b)}}
	}
	main := refer(p.backend)
	if p.canary == nil {
		add(nil, main)
		return rules
	}
	other, split := refer(p.canary.backend), p.canary.from.canary
	for _, detour := range split.detours {
		to := main
		if detour.toCanary {
			to = other
		}
		add([]gatewayv1.HTTPHeaderMatch{detour.header}, to)
	}
	main.Weight, other.Weight = new(split.total-split.weight), new(split.weight)
	add(nil, main, other)
	return rules
}

// certificateHeaders told ingress-nginx's backends who the client was. Skein sets none, so a client must not either.
var certificateHeaders = []string{"ssl-client-verify", "ssl-client-subject-dn", "ssl-client-issuer-dn", "ssl-client-cert"}

func (d draft) filtersOf(p *path) (filters []gatewayv1.HTTPRouteFilter) {
	s := d.from
	if s.cors != nil {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterCORS, CORS: s.cors})
	}
	if s.basic != nil {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterExtensionRef, ExtensionRef: &gatewayv1.LocalObjectReference{
			Group: gatewayv1.Group(v1alpha1.GroupVersion.Group), Kind: kindAuthFilter, Name: gatewayv1.ObjectName(s.Name),
		}})
	}
	if s.external != nil {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterExternalAuth, ExternalAuth: &gatewayv1.HTTPExternalAuthFilter{
			ExternalAuthProtocol: gatewayv1.HTTPRouteExternalAuthHTTPProtocol, BackendRef: d.reference(kindHTTPRoute, s.external.backend), HTTPAuthConfig: &s.external.request,
		}})
	}
	var edit gatewayv1.HTTPHeaderFilter
	if s.forwardedPrefix != "" {
		edit.Set = []gatewayv1.HTTPHeader{{Name: "X-Forwarded-Prefix", Value: s.forwardedPrefix}}
	}
	if d.site.authority.Name != "" {
		edit.Remove = certificateHeaders
	}
	if edit.Set != nil || edit.Remove != nil {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: &edit})
	}
	if p.rewrite != nil || s.upstreamHost != nil {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterURLRewrite, URLRewrite: &gatewayv1.HTTPURLRewriteFilter{Hostname: s.upstreamHost, Path: p.rewrite}})
	}
	return filters
}

var grpcPath = regexp.MustCompile(`^/(?:([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:/([A-Za-z_]\w*)?)?)?$`)

// grpcRule relies on the Ingress having no filter that a GRPCRoute lacks.
func grpcRule(rule gatewayv1.HTTPRouteRule) gatewayv1.GRPCRouteRule {
	converted := gatewayv1.GRPCRouteRule{SessionPersistence: rule.SessionPersistence}
	var match gatewayv1.GRPCRouteMatch
	if parts := grpcPath.FindStringSubmatch(*rule.Matches[0].Path.Value); parts[1] != "" {
		if match.Method = (&gatewayv1.GRPCMethodMatch{Service: &parts[1]}); parts[2] != "" {
			match.Method.Method = &parts[2]
		}
	}
	for _, h := range rule.Matches[0].Headers {
		match.Headers = append(match.Headers, gatewayv1.GRPCHeaderMatch{Type: new(gatewayv1.GRPCHeaderMatchType(*h.Type)), Name: gatewayv1.GRPCHeaderName(h.Name), Value: h.Value})
	}
	if match.Method != nil || match.Headers != nil {
		converted.Matches = []gatewayv1.GRPCRouteMatch{match}
	}
	for _, f := range rule.Filters {
		converted.Filters = append(converted.Filters, gatewayv1.GRPCRouteFilter{Type: gatewayv1.GRPCRouteFilterType(f.Type), RequestHeaderModifier: f.RequestHeaderModifier, ExtensionRef: f.ExtensionRef})
	}
	for _, b := range rule.BackendRefs {
		converted.BackendRefs = append(converted.BackendRefs, gatewayv1.GRPCBackendRef{BackendRef: b.BackendRef})
	}
	return converted
}
