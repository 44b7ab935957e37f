package ingress

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// site is one host, with what all the Ingresses of a class say of it. The empty host is every other.
type site struct {
	host    string
	sources []*source
	paths   []*path
	// tls is the Ingress that gives it a certificate, or passes its TLS through. secret is empty for the controller's default.
	tls    *source
	secret string
	// passes says that TLS goes to the backend of its one path.
	passes bool
	// authority is set if clients need a certificate.
	authority types.NamespacedName
	// fence says that another Gateway has the host, and that this one must not serve it.
	fence bool
}

// path is one path of an Ingress, on one host.
type path struct {
	from       *source
	host, text string
	kind       networkingv1.PathType
	backend    backend
	// fallback says that it is a default backend, which yields to any real path.
	fallback bool
	redirect *gatewayv1.HTTPRequestRedirectFilter
	canary   *path
	closed   bool

	// match and rewrite come from match.go.
	match   gatewayv1.HTTPPathMatch
	rewrite *gatewayv1.HTTPPathModifier
}

type backend struct {
	service  types.NamespacedName
	port     int32
	portName string
}

func (p *path) String() string { return "the path " + p.host + p.text }

func (p *path) guarded() bool { return p.from.guarded() }

func (p *path) close(format string, args ...any) {
	p.closed = true
	p.from.losef("%s answers 500: %s", p, fmt.Sprintf(format, args...))
}

func hostname(text string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), ".")
}

// covers reports whether a wildcard, or the empty host, stands for some other host.
func covers(wide, host string) bool {
	return wide != host && (wide == "" || wide[0] == '*' && strings.HasSuffix(host, wide[1:]))
}

// hosts returns those of the Ingress's rules.
func (s *source) hosts() (hosts []string) {
	for _, rule := range s.Spec.Rules {
		if host := hostname(rule.Host); !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == 0 {
		return []string{""}
	}
	return hosts
}

// sitesOf gathers Ingresses, oldest first, by host.
func (c *converter) sitesOf(sources []*source) (sites []*site) {
	byHost := map[string]*site{}
	siteOf := func(s *source, host string) *site {
		if host != "" && !isName(strings.TrimPrefix(host, "*.")) {
			s.losef("%q is not a host's name, and is left out; correct it", host)
			return &site{}
		}
		if byHost[host] == nil {
			byHost[host] = &site{host: host}
			sites = append(sites, byHost[host])
		}
		return byHost[host]
	}
	for _, s := range sources {
		if s.Fault != nil && !s.closesHosts {
			continue
		}
		for _, host := range s.hosts() {
			at := siteOf(s, host)
			at.sources, at.paths = append(at.sources, s), append(at.paths, c.pathsOf(s, host)...)
		}
		if s.canary != nil {
			continue
		}
		for _, tls := range s.Spec.TLS {
			hosts := tls.Hosts
			if len(hosts) == 0 {
				hosts = s.hosts()
			}
			for _, host := range hosts {
				siteOf(s, hostname(host)).certify(s, tls.SecretName)
			}
		}
	}
	for _, s := range sites {
		s.settle()
	}
	for _, from := range sources {
		if len(from.issuing) > 0 && !slices.ContainsFunc(sites, func(s *site) bool { return s.tls == from && s.secret != "" && !s.passes }) {
			from.warnf("%s: not copied, because no listener has its certificate from this Ingress", strings.Join(slices.Sorted(maps.Keys(from.issuing)), ", "))
		}
	}
	slices.SortFunc(sites, func(a, b *site) int { return cmp.Compare(a.host, b.host) })
	return sites
}

func (s *site) certify(from *source, secret string) {
	switch {
	case secret != "" && !isName(secret):
		from.losef("spec.tls: %q cannot name a Secret; correct it", secret)
	case s.tls == nil, s.secret == "" && secret != "",
		secret == s.secret && from.Namespace == s.tls.Namespace && len(s.tls.issuing) == 0: // often only one of a host's Ingresses names the issuer
		s.tls, s.secret = from, secret
	case secret != "" && (secret != s.secret || from.Namespace != s.tls.Namespace):
		from.warnf("the Secret %s is not used for %s, which has the certificate of the Ingress %s", secret, s.host, s.tls.Name)
	}
}

func (c *converter) pathsOf(s *source, host string) (paths []*path) {
	if s.Fault != nil {
		return nil
	}
	add := func(p *path, spec networkingv1.IngressBackend) {
		p.from, p.host, p.closed, p.redirect = s, host, s.closed, s.redirect
		var err error
		if p.backend, err = c.backendOf(s, spec); err != nil && p.redirect == nil {
			p.close("%v", err)
		}
		paths = append(paths, p)
	}
	if s.appRoot != nil {
		paths = append(paths, &path{from: s, host: host, text: "/", kind: networkingv1.PathTypeExact, redirect: s.appRoot, closed: s.closed})
	}
	for _, rule := range s.Spec.Rules {
		if hostname(rule.Host) == host && rule.HTTP != nil {
			for _, spec := range rule.HTTP.Paths {
				add(&path{text: cmp.Or(spec.Path, "/"), kind: ptr.Deref(spec.PathType, networkingv1.PathTypeImplementationSpecific)}, spec.Backend)
			}
		}
	}
	if s.Spec.DefaultBackend != nil {
		add(&path{text: "/", kind: networkingv1.PathTypePrefix, fallback: true}, *s.Spec.DefaultBackend)
	}
	if len(paths) == 0 {
		s.warnf("it has no path and no default backend for the host %q, so it gives no route there", host)
	}
	return paths
}

func (c *converter) backendOf(s *source, spec networkingv1.IngressBackend) (backend, error) {
	if spec.Service == nil || !isName(spec.Service.Name) {
		return backend{}, errors.New("its backend is not a Service")
	}
	b := backend{service: types.NamespacedName{Namespace: s.Namespace, Name: spec.Service.Name}, port: spec.Service.Port.Number}
	service, name := c.services[b.service], spec.Service.Port.Name
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolUDP && (name != "" && port.Name == name || name == "" && port.Port == b.port) {
			b.port, b.portName = port.Port, port.Name
		}
	}
	switch {
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return b, fmt.Errorf("the Service %s is an ExternalName, which Skein does not route to", b.service.Name)
	case b.port == 0 && name != "":
		return b, fmt.Errorf("a route needs the number of the port %s; add the Service %s, with that port, to the input", name, b.service.Name)
	case b.port < 1 || b.port > 65535:
		return b, fmt.Errorf("%d is not a port; correct it", b.port)
	}
	return b, nil
}

