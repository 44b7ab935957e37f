package ingress

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	kindGateway     = "Gateway"
	kindListenerSet = "ListenerSet"
	className       = "skein"
	maxListeners    = 64
	// defaultCertificate stands for ingress-nginx's --default-ssl-certificate.
	defaultCertificate = "default-certificate"
)

// gateway serves the hosts of one class that ask the same of clients' certificates, which Gateway API sets for a whole port.
type gateway struct {
	name, where string
	authority   types.NamespacedName
	dnsTarget   string
	sites       []*site
	// parents are the Gateway itself, and then its ListenerSets.
	parents []*parent
	plain   *listener
	secure  map[string]*listener
}

// parent is a Gateway or a ListenerSet. cert-manager's annotations hold for all of its listeners.
type parent struct {
	kind string
	metav1.ObjectMeta
	listeners []*listener
}

type listener struct {
	gatewayv1.Listener
	parent *parent
	// namespaces are those of its routes.
	namespaces sets.Set[string]
}

// certificate is what a host's listener needs of its parent.
type certificate struct {
	site    *site
	secret  types.NamespacedName
	issuing map[string]string
}

func (c *converter) gatewaysOf(class []*source) (gateways []*gateway) {
	sites := c.sitesOf(class)
	for _, group := range groupBy(sites, func(s *site) types.NamespacedName { return s.authority }) {
		g := &gateway{where: class[0].Where, authority: group[0].authority, sites: group, secure: map[string]*listener{}}
		g.name = c.name(kindGateway, c.namespace, class[0].class, g.authority.Name)
		g.dnsTarget = agreedTarget(g.sources())
		c.listen(g, sites)
		for _, s := range sites {
			if s.authority != g.authority && s.authority.Name != "" && slices.ContainsFunc(group, func(own *site) bool { return covers(own.host, s.host) }) {
				fence := &site{host: s.host, fence: true}
				fence.close(s.sources[0])
				g.sites = append(g.sites, fence)
			}
		}
		for _, s := range g.sources() {
			if s.authority.Name != "" && s.authority == g.authority {
				s.warnf("auth-tls-secret holds for a whole port, so the Ingress's hosts get the Gateway %s, with its own address. Backends get no ssl-client-* headers", g.name)
			}
		}
		gateways = append(gateways, g)
	}
	return gateways
}

func (g *gateway) sources() (sources []*source) {
	for _, s := range g.sites {
		sources = append(sources, s.sources...)
	}
	return slices.DeleteFunc(sources, func(s *source) bool { return s.canary != nil })
}

func agreedTarget(sources []*source) string {
	if groups := groupBy(sources, func(s *source) string { return s.dnsTarget }); len(groups) == 1 {
		return sources[0].dnsTarget
	}
	return ""
}

// listen gives a Gateway its listeners. Sites are all of the class, whose wildcard certificates it may need.
func (c *converter) listen(g *gateway, sites []*site) {
	own := &parent{kind: kindGateway, ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: g.name}}
	g.parents, g.plain = []*parent{own}, own.add(gatewayv1.Listener{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType})
	var certificates []certificate
	for _, s := range g.sites {
		if cert, ok := c.certificateOf(s, sites); ok {
			certificates = append(certificates, cert)
		}
	}
	for _, alike := range groupBy(certificates, func(cert certificate) string { return fmt.Sprintf("%s %q", cert.secret.Namespace, cert.issuing) }) {
		namespace, issuing := alike[0].secret.Namespace, alike[0].issuing
		var at *parent
		if namespace == c.namespace && len(own.listeners) == 1 {
			at = own
		}
		// cert-manager makes a Secret's Certificate from the listeners of one parent, so they stay together if they fit.
		for _, sharing := range groupBy(alike, func(cert certificate) string { return cert.secret.Name }) {
			for batch := range slices.Chunk(sharing, maxListeners) {
				if at == nil || len(at.listeners)+len(batch) > maxListeners {
					at = &parent{kind: kindListenerSet, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: c.name(kindListenerSet, namespace, g.name)}}
					g.parents = append(g.parents, at)
				}
				at.Annotations = maps.Clone(issuing)
				for _, cert := range batch {
					g.secure[cert.site.host] = at.add(c.listenerOf(g, cert))
				}
			}
			if len(sharing) > maxListeners && len(issuing) > 0 {
				sharing[0].site.tls.losef("cert-manager cannot issue %s for more than %d listeners from annotations; write its Certificate yourself", sharing[0].secret.Name, maxListeners)
			}
		}
	}
}

