// Package routing is the contract between the operator and a Gateway's proxies:
// the table that says where requests go, and the stream that carries it.
//
// The table is flat, and cut so finely that one route or one Service touches
// only a few keys. A request walks it from the top:
//
//	gateway                               the ports to listen on
//	listener PORT LISTENER                a listener has this hostname
//	host PORT LISTENER HOST               some route of that listener has this hostname
//	exact PORT LISTENER HOST PATH         the matches for this very path
//	prefix PORT LISTENER HOST PATH        the matches for this path and those below it
//	backend KIND NAMESPACE NAME PORT      the endpoints that a match names
//
// The nginx package's router.lua builds the same keys and reads the same JSON.
package routing

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Entry is one value of the table. A listener's and a host's are empty: that they exist is all they say.
type Entry struct {
	Gateway *Gateway `json:"gateway,omitempty"`
	// Matches are in order of precedence.
	Matches   []Match    `json:"matches,omitempty"`
	Endpoints []Endpoint `json:"endpoints,omitempty"`
}

// Gateway is the value of [GatewayKey].
type Gateway struct {
	Version Version `json:"version"`
	Ports   []int32 `json:"ports,omitempty"`
}

// Version identifies a Gateway's spec, in terms on which all operator replicas agree.
type Version struct {
	UID        string `json:"uid"`
	Generation int64  `json:"generation"`
}

// Match is what a request must have besides its path, and where it then goes.
type Match struct {
	Method string `json:"method,omitempty"`
	// Headers have their names in lower case.
	Headers map[string]string `json:"headers,omitempty"`
	Query   map[string]string `json:"query,omitempty"`
	// Backends share the requests. With none, the answer is 500.
	Backends []Backend `json:"backends,omitempty"`
}

// Backend is a share of a match's requests.
type Backend struct {
	// Key is a [BackendKey]. It is empty if the reference did not resolve, and that share is answered with 500.
	Key string `json:"key,omitempty"`
	// Weight is at least 1.
	Weight int32 `json:"weight"`
}

// Endpoint is an address that nginx dials.
type Endpoint struct {
	Address netip.Addr `json:"address"`
	Port    int32      `json:"port"`
	// Cluster is set for a ServiceImport's endpoints, so that a retry can go to another.
	Cluster string `json:"cluster,omitempty"`
}

// AnyHost stands for the hostname of a listener or route that has none.
const AnyHost = "*"

// GatewayKey is the key of the one entry that every table has.
const GatewayKey = "gateway"

// ListenerKey marks a listener.
func ListenerKey(port int32, hostname string) string {
	return fmt.Sprintf("listener %d %s", port, hostname)
}

// Site is a route's hostname under one listener.
type Site struct {
	Port     int32
	Listener string
	Host     string
}

// Key marks the site as having routes.
func (s Site) Key() string { return "host " + s.String() }

// ExactKey holds the matches for exactly this decoded path.
func (s Site) ExactKey(path string) string { return "exact " + s.String() + " " + path }

// PrefixKey holds the matches for this decoded path and those below it. A final slash means nothing.
func (s Site) PrefixKey(path string) string {
	return "prefix " + s.String() + " " + strings.TrimRight(path, "/")
}

func (s Site) String() string { return fmt.Sprintf("%d %s %s", s.Port, s.Listener, s.Host) }

// BackendKey holds the endpoints of one port of a Service or ServiceImport.
func BackendKey(kind, namespace, name string, port int32) string {
	return fmt.Sprintf("backend %s %s %s %d", kind, namespace, name, port)
}

var storeOrder = []string{"backend", "exact", "prefix", "host", "listener", GatewayKey}

// SortForStore orders keys so that each is stored before any that leads to it.
// A request that arrives halfway through then finds nothing dangling.
func SortForStore(keys []string) {
	rank := func(key string) int {
		kind, _, _ := strings.Cut(key, " ")
		return slices.Index(storeOrder, kind)
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}
