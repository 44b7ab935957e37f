package azuredns

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/skein-project/skein/provider"
)

// The provider's variables.
const (
	envSubscription = "AZURE_SUBSCRIPTION_ID"
	envGroup        = "AZURE_RESOURCE_GROUP"
	envZoneName     = "AZURE_ZONE_NAME"
	envZoneType     = "AZURE_ZONE_TYPE"

	envTenant    = "AZURE_TENANT_ID"
	envClient    = "AZURE_CLIENT_ID"
	envSecret    = "AZURE_CLIENT_SECRET"
	envTokenFile = "AZURE_FEDERATED_TOKEN_FILE"
	envManaged   = "AZURE_USE_MANAGED_IDENTITY"

	envCloud     = "AZURE_CLOUD"
	envAuthority = "AZURE_AUTHORITY_HOST"
	envAudience  = "AZURE_RESOURCE_MANAGER_AUDIENCE"
	envCABundle  = "AZURE_CA_BUNDLE"
)

// settings reads variables.
type settings func(name string) string

func (s settings) get(name string) string { return strings.TrimSpace(s(name)) }

func (s settings) require(names ...string) error {
	if missing := slices.DeleteFunc(names, func(name string) bool { return s.get(name) != "" }); len(missing) > 0 {
		return fmt.Errorf("set %s in spec.env or in the Secret of spec.secretRef", strings.Join(missing, " and "))
	}
	return nil
}

// New returns a provider for the resource group and identity that the variables name.
func New(getenv func(string) string) (*Provider, error) {
	env := settings(getenv)
	if err := env.require(envSubscription, envGroup); err != nil {
		return nil, err
	}
	service, ok := map[string]service{"": public, "public": public, "private": private}[strings.ToLower(env.get(envZoneType))]
	if !ok {
		return nil, fmt.Errorf("%s is neither public nor private; set it to one of them", envZoneType)
	}
	where, err := env.cloud()
	if err != nil {
		return nil, err
	}
	client, err := env.httpClient()
	if err != nil {
		return nil, err
	}
	credential, err := env.credential(where.authority, client)
	if err != nil {
		return nil, err
	}
	bearer := runtime.NewBearerTokenPolicy(credential, []string{where.audience + "/.default"},
		&policy.BearerTokenOptions{InsecureAllowCredentialWithHTTP: isLoopback(where.endpoint)})
	return &Provider{
		service: service,
		pipeline: runtime.NewPipeline("skein", "v1", runtime.PipelineOptions{PerRetry: []policy.Policy{bearer}},
			&policy.ClientOptions{Transport: client, Retry: policy.RetryOptions{MaxRetries: -1}}), // List asks for its own retries
		zonesURL: fmt.Sprintf("%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/%s",
			where.endpoint, url.PathEscape(env.get(envSubscription)), url.PathEscape(env.get(envGroup)), service.resourceType),
		onlyZone: strings.TrimSuffix(strings.ToLower(env.get(envZoneName)), "."),
	}, nil
}

// azureCloud is where to sign in, where Resource Manager is, and whom its tokens are for.
type azureCloud struct{ authority, endpoint, audience string }

// clouds are by name, in lower case and without "Azure", "US" and "Cloud", which tools differ on.
var clouds = map[string]azureCloud{
	"public":     {"https://login.microsoftonline.com", "https://management.azure.com", "https://management.core.windows.net/"},
	"government": {"https://login.microsoftonline.us", "https://management.usgovcloudapi.net", "https://management.core.usgovcloudapi.net"},
	"china":      {"https://login.chinacloudapi.cn", "https://management.chinacloudapi.cn", "https://management.core.chinacloudapi.cn"},
}

func (s settings) cloud() (azureCloud, error) {
	address := func(name string) string { return strings.TrimRight(s.get(name), "/") }
	name := strings.NewReplacer("azure", "", "us", "", "cloud", "").Replace(strings.ToLower(s.get(envCloud)))
	if s.get(envCloud) == "" { // workload identity's webhook names only the authority
		for known, c := range clouds {
			if strings.EqualFold(c.authority, address(envAuthority)) {
				name = known
			}
		}
	}
	c, ok := clouds[cmp.Or(name, "public")]
	if !ok {
		return c, fmt.Errorf("%s is not known; use AzurePublic, AzureGovernment or AzureChina", envCloud)
	}
	for _, name := range []string{envAuthority, provider.EnvEndpoint} {
		u, err := url.Parse(address(name))
		if address(name) != "" && (err != nil || u.Host == "" || u.Scheme != "https" && (name == envAuthority || !isLoopback(address(name)))) {
			return c, fmt.Errorf("%s is not an https URL; write it like https://azure.example.com, or leave it out", name)
		}
	}
	return azureCloud{cmp.Or(address(envAuthority), c.authority), cmp.Or(address(provider.EnvEndpoint), c.endpoint), cmp.Or(s.get(envAudience), c.audience)}, nil
}

// isLoopback reports whether a token may go to a URL in the clear.
func isLoopback(endpoint string) bool {
	u, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // the zero address is not loopback
	return addr.IsLoopback() || u.Hostname() == "localhost"
}

// httpClient follows no redirect, which would carry a token or a secret on.
func (s settings) httpClient() (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if bundle := s.get(envCABundle); bundle != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(bundle)) {
			return nil, fmt.Errorf("%s holds no certificate; set it to the PEM text itself, not to a file's name", envCABundle)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{
		Transport:     transport,
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
