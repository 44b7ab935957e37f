package routing

import "net/netip"

// Gateway is the value of [GatewayKey]. It is all that nginx.conf depends on.
type Gateway struct {
	Version Version `json:"version"`
	// Ports are sorted by number, and then TCP comes first.
	Ports []Port `json:"ports,omitempty"`
	// Settings are nil while the Gateway's NginxProxy is missing or invalid. A proxy then keeps those
	// that it has, and a new one takes those in [SettingsFile].
	Settings    *Settings   `json:"settings,omitempty"`
	Connections Connections `json:"connections,omitzero"`
}

// Version identifies a Gateway's listeners, in terms on which all operator replicas agree.
type Version struct {
	UID        string `json:"uid"`
	Generation int64  `json:"generation"`
	// Sets is a digest of the versions of its ListenerSets.
	Sets string `json:"sets,omitempty"`
}

// Protocol is a listener's.
type Protocol string

// The protocols. nginx listens for the first two, and the relay for the rest.
const (
	HTTP  Protocol = "HTTP"
	HTTPS Protocol = "HTTPS"
	TLS   Protocol = "TLS"
	TCP   Protocol = "TCP"
	UDP   Protocol = "UDP"
)

// Port is one socket to listen on. A number can have UDP beside one other protocol.
type Port struct {
	Number   int32    `json:"number"`
	Protocol Protocol `json:"protocol"`
	// WithHTTPS says that a TLS port has HTTPS listeners too. The relay passes their
	// connections to nginx at [HandoverSocket], behind a header of the PROXY protocol.
	WithHTTPS bool `json:"withHTTPS,omitempty"`
}

// Listener is the value of a [ListenerKey].
type Listener struct {
	Protocol Protocol `json:"protocol"`
	// Passthrough says that a TLS listener leaves TLS to the backend.
	Passthrough bool `json:"passthrough,omitempty"`
	// Certificates are [SecretKey]s. Of several for one name, each has another kind of key.
	// A listener that ends TLS and has none that can be used refuses every handshake.
	Certificates []string `json:"certificates,omitempty"`
	// Clients, if set, has an HTTPS listener ask for clients' certificates.
	Clients *ClientValidation `json:"clients,omitempty"`
}

// ClientValidation says which clients' certificates are good.
type ClientValidation struct {
	// Authorities are [SecretKey]s. With none, no certificate is good.
	Authorities []string `json:"authorities,omitempty"`
	// Optional lets in clients with a bad certificate, or none.
	Optional bool `json:"optional,omitempty"`
}

// Secret is the value of a [SecretKey]. It has the fields of one use.
type Secret struct {
	// Certificate is a chain and Key its key, in PEM. The operator has checked that they belong together.
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
	// Authorities are certificates, in PEM.
	Authorities string `json:"authorities,omitempty"`
	// Users holds the password hashes of an htpasswd file, by name.
	Users map[string]string `json:"users,omitempty"`
	// Keep says that a certificate is missing or broken, and that a proxy which has an earlier one goes on with it.
	Keep bool `json:"keep,omitempty"`
}

// Settings come from the NginxProxy. The zero value is the defaults.
type Settings struct {
	// ErrorLevel is one of nginx's levels. The default is warn.
	ErrorLevel string `json:"errorLevel,omitempty"`
	// Workers is the number of nginx's workers, and WorkerConnections the most that each holds.
	Workers           int `json:"workers,omitempty"`
	WorkerConnections int `json:"workerConnections,omitempty"`
	// MemoryMiB is the room for the table. Changing it takes a new pod.
	MemoryMiB int `json:"memoryMiB,omitempty"`
	// IPv6 listens on IPv6 as well as IPv4.
	IPv6         bool `json:"ipv6,omitempty"`
	DisableHTTP2 bool `json:"disableHTTP2,omitempty"`
	// AnySNI serves a request whose Host belongs to another listener than its SNI, where the answer would be 421.
	AnySNI           bool `json:"anySNI,omitempty"`
	DisableAccessLog bool `json:"disableAccessLog,omitempty"`
	// DisableMetrics stops the counting, and [MetricsPath].
	DisableMetrics bool `json:"disableMetrics,omitempty"`

	ClientAddress *ClientAddress `json:"clientAddress,omitempty"`
	Compression   *Compression   `json:"compression,omitempty"`
}

// ClientAddress says where a client's real address is, if a load balancer hides it.
type ClientAddress struct {
	// ProxyProtocol expects that header on every TCP connection. Otherwise the address is in X-Forwarded-For.
	ProxyProtocol bool `json:"proxyProtocol,omitempty"`
	// Trusted are the peers that are believed.
	Trusted []netip.Prefix `json:"trusted"`
	// Recursive takes the last address in X-Forwarded-For that is not trusted, and not simply the last.
	Recursive bool `json:"recursive,omitempty"`
}

// Compression has responses gzipped.
type Compression struct {
	Level     int `json:"level"`
	MinLength int `json:"minLength"`
	// Types are media types. They are the only text in nginx.conf, so it is checked where that is written.
	Types []string `json:"types"`
}

// Connections are the settings that a Gateway's policies give and nginx cannot vary by request. Zero is nginx's default.
type Connections struct {
	// KeepAliveRequests is -1 to close each connection after one request.
	KeepAliveRequests int32  `json:"keepAliveRequests,omitempty"`
	KeepAliveTime     Millis `json:"keepAliveTime,omitempty"`
	KeepAliveTimeout  Millis `json:"keepAliveTimeout,omitempty"`
	// KeepAliveHeader is the timeout to announce in a Keep-Alive header.
	KeepAliveHeader Millis `json:"keepAliveHeader,omitempty"`
	// BodyTimeout is the longest pause in a request's body.
	BodyTimeout Millis `json:"bodyTimeout,omitempty"`
	// BufferBytes is the most that a response's headers may take. The default is 16 KiB.
	BufferBytes int64 `json:"bufferBytes,omitempty"`
}
