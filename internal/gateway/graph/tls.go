package graph

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// resolveCertificates finds the certificates of a listener of parent. One that may be used but is
// missing stays in the list, so that proxies which have it go on with it.
func (g *Graph) resolveCertificates(gateway, parent Ref, l *listener, tls *gatewayv1.ListenerTLSConfig) {
	if tls == nil || len(tls.CertificateRefs) == 0 {
		l.note(faultf(gatewayv1.ListenerReasonInvalidCertificateRef, "%s.tls.certificateRefs is empty; name a Secret", l.field))
		return
	}
	for i, ref := range tls.CertificateRefs {
		s, why := g.certificate(gateway, parent, ref, string(gatewayv1.ListenerReasonInvalidCertificateRef))
		if s != nil {
			l.certificates = append(l.certificates, *s)
		}
		l.certified = l.certified || why == nil
		l.note(why.at("%s.tls.certificateRefs[%d]", l.field, i))
	}
}

// certificate returns the secret that a reference may use, if any, and why it cannot be used now.
func (g *Graph) certificate(reader, from Ref, ref gatewayv1.SecretObjectReference, invalid string) (*secret, *fault) {
	if group, kind := ptr.Deref(ref.Group, ""), ptr.Deref(ref.Kind, kindSecret); group != "" || kind != kindSecret {
		return nil, faultf(invalid, "kind %s of group %q is not supported; use a Secret", kind, group)
	}
	s := secret{useCertificate, Ref{kindSecret, Name{Namespace: namespaceOr(ref.Namespace, from.Namespace), Name: string(ref.Name)}}}
	if why := g.permit(reader, from, "", s.Ref); why != nil {
		return nil, why
	}
	if err := g.check(reader, s); err != nil {
		return &s, faultf(invalid, "%v", err)
	}
	return &s, nil
}

// authority returns the authorities that a reference leads to, or why it leads to none.
func (g *Graph) authority(reader Ref, ref gatewayv1.ObjectReference, wrongKind string) (secret, *fault) {
	s := secret{useAuthorities, Ref{string(ref.Kind), Name{Namespace: namespaceOr(ref.Namespace, reader.Namespace), Name: string(ref.Name)}}}
	if ref.Group != "" || ref.Kind != kindConfigMap && ref.Kind != kindSecret {
		return s, faultf(wrongKind, "kind %s of group %q is not supported; use a ConfigMap or a Secret", ref.Kind, ref.Group)
	}
	if why := g.permit(reader, reader, "", s.Ref); why != nil {
		return s, why
	}
	if err := g.check(reader, s); err != nil {
		return s, faultf(gatewayv1.ListenerReasonInvalidCACertificateRef, "%v", err)
	}
	return s, nil
}

// resolveClients applies the Gateway's rule for clients' certificates to an HTTPS listener.
func (g *Graph) resolveClients(gateway Ref, l *listener, frontend *gatewayv1.FrontendTLSConfig) {
	if frontend == nil {
		return
	}
	field, validation := "default", frontend.Default.Validation
	if i := slices.IndexFunc(frontend.PerPort, func(p gatewayv1.TLSPortConfig) bool { return p.Port == l.port }); i >= 0 {
		field, validation = fmt.Sprintf("perPort[%d].tls", i), frontend.PerPort[i].TLS.Validation
	}
	if validation == nil {
		return
	}
	for i, ref := range validation.CACertificateRefs {
		if s, why := g.authority(gateway, ref, string(gatewayv1.ListenerReasonInvalidCACertificateKind)); why == nil {
			l.authorities = append(l.authorities, s)
		} else {
			l.note(why.at("the Gateway's spec.tls.frontend.%s.validation.caCertificateRefs[%d]", field, i))
		}
	}
	l.clients = &routing.ClientValidation{Authorities: keysOf(l.authorities), Optional: validation.Mode == gatewayv1.AllowInsecureFallback}
}

// insecureFallback returns the warning of a Gateway that lets in clients with bad certificates, if it does.
func insecureFallback(frontend *gatewayv1.FrontendTLSConfig) []metav1.Condition {
	insecure := func(c gatewayv1.TLSConfig) bool {
		return c.Validation != nil && c.Validation.Mode == gatewayv1.AllowInsecureFallback
	}
	if frontend == nil || !insecure(frontend.Default) && !slices.ContainsFunc(frontend.PerPort, func(p gatewayv1.TLSPortConfig) bool { return insecure(p.TLS) }) {
		return nil
	}
	return []metav1.Condition{holds(gatewayv1.GatewayConditionInsecureFrontendValidationMode, gatewayv1.GatewayReasonConfigurationChanged,
		"spec.tls.frontend lets in clients that have no valid certificate")}
}

// resolveIdentity finds the certificate that a Gateway shows to backends, and returns its ResolvedRefs condition.
func (g *Graph) resolveIdentity(gw *gateway, backend *gatewayv1.GatewayBackendTLS) metav1.Condition {
	var why *fault
	if gw.identity = nil; backend != nil && backend.ClientCertificateRef != nil {
		gw.identity, why = g.certificate(gw.id, gw.id, *backend.ClientCertificateRef, string(gatewayv1.GatewayReasonInvalidClientCertificateRef))
		why = why.at("spec.tls.backend.clientCertificateRef")
	}
	if i := slices.IndexFunc(gw.parents[0].listeners, func(l *listener) bool { return l.unresolved != nil }); why == nil && i >= 0 {
		why = faultf(gatewayv1.GatewayReasonListenersNotResolved, "%s", gw.parents[0].listeners[i].unresolved.message)
	}
	return condition(gatewayv1.GatewayConditionResolvedRefs, why, "all references are resolved")
}
