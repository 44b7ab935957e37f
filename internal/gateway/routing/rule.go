package routing

// Match is what a request must have besides the path in its key, and what is then done.
//
// Patterns are as Go's regexp/syntax prints them, which PCRE reads alike, and are anchored at both ends already.
type Match struct {
	// Path is a pattern for the decoded path. Every match under a [Site.RegexKey] has one, and any other may.
	Path   string `json:"path,omitempty"`
	Method string `json:"method,omitempty"`
	// Headers and HeaderPatterns have their names in lower case.
	Headers        map[string]string `json:"headers,omitempty"`
	HeaderPatterns map[string]string `json:"headerPatterns,omitempty"`
	Query          map[string]string `json:"query,omitempty"`
	QueryPatterns  map[string]string `json:"queryPatterns,omitempty"`

	*Rule
}

// Rule is what is done with a request, in this order: the policy's checks, the filters, the choice of a backend, and that backend's filters.
type Rule struct {
	// Route is KIND/NAMESPACE/NAME, for logs and metrics.
	Route string `json:"route"`
	// GRPC says that the route is a GRPCRoute. Its backends speak HTTP/2, and it answers 503 where another would 500.
	GRPC    bool     `json:"grpc,omitempty"`
	Policy  *Policy  `json:"policy,omitempty"`
	Filters *Filters `json:"filters,omitempty"`
	// Backends share the requests. With none, and no redirect, the answer is 500.
	Backends []Backend `json:"backends,omitempty"`
	Session  *Session  `json:"session,omitempty"`
	// Attempts is for the relay.
	Attempts *Attempts `json:"attempts,omitempty"`
}

// Backend is a share of a route's traffic.
type Backend struct {
	// Key is a [BackendKey]. It is empty if a reference did not resolve, and that share is answered with 500, or closed.
	Key string `json:"key,omitempty"`
	// Weight is at least 1.
	Weight  int32    `json:"weight"`
	Filters *Filters `json:"filters,omitempty"`
}

// Stream is the value of a [Site.StreamKey].
type Stream struct {
	// Route is as in a [Rule].
	Route    string    `json:"route"`
	Backends []Backend `json:"backends,omitempty"`
	// Access is as in a [Policy].
	Access []Access `json:"access,omitempty"`
}

// Filters are those of a rule or a backend.
type Filters struct {
	// CORS answers preflights, before any [Auth], and adds its headers to every other response.
	CORS            *CORS       `json:"cors,omitempty"`
	Redirect        *Redirect   `json:"redirect,omitempty"`
	Rewrite         *Rewrite    `json:"rewrite,omitempty"`
	RequestHeaders  *HeaderEdit `json:"requestHeaders,omitempty"`
	ResponseHeaders *HeaderEdit `json:"responseHeaders,omitempty"`
	// Auth and Mirrors are for the relay.
	Auth    []Auth   `json:"auth,omitempty"`
	Mirrors []Mirror `json:"mirrors,omitempty"`
}

// HeaderEdit removes, sets and adds, in that order. Names are as the user spelled them.
type HeaderEdit struct {
	Remove []string `json:"remove,omitempty"`
	Set    []Header `json:"set,omitempty"`
	Add    []Header `json:"add,omitempty"`
}

// Header is a field. Its value has no control character but tabs.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Rewrite changes a request's host and path. The query stays as it was sent.
type Rewrite struct {
	Host string `json:"host,omitempty"`
	// Path, if set, replaces the path. It is escaped already, and starts with a slash.
	Path string `json:"path,omitempty"`
	// Prefix has Path replace only the prefix that matched. The rest keeps its escapes.
	Prefix bool `json:"prefix,omitempty"`
}

// Redirect answers with the request's own URL, changed.
type Redirect struct {
	Rewrite
	Status int `json:"status"`
	// Scheme is by default the request's.
	Scheme string `json:"scheme,omitempty"`
	// Port is by default that of Scheme if that is set, and otherwise the listener's. A scheme's own is left out of the URL.
	Port int32 `json:"port,omitempty"`
}

// CORS is Gateway API's filter. Each list may have "*", and an origin's host a wildcard.
type CORS struct {
	Origins       []string `json:"origins,omitempty"`
	Methods       []string `json:"methods,omitempty"`
	Headers       []string `json:"headers,omitempty"`
	ExposeHeaders []string `json:"exposeHeaders,omitempty"`
	Credentials   bool     `json:"credentials,omitempty"`
	MaxAgeSeconds int32    `json:"maxAgeSeconds"`
}

// Session sends a client back to its endpoint, whatever the weights, for as long as that is one of the rule's and works.
type Session struct {
	// Name is the cookie's, or with Header the header's.
	Name   string `json:"name"`
	Header bool   `json:"header,omitempty"`
	// Lifetime, if set, ends the session. Permanent has the cookie last as long, and not only until the browser closes.
	Lifetime  Millis `json:"lifetime,omitempty"`
	Permanent bool   `json:"permanent,omitempty"`
}
