package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/dns/probe"
	"github.com/skein-project/skein/internal/dns/record"
)

// forget removes another owner from the zones, by doing in its name what it would have done had its
// integration been deleted with all its records. It holds turn only while it uses the provider.
func forget(ctx context.Context, in *v1alpha1.DNSIntegration, request preview.ForgetRequest, opts Options, turn sync.Locker) (preview.Forgotten, error) {
	var reply preview.Forgotten
	switch {
	case request.Owner == in.Status.OwnerID:
		return reply, fmt.Errorf("%s is this integration's own owner; delete its DNSRecords instead", request.Owner)
	case in.Spec.Policy == v1alpha1.DNSPolicyObserve, in.Spec.Policy == v1alpha1.DNSPolicyUpsertOnly:
		return reply, fmt.Errorf("the policy %s deletes nothing; use an integration whose policy is Sync", in.Spec.Policy)
	}
	ghost := in.DeepCopy()
	ghost.Status = v1alpha1.DNSIntegrationStatus{OwnerID: request.Owner}
	ghost.DeletionTimestamp, ghost.Spec.DeletionPolicy, ghost.Spec.AdoptFrom = new(metav1.Now()), v1alpha1.DNSDeletionDelete, nil
	none, check := toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, indexers), opts.Probe
	opts.Probe = nil
	k := newKeeper(ghost, none, opts)

	turn.Lock()
	records, targets, err := k.remains(ctx, request.Owner)
	var rehearsed preview.Reply
	if err == nil {
		rehearsed, err = rehearse(ctx, ghost, record.Routes{}, none, opts)
	}
	turn.Unlock()
	if err != nil {
		return reply, err
	}
	if !request.Force && check != nil {
		if target, ok := probe.Any(ctx, check, targets); ok {
			return reply, fmt.Errorf("%s still answers at %s, and a cluster that runs puts its records back; "+
				"stop it or delete its DNSRecords, or pass --force if the address is now someone else's", request.Owner, target.Address)
		}
	}
	reply.Records = records
	for _, z := range rehearsed.Zones {
		reply.Changes = append(reply.Changes, z.Changes...)
	}
	if request.DryRun {
		return reply, nil
	}
	return reply, k.empty(ctx, ghost, turn)
}

// remains lists the zones, and returns the records that the owner's markers name, and where it can be probed.
func (k *keeper) remains(ctx context.Context, owner string) (records []string, targets []plan.Target, err error) {
	others := map[string]bool{}
	for _, z := range k.zones {
		if z.list(ctx); z.view == nil {
			return nil, nil, z.err
		}
		records = slices.AppendSeq(records, z.view.AllHolders())
		for key := range z.view.Watched() {
			targets = append(targets, z.view.Targets(key.Name)[owner]...)
		}
		for other := range z.view.Others() {
			others[other] = true
		}
	}
	if len(records) == 0 {
		return nil, nil, fmt.Errorf("no marker in these zones has the owner %s; the owners are: %.1000s",
			owner, cmp.Or(strings.Join(slices.Sorted(maps.Keys(others)), ", "), "none"))
	}
	return slices.Compact(slices.Sorted(slices.Values(records))), targets, nil
}

// empty runs passes until the zones have none of the keeper's markers.
func (k *keeper) empty(ctx context.Context, in *v1alpha1.DNSIntegration, turn sync.Locker) error {
	for wait := time.Duration(0); ; wait = k.idle() {
		if err := sleep(ctx, wait); err != nil {
			return err
		}
		turn.Lock()
		err := k.settle(ctx, in, record.Routes{}, nil)
		turn.Unlock()
		switch report := k.report(in); {
		case err != nil, report.Emptied:
			return err
		case report.Problem != "":
			return errors.New(report.Problem)
		}
	}
}
