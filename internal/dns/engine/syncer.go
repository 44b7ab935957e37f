package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
)

// byFQDN indexes DNSRecords by the full name that they ask for.
const byFQDN = "fqdn"

// syncer is the loop that talks to the provider. Records are named by namespace/name throughout.
type syncer struct {
	Options
	client client.Client
	live   client.Reader

	// Only the loop uses these.
	zones  map[string]*zone
	routes record.Routes

	wake chan struct{}
	// decided carries the records whose verdicts changed to the reporter.
	decided chan event.TypedGenericEvent[string]

	mu       sync.Mutex
	dirty    map[string]bool
	verdicts map[string]verdict
}

func setupSyncer(ctx context.Context, mgr ctrl.Manager, opts Options) (*syncer, error) {
	s := &syncer{
		Options:  opts,
		client:   mgr.GetClient(),
		live:     mgr.GetAPIReader(),
		wake:     make(chan struct{}, 1),
		decided:  make(chan event.TypedGenericEvent[string]),
		dirty:    map[string]bool{},
		verdicts: map[string]verdict{},
	}
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.DNSRecord{}, byFQDN, func(obj client.Object) []string {
		return []string{record.FQDN(&obj.(*v1alpha1.DNSRecord).Spec)}
	})
	if err != nil {
		return nil, fmt.Errorf("index DNSRecords: %w", err)
	}
	for kind, handler := range map[client.Object]toolscache.ResourceEventHandlerFuncs{
		&v1alpha1.DNSRecord{}: {
			AddFunc:    s.touch,
			DeleteFunc: s.touch,
			UpdateFunc: func(before, after any) {
				a, b := before.(*v1alpha1.DNSRecord), after.(*v1alpha1.DNSRecord)
				if a.UID != b.UID || a.Generation != b.Generation || !slices.Equal(a.Finalizers, b.Finalizers) {
					s.touch(b)
				}
			},
		},
		&v1alpha1.DNSIntegration{}: {
			AddFunc:    func(any) { s.signal() },
			DeleteFunc: func(any) { s.signal() },
			UpdateFunc: func(_, _ any) { s.signal() },
		},
	} {
		informer, err := mgr.GetCache().GetInformer(ctx, kind)
		if err == nil {
			_, err = informer.AddEventHandler(handler)
		}
		if err != nil {
			return nil, fmt.Errorf("watch %T: %w", kind, err)
		}
	}
	return s, mgr.Add(s)
}

// touch puts a record in the next pass.
func (s *syncer) touch(obj any) {
	if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
		s.mu.Lock()
		s.dirty[name.String()] = true
		s.mu.Unlock()
		s.signal()
	}
}

func (s *syncer) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Start runs the loop. It needs no delay to form batches: whatever changes during one pass makes up the next.
func (s *syncer) Start(ctx context.Context) error {
	for {
		wait, err := s.sync(ctx)
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Pass failed")
			s.routes, wait = nil, firstRetry // with no routes, the next pass covers every record
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.wake:
		case <-time.After(wait):
		}
	}
}

// sync runs one pass, and returns how long it is until a zone is due to be listed.
func (s *syncer) sync(ctx context.Context) (time.Duration, error) {
	var integrations v1alpha1.DNSIntegrationList
	if err := s.client.List(ctx, &integrations); err != nil {
		return 0, fmt.Errorf("list DNSIntegrations: %w", err)
	}
	integration := s.own(integrations.Items)
	if integration == nil {
		return s.ListInterval, nil
	}
	if s.zones == nil { // the revision covers the zones and the owner, so they never change
		s.zones = map[string]*zone{}
		for _, name := range record.Zones(integration) {
			s.zones[name] = &zone{name: name, owner: integration.Status.OwnerID, provider: s.Provider, interval: s.ListInterval}
		}
	}

	routes := record.NewRoutes(integrations.Items)
	everything := !maps.EqualFunc(routes, s.routes, slices.Equal)
	s.routes = routes
	var listing sync.WaitGroup
	for _, z := range s.zones {
		if !time.Now().Before(z.due) {
			everything = true
			listing.Go(func() { z.list(ctx) })
		}
	}
	listing.Wait()

	s.mu.Lock()
	dirty := s.dirty
	s.dirty = map[string]bool{}
	s.mu.Unlock()
	verdicts, err := newPass(s, integration.Generation).run(ctx, dirty, everything)
	if err != nil {
		return 0, err
	}
	s.announce(ctx, verdicts)

	wait := s.ListInterval
	for _, z := range s.zones {
		wait = min(wait, time.Until(z.due))
		if z.err == nil {
			z.backoff = 0
		}
	}
	return wait, s.report(ctx, integration)
}

// own returns the integration that this engine serves, or nil if it is gone or has other settings now.
func (s *syncer) own(integrations []v1alpha1.DNSIntegration) *v1alpha1.DNSIntegration {
	for i := range integrations {
		if s.serves(&integrations[i]) {
			return &integrations[i]
		}
	}
	return nil
}

// serves reports whether this engine is the one that an integration, as it now is, should have.
func (s *syncer) serves(in *v1alpha1.DNSIntegration) bool {
	ready := meta.FindStatusCondition(in.Status.Conditions, v1alpha1.ConditionReady)
	observed := ready != nil && ready.ObservedGeneration == in.Generation
	return in.Name == s.Integration && in.DeletionTimestamp.IsZero() && observed && in.Status.Revision == s.Revision
}

func (s *syncer) verdict(name string) (verdict, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v, ok := s.verdicts[name]
	return v, ok
}

// announce stores a pass's verdicts, and tells the reporter of those that changed.
// A nil one is for a record that no longer exists.
func (s *syncer) announce(ctx context.Context, verdicts map[string]*verdict) {
	var changed []string
	s.mu.Lock()
	for name, v := range verdicts {
		if v == nil {
			delete(s.verdicts, name)
		} else if !v.equal(s.verdicts[name]) {
			s.verdicts[name] = *v
			changed = append(changed, name)
		}
	}
	s.mu.Unlock()
	for _, name := range changed {
		select {
		case s.decided <- event.TypedGenericEvent[string]{Object: name}:
		case <-ctx.Done():
		}
	}
}

// report tells the operator, through the integration's status, whether the zones work.
func (s *syncer) report(ctx context.Context, integration *v1alpha1.DNSIntegration) error {
	const maxProblems = 5
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(s.zones)) {
		if err := s.zones[name].err; err != nil && len(problems) < maxProblems && !slices.Contains(problems, err.Error()) {
			problems = append(problems, err.Error())
		}
	}
	report := v1alpha1.DNSProviderReport{Revision: s.Revision, Problem: strings.Join(problems, ". Also, ")}
	if integration.Status.Report == report {
		return nil
	}
	patch := client.MergeFrom(integration.DeepCopy())
	integration.Status.Report = report
	if err := s.client.Status().Patch(ctx, integration, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("report on DNSIntegration %s: %w", integration.Name, err)
	}
	return nil
}
