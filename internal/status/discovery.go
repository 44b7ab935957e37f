package status

import (
	"cmp"
	"context"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// SearchDomain is a domain in which a hub looks for a project's clusters.
type SearchDomain struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Project   string   `json:"project"`
	Domain    string   `json:"domain"`
	Found     int      `json:"found"`
	Joined    int      `json:"joined"`
	Waiting   int      `json:"waiting"`
	Targets   []Target `json:"targets,omitempty"`
	State
}

// Target is one of a search's results. It is ready once it has joined.
type Target struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	ID      string `json:"id,omitempty"`
	// Code is the target's state in the SearchDomain's status.
	Code string `json:"state"`
	State
}

// Announcement is what a worker says of itself in DNS.
type Announcement struct {
	Target    string   `json:"target,omitempty"`
	Cluster   string   `json:"cluster,omitempty"`
	ID        string   `json:"id,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
	State
}

func (r *reader) searchDomains(ctx context.Context, projectNamespace string) (out Section[SearchDomain]) {
	var list v1alpha1.SearchDomainList
	if r.list(ctx, &list, "SearchDomains", cmp.Or(projectNamespace, r.namespace)); len(list.Items) == 0 {
		return out
	}
	projects := r.projectNames(ctx, projectNamespace)
	for _, d := range list.Items {
		row := SearchDomain{
			Namespace: d.Namespace, Name: d.Name, Project: projects.of(d.Namespace), Domain: strings.TrimSpace(string(d.Spec.Domain)),
			Found: int(d.Status.Found), Joined: int(d.Status.Joined), Waiting: int(d.Status.Waiting), State: state(kube.NotReady(&d)),
		}
		for _, t := range d.Status.Targets {
			var whyNot string
			if t.State != v1alpha1.TargetJoined {
				whyNot = strings.TrimSuffix(t.State+": "+t.Message, ": ")
			}
			row.Targets = append(row.Targets, Target{Name: t.Name, Address: t.Address, Cluster: t.Cluster, ID: t.ID, Code: t.State, State: state(whyNot)})
		}
		out.Items = append(out.Items, row)
	}
	return out
}

func (r *reader) announcements(ctx context.Context) (out Section[Announcement]) {
	var list v1alpha1.AnnouncementList
	r.list(ctx, &list, "Announcements", cmp.Or(r.namespace, v1alpha1.SystemNamespace))
	for _, a := range list.Items {
		s := a.Status
		out.Items = append(out.Items, Announcement{Target: s.Target, Cluster: s.Cluster, ID: s.ID, Addresses: s.Addresses, State: state(kube.NotReady(&a))})
	}
	return out
}
