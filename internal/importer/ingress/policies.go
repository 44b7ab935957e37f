package ingress

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
	"github.com/skein-project/skein/internal/kube"
)

// policies are the settings of an Ingress's routes and backends.
type policies struct {
	maxBody v1alpha1.NginxSize
	// headerRoom can only be set for a whole Gateway.
	headerRoom v1alpha1.NginxSize
	proxy      v1alpha1.ProxySettingsPolicySpec
	limits     []v1alpha1.RateLimitRule
	balancing  v1alpha1.UpstreamSettingsPolicySpec
	grpc       bool
	// backendTLS has no hostname if each Service's own is meant.
	backendTLS *gatewayv1.BackendTLSPolicyValidation
}

func (s *source) readPolicies() {
	s.maxBody, s.headerRoom = s.size("proxy-body-size"), s.size("proxy-buffer-size")
	if s.headerRoom.Bytes() > 1<<20 {
		s.losef("proxy-buffer-size is cut to 1m, the most that Skein takes")
		s.headerRoom = "1m"
	}
	timeout := v1alpha1.ProxyTimeout{Connect: s.seconds("proxy-connect-timeout"), Read: s.seconds("proxy-read-timeout"), Send: s.seconds("proxy-send-timeout")}
	if timeout != (v1alpha1.ProxyTimeout{}) {
		s.proxy.Timeout = &timeout
	}
	switch buffering := strings.ToLower(s.take("proxy-buffering")); buffering {
	case "on":
		s.proxy.Buffering = &v1alpha1.ProxyBuffering{Disable: new(false)}
	case "off", "":
	default:
		s.losef("proxy-buffering: %q is neither on nor off, so it is not converted", buffering)
	}
	s.readLimits()
	s.readBalancing()
	s.readProtocol()
}

var nginxSize = regexp.MustCompile(`^\d{1,9}[kmg]?$`)

func (s *source) size(name string) v1alpha1.NginxSize {
	text := strings.ToLower(s.take(name))
	if text != "" && !nginxSize.MatchString(text) {
		s.losef("%s: %q is not a size such as 8m, so it is not converted", name, text)
		return ""
	}
	return v1alpha1.NginxSize(text)
}

func (s *source) seconds(name string) v1alpha1.NginxDuration {
	if n := s.number(name, 0, 999999); n > 0 {
		return v1alpha1.NginxDuration(fmt.Sprint(n, "s"))
	}
	return ""
}

func (s *source) readLimits() {
	multiplier := cmp.Or(s.number("limit-burst-multiplier", 0, 1000), 5)
	for _, unit := range []string{"m", "s"} {
		if rate := s.number("limit-rp"+unit, 0, 1e6); rate > 0 {
			s.limits = append(s.limits, v1alpha1.RateLimitRule{
				Rate: v1alpha1.RequestRate(fmt.Sprint(rate, "r/", unit)), Key: "$binary_remote_addr", Burst: rate * multiplier, NoDelay: true,
			})
		}
	}
}

func (s *source) readBalancing() {
	switch method := strings.ToLower(s.take("load-balance")); method {
	case "round_robin", "":
	case "ewma":
		s.balancing.LoadBalancingMethod = "least_conn"
		s.warnf("load-balance: ewma becomes least_conn, which counts requests in flight and does not time them")
	default:
		s.losef("load-balance: %q is neither round_robin nor ewma, so it is not converted", method)
	}
	key := s.take("upstream-hash-by")
	if _, err := routing.ParseTemplate(key); err != nil {
		s.losef("upstream-hash-by is not converted: %v", err)
	} else if key != "" {
		s.balancing.LoadBalancingMethod, s.balancing.HashMethodKey = "hash consistent", v1alpha1.RequestKey(key)
	}
}

func (s *source) readProtocol() {
	protocol := strings.ToUpper(s.take("backend-protocol"))
	s.grpc = protocol == "GRPC" || protocol == "GRPCS"
	switch protocol {
	case "", "HTTP", "GRPC":
	case "HTTPS", "GRPCS":
		s.readBackendTLS()
	default:
		s.close("backend-protocol", "Skein has HTTP, HTTPS, GRPC and GRPCS")
	}
}

func (s *source) readBackendTLS() {
	s.backendTLS = &gatewayv1.BackendTLSPolicyValidation{}
	if name := hostname(s.take("proxy-ssl-name")); isName(name) {
		s.backendTLS.Hostname = gatewayv1.PreciseHostname(name)
	} else if name != "" {
		s.losef("proxy-ssl-name is not converted: it must be a host's name")
	}
	s.take("proxy-ssl-server-name") // the name is always sent
	verified := strings.EqualFold(s.take("proxy-ssl-verify"), "on")
	secret, ok := s.reference(s.take("proxy-ssl-secret"))
	if !ok || secret.Namespace != s.Namespace {
		s.backendTLS.WellKnownCACertificates = new(gatewayv1.WellKnownCACertificatesSystem)
		s.losef("backend-protocol: Skein always verifies a backend, and proxy-ssl-secret names no authority in this namespace. The BackendTLSPolicy trusts only public ones; give it yours")
		return
	}
	s.backendTLS.CACertificateRefs = []gatewayv1.LocalObjectReference{{Kind: "Secret", Name: gatewayv1.ObjectName(secret.Name)}}
	s.warnf("proxy-ssl-secret: only its ca.crt is used; to show its certificate to backends, name it in the Gateway's spec.tls.backend")
	if !verified {
		s.warnf("proxy-ssl-verify: Skein always verifies a backend; check the BackendTLSPolicy's hostname against its certificate")
	}
}

