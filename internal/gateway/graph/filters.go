package graph

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// defaultMaxAge is how many seconds a preflight's answer lasts, as in the CRD.
const defaultMaxAge = 5

// filtersOf compiles the filters of a rule or a backend. They are not whole if one that guards cannot be found.
func (c compiler) filtersOf(field string, specs []gatewayv1.HTTPRouteFilter) (filters *routing.Filters, whole bool) {
	if len(specs) == 0 {
		return nil, true
	}
	filters, whole = &routing.Filters{}, true
	for i, spec := range specs {
		whole = c.filter(fmt.Sprintf("%s.filters[%d]", field, i), spec, filters) && whole
	}
	return filters, whole
}

// filter relies on the CRD for a filter having the one field that its type names, and for most types coming only once.
func (c compiler) filter(field string, spec gatewayv1.HTTPRouteFilter, into *routing.Filters) (found bool) {
	switch {
	case spec.RequestHeaderModifier != nil:
		into.RequestHeaders = c.headerEdit(field+".requestHeaderModifier", spec.RequestHeaderModifier)
	case spec.ResponseHeaderModifier != nil:
		into.ResponseHeaders = c.headerEdit(field+".responseHeaderModifier", spec.ResponseHeaderModifier)
	case spec.URLRewrite != nil:
		into.Rewrite = new(rewriteOf(spec.URLRewrite.Hostname, spec.URLRewrite.Path))
	case spec.RequestRedirect != nil:
		r := spec.RequestRedirect
		into.Redirect = &routing.Redirect{
			Rewrite: rewriteOf(r.Hostname, r.Path), Status: ptr.Deref(r.StatusCode, http.StatusFound), Scheme: ptr.Deref(r.Scheme, ""), Port: ptr.Deref(r.Port, 0),
		}
	case spec.CORS != nil:
		into.CORS = corsOf(spec.CORS)
	case spec.RequestMirror != nil:
		if key := c.backend(field+".requestMirror.backendRef", spec.RequestMirror.BackendRef); key != "" {
			into.Mirrors = append(into.Mirrors, routing.Mirror{Backend: key, Share: shareOf(spec.RequestMirror)})
		}
	case spec.ExternalAuth != nil:
		auth := c.externalAuth(field+".externalAuth", spec.ExternalAuth)
		into.Auth = append(into.Auth, routing.Auth{External: auth})
		return auth.Backend != ""
	case spec.ExtensionRef != nil:
		auth, why := c.basicAuth(*spec.ExtensionRef)
		into.Auth, c.unresolved = append(into.Auth, routing.Auth{Basic: auth}), cmp.Or(c.unresolved, why.at("%s.extensionRef", field))
		return why == nil
	default:
		c.refuse("%s.type %s is not supported; remove the filter", field, spec.Type)
	}
	return true
}

// reserved reports whether a header frames a message, or is between nginx and the relay. To set one could smuggle a request.
func reserved(name string) bool {
	return slices.Contains([]string{"Connection", "Content-Length", "Transfer-Encoding", "Upgrade", routing.ErrandHeader, routing.EndpointHeader},
		http.CanonicalHeaderKey(name))
}

func (c compiler) headerEdit(field string, spec *gatewayv1.HTTPHeaderFilter) *routing.HeaderEdit {
	check := func(name, value string) {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			c.refuse("%s: %q cannot name a header; correct it", field, name)
		case reserved(name):
			c.refuse("%s: the proxy itself sets %s; remove it", field, name)
		case !httpguts.ValidHeaderFieldValue(value):
			c.refuse("%s: the value of %s has a line break or another control character; remove that", field, name)
		}
	}
	header := func(h gatewayv1.HTTPHeader) routing.Header {
		value := strings.TrimSpace(h.Value) // as YAML's block styles leave a final line break
		check(string(h.Name), value)
		return routing.Header{Name: string(h.Name), Value: value}
	}
	for _, name := range spec.Remove {
		check(name, "")
	}
	return &routing.HeaderEdit{Remove: spec.Remove, Set: each(spec.Set, header), Add: each(spec.Add, header)}
}

func rewriteOf(host *gatewayv1.PreciseHostname, path *gatewayv1.HTTPPathModifier) routing.Rewrite {
	rewrite := routing.Rewrite{Host: string(ptr.Deref(host, ""))}
	if path != nil {
		rewrite.Prefix = path.Type == gatewayv1.PrefixMatchHTTPPathModifier
		rewrite.Path = escapePath(ptr.Deref(cmp.Or(path.ReplacePrefixMatch, path.ReplaceFullPath), ""))
	}
	return rewrite
}

