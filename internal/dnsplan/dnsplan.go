// Package dnsplan finds what some DNSRecords would change, and has a cluster that is gone forgotten (forget.go).
//
// The plans are made in the providers' pods, which alone have the credentials
// (see package preview). This package picks the pods, asks them (ask.go),
// adds what none of them can know, and sums up (summary.go).
package dnsplan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// Input is what is to be applied. The zero value asks what is pending for the cluster's own records.
type Input struct {
	// Records each have a namespace.
	Records      []v1alpha1.DNSRecord
	Integrations []v1alpha1.DNSIntegration
	// LeftOut describes what the user's files hold that could not be made a part of this input.
	LeftOut []string
	// Only names the one integration to ask.
	Only string
}

// Plan is what would happen.
type Plan struct {
	Integrations []Integration `json:"integrations"`
	// Unrouted are the records that no integration would take.
	Unrouted []preview.Refusal `json:"unrouted,omitempty"`
	LeftOut  []string          `json:"leftOut,omitempty"`
	Summary  Summary           `json:"summary"`
}

// Integration is one integration's part of a plan.
type Integration struct {
	preview.Reply
	// Problem says why it has no plan.
	Problem string `json:"problem,omitempty"`
	// Outdated says that the input has another spec for it, and that the plan is for the cluster's.
	Outdated bool `json:"outdated,omitempty"`
}

// Make asks each integration that the input concerns. One that cannot answer does not stop the others.
func Make(ctx context.Context, c *remote.Cluster, in Input) (*Plan, error) {
	applied, err := listIntegrations(ctx, c)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(applied)
	for _, integration := range in.Integrations {
		if find(all, integration.Name) == nil {
			all = append(all, integration)
		}
	}
	if in.Only != "" && find(all, in.Only) == nil {
		return nil, noSuchIntegration(c, in.Only, applied)
	}

	// No provider's pod may read a ConfigMap, so the user does what the operator would.
	read := func(ctx context.Context, namespace string, ref v1alpha1.KeyRef) (string, error) {
		return kube.ReadConfigMapKey(ctx, c, namespace, ref)
	}
	in.Records = slices.Clone(in.Records)
	for i := range in.Records {
		rec := &in.Records[i]
		rec.Status = v1alpha1.DNSRecordStatus{}
		if err := status.ReadTargets(ctx, rec, read); err != nil {
			return nil, fmt.Errorf("DNSRecord %s/%s: %w", rec.Namespace, rec.Name, err)
		}
	}

	plan := &Plan{LeftOut: in.LeftOut}
	concerned, err := plan.route(ctx, c, in, all)
	if err != nil {
		return nil, err
	}
	if in.Only != "" {
		concerned = []string{in.Only}
	}
	plan.Integrations = make([]Integration, len(concerned))
	var wg sync.WaitGroup
	for i, name := range concerned {
		wg.Go(func() {
			part, live, wanted := &plan.Integrations[i], find(applied, name), find(in.Integrations, name)
			err := errors.New("it is not applied yet; apply it alone with `policy: Observe`, under which it writes nothing, and plan again")
			if live != nil {
				part.Reply, err = ask(ctx, c, live, in.Records)
				part.Outdated = wanted != nil && differs(live.Spec, wanted.Spec)
			}
			if part.Integration = name; err != nil {
				part.Problem = err.Error()
			}
		})
	}
	wg.Wait()
	plan.Summary = Summarize(plan)
	return plan, nil
}

// route notes the records that would go nowhere, and returns the sorted names of the integrations to ask.
func (p *Plan) route(ctx context.Context, c *remote.Cluster, in Input, all []v1alpha1.DNSIntegration) ([]string, error) {
	concerned, records := names(in.Integrations), in.Records
	if len(in.Records)+len(in.Integrations)+len(in.LeftOut) == 0 {
		var list v1alpha1.DNSRecordList
		if err := c.List(ctx, &list); err != nil {
			return nil, fmt.Errorf("list DNSRecords: %w", err)
		}
		concerned, records = names(all), list.Items
	}
	holders, err := holdersOf(ctx, c, in.Records)
	if err != nil {
		return nil, err
	}
	routes := record.NewRoutes(all)
	for _, rec := range records {
		route := routes.Find(&rec.Spec)
		if concerned = append(concerned, route.Integrations...); route.Zone == "" && rec.DeletionTimestamp.IsZero() {
			p.Unrouted = append(p.Unrouted, preview.Refusal{Record: rec.Namespace + "/" + rec.Name, Reason: "NoIntegration", Message: record.Unrouted(&rec.Spec)})
		}
	}
	concerned = append(concerned, slices.DeleteFunc(holders, func(name string) bool { return find(all, name) == nil })...)
	slices.Sort(concerned)
	return slices.Compact(concerned), nil
}

// holdersOf returns the integrations that write some records as they are now. One that a record leaves has a set to delete.
func holdersOf(ctx context.Context, c *remote.Cluster, records []v1alpha1.DNSRecord) (holders []string, err error) {
	replaced, namespaces := map[client.ObjectKey]bool{}, map[string]bool{}
	for _, rec := range records {
		replaced[client.ObjectKeyFromObject(&rec)], namespaces[rec.Namespace] = true, true
	}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		var list v1alpha1.DNSRecordList
		if err := c.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("list DNSRecords: %w", err)
		}
		for _, rec := range list.Items {
			if replaced[client.ObjectKeyFromObject(&rec)] {
				holders = append(holders, status.Holders(&rec)...)
			}
		}
	}
	return holders, nil
}

// differs reports whether applying a spec could change a plan. Going from Observe to Sync does not.
func differs(live, wanted v1alpha1.DNSIntegrationSpec) bool {
	for _, spec := range []*v1alpha1.DNSIntegrationSpec{&live, &wanted} {
		if spec.Policy != v1alpha1.DNSPolicyUpsertOnly {
			spec.Policy = ""
		}
	}
	return !equality.Semantic.DeepEqual(live, wanted)
}

func find(integrations []v1alpha1.DNSIntegration, name string) *v1alpha1.DNSIntegration {
	if i := slices.IndexFunc(integrations, func(in v1alpha1.DNSIntegration) bool { return in.Name == name }); i >= 0 {
		return &integrations[i]
	}
	return nil
}

func names(integrations []v1alpha1.DNSIntegration) (names []string) {
	for _, in := range integrations {
		names = append(names, in.Name)
	}
	return names
}
