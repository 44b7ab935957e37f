package ingress

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// filters are what an Ingress does to each request.
type filters struct {
	redirect, appRoot *gatewayv1.HTTPRequestRedirectFilter
	// rewrite is the text of rewrite-target, whose meaning depends on the path.
	rewrite         string
	upstreamHost    *gatewayv1.PreciseHostname
	forwardedPrefix string
	cors            *gatewayv1.HTTPCORSFilter
	session         *gatewayv1.SessionPersistence
}

var plainPath = regexp.MustCompile(`^/[-\w/.~!&'()*+,;=:@]{0,1000}$`)

func (s *source) readFilters() {
	s.readRedirect("temporal-redirect", http.StatusFound)
	if s.redirect == nil {
		s.readRedirect("permanent-redirect", http.StatusMovedPermanently)
	}
	s.readSession()
	s.regex = s.flag("use-regex", false)
	if s.grpc {
		return // a GRPCRoute has none of the rest, which are then named
	}
	s.rewrite = s.take("rewrite-target")
	s.regex = s.regex || s.rewrite != ""
	s.readCORS()
	if root := s.take("app-root"); plainPath.MatchString(root) && root != "/" {
		s.appRoot = &gatewayv1.HTTPRequestRedirectFilter{Path: fullPath(root), StatusCode: new(http.StatusFound)}
	} else if root != "" {
		s.losef("app-root is not converted: it must be a plain path below /")
	}
	if host := strings.ToLower(s.take("upstream-vhost")); isName(host) {
		s.upstreamHost = new(gatewayv1.PreciseHostname(host))
	} else if host != "" {
		s.losef("upstream-vhost is not converted: it must be a host's name, with no port or variable")
	}
	if prefix := s.take("x-forwarded-prefix"); plainPath.MatchString(prefix) {
		s.forwardedPrefix = prefix
	} else if prefix != "" {
		s.losef("x-forwarded-prefix is not converted: it must be a plain path")
	}
}

func fullPath(path string) *gatewayv1.HTTPPathModifier {
	return &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: &path}
}

var redirectURL = regexp.MustCompile(`^((?i)https?)://([-\w.]+)(?::([1-9]\d{0,4}))?(\$request_uri|/[-\w/.~%]{0,1000})?$`)

func (s *source) readRedirect(name string, code int32) {
	address := s.take(name)
	if address == "" {
		return
	}
	parts := redirectURL.FindStringSubmatch(address)
	if parts == nil || !isName(hostname(parts[2])) {
		s.close(name, "only a URL with no query, fragment or variable, but for a final $request_uri, is converted")
		return
	}
	if given := s.number(name+"-code", code, 999); slices.Contains([]int32{301, 302, 303, 307, 308}, given) {
		code = given
	} else {
		s.losef("%s-code is not converted: Gateway API has 301, 302, 303, 307 and 308", name)
	}
	s.redirect = &gatewayv1.HTTPRequestRedirectFilter{
		Scheme: new(strings.ToLower(parts[1])), Hostname: new(gatewayv1.PreciseHostname(hostname(parts[2]))), StatusCode: new(int(code)),
	}
	if port, err := strconv.ParseUint(parts[3], 10, 16); err == nil {
		s.redirect.Port = new(int32(port))
	} else if parts[3] != "" {
		s.close(name, "%s is not a port; correct it", parts[3])
	}
	if parts[4] != "$request_uri" {
		s.redirect.Path = fullPath(cmp.Or(parts[4], "/"))
	}
}

var (
	corsOrigin = regexp.MustCompile(`^(\*|https?://(\*\.)?([a-zA-Z0-9-]+\.)*[a-zA-Z0-9-]+(:\d{1,5})?)$`)
	corsMethod = regexp.MustCompile(`^(\*|GET|HEAD|POST|PUT|DELETE|CONNECT|OPTIONS|TRACE|PATCH)$`)
)

func (s *source) readCORS() {
	if !s.flag("enable-cors", false) {
		return
	}
	origins := s.list("cors-allow-origin", "*")
	methods := strings.Fields(strings.ToUpper(strings.Join(s.list("cors-allow-methods", "GET,PUT,POST,DELETE,PATCH,OPTIONS"), " ")))
	slices.Sort(methods)
	allowed, validAllowed := s.headerNames("cors-allow-headers", "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization")
	exposed, validExposed := s.headerNames("cors-expose-headers", "")
	// Browsers refuse credentials with the * that ingress-nginx sends. Gateway API would echo the origin, and so let every site use them.
	credentials := s.flag("cors-allow-credentials", true) && !slices.Contains(origins, "*")
	maxAge := max(s.number("cors-max-age", 1728000, math.MaxInt32), 1)
	if len(origins) > maxListed || !all(origins, corsOrigin) || !all(methods, corsMethod) || !validAllowed || !validExposed {
		s.losef("enable-cors and the cors- annotations are not converted: each list must be at most %d HTTP origins, standard methods or names of headers", maxListed)
		return
	}
	s.cors = &gatewayv1.HTTPCORSFilter{
		AllowOrigins:  starAlone(as[gatewayv1.CORSOrigin](origins)),
		AllowMethods:  starAlone(as[gatewayv1.HTTPMethodWithWildcard](slices.Compact(methods))),
		AllowHeaders:  starAlone(allowed),
		ExposeHeaders: exposed, AllowCredentials: &credentials, MaxAge: maxAge,
	}
}

// starAlone drops what a * makes needless, as the CRD demands.
func starAlone[T ~string](items []T) []T {
	if slices.Contains(items, "*") {
		return []T{"*"}
	}
	return items
}

func (s *source) readSession() {
	if !strings.EqualFold(s.unread[nginxPrefix+"affinity"], "cookie") {
		return
	}
	s.take("affinity")
	name := cmp.Or(s.take("session-cookie-name"), "INGRESSCOOKIE")
	if !headerName.MatchString(name) || len(name) > 128 {
		s.losef("affinity is not converted: session-cookie-name cannot name a cookie")
		return
	}
	s.session = &gatewayv1.SessionPersistence{SessionName: &name, Type: new(gatewayv1.CookieBasedSessionPersistence)}
	const longest = 99999 * 3600
	if age := s.number("session-cookie-max-age", s.number("session-cookie-expires", 0, longest), longest); age > 0 {
		s.session.AbsoluteTimeout = new(gatewayv1.Duration(fmt.Sprintf("%dh%ds", age/3600, age%3600)))
		s.session.CookieConfig = &gatewayv1.CookieConfig{LifetimeType: new(gatewayv1.PermanentCookieLifetimeType)}
	}
	s.warnf("affinity needs Gateway API's experimental CRDs; with the standard ones, sessionPersistence is refused or dropped in silence")
}
