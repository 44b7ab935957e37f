package graph

import (
	"cmp"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Route is a route of any kind. It points into its object.
type Route struct {
	metav1.Object
	Status *gatewayv1.RouteStatus

	common    *gatewayv1.CommonRouteSpec
	hostnames []gatewayv1.Hostname
	// rules are made only for a route of Skein's. An HTTPRoute's can say all that the others can.
	rules func() []gatewayv1.HTTPRouteRule
}

// RouteOf returns nil unless obj is a route.
func RouteOf(obj metav1.Object) *Route {
	switch r := obj.(type) {
	case *gatewayv1.HTTPRoute:
		return &Route{r, &r.Status.RouteStatus, &r.Spec.CommonRouteSpec, r.Spec.Hostnames, func() []gatewayv1.HTTPRouteRule { return r.Spec.Rules }}
	case *gatewayv1.GRPCRoute:
		return &Route{r, &r.Status.RouteStatus, &r.Spec.CommonRouteSpec, r.Spec.Hostnames, lazily(r.Spec.Rules, fromGRPCRule)}
	case *gatewayv1.TLSRoute:
		rules := lazily(r.Spec.Rules, func(rule gatewayv1.TLSRouteRule) gatewayv1.HTTPRouteRule { return fromBackends(rule.BackendRefs) })
		return &Route{r, &r.Status.RouteStatus, &r.Spec.CommonRouteSpec, r.Spec.Hostnames, rules}
	case *gatewayv1.TCPRoute:
		rules := lazily(r.Spec.Rules, func(rule gatewayv1.TCPRouteRule) gatewayv1.HTTPRouteRule { return fromBackends(rule.BackendRefs) })
		return &Route{r, &r.Status.RouteStatus, &r.Spec.CommonRouteSpec, nil, rules}
	case *gatewayv1.UDPRoute:
		rules := lazily(r.Spec.Rules, func(rule gatewayv1.UDPRouteRule) gatewayv1.HTTPRouteRule { return fromBackends(rule.BackendRefs) })
		return &Route{r, &r.Status.RouteStatus, &r.Spec.CommonRouteSpec, nil, rules}
	}
	return nil
}

func each[From, To any](from []From, convert func(From) To) (to []To) {
	for _, item := range from {
		to = append(to, convert(item))
	}
	return to
}

func lazily[From, To any](from []From, convert func(From) To) func() []To {
	return func() []To { return each(from, convert) }
}

func fromBackends(refs []gatewayv1.BackendRef) gatewayv1.HTTPRouteRule {
	return gatewayv1.HTTPRouteRule{BackendRefs: each(refs, func(ref gatewayv1.BackendRef) gatewayv1.HTTPBackendRef {
		return gatewayv1.HTTPBackendRef{BackendRef: ref}
	})}
}

func fromGRPCRule(rule gatewayv1.GRPCRouteRule) gatewayv1.HTTPRouteRule {
	return gatewayv1.HTTPRouteRule{
		Name:               rule.Name,
		Matches:            each(rule.Matches, fromGRPCMatch),
		Filters:            each(rule.Filters, fromGRPCFilter),
		SessionPersistence: rule.SessionPersistence,
		BackendRefs: each(rule.BackendRefs, func(ref gatewayv1.GRPCBackendRef) gatewayv1.HTTPBackendRef {
			return gatewayv1.HTTPBackendRef{BackendRef: ref.BackendRef, Filters: each(ref.Filters, fromGRPCFilter)}
		}),
	}
}

func fromGRPCFilter(f gatewayv1.GRPCRouteFilter) gatewayv1.HTTPRouteFilter {
	return gatewayv1.HTTPRouteFilter{
		Type:                   gatewayv1.HTTPRouteFilterType(f.Type),
		RequestHeaderModifier:  f.RequestHeaderModifier,
		ResponseHeaderModifier: f.ResponseHeaderModifier,
		RequestMirror:          f.RequestMirror,
		ExtensionRef:           f.ExtensionRef,
	}
}

// anyService is the kind of path that a gRPC method of any service has: a pattern that ranks below every service's prefix.
const anyService gatewayv1.PathMatchType = "AnyService"

// fromGRPCMatch uses that a call's path is /SERVICE/METHOD.
func fromGRPCMatch(match gatewayv1.GRPCRouteMatch) gatewayv1.HTTPRouteMatch {
	spec := ptr.Deref(match.Method, gatewayv1.GRPCMethodMatch{})
	service, method := ptr.Deref(spec.Service, ""), ptr.Deref(spec.Method, "")
	kind, path := gatewayv1.PathMatchExact, "/"+service+"/"+method
	switch {
	case ptr.Deref(spec.Type, gatewayv1.GRPCMethodMatchExact) == gatewayv1.GRPCMethodMatchRegularExpression:
		kind, path = gatewayv1.PathMatchRegularExpression, "/(?:"+unanchored(cmp.Or(service, "[^/]+"))+")/(?:"+unanchored(cmp.Or(method, "[^/]+"))+")"
	case method == "":
		kind, path = gatewayv1.PathMatchPathPrefix, "/"+service
	case service == "":
		kind, path = anyService, "/[^/]+/"+regexp.QuoteMeta(method)
	}
	return gatewayv1.HTTPRouteMatch{
		Path: &gatewayv1.HTTPPathMatch{Type: &kind, Value: &path},
		Headers: each(match.Headers, func(h gatewayv1.GRPCHeaderMatch) gatewayv1.HTTPHeaderMatch {
			return gatewayv1.HTTPHeaderMatch{Type: (*gatewayv1.HeaderMatchType)(h.Type), Name: gatewayv1.HTTPHeaderName(h.Name), Value: h.Value}
		}),
	}
}

var anchors = regexp.MustCompile(`^\^|([^\\])\$$`)

// unanchored lets a pattern stand inside another.
func unanchored(pattern string) string { return anchors.ReplaceAllString(pattern, "$1") }
