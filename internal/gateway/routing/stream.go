package routing

const (
	// OperatorHost is the chart's Service for the stream, and the name in the operator's certificate.
	OperatorHost = "skein-gateway.skein-system.svc"
	// OperatorPort is the stream's TCP port, on that Service and on the operator's pods.
	OperatorPort = 7947
	// Audience is that of a proxy's token, which is thus useless against the API server.
	Audience = "skein.dev/gateway"

	// HealthPort is where a proxy answers probes. No listener can have it.
	HealthPort = 10254
	// ReadyPath answers 200 while nginx holds the routes.
	ReadyPath = "/readyz"
	// MetricsPath has Prometheus metrics, on the same port.
	MetricsPath = "/metrics"
	// SettingsFile is where a proxy's pod has the last valid [Settings], in JSON.
	SettingsFile = "/etc/skein/settings.json"
	// PlusConfigFile is included in nginx.conf's main context, if a pod has it. It holds NGINX Plus's mgmt block.
	PlusConfigFile = "/etc/skein/plus.conf"
	// AgentConfigFile is for the image's nginx-agent, which reports to NGINX One. The proxy runs that if a pod has it.
	AgentConfigFile = "/etc/nginx-agent/nginx-agent.conf"
	// TokenFile is where a proxy's pod has its ServiceAccount token.
	TokenFile = "/var/run/secrets/skein.dev/token"
	// WorkDir is the one directory that a proxy's pod can write.
	WorkDir = "/var/lib/skein"
	// CertificateVariable is the environment variable that holds the operator's certificate, in PEM.
	CertificateVariable = "SKEIN_OPERATOR_CERTIFICATE"
)

// TablePath is where a GET streams a Gateway's table. Any operator replica answers. Its version rises when an
// older proxy would misread the table, and perhaps skip a guard; that one keeps its routes until it is replaced.
func TablePath(namespace, name string) string {
	return "/v2/gateways/" + namespace + "/" + name + "/table"
}

// ReportPath is where a proxy POSTs its [Report]. Only the leader takes it, and
// the report stands for as long as the request stays open. So the report of a
// dead proxy goes by itself, and a new leader is told again.
func ReportPath(namespace, name string) string {
	return "/v2/gateways/" + namespace + "/" + name + "/report"
}

// OutdatedReportPath is where a proxy reports that cannot follow [TablePath].
func OutdatedReportPath(namespace, name string) string {
	return "/v1/gateways/" + namespace + "/" + name + "/report"
}

// Report is what a proxy says about its nginx.
type Report struct {
	// Holds is the version of the last table that nginx took whole.
	Holds Version `json:"holds"`
	// Problem, if set, says why nginx lacks some later change.
	Problem string `json:"problem,omitempty"`
}
