package routing

import "net/netip"

// Endpoint is an address that a proxy dials.
type Endpoint struct {
	Address netip.Addr `json:"address"`
	Port    int32      `json:"port"`
	// Cluster is set for a ServiceImport's endpoints, so that a retry can go to another.
	Cluster string `json:"cluster,omitempty"`
}

// Upstream is how to talk to a backend, where that is not plain HTTP/1.1 in turn.
type Upstream struct {
	// HTTP2 says that the port speaks only that.
	HTTP2     bool         `json:"http2,omitempty"`
	TLS       *UpstreamTLS `json:"tls,omitempty"`
	KeepAlive *KeepAlive   `json:"keepAlive,omitempty"`
	// Method chooses the endpoint of an HTTP request. The default is each in turn.
	Method Method `json:"method,omitempty"`
	// HashKey is for the method Hash.
	HashKey Template `json:"hashKey,omitempty"`
}

// Method is a way to balance.
type Method string

// The methods.
const (
	Random Method = "random"
	// LeastBusy takes the one of two at random that has fewer requests open.
	LeastBusy Method = "leastBusy"
	// Hash gives a key the same endpoint in every pod, and moves it only if that goes or a new one takes it.
	Hash Method = "hash"
)

// UpstreamTLS is a BackendTLSPolicy. It holds for HTTP, gRPC, and TLS routes whose listener ends TLS.
type UpstreamTLS struct {
	// ServerName is the SNI, and must be in the certificate unless there are DNSNames or URIs, of which one then must be.
	ServerName string   `json:"serverName"`
	DNSNames   []string `json:"dnsNames,omitempty"`
	URIs       []string `json:"uris,omitempty"`
	// Authorities are [SecretKey]s. With System, they are the image's. With neither, no certificate is good.
	Authorities []string `json:"authorities,omitempty"`
	System      bool     `json:"system,omitempty"`
	// Certificate, if set, is the [SecretKey] of the Gateway's own.
	Certificate string `json:"certificate,omitempty"`
}

// KeepAlive bounds the connections that are kept to a backend. Zero is the default.
type KeepAlive struct {
	// Connections is how many may be idle, or -1 for none.
	Connections int32 `json:"connections,omitempty"`
	// Requests and Time bound one connection's life, and Timeout how long it is idle.
	Requests int32  `json:"requests,omitempty"`
	Time     Millis `json:"time,omitempty"`
	Timeout  Millis `json:"timeout,omitempty"`
}
