package ingress

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const nginxPrefix = "nginx.ingress.kubernetes.io/"

// source is an Ingress, and what its annotations come to.
type source struct {
	Source
	out Output
	// unread are the annotations that nothing has taken yet.
	unread map[string]string
	said   sets.Set[string]

	class string
	// closed says that none of its paths may be served, and closesHosts that nothing of its hosts may.
	closed, closesHosts bool
	guards
	filters
	policies
	canary *canary

	regex, passthrough      bool
	redirectsHTTP, forceTLS bool
	// issuing are cert-manager's annotations, and dns those for routes. dnsTarget is for the Gateway.
	issuing, dns map[string]string
	dnsTarget    string
}

func (c *converter) read(in Source) *source {
	s := &source{Source: in, out: c.out, unread: map[string]string{}, said: sets.New[string]()}
	for _, key := range slices.Sorted(maps.Keys(in.Annotations)) {
		if value := strings.TrimSpace(in.Annotations[key]); value == "" {
			s.out.Skip(s.Where, "the annotation "+key+", which is empty")
		} else if key != corev1.LastAppliedConfigAnnotation {
			s.unread[key] = value
		}
	}
	s.class = strings.ToLower(cmp.Or(s.takeKey("kubernetes.io/ingress.class"), ptr.Deref(s.Spec.IngressClassName, "")))
	if s.class != "" && !isName(s.class) {
		s.class = strings.Trim(notName.ReplaceAllString(s.class, "-"), "-")
	}
	if s.Fault != nil {
		s.losef("%v", s.Fault)
		if s.closed = true; slices.ContainsFunc(slices.Collect(maps.Keys(s.unread)), s.isGuard) {
			s.closesHosts = true
			s.losef("it keeps some clients out, so its hosts answer 500")
		}
		return s
	}
	if s.flag("canary", false) {
		s.readCanary()
		return s
	}
	s.passthrough = s.flag("ssl-passthrough", false)
	s.forceTLS = s.flag("force-ssl-redirect", false)
	s.redirectsHTTP = s.flag("ssl-redirect", true) || s.forceTLS
	s.readAccess()
	if s.passthrough {
		s.take("backend-protocol")
	} else {
		s.readPolicies()
		s.readAuthentication()
		s.readFilters()
	}
	s.readControllers()
	s.nameUnread()
	return s
}

var notName = regexp.MustCompile(`[^a-z0-9]+`)

func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// readControllers takes the annotations of cert-manager and external-dns.
func (s *source) readControllers() {
	s.issuing, s.dns = map[string]string{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(s.unread)) {
		domain, name, _ := strings.Cut(key, "/")
		externalDNS := domain == "external-dns.kubernetes.io" || domain == "external-dns.alpha.kubernetes.io"
		switch {
		case domain == "cert-manager.io":
			s.issuing[key] = s.takeKey(key)
		case externalDNS && name == "target":
			s.dnsTarget = s.takeKey(key)
		case externalDNS && name == "ingress-hostname-source":
			s.dns[domain+"/gateway-hostname-source"] = s.takeKey(key)
		case externalDNS, key == dnsOptIn:
			s.dns[key] = s.takeKey(key)
		}
	}
}

// nameUnread names the annotations that are left, and closes what they guard.
func (s *source) nameUnread() {
	for _, key := range slices.Sorted(maps.Keys(s.unread)) {
		name, ofNginx := strings.CutPrefix(key, nginxPrefix)
		domain, _, _ := strings.Cut(key, "/")
		switch {
		case s.isGuard(key):
			s.close(name, "it has no counterpart, and may keep clients out")
		case ofNginx, strings.Contains(domain, "ingress"), strings.HasSuffix(domain, "cert-manager.io"), key == "kubernetes.io/tls-acme":
			s.losef("%s is not converted", name)
		default:
			s.out.Skip(s.Where, "the annotation "+key)
		}
	}
}

func (s *source) takeKey(key string) string {
	value := s.unread[key]
	delete(s.unread, key)
	return value
}

// take returns one of ingress-nginx's annotations, which the caller must now convert or name.
func (s *source) take(name string) string { return s.takeKey(nginxPrefix + name) }

// list takes an annotation whose values have commas between them.
func (s *source) list(name, fallback string) (items []string) {
	for item := range strings.SplitSeq(cmp.Or(s.take(name), fallback), ",") {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (s *source) flag(name string, fallback bool) bool {
	text := cmp.Or(s.take(name), strconv.FormatBool(fallback))
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		s.losef("%s: %q is neither true nor false, so it is taken as %t", name, text, fallback)
		return fallback
	}
	return value
}

func (s *source) number(name string, fallback, most int32) int32 {
	text := cmp.Or(s.take(name), fmt.Sprint(fallback))
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil || value < 0 || value > int64(most) {
		s.losef("%s: %q is not a whole number from 0 to %d, so it is not converted", name, text, most)
		return fallback
	}
	return int32(value)
}

// reference reads NAME or NAMESPACE/NAME. If the Ingress has no namespace, only the first can be judged.
func (s *source) reference(text string) (ref types.NamespacedName, ok bool) {
	namespace, name, qualified := strings.Cut(text, "/")
	if !qualified {
		return types.NamespacedName{Namespace: s.Namespace, Name: text}, isName(text)
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, s.Namespace != "" && isName(name) && len(validation.IsDNS1123Label(namespace)) == 0
}

// headerNames takes a list of headers' names, and reports whether Gateway API can hold it.
func (s *source) headerNames(name, fallback string) (names []gatewayv1.HTTPHeaderName, ok bool) {
	items := s.list(name, fallback)
	return as[gatewayv1.HTTPHeaderName](items), len(items) <= maxListed && all(items, headerName)
}

const maxListed = 64

var headerName = regexp.MustCompile("^[-A-Za-z0-9!#$%&'*+.^_`|~]{1,256}$")

func all(items []string, pattern *regexp.Regexp) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !pattern.MatchString(item) })
}

func as[To, From ~string](items []From) (converted []To) {
	for _, item := range items {
		converted = append(converted, To(item))
	}
	return converted
}

func (s *source) losef(format string, args ...any) { s.say(s.out.Lose, format, args...) }
func (s *source) warnf(format string, args ...any) { s.say(s.out.Warn, format, args...) }

// say makes a note once, however many paths give rise to it.
func (s *source) say(note func(where, text string), format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !s.said.Has(text) {
		s.said.Insert(text)
		note(s.Where, text)
	}
}
