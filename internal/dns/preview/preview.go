// Package preview is how `skein dns` asks a provider's pod what some DNSRecords would
// change, or to forget an owner. The pod listens on its loopback only, so asking takes
// the right to forward a port to it, and the service's credentials stay there.
package preview

import (
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/provider"
)

// A [Request] is POSTed as JSON to this port and path. The answer is a [Reply], or an error as plain text.
const (
	Port = 8082
	Path = "/v1/plan"
)

// Request asks what would change if some records were applied on top of the cluster's.
type Request struct {
	// Records each have a namespace and a name. Of their status, only targetsFrom is read.
	Records []v1alpha1.DNSRecord `json:"records"`
}

// Reply is one integration's plan, from a fresh listing.
type Reply struct {
	Integration string `json:"integration"`
	// Observing says that the policy is Observe, and that this is the plan for Sync.
	Observing bool `json:"observing,omitempty"`
	// DeletesHeld says that the deletes are more than maxDeletes, and would wait for approval.
	DeletesHeld bool   `json:"deletesHeld,omitempty"`
	Zones       []Zone `json:"zones"`
}

// Zone is the plan for one zone.
type Zone struct {
	Name string `json:"name"`
	// Problem says why the zone cannot be listed. The other fields are then empty.
	Problem string `json:"problem,omitempty"`
	// Changes leave out those of markers.
	Changes []Change  `json:"changes,omitempty"`
	Refused []Refusal `json:"refused,omitempty"`
	// Unchanged counts the records that are served already.
	Unchanged int `json:"unchanged"`
	// Unclaimed are the sets of the external-dns in adoptFrom that no record asks for. They stay as they are.
	Unclaimed []provider.RecordSet `json:"unclaimed,omitempty"`
	Quota     Quota                `json:"quota"`
}

// Action is what happens to a set.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Adopt takes over a set that exists. Old and New are equal if its content stays.
	Adopt Action = "adopt"
)

// Change is what happens to one set.
type Change struct {
	Action Action `json:"action"`
	// Record is the DNSRecord's namespace/name.
	Record string              `json:"record"`
	Old    *provider.RecordSet `json:"old,omitempty"`
	New    *provider.RecordSet `json:"new,omitempty"`
}

// Refusal is a record that would not be served, with the condition that it would have.
type Refusal struct {
	Record  string `json:"record"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Quota is what a plan takes of a service's limits, markers included.
type Quota struct {
	Sets Usage `json:"sets"`
	// Records counts values.
	Records Usage `json:"records"`
	// Writes is the number of calls to the service, and Duration the least time that its rates allow them in.
	Writes   int             `json:"writes"`
	Rates    []provider.Rate `json:"rates,omitempty"`
	Duration time.Duration   `json:"duration,omitempty"`
}

// Usage is how much of a quota is used before, during and after a plan. A Limit of zero is none.
type Usage struct {
	Before int `json:"before"`
	Peak   int `json:"peak"`
	After  int `json:"after"`
	Limit  int `json:"limit,omitempty"`
}
