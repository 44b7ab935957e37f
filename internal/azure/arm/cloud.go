package arm

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	// requestTimeout is a little longer than the minute that ARM gives a provider to answer.
	requestTimeout = 70 * time.Second
	// maxReplyBytes is twice what ARM lets a provider send.
	maxReplyBytes = 16 << 20
)

var namedClouds = map[string]v1alpha1.AzureCloud{
	"AzurePublic": {
		AuthorityHost: "https://login.microsoftonline.com",
		Endpoint:      "https://management.azure.com",
		Audience:      "https://management.core.windows.net/",
	},
	"AzureGovernment": {
		AuthorityHost: "https://login.microsoftonline.us",
		Endpoint:      "https://management.usgovcloudapi.net",
		Audience:      "https://management.core.usgovcloudapi.net",
	},
	"AzureChina": {
		AuthorityHost: "https://login.chinacloudapi.cn",
		Endpoint:      "https://management.chinacloudapi.cn",
		Audience:      "https://management.core.chinacloudapi.cn",
	},
}

// cloud is where to sign in, where Resource Manager is, and what its tokens are for.
type cloud struct {
	authority, endpoint *url.URL // with no slash at the end
	scope               string
	roots               *x509.CertPool // nil means the system's
}

func newCloud(spec v1alpha1.AzureCloud) (c cloud, err error) {
	if spec.CABundle != "" {
		c.roots = x509.NewCertPool()
		if !c.roots.AppendCertsFromPEM([]byte(spec.CABundle)) {
			return c, errors.New("cloud.caBundle holds no certificate; set it to PEM text")
		}
	}
	if spec.Endpoint == "" && spec.AuthorityHost == "" {
		named, ok := namedClouds[cmp.Or(spec.Name, "AzurePublic")]
		if !ok {
			return c, fmt.Errorf("cloud.name %q is not known; use AzurePublic, AzureGovernment or AzureChina", spec.Name)
		}
		spec = named
	}
	if c.endpoint, err = baseURL("cloud.endpoint", spec.Endpoint); err != nil {
		return c, err
	}
	if c.authority, err = baseURL("cloud.authorityHost", spec.AuthorityHost); err != nil {
		return c, err
	}
	c.scope = strings.TrimSuffix(cmp.Or(strings.TrimSpace(spec.Audience), c.endpoint.String()), "/.default") + "/.default"
	return c, nil
}

func baseURL(field, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return nil, fmt.Errorf("%s is not a plain https URL; write it like https://azure.example.com", field)
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	return u, nil
}

// httpClient follows no redirect, which would carry a token or a secret on.
func (c cloud) httpClient(proxy func(*http.Request) (*url.URL, error)) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = proxy
	transport.TLSClientConfig = &tls.Config{RootCAs: c.roots, MinVersion: tls.VersionTLS12}
	transport.MaxIdleConnsPerHost = 32
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second} // or a dead connection would fail every call
	return &http.Client{
		Transport:     bounded{transport},
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// bounded fails the reading of a reply that is too long to be Azure's.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.next.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReplyBytes)
	}
	return resp, err
}
