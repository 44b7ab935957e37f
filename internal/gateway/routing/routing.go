// Package routing is the contract between the operator and a Gateway's proxies:
// the table that says where traffic goes, and the stream that carries it.
//
// The table is flat, and cut so finely that one route or one Service touches
// only a few keys. A request walks it from the top:
//
//	gateway                               the ports to listen on, and nginx's settings
//	listener PORT LISTENER                an HTTP, HTTPS or TLS listener has this hostname
//	host PORT LISTENER HOST               some route of that listener has this hostname
//	exact PORT LISTENER HOST PATH         the matches for this very path
//	regex PORT LISTENER HOST              the matches whose path is a pattern
//	prefix PORT LISTENER HOST PATH        the matches for this path and those below it
//	stream PROTOCOL PORT LISTENER HOST    the backends of a TLS, TCP or UDP route
//	backend KIND NAMESPACE NAME PORT      the endpoints that a route names, and how to talk to them
//	secret USE KIND NAMESPACE NAME        a certificate, some authorities or some users
//
// Values are whole: the operator has merged every policy into them. The nginx package's
// Lua builds the same keys and reads the same JSON, and hands package relay what nginx cannot do.
package routing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Entry is one value of the table. Which fields it has depends on its key, and a host's has none.
type Entry struct {
	Gateway  *Gateway  `json:"gateway,omitempty"`
	Listener *Listener `json:"listener,omitempty"`
	// Matches are in order of precedence.
	Matches []Match `json:"matches,omitempty"`
	Stream  *Stream `json:"stream,omitempty"`
	// Endpoints and Upstream are a backend's.
	Endpoints []Endpoint `json:"endpoints,omitempty"`
	Upstream  *Upstream  `json:"upstream,omitempty"`
	Secret    *Secret    `json:"secret,omitempty"`
}

// Millis is a time in milliseconds.
type Millis int64

// Duration converts it.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// AnyHost stands for the hostname of a listener or route that has none.
const AnyHost = "*"

// GatewayKey is the key of the one entry that every table has.
const GatewayKey = "gateway"

// ListenerKey holds a [Listener]. The narrowest that matches takes a connection or a request, and no other is tried.
func ListenerKey(port int32, hostname string) string {
	return fmt.Sprintf("listener %d %s", port, hostname)
}

// Site is a route's hostname under one listener. For TCP and UDP, both names are [AnyHost].
type Site struct {
	Port     int32
	Listener string
	Host     string
}

// Key marks the site as having HTTP or gRPC routes.
func (s Site) Key() string { return "host " + s.String() }

// ExactKey holds the matches for exactly this decoded path.
func (s Site) ExactKey(path string) string { return "exact " + s.String() + " " + path }

// RegexKey holds the matches for any path that fits their pattern. They are tried after the exact path, and before any prefix.
func (s Site) RegexKey() string { return "regex " + s.String() }

// PrefixKey holds the matches for this decoded path and those below it. A final slash means nothing.
func (s Site) PrefixKey(path string) string {
	return "prefix " + s.String() + " " + strings.TrimRight(path, "/")
}

// StreamKey holds a [Stream], for the protocol TLS, TCP or UDP.
func (s Site) StreamKey(protocol Protocol) string {
	return "stream " + string(protocol) + " " + s.String()
}

func (s Site) String() string { return fmt.Sprintf("%d %s %s", s.Port, s.Listener, s.Host) }

// BackendKey holds the endpoints of one port of a Service or ServiceImport.
func BackendKey(kind, namespace, name string, port int32, udp bool) string {
	key := fmt.Sprintf("backend %s %s %s %d", kind, namespace, name, port)
	if udp {
		key += "/UDP"
	}
	return key
}

// SecretKey holds what one use needs of a Secret or ConfigMap.
func SecretKey(use, kind, namespace, name string) string {
	return fmt.Sprintf("secret %s %s %s %s", use, kind, namespace, name)
}

// IsLeaf reports whether a key is a backend's or a secret's. Storing one sends no request to another route.
func IsLeaf(key string) bool {
	return strings.HasPrefix(key, "backend ") || strings.HasPrefix(key, "secret ")
}

var storeOrder = []string{"secret", "backend", "stream", "exact", "regex", "prefix", "host", "listener", GatewayKey}

// SortForStore orders keys so that each is stored before any that leads to it, and before any that it takes precedence over.
// A request that arrives halfway through then finds nothing dangling, and no broad route ahead of a narrow one's guards.
func SortForStore(keys []string) {
	ranks := make(map[string][]int, len(keys))
	for _, key := range keys {
		ranks[key] = storeRank(key)
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(slices.Compare(ranks[a], ranks[b]), cmp.Compare(a, b)) })
}

// storeRank orders by listener, host, kind and path. Leaves come before all of those.
func storeRank(key string) []int {
	kind, rest, _ := strings.Cut(key, " ")
	order := slices.Index(storeOrder, kind)
	if IsLeaf(key) {
		return []int{math.MinInt, order}
	}
	if kind == "stream" {
		_, rest, _ = strings.Cut(rest, " ") // the protocol
	}
	_, rest, _ = strings.Cut(rest, " ") // the port
	listener, rest, _ := strings.Cut(rest, " ")
	host, path, _ := strings.Cut(rest, " ")
	return []int{breadth(listener), breadth(host), order, -len(path)}
}

// breadth is least for a plain hostname, greater the shorter a wildcard is, and greatest for no name at all.
func breadth(hostname string) int {
	if hostname == "" || hostname[0] == '*' {
		return -len(hostname)
	}
	return math.MinInt16
}