// certificateOf reports false for a host that needs no listener of its own.
func (c *converter) certificateOf(s *site, sites []*site) (certificate, bool) {
	switch {
	case s.passes:
		return certificate{site: s, secret: types.NamespacedName{Namespace: s.tls.Namespace}}, true
	case s.secret != "":
		return certificate{s, types.NamespacedName{Namespace: s.tls.Namespace, Name: s.secret}, s.tls.issuing}, true
	}
	var wide *site
	for _, other := range sites {
		if (other.secret != "" || other.passes) && covers(other.host, s.host) && (wide == nil || len(other.host) > len(wide.host)) {
			wide = other
		}
	}
	switch {
	case wide != nil && !wide.passes && wide.authority == s.authority:
		return certificate{}, false
	case wide != nil && !wide.passes:
		return certificate{site: s, secret: types.NamespacedName{Namespace: wide.tls.Namespace, Name: wide.secret}}, true
	case wide == nil && s.tls == nil && s.authority.Name == "":
		return certificate{}, false
	}
	from := s.tls
	if from == nil {
		from = s.sources[0]
	}
	from.warnf("%q had ingress-nginx's default certificate; put one in the Secret %s, beside the Gateway", s.host, defaultCertificate)
	return certificate{site: s, secret: types.NamespacedName{Namespace: c.namespace, Name: defaultCertificate}}, true
}

func (c *converter) listenerOf(g *gateway, cert certificate) gatewayv1.Listener {
	l := gatewayv1.Listener{Port: 443, Protocol: gatewayv1.HTTPSProtocolType, TLS: &gatewayv1.ListenerTLSConfig{}}
	if cert.site.passes {
		l.Protocol, l.TLS.Mode = gatewayv1.TLSProtocolType, new(gatewayv1.TLSModePassthrough)
	} else {
		l.TLS.CertificateRefs = []gatewayv1.SecretObjectReference{{Name: gatewayv1.ObjectName(cert.secret.Name)}}
	}
	if cert.site.host != "" {
		l.Hostname = new(gatewayv1.Hostname(cert.site.host))
	}
	l.Name = gatewayv1.SectionName(c.name("listener", g.name, strings.ToLower(string(l.Protocol)), cert.site.host))
	return l
}

func (p *parent) add(spec gatewayv1.Listener) *listener {
	l := &listener{Listener: spec, parent: p, namespaces: sets.New[string]()}
	p.listeners = append(p.listeners, l)
	return l
}

// secureFor returns the listener that a host's TLS connections reach, if any.
func (g *gateway) secureFor(host string) *listener {
	for rest, more := host, true; more; _, rest, more = strings.Cut(rest, ".") {
		name := "*." + rest
		if rest == host {
			name = host
		}
		if l := g.secure[name]; l != nil {
			return l
		}
	}
	return g.secure[""]
}

// admit lets a namespace's routes attach, and returns their reference.
func (l *listener) admit(namespace string) gatewayv1.ParentReference {
	l.namespaces.Insert(namespace)
	ref := gatewayv1.ParentReference{Name: gatewayv1.ObjectName(l.parent.Name), SectionName: &l.Name}
	if l.parent.kind != kindGateway {
		ref.Kind = new(gatewayv1.Kind(l.parent.kind))
	}
	if l.parent.Namespace != namespace {
		ref.Namespace = new(gatewayv1.Namespace(l.parent.Namespace))
	}
	return ref
}

// audience selects some namespaces by name, as seen from one.
func audience(own string, namespaces sets.Set[string]) (*gatewayv1.FromNamespaces, *metav1.LabelSelector) {
	if sets.New(own).IsSuperset(namespaces) {
		return new(gatewayv1.NamespacesFromSame), nil
	}
	return new(gatewayv1.NamespacesFromSelector), &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: sets.List(namespaces)},
	}}
}

func (p *parent) specs() (specs []gatewayv1.Listener) {
	for _, l := range p.listeners {
		if from, selector := audience(p.Namespace, l.namespaces); selector != nil {
			l.AllowedRoutes = &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: from, Selector: selector}}
		}
		specs = append(specs, l.Listener)
	}
	return specs
}