// emitPolicies emits those of one route, and reports whether its guards are all there.
func (c *converter) emitPolicies(s *source, kind, name string) (guarded bool) {
	meta := metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
	targets := []gatewayv1.LocalPolicyTargetReference{{Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(kind), Name: gatewayv1.ObjectName(name)}}
	if len(s.allow)+len(s.deny) > 0 && !c.out.Emit(s.Where, &v1alpha1.AccessPolicy{
		TypeMeta: skeinKind("AccessPolicy"), ObjectMeta: meta, Spec: v1alpha1.AccessPolicySpec{TargetRefs: targets, Allow: s.allow, Deny: s.deny},
	}) {
		return false
	}
	if s.basic != nil && !c.out.Emit(s.Where, &v1alpha1.AuthenticationFilter{
		TypeMeta: skeinKind(kindAuthFilter), ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name},
		Spec: v1alpha1.AuthenticationFilterSpec{Type: "Basic", Basic: *s.basic},
	}) {
		return false
	}
	if s.maxBody != "" {
		c.out.Emit(s.Where, &v1alpha1.ClientSettingsPolicy{
			TypeMeta: skeinKind("ClientSettingsPolicy"), ObjectMeta: meta,
			Spec: v1alpha1.ClientSettingsPolicySpec{TargetRef: targets[0], Body: &v1alpha1.ClientBody{MaxSize: s.maxBody}},
		})
	}
	if spec := s.proxy; spec.Timeout != nil || spec.Buffering != nil {
		spec.TargetRefs = targets
		c.out.Emit(s.Where, &v1alpha1.ProxySettingsPolicy{TypeMeta: skeinKind("ProxySettingsPolicy"), ObjectMeta: meta, Spec: spec})
	}
	if len(s.limits) > 0 {
		c.out.Emit(s.Where, &v1alpha1.RateLimitPolicy{
			TypeMeta: skeinKind("RateLimitPolicy"), ObjectMeta: meta,
			Spec: v1alpha1.RateLimitPolicySpec{TargetRefs: targets, RateLimit: v1alpha1.RateLimit{Local: v1alpha1.LocalRateLimit{Rules: s.limits}}},
		})
	}
	return true
}

// emitBackendPolicies names them for the Service, so that Ingresses which agree share them, and the output names those that do not.
func (c *converter) emitBackendPolicies(s *source, b backend) {
	meta := metav1.ObjectMeta{Namespace: b.service.Namespace, Name: b.service.Name}
	target := gatewayv1.LocalPolicyTargetReference{Kind: "Service", Name: gatewayv1.ObjectName(b.service.Name)}
	if spec := s.balancing; spec.LoadBalancingMethod != "" {
		spec.TargetRefs = []gatewayv1.LocalPolicyTargetReference{target}
		c.out.Emit(s.Where, &v1alpha1.UpstreamSettingsPolicy{TypeMeta: skeinKind("UpstreamSettingsPolicy"), ObjectMeta: meta, Spec: spec})
	}
	if s.backendTLS == nil {
		return
	}
	port, validation := gatewayv1.LocalPolicyTargetReferenceWithSectionName{LocalPolicyTargetReference: target}, *s.backendTLS
	if b.portName != "" {
		port.SectionName, meta.Name = new(gatewayv1.SectionName(b.portName)), kube.UniqueName(b.service.Name, b.portName)
	} else if _, known := c.services[b.service]; !known {
		s.warnf("the BackendTLSPolicy covers every port of the Service %s; to narrow it, add the Service to the input", b.service.Name)
	}
	own := b.service.Name + "." + cmp.Or(b.service.Namespace, metav1.NamespaceDefault) + ".svc"
	validation.Hostname = cmp.Or(validation.Hostname, gatewayv1.PreciseHostname(own))
	c.out.Emit(s.Where, &gatewayv1.BackendTLSPolicy{
		TypeMeta: standardKind("BackendTLSPolicy"), ObjectMeta: meta,
		Spec: gatewayv1.BackendTLSPolicySpec{TargetRefs: []gatewayv1.LocalPolicyTargetReferenceWithSectionName{port}, Validation: validation},
	})
}

// emitDefaults gives a Gateway the defaults of ingress-nginx, where Skein's differ.
func (c *converter) emitDefaults(g *gateway) {
	meta := metav1.ObjectMeta{Namespace: c.namespace, Name: c.name(routeFamily, c.namespace, g.name, "defaults")}
	target := gatewayv1.LocalPolicyTargetReference{Group: gatewayv1.GroupName, Kind: kindGateway, Name: gatewayv1.ObjectName(g.name)}
	c.out.Emit(g.where, &v1alpha1.ClientSettingsPolicy{
		TypeMeta: skeinKind("ClientSettingsPolicy"), ObjectMeta: meta,
		Spec: v1alpha1.ClientSettingsPolicySpec{TargetRef: target, Body: &v1alpha1.ClientBody{MaxSize: "1m"}},
	})
	spec := v1alpha1.ProxySettingsPolicySpec{TargetRefs: []gatewayv1.LocalPolicyTargetReference{target}, Timeout: &v1alpha1.ProxyTimeout{Connect: "5s", Read: "60s"}}
	room := v1alpha1.NginxSize("16k") // Skein's default
	for _, s := range g.sources() {
		if s.headerRoom.Bytes() > room.Bytes() {
			room, spec.Buffering = s.headerRoom, &v1alpha1.ProxyBuffering{BufferSize: s.headerRoom}
		}
	}
	c.out.Emit(g.where, &v1alpha1.ProxySettingsPolicy{TypeMeta: skeinKind("ProxySettingsPolicy"), ObjectMeta: meta, Spec: spec})
}