// settle decides what holds for the whole host, and gives each path its match.
func (s *site) settle() {
	gathered := s.paths
	s.paths = nil
	for _, p := range gathered {
		if p.from.canary == nil {
			s.paths = append(s.paths, p)
		}
	}
	s.matchPaths()
	for _, p := range gathered {
		if p.from.canary != nil {
			s.joinCanary(p)
		}
	}
	for _, from := range s.sources {
		if from.authority.Name != "" && s.authority.Name != "" && from.authority != s.authority {
			from.losef("auth-tls-secret: another Ingress names %s for the same host, so %s answers 500; make them agree", s.authority, s.host)
			s.close(from)
		}
		if s.authority = cmp.Or(s.authority, from.authority); from.closesHosts {
			s.close(from)
		}
	}
	if i := slices.IndexFunc(s.sources, func(from *source) bool { return from.passthrough }); i >= 0 {
		s.passThrough(s.sources[i])
	}
}

// close keeps every request for the host from any backend.
func (s *site) close(by *source) {
	for _, p := range s.paths {
		p.closed = true
	}
	if !slices.ContainsFunc(s.paths, (*path).matchesAll) {
		s.paths = append(s.paths, &path{from: by, host: s.host, text: "/", closed: true, match: pathMatch(gatewayv1.PathMatchPathPrefix, "/")})
	}
}

// passThrough leaves the host one path, whose backend gets its TLS connections.
func (s *site) passThrough(from *source) {
	i := slices.IndexFunc(s.paths, func(p *path) bool { return p.from == from && p.text == "/" })
	guarded := s.authority.Name != "" || slices.ContainsFunc(s.sources, func(other *source) bool { return other != from && other.guarded() })
	if i < 0 || s.host == "" || guarded {
		from.losef("ssl-passthrough needs a host, the path /, and no other Ingress that guards the host, so %q answers 500", s.host)
		s.close(from)
		return
	}
	root := s.paths[i]
	for _, p := range s.paths {
		if p != root {
			p.from.losef("%s is left out: the Ingress %s passes the host's TLS through", p, from.Name)
		}
	}
	s.tls, s.paths, s.passes = from, []*path{root}, true
}
