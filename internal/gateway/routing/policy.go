package routing

import "net/netip"

// Policy is the sum of the policies on a route and on its Gateway. Zero is the default.
type Policy struct {
	// Access must all admit the client, or the answer is 403.
	Access []Access `json:"access,omitempty"`
	// Limits each count the request.
	Limits []Limit `json:"limits,omitempty"`
	// MaxBodyBytes is the largest request body. A larger one is answered with 413.
	MaxBodyBytes int64 `json:"maxBodyBytes,omitempty"`
	// Buffered has nginx take a response from the backend faster than the client reads it.
	Buffered bool     `json:"buffered,omitempty"`
	Timeouts Timeouts `json:"timeouts,omitzero"`
}

// Timeouts bound connecting to an endpoint, and each pause after that. The defaults are 2 s, an hour and a minute.
type Timeouts struct {
	Connect Millis `json:"connect,omitempty"`
	Read    Millis `json:"read,omitempty"`
	Send    Millis `json:"send,omitempty"`
}

// Access admits a client whose address is in none of Deny and, if there are any, in one of Allow.
type Access struct {
	Allow []netip.Prefix `json:"allow,omitempty"`
	Deny  []netip.Prefix `json:"deny,omitempty"`
}

// Limit is a leaky bucket for each value of a key, in each pod, as nginx's limit_req has it.
type Limit struct {
	// ID names the buckets. Rules that have a limit of the same ID share them.
	ID string `json:"id"`
	// Key picks the bucket. A request for which it is empty is not counted.
	Key       Template `json:"key"`
	PerMinute int64    `json:"perMinute"`
	// Burst is how many requests may be ahead of the rate. Those past the first Prompt are delayed, and any more are answered with Status.
	Burst  int32 `json:"burst,omitempty"`
	Prompt int32 `json:"prompt,omitempty"`
	Status int32 `json:"status"`
	// DryRun only logs what would have been delayed or refused.
	DryRun bool `json:"dryRun,omitempty"`
}
