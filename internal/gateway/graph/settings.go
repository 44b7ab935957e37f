package graph

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// The kinds of policy.
const (
	KindBackendTLSPolicy = "BackendTLSPolicy"
	KindClientPolicy     = "ClientSettingsPolicy"
	KindProxyPolicy      = "ProxySettingsPolicy"
	KindUpstreamPolicy   = "UpstreamSettingsPolicy"
	KindRateLimitPolicy  = "RateLimitPolicy"
	KindAccessPolicy     = "AccessPolicy"
)

// The bounds of a response's headers.
const minBuffer, maxBuffer = 1 << 10, 1 << 20

func (g *Graph) newPolicy(id Ref, spec metav1.Object) *policy {
	p := &policy{Object: spec, id: id}
	switch spec := spec.(type) {
	case *gatewayv1.BackendTLSPolicy:
		g.readBackendTLS(p, spec.Spec)
		return p // an invalid one must not leave a backend without TLS
	case *v1alpha1.ClientSettingsPolicy:
		p.aim(spec.Spec.TargetRef)
		p.readClient(spec.Spec)
	case *v1alpha1.ProxySettingsPolicy:
		p.aim(spec.Spec.TargetRefs...)
		p.readProxy(spec.Spec)
	case *v1alpha1.UpstreamSettingsPolicy:
		p.aim(spec.Spec.TargetRefs...)
		p.readUpstream(spec.Spec)
	case *v1alpha1.RateLimitPolicy:
		p.aim(spec.Spec.TargetRefs...)
		p.readRateLimit(spec.Spec.RateLimit)
		return p // nor must one bad rule lift the others
	case *v1alpha1.AccessPolicy:
		p.aim(spec.Spec.TargetRefs...)
		access := routing.Access{Allow: each(spec.Spec.Allow, v1alpha1.AddressRange.Prefix), Deny: each(spec.Spec.Deny, v1alpha1.AddressRange.Prefix)}
		p.set("", func(e *effect) { e.Policy.Access = append(e.Policy.Access, access) })
	}
	if p.invalid != nil {
		p.settings = nil
	}
	return p
}

func (p *policy) aim(refs ...gatewayv1.LocalPolicyTargetReference) {
	for _, ref := range refs {
		if t := p.targetOf(ref); !slices.Contains(p.targets, t) {
			p.targets = append(p.targets, t)
		}
	}
}

func (p *policy) targetOf(ref gatewayv1.LocalPolicyTargetReference) target {
	return target{Ref: Ref{string(ref.Kind), Name{Namespace: p.id.Namespace, Name: string(ref.Name)}}, group: ref.Group}
}

func (p *policy) set(field string, apply func(*effect)) {
	p.settings = append(p.settings, setting{field, apply})
}

func (p *policy) refuse(format string, args ...any) {
	p.invalid = cmp.Or(p.invalid, faultf(gatewayv1.PolicyReasonInvalid, format, args...))
}

// setTime sets a time that must be more than 0, if the policy has it.
func (p *policy) setTime(field string, text v1alpha1.NginxDuration, into func(*effect) *routing.Millis) {
	if text == "" {
		return
	}
	value := routing.Millis(text.Duration().Milliseconds())
	if p.set(field, func(e *effect) { *into(e) = value }); value == 0 {
		p.refuse("spec.%s is 0; give it a time, or leave it out", field)
	}
}

// orNone turns a count of 0, which the table would take for the default, into its word for none.
func orNone(count int32) int32 { return cmp.Or(count, -1) }

func (p *policy) readClient(spec v1alpha1.ClientSettingsPolicySpec) {
	body, keepAlive := ptr.Deref(spec.Body, v1alpha1.ClientBody{}), ptr.Deref(spec.KeepAlive, v1alpha1.ClientKeepAlive{})
	if body.MaxSize != "" {
		p.set("body.maxSize", func(e *effect) { e.Policy.MaxBodyBytes = body.MaxSize.Bytes() })
	}
	p.setTime("body.timeout", body.Timeout, func(e *effect) *routing.Millis { return &e.Connections.BodyTimeout })
	p.setTime("keepAlive.time", keepAlive.Time, func(e *effect) *routing.Millis { return &e.Connections.KeepAliveTime })
	timeout := ptr.Deref(keepAlive.Timeout, v1alpha1.ClientKeepAliveTimeout{})
	if timeout.Server != "" && timeout.Server.Duration() == 0 {
		keepAlive.Requests, timeout = new(int32), v1alpha1.ClientKeepAliveTimeout{}
	}
	if keepAlive.Requests != nil {
		p.set("keepAlive.requests", func(e *effect) { e.Connections.KeepAliveRequests = orNone(*keepAlive.Requests) })
	}
	p.setTime("keepAlive.timeout.server", timeout.Server, func(e *effect) *routing.Millis { return &e.Connections.KeepAliveTimeout })
	p.setTime("keepAlive.timeout.header", timeout.Header, func(e *effect) *routing.Millis { return &e.Connections.KeepAliveHeader })
}

