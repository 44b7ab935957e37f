package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// Approval names a cluster that a SearchDomain has found.
type Approval struct {
	Member
	// ID, if set, is the ID that the cluster must have.
	ID string
}

// Approve lets in a cluster that awaits approval, and waits until it has its credential.
// It pins the ID that the cluster proved, so no other can join under the name.
func Approve(ctx context.Context, hub *remote.Cluster, a Approval, progress Progress) error {
	if err := a.Validate(); err != nil {
		return err
	}
	a.ID = strings.ToLower(strings.TrimSpace(a.ID))
	var domains v1alpha1.SearchDomainList
	if err := listInProject(ctx, hub, &domains, a.Project); err != nil {
		return err
	}
	found, err := a.choose(domains.Items)
	if err != nil {
		return err
	}
	if found.State == v1alpha1.TargetJoined {
		progress.Done("%s has already joined project %s, with ID %s", a.Name, a.Project, found.ID)
		return nil
	}
	a.ID = found.ID
	if err := a.save(ctx, hub, found.domain); err != nil {
		return fmt.Errorf("edit SearchDomain %s in %s: %w", found.domain, hub.Context, explainForbidden(err, a.Project))
	}

	progress.Begin("SearchDomain %s approves %s, with ID %s; waiting for it to join", found.domain, a.Name, a.ID)
	err = remote.Await(ctx, a.Name+" to join", func() error {
		if err := listDiscovery(ctx, hub, &domains, found.domain.Namespace); err != nil {
			return err
		}
		switch now, err := a.choose(domains.Items); {
		case err != nil, now.State == v1alpha1.TargetJoined:
			return err
		case now.State == v1alpha1.TargetJoining:
			return errors.New(now.Message)
		}
		return errors.New("the hub has not yet acted on the approval; check that its operator runs")
	})
	if err != nil {
		return err
	}
	progress.Done("%s has joined project %s", a.Name, a.Project)
	return nil
}

// candidate is a target, with the SearchDomain that found it.
type candidate struct {
	v1alpha1.SearchTarget
	domain client.ObjectKey
}

// choose returns the one target that the approval means, which awaits approval, is joining or has joined.
func (a Approval) choose(domains []v1alpha1.SearchDomain) (candidate, error) {
	if len(domains) == 0 {
		return candidate{}, fmt.Errorf("project %s has no SearchDomain, so it finds no clusters; create one in its namespace", a.Project)
	}
	var (
		waiting = map[string]candidate{} // by ID, since two records or domains may lead to one cluster
		stuck   []string
		others  []string
	)
	for _, domain := range domains {
		for _, t := range domain.Status.Targets {
			c := candidate{t, client.ObjectKeyFromObject(&domain)}
			switch meant := t.Cluster == a.Name && (a.ID == "" || t.ID == a.ID); {
			case meant && t.State == v1alpha1.TargetJoined:
				return c, nil
			case meant && (t.State == v1alpha1.TargetAwaitingApproval || t.State == v1alpha1.TargetJoining):
				waiting[t.ID] = cmp.Or(waiting[t.ID], c)
			case meant:
				stuck = append(stuck, fmt.Sprintf("%s is %s: %s", t.Name, t.State, t.Message))
			case t.State == v1alpha1.TargetAwaitingApproval:
				others = append(others, fmt.Sprintf("%s, with ID %s", t.Cluster, t.ID))
			}
		}
	}
	switch ids := slices.Sorted(maps.Keys(waiting)); {
	case len(ids) == 1:
		return waiting[ids[0]], nil
	case len(ids) > 1:
		return candidate{}, fmt.Errorf("%d clusters ask for the name %s; run `skein status` on the one that you mean, and pass its ID as --id:%s", len(ids), a.Name, indented(ids))
	case len(stuck) > 0:
		return candidate{}, fmt.Errorf("%s is not waiting for approval:%s", a.Name, indented(stuck))
	}
	unknown := fmt.Sprintf("project %s has found no cluster %s", a.Project, a.Name)
	if a.ID != "" {
		unknown += " with ID " + a.ID
	}
	if slices.Sort(others); len(others) == 0 {
		return candidate{}, fmt.Errorf("%s, and none is waiting; `skein status` shows what is wrong with each target", unknown)
	}
	return candidate{}, fmt.Errorf("%s; these are waiting:%s", unknown, indented(slices.Compact(others)))
}

// indented puts the first few of some lines below a message.
func indented(lines []string) string {
	const maxLines = 10
	text := "\n  " + strings.Join(lines[:min(len(lines), maxLines)], "\n  ")
	if more := len(lines) - maxLines; more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return text
}

// save adds the approval to a SearchDomain, in place of any other for the name.
func (a Approval) save(ctx context.Context, hub *remote.Cluster, key client.ObjectKey) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var domain v1alpha1.SearchDomain
		if err := hub.Get(ctx, key, &domain); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(domain.DeepCopy(), client.MergeFromWithOptimisticLock{})
		others := slices.DeleteFunc(domain.Spec.Approved, func(c v1alpha1.ApprovedCluster) bool { return c.Name == a.Name })
		domain.Spec.Approved = slices.Concat(others, []v1alpha1.ApprovedCluster{{Name: a.Name, ID: a.ID}})
		return admitted(ctx, hub, func() error { return hub.Patch(ctx, &domain, patch) })
	})
}
