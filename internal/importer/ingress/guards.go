package ingress

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

// guards are the ways in which an Ingress keeps clients out.
type guards struct {
	allow, deny []v1alpha1.AddressRange
	basic       *v1alpha1.BasicAuthentication
	external    *externalAuth
	// authority is the Secret that clients' certificates must chain to. It holds for whole hosts.
	authority types.NamespacedName
}

type externalAuth struct {
	backend
	request gatewayv1.HTTPAuthConfig
}

var (
	// guardWords are wide on purpose: they also find misspellings, and the annotations of other controllers.
	guardWords = regexp.MustCompile(`(?i)auth([^o]|oriz|$)|(white|allow|black|deny|block)-?list|source-range|cidr|snippet|modsecurity|owasp|waf|jwt|oidc|middlewares|plugins`)
	// harmless are those with such a word whose loss lets no stranger in.
	harmless = regexp.MustCompile(`/(auth-(signin.*|cache-.*|keepalive.*|realm|always-set-cookie|tls-error-page|tls-verify-depth)|limit-(white|allow)list)$`)
	// hostWide are those that ingress-nginx applies to every Ingress of a host.
	hostWide = regexp.MustCompile(`(?i)auth-tls|server-snippet`)
)

func (s *source) isGuard(key string) bool {
	return guardWords.MatchString(key) && !harmless.MatchString(key) && !strings.EqualFold(s.unread[key], "false")
}

// guarded reports whether some client is kept from the Ingress's paths, and perhaps not from others of the host.
func (s *source) guarded() bool {
	return s.closed || len(s.allow)+len(s.deny) > 0 || s.basic != nil || s.external != nil
}

// close says why an annotation is not converted, and keeps what it bears on from being served.
func (s *source) close(name, format string, args ...any) {
	what := "the Ingress's paths"
	if s.closed = true; hostWide.MatchString(name) {
		s.closesHosts, what = true, "all paths of the Ingress's hosts"
	}
	s.losef("%s: %s. Until that is settled, %s answer 500", name, fmt.Sprintf(format, args...), what)
}

func (s *source) readAccess() {
	// With both names, one is left unread, and closes the paths.
	allow := "allowlist-source-range"
	if s.unread[nginxPrefix+allow] == "" {
		allow = "whitelist-source-range"
	}
	s.allow, s.deny = s.ranges(allow), s.ranges("denylist-source-range")
}

func (s *source) ranges(name string) []v1alpha1.AddressRange {
	given := s.unread[nginxPrefix+name] != ""
	ranges := as[v1alpha1.AddressRange](s.list(name, ""))
	if given && len(ranges) == 0 {
		s.close(name, "it has no address; give some, or remove it")
	}
	for _, r := range ranges {
		// The API refuses zones, and IPv4 in IPv6's form.
		if addr, _ := netip.ParseAddr(strings.Split(string(r), "/")[0]); !r.Prefix().IsValid() || addr.Is4In6() || addr.Zone() != "" {
			s.close(name, "%q is not an address or a range; correct it", r)
		}
	}
	return ranges
}

func (s *source) readAuthentication() {
	s.readBasic()
	s.readExternal()
	s.readClientCertificates()
	if satisfy := s.take("satisfy"); satisfy != "" && !strings.EqualFold(satisfy, "all") {
		s.losef("satisfy is not converted: a client must pass every check")
	}
}

func (s *source) readBasic() {
	scheme := s.take("auth-type")
	if scheme == "" {
		return
	}
	secret, ok := s.reference(s.take("auth-secret"))
	form, realm := cmp.Or(s.take("auth-secret-type"), "auth-file"), s.take("auth-realm")
	switch {
	case !strings.EqualFold(scheme, "basic"):
		s.close("auth-type", "Skein has only basic")
	case !ok || secret.Namespace != s.Namespace:
		s.close("auth-secret", "it must name a Secret in the Ingress's own namespace")
	case !strings.EqualFold(form, "auth-file"):
		s.close("auth-secret-type", "Skein has only auth-file; put an htpasswd file under the Secret's key auth")
	default:
		s.basic = &v1alpha1.BasicAuthentication{SecretRef: v1alpha1.LocalSecretRef{Name: secret.Name}, Realm: realm}
	}
}

var serviceURL = regexp.MustCompile(`^(?i:http://([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\.cluster\.local\.?)?)(?::(\d+))?(/[-\w/.~]{0,1000})?$`)

func (s *source) readExternal() {
	address := s.take("auth-url")
	if address == "" {
		return
	}
	passed, valid := s.headerNames("auth-response-headers", "")
	parts := serviceURL.FindStringSubmatch(address)
	if parts == nil {
		s.close("auth-url", "only http://SERVICE.NAMESPACE.svc[:PORT][/PATH], with no query or variable, can become an ExternalAuth filter")
		return
	}
	service, ok := s.reference(strings.ToLower(parts[2] + "/" + parts[1]))
	port, err := strconv.ParseUint(cmp.Or(parts[3], "80"), 10, 16)
	switch {
	case !ok || err != nil || port == 0:
		s.close("auth-url", "it needs a valid Service and port, and an Ingress that has a namespace; correct it, or pass -n")
	case !valid:
		s.close("auth-response-headers", "it must be at most %d names of headers", maxListed)
	case s.grpc:
		s.close("auth-url", "a GRPCRoute has no ExternalAuth filter")
	default:
		s.external = &externalAuth{backend{service: service, port: int32(port)}, gatewayv1.HTTPAuthConfig{
			Path: strings.TrimSuffix(parts[4], "/"), AllowedRequestHeaders: []string{"Cookie"}, AllowedResponseHeaders: as[string](passed),
		}}
		s.warnf("auth-url: the service is now asked for %s/PATH, where PATH is the client's, and gets no X-Original-URL; check that it judges every such request", s.external.request.Path)
	}
}

func (s *source) readClientCertificates() {
	secret := s.take("auth-tls-secret")
	verify := strings.ToLower(s.take("auth-tls-verify-client"))
	authority, ok := s.reference(secret)
	switch {
	case verify == "off", verify == "" && secret == "":
	case !ok:
		s.close("auth-tls-secret", "it must be NAMESPACE/NAME, on an Ingress that has a namespace; correct it, or pass -n")
	case verify != "" && verify != "on":
		s.close("auth-tls-verify-client", "only on is converted, because the backend is not told the result")
	default:
		s.authority = authority
	}
}
