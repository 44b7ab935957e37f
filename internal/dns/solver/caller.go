package solver

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// frontProxyKey is the ConfigMap in which API servers say how to recognize them.
var frontProxyKey = client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication"}

// caller is the user for whom the API server passes a request on.
type caller struct {
	name, uid string
	groups    []string
	extra     map[string]authorizationv1.ExtraValue
}

// authenticate reads the ConfigMap from the cache each time, and so follows a change of authority at once.
func (s *solver) authenticate(req *http.Request) (caller, error) {
	var published corev1.ConfigMap
	if err := s.Get(req.Context(), frontProxyKey, &published); client.IgnoreNotFound(err) != nil {
		return caller{}, fmt.Errorf("read ConfigMap %s: %w", frontProxyKey, err)
	}
	proxy, err := parseFrontProxy(published.Data)
	if err != nil {
		return caller{}, apierrors.NewServiceUnavailable(fmt.Sprintf("ConfigMap %s: %v", frontProxyKey, err))
	}
	if err := proxy.verify(req.TLS.PeerCertificates); err != nil {
		return caller{}, apierrors.NewUnauthorized(fmt.Sprintf("%v; call the solver through the API server", err))
	}
	who := proxy.caller(req.Header)
	if who.name == "" {
		return caller{}, apierrors.NewUnauthorized("the front proxy named no user")
	}
	return who, nil
}

func (s *solver) authorize(ctx context.Context, who caller, act authorizationv1.ResourceAttributes) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: who.name, UID: who.uid, Groups: who.groups, Extra: who.extra, ResourceAttributes: &act,
	}}
	if err := s.Create(ctx, review); err != nil {
		// The solver's own 401 or 403 must not pass for the caller's.
		return apierrors.NewInternalError(fmt.Errorf("review the caller's rights: %w", err))
	}
	if !review.Status.Allowed {
		return apierrors.NewForbidden(schema.GroupResource{Group: act.Group, Resource: act.Resource}, "",
			fmt.Errorf("user %q may not %s it; name cert-manager's account in the chart's solver.certManager", who.name, act.Verb))
	}
	return nil
}

// frontProxy says how the API server proves itself, and in which headers it describes the user.
type frontProxy struct {
	authorities *x509.CertPool
	// names are the common names that its certificate may have. If there are none, it may have any.
	names []string

	userHeaders, uidHeaders, groupHeaders, extraPrefixes []string
}

func parseFrontProxy(data map[string]string) (frontProxy, error) {
	p := frontProxy{authorities: x509.NewCertPool()}
	if !p.authorities.AppendCertsFromPEM([]byte(data["requestheader-client-ca-file"])) {
		return frontProxy{}, errors.New("there is no requestheader-client-ca-file; give the API server the aggregation layer's flags")
	}
	for key, list := range map[string]*[]string{
		"requestheader-allowed-names":        &p.names,
		"requestheader-username-headers":     &p.userHeaders,
		"requestheader-uid-headers":          &p.uidHeaders,
		"requestheader-group-headers":        &p.groupHeaders,
		"requestheader-extra-headers-prefix": &p.extraPrefixes,
	} {
		if err := json.Unmarshal([]byte(cmp.Or(data[key], "[]")), list); err != nil {
			return frontProxy{}, fmt.Errorf("%s is not a JSON list: %w", key, err)
		}
	}
	return p, nil
}

// verify says why a client's chain of certificates is not the front proxy's.
func (p frontProxy) verify(chain []*x509.Certificate) error {
	if len(chain) == 0 {
		return errors.New("there is no client certificate")
	}
	opts := x509.VerifyOptions{Roots: p.authorities, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	for _, link := range chain[1:] {
		opts.Intermediates.AddCert(link)
	}
	if _, err := chain[0].Verify(opts); err != nil {
		return fmt.Errorf("the client certificate is not the front proxy's: %w", err)
	}
	if name := chain[0].Subject.CommonName; len(p.names) > 0 && !slices.Contains(p.names, name) {
		return fmt.Errorf("the client certificate is for %q, which is not in requestheader-allowed-names", name)
	}
	return nil
}

func (p frontProxy) caller(header http.Header) caller {
	who := caller{extra: map[string]authorizationv1.ExtraValue{}}
	for _, name := range p.userHeaders {
		who.name = cmp.Or(who.name, header.Get(name))
	}
	for _, name := range p.uidHeaders {
		who.uid = cmp.Or(who.uid, header.Get(name))
	}
	for _, name := range p.groupHeaders {
		who.groups = append(who.groups, header.Values(name)...)
	}
	for _, prefix := range p.extraPrefixes {
		for name, values := range header {
			if key, ok := strings.CutPrefix(strings.ToLower(name), strings.ToLower(prefix)); ok {
				if plain, err := url.PathUnescape(key); err == nil { // a header's name cannot hold the slash of most keys
					key = plain
				}
				who.extra[key] = append(who.extra[key], values...)
			}
		}
	}
	return who
}