func (c *converter) emitGateway(g *gateway) {
	c.emitDefaults(g)
	own := g.parents[0]
	for _, p := range g.parents {
		if len(p.Annotations) > 0 {
			g.plain.namespaces.Insert(p.Namespace) // for the routes of cert-manager's challenges
		}
	}
	gw := &gatewayv1.Gateway{TypeMeta: standardKind(kindGateway), ObjectMeta: own.ObjectMeta, Spec: gatewayv1.GatewaySpec{GatewayClassName: className, Listeners: own.specs()}}
	gw.Spec.Infrastructure = c.keepClientAddresses(g)
	if g.dnsTarget != "" {
		metav1.SetMetaDataAnnotation(&gw.ObjectMeta, "external-dns.alpha.kubernetes.io/target", g.dnsTarget)
	}
	if g.authority.Name != "" {
		gw.Spec.TLS = &gatewayv1.GatewayTLSConfig{Frontend: &gatewayv1.FrontendTLSConfig{Default: gatewayv1.TLSConfig{Validation: &gatewayv1.FrontendTLSValidation{
			CACertificateRefs: []gatewayv1.ObjectReference{{Kind: "Secret", Name: gatewayv1.ObjectName(g.authority.Name), Namespace: c.grant(g.where, kindGateway, c.namespace, "Secret", g.authority)}},
		}}}}
	}
	namespaces := sets.New[string]()
	for _, p := range g.parents[1:] {
		namespaces.Insert(p.Namespace)
		c.emitListenerSet(g, p)
	}
	if len(namespaces) > 0 {
		from, selector := audience(c.namespace, namespaces)
		gw.Spec.AllowedListeners = &gatewayv1.AllowedListeners{Namespaces: &gatewayv1.ListenerNamespaces{From: from, Selector: selector}}
	}
	c.out.Emit(g.where, gw)
}

// keepClientAddresses emits parameters if a policy judges clients by address.
// Without them clients come from the nodes' addresses, which a private allow-list would admit.
func (c *converter) keepClientAddresses(g *gateway) *gatewayv1.GatewayInfrastructure {
	if !slices.ContainsFunc(g.sources(), func(s *source) bool { return len(s.allow)+len(s.deny)+len(s.limits) > 0 }) {
		return nil
	}
	const kind = "NginxProxy"
	c.out.Emit(g.where, &v1alpha1.NginxProxy{
		TypeMeta: skeinKind(kind), ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: g.name},
		Spec: v1alpha1.NginxProxySpec{Kubernetes: &v1alpha1.ProxyKubernetes{
			Service: &v1alpha1.ProxyService{ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal},
		}},
	})
	c.out.Warn("", fmt.Sprintf("the Gateway %s judges clients by address; if its load balancer hides theirs, set rewriteClientIP in the NginxProxy of that name", g.name))
	return &gatewayv1.GatewayInfrastructure{ParametersRef: &gatewayv1.LocalParametersReference{Group: gatewayv1.Group(v1alpha1.GroupVersion.Group), Kind: kind, Name: g.name}}
}

func (c *converter) emitListenerSet(g *gateway, p *parent) {
	set := &gatewayv1.ListenerSet{TypeMeta: standardKind(kindListenerSet), ObjectMeta: p.ObjectMeta}
	if set.Spec.ParentRef.Name = gatewayv1.ObjectName(g.name); p.Namespace != c.namespace {
		set.Spec.ParentRef.Namespace = new(gatewayv1.Namespace(c.namespace))
	}
	for _, l := range p.specs() {
		set.Spec.Listeners = append(set.Spec.Listeners, gatewayv1.ListenerEntry(l))
	}
	if len(set.Annotations) > 0 {
		// The set has no HTTP listener, so challenges must go to the Gateway's.
		set.Annotations["acme.cert-manager.io/http01-parentreffallback"] = "true"
		c.out.Warn("", fmt.Sprintf("the ListenerSet %s needs cert-manager 1.21 or later, with its support for ListenerSets turned on", strings.TrimPrefix(p.Namespace+"/"+p.Name, "/")))
	}
	c.out.Emit(g.where, set)
}
