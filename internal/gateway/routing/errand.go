package routing

import "fmt"

// nginx passes a request to the relay if the rule has [Attempts]; if a filter has [Auth] or a [Mirror]; if the [Upstream] has TLS
// or KeepAlive, or HTTP2 outside a GRPCRoute; or if a body of unknown length has a limit. It has done all else by then.
const (
	// RelaySocket is in the proxy's directory. It takes HTTP/1.1, and HTTP/2 for gRPC.
	RelaySocket = "relay.sock"
	// ErrandHeader holds an [Errand], in JSON. nginx drops a client's.
	ErrandHeader = "Skein-Errand"
	// EndpointHeader, in the relay's response, has the endpoint that gave it, as an [Errand] would. nginx takes it out.
	EndpointHeader = "Skein-Endpoint"
)

// HandoverSocket is where, in the proxy's directory, nginx takes the HTTPS connections of a port that the relay listens on.
func HandoverSocket(port int32) string { return fmt.Sprintf("https-%d.sock", port) }

// Errand is what nginx wants of the relay, for one request. It says all but what is under
// other keys, so a route that changes meanwhile cannot give a request half of each version.
type Errand struct {
	// Backend is a [BackendKey], and Endpoint the one of its endpoints to try first, as ADDRESS:PORT with brackets for IPv6.
	// With no endpoint the answer is 503, but only to a request that passes Auth.
	Backend  string `json:"backend"`
	Endpoint string `json:"endpoint,omitempty"`
	GRPC     bool   `json:"grpc,omitempty"`

	// Auth and Mirrors are those of the rule, and then those of the backend.
	Auth         []Auth    `json:"auth,omitempty"`
	Mirrors      []Mirror  `json:"mirrors,omitempty"`
	Attempts     *Attempts `json:"attempts,omitempty"`
	Timeouts     Timeouts  `json:"timeouts,omitzero"`
	MaxBodyBytes int64     `json:"maxBodyBytes,omitempty"`

	// Client, Scheme, Host and URI are as they were before any filter.
	Client string `json:"client"`
	Scheme string `json:"scheme"`
	Host   string `json:"host"`
	URI    string `json:"uri"`
}

// Attempts are a rule's timeouts and retry.
type Attempts struct {
	// Deadline is for the whole request, and Each for one attempt. Zero is none. Past either, the answer is 504.
	Deadline Millis `json:"deadline,omitempty"`
	Each     Millis `json:"each,omitempty"`
	Retry    *Retry `json:"retry,omitempty"`
}

// Retry repeats a request that fails to connect, breaks off, times out or gets one of some codes.
type Retry struct {
	// Times is the most attempts after the first.
	Times   int    `json:"times"`
	Codes   []int  `json:"codes,omitempty"`
	Backoff Millis `json:"backoff,omitempty"`
}

// Mirror sends a copy of some requests to another backend, and never waits for it.
type Mirror struct {
	// Backend is a [BackendKey].
	Backend string `json:"backend"`
	// Share is from 0 to 1.
	Share float64 `json:"share"`
}

// Auth is one check that a request must pass. It has one field.
type Auth struct {
	Basic    *BasicAuth    `json:"basic,omitempty"`
	External *ExternalAuth `json:"external,omitempty"`
}

// BasicAuth asks for a name and a password.
type BasicAuth struct {
	Realm string `json:"realm"`
	// Users is a [SecretKey].
	Users string `json:"users"`
}

// ExternalAuth is Gateway API's filter.
type ExternalAuth struct {
	// Backend is a [BackendKey]. With GRPC it speaks Envoy's ext_authz.
	Backend string `json:"backend"`
	GRPC    bool   `json:"grpc,omitempty"`
	// Path goes before the request's.
	Path            string   `json:"path,omitempty"`
	RequestHeaders  []string `json:"requestHeaders,omitempty"`
	ResponseHeaders []string `json:"responseHeaders,omitempty"`
	MaxBodyBytes    int      `json:"maxBodyBytes,omitempty"`
}