func (p *policy) readProxy(spec v1alpha1.ProxySettingsPolicySpec) {
	buffering, timeout := ptr.Deref(spec.Buffering, v1alpha1.ProxyBuffering{}), ptr.Deref(spec.Timeout, v1alpha1.ProxyTimeout{})
	if buffering.Disable != nil {
		p.set("buffering.disable", func(e *effect) { e.Policy.Buffered = !*buffering.Disable })
	}
	if size := buffering.BufferSize.Bytes(); buffering.BufferSize != "" {
		if p.set("buffering.bufferSize", func(e *effect) { e.Connections.BufferBytes = size }); size < minBuffer || size > maxBuffer {
			p.refuse("spec.buffering.bufferSize is %s; choose from 1k to 1m", buffering.BufferSize)
		}
	}
	p.setTime("timeout.connect", timeout.Connect, func(e *effect) *routing.Millis { return &e.Policy.Timeouts.Connect })
	p.setTime("timeout.read", timeout.Read, func(e *effect) *routing.Millis { return &e.Policy.Timeouts.Read })
	p.setTime("timeout.send", timeout.Send, func(e *effect) *routing.Millis { return &e.Policy.Timeouts.Send })
}

// methods are nginx's names for the ways to balance. round_robin is the default.
var methods = map[string]routing.Method{
	"random": routing.Random, "least_conn": routing.LeastBusy, "random two": routing.LeastBusy, "random two least_conn": routing.LeastBusy,
	"hash": routing.Hash, "hash consistent": routing.Hash, "ip_hash": routing.Hash,
}

func (p *policy) readUpstream(spec v1alpha1.UpstreamSettingsPolicySpec) {
	if spec.LoadBalancingMethod != "" {
		var key routing.Template
		method := methods[spec.LoadBalancingMethod]
		if method == routing.Hash {
			key = p.template("hashMethodKey", cmp.Or(spec.HashMethodKey, "$remote_addr"))
		}
		p.set("loadBalancingMethod", func(e *effect) { e.Upstream.Method, e.Upstream.HashKey = method, key })
	}
	spare := ptr.Deref(spec.KeepAlive, v1alpha1.UpstreamKeepAlive{})
	keepAlive := func(e *effect) *routing.KeepAlive {
		e.Upstream.KeepAlive = cmp.Or(e.Upstream.KeepAlive, &routing.KeepAlive{})
		return e.Upstream.KeepAlive
	}
	if spare.Connections != nil {
		p.set("keepAlive.connections", func(e *effect) { keepAlive(e).Connections = orNone(*spare.Connections) })
	}
	if spare.Requests != nil {
		p.set("keepAlive.requests", func(e *effect) { keepAlive(e).Requests = max(*spare.Requests, 1) })
	}
	p.setTime("keepAlive.time", spare.Time, func(e *effect) *routing.Millis { return &keepAlive(e).Time })
	p.setTime("keepAlive.timeout", spare.Timeout, func(e *effect) *routing.Millis { return &keepAlive(e).Timeout })
}

func (p *policy) readRateLimit(spec v1alpha1.RateLimit) {
	for i, rule := range spec.Local.Rules {
		limit := routing.Limit{
			ID:        fmt.Sprintf("%s/%d", p.id.Name, i),
			Key:       p.template(fmt.Sprintf("rateLimit.local.rules[%d].key", i), rule.Key),
			PerMinute: rule.Rate.PerMinute(),
			Burst:     rule.Burst,
			Prompt:    min(rule.Delay, rule.Burst),
			Status:    cmp.Or(spec.RejectCode, http.StatusServiceUnavailable),
			DryRun:    spec.DryRun,
		}
		if limit.Key == nil {
			continue
		}
		if rule.NoDelay {
			limit.Prompt = rule.Burst
		}
		p.set("", func(e *effect) {
			// A policy on both a route and its Gateway counts a request once.
			if !slices.ContainsFunc(e.Policy.Limits, func(l routing.Limit) bool { return l.ID == limit.ID }) {
				e.Policy.Limits = append(e.Policy.Limits, limit)
			}
		})
	}
}

func (p *policy) template(field string, key v1alpha1.RequestKey) routing.Template {
	template, err := routing.ParseTemplate(string(key))
	if err != nil {
		p.refuse("spec.%s: %v", field, err)
	}
	return template
}

func (g *Graph) readBackendTLS(p *policy, spec gatewayv1.BackendTLSPolicySpec) {
	for _, ref := range spec.TargetRefs {
		t := p.targetOf(ref.LocalPolicyTargetReference)
		t.section = string(ptr.Deref(ref.SectionName, ""))
		if t.Kind == kindService || t.Kind == kindImport {
			p.targets = append(p.targets, t)
		}
	}
	v := spec.Validation
	tls := routing.UpstreamTLS{ServerName: string(v.Hostname), System: ptr.Deref(v.WellKnownCACertificates, "") == gatewayv1.WellKnownCACertificatesSystem}
	for _, name := range v.SubjectAltNames {
		if name.Type == gatewayv1.URISubjectAltNameType {
			tls.URIs = append(tls.URIs, string(name.URI))
		} else {
			tls.DNSNames = append(tls.DNSNames, string(name.Hostname))
		}
	}
	// An authority that is missing has no entry in the table, so the list need not follow the ConfigMaps.
	var authorities []secret
	p.authorities = v.CACertificateRefs
	for _, ref := range v.CACertificateRefs {
		if s, why := g.backendAuthority(p.id, ref); why == nil || why.reason != string(gatewayv1.BackendTLSPolicyReasonInvalidKind) {
			authorities = append(authorities, s)
		}
	}
	if len(spec.Options) > 0 {
		p.refuse("spec.options has none that Skein knows, so no connection is made; remove it")
		authorities, tls.System = nil, false
	} else if len(v.CACertificateRefs) == 0 && !tls.System {
		p.refuse("spec.validation.wellKnownCACertificates is not supported, so no connection is made; use System, or caCertificateRefs")
	}
	tls.Authorities = keysOf(authorities)
	p.set("TLS", func(e *effect) { e.Upstream.TLS, e.secrets = new(tls), authorities })
}