// notPath matches an escape, or a character that a path cannot have (RFC 3986, section 3.3).
var notPath = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^-A-Za-z0-9._~!$&'()*+,;=:@/]`)

// escapePath makes a user's text a path, and keeps the escapes that it has.
func escapePath(text string) string {
	return "/" + notPath.ReplaceAllStringFunc(strings.TrimPrefix(text, "/"), func(found string) (escaped string) {
		if len(found) == len("%00") && found[0] == '%' {
			return found
		}
		for _, b := range []byte(found) {
			escaped += fmt.Sprintf("%%%02X", b)
		}
		return escaped
	})
}

func texts[T ~string](values []T) []string {
	return each(values, func(v T) string { return string(v) })
}

func corsOf(spec *gatewayv1.HTTPCORSFilter) *routing.CORS {
	return &routing.CORS{
		Origins:       each(spec.AllowOrigins, func(origin gatewayv1.CORSOrigin) string { return strings.ToLower(string(origin)) }),
		Methods:       texts(spec.AllowMethods),
		Headers:       texts(spec.AllowHeaders),
		ExposeHeaders: texts(spec.ExposeHeaders),
		Credentials:   ptr.Deref(spec.AllowCredentials, false),
		MaxAgeSeconds: cmp.Or(spec.MaxAge, defaultMaxAge),
	}
}

func shareOf(spec *gatewayv1.HTTPRequestMirrorFilter) float64 {
	if f := spec.Fraction; f != nil {
		return float64(f.Numerator) / float64(ptr.Deref(f.Denominator, 100))
	}
	return float64(ptr.Deref(spec.Percent, 100)) / 100
}

func (c compiler) externalAuth(field string, spec *gatewayv1.HTTPExternalAuthFilter) *routing.ExternalAuth {
	auth := &routing.ExternalAuth{
		Backend:      c.backend(field+".backendRef", spec.BackendRef),
		GRPC:         spec.ExternalAuthProtocol == gatewayv1.HTTPRouteExternalAuthGRPCProtocol,
		MaxBodyBytes: int(ptr.Deref(spec.ForwardBody, gatewayv1.ForwardBodyConfig{}).MaxSize),
	}
	if spec.GRPCAuthConfig != nil {
		auth.RequestHeaders = spec.GRPCAuthConfig.AllowedRequestHeaders
	}
	if web := spec.HTTPAuthConfig; web != nil {
		if auth.RequestHeaders, auth.ResponseHeaders = web.AllowedRequestHeaders, web.AllowedResponseHeaders; web.Path != "" {
			auth.Path = escapePath(web.Path)
		}
	}
	return auth
}

func usersOf(filter *v1alpha1.AuthenticationFilter) secret {
	return secret{useUsers, Ref{kindSecret, Name{Namespace: filter.Namespace, Name: filter.Spec.Basic.SecretRef.Name}}}
}

func (c compiler) basicAuth(ref gatewayv1.LocalObjectReference) (*routing.BasicAuth, *fault) {
	if string(ref.Group) != v1alpha1.GroupVersion.Group || ref.Kind != KindAuthFilter {
		return nil, faultf(gatewayv1.RouteReasonInvalidKind, "kind %s of group %q is not supported; use an AuthenticationFilter of group %s", ref.Kind, ref.Group, v1alpha1.GroupVersion.Group)
	}
	const invalid = "InvalidFilter"
	id := Ref{KindAuthFilter, Name{Namespace: c.route.Namespace, Name: string(ref.Name)}}
	c.read(c.route, id)
	filter := c.filters[id.Name]
	if filter == nil {
		return nil, faultf(invalid, "%s does not exist; create it, or correct the name", id)
	}
	users := usersOf(filter)
	if err := c.check(c.route, users); err != nil {
		return nil, faultf(invalid, "%s: %v", id, err)
	}
	c.secrets = append(c.secrets, users)
	return &routing.BasicAuth{Realm: filter.Spec.Basic.Realm, Users: users.key()}, nil
}

// FilterReady returns the Ready condition of an AuthenticationFilter. It reports false if the graph has not seen this very spec.
func (g *Graph) FilterReady(filter *v1alpha1.AuthenticationFilter) (metav1.Condition, bool) {
	if known := g.filters[nameOf(filter)]; known == nil || versionOf(known) != versionOf(filter) {
		return metav1.Condition{}, false
	}
	if err := g.parse(usersOf(filter)).err; err != nil {
		return fails(v1alpha1.ConditionReady, "InvalidSecret", "%v", err), true
	}
	return holds(v1alpha1.ConditionReady, "Ready", "routes can use the filter"), true
}
