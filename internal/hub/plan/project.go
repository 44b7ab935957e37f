// Package plan makes the hub's decisions, as pure functions of a [Project].
//
// subnets.go and blocks.go cut addresses, members.go and namespaces.go say who
// is in a slice, reports.go checks what workers say, exports.go merges their
// exports, and orders.go says what each worker must do. returning.go is about a
// hub that has lost its memory, qos.go about profiles and guarantees, and
// rotation.go about new keys.
package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/ipam"
)

// Project is a snapshot of one project. Nothing in this package modifies it.
type Project struct {
	*v1alpha1.Project
	// Clusters are by name, and leave out those being deleted.
	Clusters map[string]*v1alpha1.Cluster
	// Slices are oldest first.
	Slices []*v1alpha1.SliceConfig
}

// NewProject makes a snapshot from a project and the contents of its namespace.
func NewProject(project *v1alpha1.Project, clusters []v1alpha1.Cluster, configs []v1alpha1.SliceConfig) Project {
	p := Project{Project: project, Clusters: map[string]*v1alpha1.Cluster{}}
	for i := range clusters {
		if c := &clusters[i]; c.DeletionTimestamp.IsZero() {
			p.Clusters[c.Name] = c
		}
	}
	for i := range configs {
		p.Slices = append(p.Slices, &configs[i])
	}
	slices.SortFunc(p.Slices, func(a, b *v1alpha1.SliceConfig) int {
		return oldestFirst(a.CreationTimestamp, b.CreationTimestamp, a.Name, b.Name)
	})
	return p
}

// Problem says why something does not work yet, and what to do. Nil means that it works.
type Problem struct {
	Reason  string
	Message string
}

func problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (p Project) subnet(slice string) netip.Prefix {
	if held := p.Status.Subnets.Held[slice]; len(held) > 0 {
		return ipam.Prefix(held[0])
	}
	return netip.Prefix{}
}

func (p Project) slice(name string) *v1alpha1.SliceConfig {
	for _, s := range p.Slices {
		if s.Name == name {
			return s
		}
	}
	return nil
}

func oldestFirst(a, b metav1.Time, aName, bName string) int {
	return cmp.Or(a.Compare(b.Time), cmp.Compare(aName, bName))
}

func sliceReport(c *v1alpha1.Cluster, slice string) v1alpha1.SliceReport {
	for _, report := range c.Status.Slices {
		if report.Name == slice {
			return report
		}
	}
	return v1alpha1.SliceReport{}
}
