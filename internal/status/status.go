// Package status reads what one cluster knows of Skein, as plain rows.
//
// A hub knows all the clusters, slices and exports of its projects (hub.go). A
// mere worker knows its own orders (worker.go). Gateways, routes and records
// are always the cluster's own (published.go). A section that the cluster
// lacks, or that the user may not read, is left out with the reason; it never
// hides the others. Those of discovery (discovery.go) appear only if they have rows.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/remote"
)

// Report is the output of `skein status`.
type Report struct {
	Context string `json:"context"`
	// Warnings name those of Skein's own programs that are not running.
	Warnings []string `json:"warnings,omitempty"`
	// Role is empty if the cluster shows neither workers nor orders.
	Role     Role             `json:"role,omitempty"`
	Clusters Section[Cluster] `json:"clusters"`
	Slices   Section[Slice]   `json:"slices"`
	Exports  Section[Service] `json:"exports"`
	// Imports is filled only on a mere worker, where the other clusters' exports cannot be read.
	Imports  Section[Service] `json:"imports,omitzero"`
	Gateways Section[Gateway] `json:"gateways"`
	Routes   Section[Route]   `json:"routes"`
	Records  Section[Record]  `json:"records"`

	SearchDomains Section[SearchDomain] `json:"searchDomains,omitzero"`
	// Announcements has at most one row, the cluster's own.
	Announcements Section[Announcement] `json:"announcements,omitzero"`
}

// Role says from whose objects the clusters, slices and exports were read.
type Role string

// The roles. A hub that is a worker too is a hub.
const (
	Hub    Role = "hub"
	Worker Role = "worker"
)

// Section holds the rows of one kind.
type Section[T any] struct {
	Items []T `json:"items"`
	// Omitted says why the rows could not be read.
	Omitted string `json:"omitted,omitempty"`
}

// State says whether a row's object works.
type State struct {
	Ready bool `json:"ready"`
	// Reason says why it does not.
	Reason string `json:"reason,omitempty"`
}

func state(whyNot string) State { return State{Ready: whyNot == "", Reason: whyNot} }

// Cluster is a member of a project.
type Cluster struct {
	Name    string `json:"name"`
	Project string `json:"project"`
	// Region and Nodes are known only on a hub. It counts up to 256 nodes.
	Region string `json:"region,omitempty"`
	Nodes  int    `json:"nodes,omitempty"`
	// Endpoints are where other clusters send its packets.
	Endpoints []string `json:"endpoints,omitempty"`
	// Warnings tell of a key rotation, a lane that is being changed, or a peer with no spare lane.
	Warnings []string `json:"warnings,omitempty"`
	State
}

// Slice is a network across clusters.
type Slice struct {
	Name    string `json:"name"`
	Project string `json:"project"`
	Subnet  string `json:"subnet,omitempty"`
	// AllClusters is true for a slice of "*". Clusters are then its members at present.
	AllClusters bool     `json:"allClusters,omitempty"`
	Clusters    []string `json:"clusters,omitempty"`
	Namespaces  []string `json:"namespaces,omitempty"`
	// Warnings tell of a guarantee that some member cannot give.
	Warnings []string `json:"warnings,omitempty"`
	State
}

// Service is one cluster's export of a Service, or an import of all its exports.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Project   string `json:"project,omitempty"`
	Slice     string `json:"slice,omitempty"`
	// Clusters export the Service.
	Clusters []string `json:"clusters,omitempty"`
	Ports    []string `json:"ports,omitempty"`
	// Warnings are an export's conflicts and refused aliases, which do not stop it.
	Warnings []string `json:"warnings,omitempty"`
	State
}

// Gateway is a Gateway of one of Skein's classes.
type Gateway struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Addresses []string `json:"addresses,omitempty"`
	Listeners []string `json:"listeners,omitempty"`
	State
}

// Route is an HTTPRoute that names such a Gateway.
type Route struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Hostnames []string `json:"hostnames,omitempty"`
	Gateways  []string `json:"gateways,omitempty"`
	State
}

// Record is a DNSRecord.
type Record struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	FQDN      string   `json:"fqdn"`
	Type      string   `json:"type"`
	Targets   []string `json:"targets"`
	State
}

// Read gathers a report. A namespace, if given, is either a project's, and
// selects that project, or an application's, and selects what concerns it.
func Read(ctx context.Context, c *remote.Cluster, namespace string) (*Report, error) {
	r := &reader{cluster: c, namespace: namespace}
	report := &Report{Context: c.Context, Warnings: r.warnings(ctx)}
	r.readSlicing(ctx, report)
	report.Gateways, report.Routes = r.gateways(ctx)
	report.Records = r.records(ctx)
	report.Announcements = r.announcements(ctx)
	if errors.Is(r.err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("timed out; raise --timeout: %w", r.err)
	}
	if r.err != nil {
		return nil, r.err
	}
	return report, nil
}

// reader remembers its first failure, so that each section can be written as if there were none.
type reader struct {
	cluster   *remote.Cluster
	namespace string
	err       error
}

// gap says why a list could not be read. The zero value means that it could.
type gap struct {
	reason    string
	forbidden bool
}

// list fills a list from one namespace, or from all if namespace is empty.
func (r *reader) list(ctx context.Context, list client.ObjectList, plural, namespace string) gap {
	switch err := r.cluster.List(ctx, list, client.InNamespace(namespace)); {
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return gap{reason: "the CRD of " + plural + " is not installed"}
	case apierrors.IsForbidden(err) && namespace == "" && r.namespace == "":
		return gap{reason: "you may not list " + plural + " in all namespaces; try -n", forbidden: true}
	case apierrors.IsForbidden(err):
		return gap{reason: "you may not list " + plural + " in " + cmp.Or(namespace, "all namespaces"), forbidden: true}
	case err != nil && r.err == nil:
		r.err = fmt.Errorf("list %s in %s: %w", plural, r.cluster.Context, err)
	}
	return gap{}
}

// section starts a section whose rows are an empty list in JSON, and not null.
func section[T any](g gap) Section[T] { return Section[T]{Items: []T{}, Omitted: g.reason} }

// readSlicing fills the clusters, search domains, slices and exports from the best view that the user has.
func (r *reader) readSlicing(ctx context.Context, report *Report) {
	clusters, project, hubGap := r.hubClusters(ctx)
	orders, workerGap := r.orders(ctx)
	report.SearchDomains = r.searchDomains(ctx, project)
	switch {
	case len(clusters) > 0, project != "":
		r.readHub(ctx, report, clusters, project, orders)
	case orders != nil:
		r.readWorker(ctx, report, orders)
	default:
		why := workerGap
		if hubGap.forbidden {
			why = hubGap
		}
		report.Clusters, report.Slices = section[Cluster](why), section[Slice](why)
		if hubGap == (gap{}) {
			report.Slices = r.hubSlices(ctx, "", r.projectNames(ctx, "")) // a slice may be written before its clusters join
		}
		report.Exports = r.localExports(ctx, nil, nil)
	}
}

func texts[S ~string](in []S) []string {
	var out []string
	for _, s := range in {
		out = append(out, string(s))
	}
	return out
}
