package provision

import (
	"maps"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// Plus is the licence of NGINX Plus, and how it reports usage. It is on if it has a LicenseSecret.
type Plus struct {
	LicenseSecret, CASecret, ClientSecret string
	// Endpoint takes the reports in place of F5's, and Resolver is the DNS server that finds it.
	Endpoint, Resolver string
	SkipVerify         bool
	// GracePeriod serves traffic before the first report is taken.
	GracePeriod bool
}

func (p Plus) on() bool { return p.LicenseSecret != "" }

// mgmt returns the block of ngx_mgmt_module. Its only text from users has passed [Config.Check].
func (p Plus) mgmt() string {
	var b strings.Builder
	directive := func(wanted bool, text string) {
		if wanted {
			b.WriteString("    " + text + ";\n")
		}
	}
	directive(true, "license_token "+path.Join(credentialsDir, licenseKey))
	directive(true, "state_path "+routing.WorkDir)
	directive(p.Endpoint != "", "usage_report endpoint="+p.Endpoint)
	directive(p.Resolver != "", "resolver "+p.Resolver)
	directive(p.GracePeriod, "enforce_initial_report off")
	directive(p.SkipVerify, "ssl_verify off")
	directive(p.CASecret != "", "ssl_trusted_certificate "+path.Join(credentialsDir, authorityKey))
	directive(p.ClientSecret != "", "ssl_certificate "+path.Join(credentialsDir, corev1.TLSCertKey))
	directive(p.ClientSecret != "", "ssl_certificate_key "+path.Join(credentialsDir, corev1.TLSPrivateKeyKey))
	return "mgmt {\n" + b.String() + "}\n"
}

// One is how nginx-agent reaches NGINX One. It is on if it has a KeySecret.
type One struct {
	KeySecret  string
	Host       string
	Port       int
	SkipVerify bool
	// Labels add to those that say which Gateway a pod is of.
	Labels map[string]string
}

func (o One) on() bool { return o.KeySecret != "" }

// agentConfig is the part of version 3's nginx-agent.conf that Skein sets.
type agentConfig struct {
	Command struct {
		Server struct {
			Host string `json:"host"`
			Port int    `json:"port"`
			Type string `json:"type"`
		} `json:"server"`
		Auth struct {
			TokenPath string `json:"tokenpath"`
		} `json:"auth"`
		TLS struct {
			SkipVerify bool `json:"skip_verify"`
		} `json:"tls"`
	} `json:"command"`
	AllowedDirectories []string          `json:"allowed_directories"`
	Features           []string          `json:"features"`
	Labels             map[string]string `json:"labels"`
}

// agent returns the agent's configuration. It lacks the feature configuration, since nginx.conf is not the console's to change.
func (o One) agent(gw *gatewayv1.Gateway, clusterID string) (string, error) {
	c := agentConfig{AllowedDirectories: []string{routing.WorkDir}, Features: []string{"metrics"}, Labels: map[string]string{}}
	c.Command.Server.Host, c.Command.Server.Port, c.Command.Server.Type = o.Host, o.Port, "grpc"
	c.Command.Auth.TokenPath, c.Command.TLS.SkipVerify = path.Join(credentialsDir, dataplaneKey), o.SkipVerify
	maps.Copy(c.Labels, o.Labels)
	maps.Copy(c.Labels, map[string]string{
		"product-type": v1alpha1.ManagedBy, "cluster-id": clusterID, "control-namespace": v1alpha1.SystemNamespace,
		"owner-type": "Gateway", "owner-name": gw.Namespace + "_" + gw.Name,
	})
	text, err := yaml.Marshal(c)
	return string(text), err
}
