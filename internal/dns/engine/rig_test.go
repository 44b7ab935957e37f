package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/probe"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/internal/dns/status"
	"github.com/skein-project/skein/provider"
)

// These tests run keepers on a simulated clock. Package dns tests the engine on a real API server and BIND.

const (
	zoneName = "example.test"
	interval = 30 * time.Second
)

// tester is a testing.T or a rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// service is a DNS service with one zone. It rejects a value that has "bad" in it, and a CNAME beside another type.
type service struct {
	limits         provider.Limits
	sets           map[plan.Key]provider.RecordSet
	lists, applies int
	// before and after, if set, run around each call, and can make it fail. A listing has no changes.
	before, after func(changes []provider.Change) error
}

func newService(limits provider.Limits, sets ...provider.RecordSet) *service {
	s := &service{limits: limits, sets: map[plan.Key]provider.RecordSet{}}
	for _, set := range sets {
		s.sets[plan.KeyOf(set)] = set
	}
	return s
}

func run(hook func([]provider.Change) error, changes []provider.Change) error {
	if hook == nil {
		return nil
	}
	return hook(changes)
}

func (s *service) Limits(context.Context, string) (provider.Limits, error) { return s.limits, nil }

func (s *service) List(context.Context, string) ([]provider.RecordSet, error) {
	s.lists++
	if err := run(s.before, nil); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(s.sets), func(a, b provider.RecordSet) int {
		return strings.Compare(plan.KeyOf(a).String(), plan.KeyOf(b).String())
	}), nil
}

func (s *service) Apply(_ context.Context, _ string, changes []provider.Change) error {
	s.applies++
	if err := run(s.before, changes); err != nil {
		return err
	}
	if s.limits.MaxChanges == 1 && len(changes) > 1 {
		return errors.New("the service has no batches")
	}
	next := maps.Clone(s.sets)
	for _, change := range changes {
		key := plan.KeyOf(*change.Set())
		have, exists := next[key]
		if s.limits.Conditional && (exists != (change.Old != nil) || exists && !record.Matches(have, *change.Old)) {
			return provider.ErrConflict
		}
		if delete(next, key); change.New == nil {
			continue
		}
		for _, other := range []string{"A", "TXT", "CNAME"} {
			if _, ok := next[plan.Key{Name: key.Name, Type: other}]; ok && (other == "CNAME") != (key.Type == "CNAME") {
				return fmt.Errorf("%w: a CNAME stands alone", provider.ErrRejected)
			}
		}
		if !isMarker(key) && strings.Contains(fmt.Sprint(change.New.Values), "bad") {
			return fmt.Errorf("%w: a bad value", provider.ErrRejected)
		}
		next[key] = *change.New
	}
	s.sets = next
	return run(s.after, changes)
}

func isMarker(key plan.Key) bool { return record.Within(key.Name, record.MarkerLabel+"."+zoneName) }

func keyAt(label, recordType string) plan.Key {
	return plan.Key{Name: label + "." + zoneName, Type: recordType}
}

func setAt(label, recordType string, values ...string) provider.RecordSet {
	return provider.RecordSet{Name: label + "." + zoneName, Type: recordType, TTL: 60, Values: values}
}

func (s *service) mustHave(t tester, label, recordType string, values ...string) {
	t.Helper()
	if got := s.sets[keyAt(label, recordType)].Values; !slices.Equal(got, values) {
		t.Fatalf("%s %s is %q, want %q", recordType, label, got, values)
	}
}

// site is a cluster with one integration. It does for its keeper what the API server and the reporter would.
type site struct {
	in       *v1alpha1.DNSIntegration
	provider provider.Provider
	probe    probe.Check
	records  toolscache.Indexer
	keeper   *keeper
	dirty    []string
	decided  []string
	made     int
}

func newSite(owner string, p provider.Provider, spec v1alpha1.DNSIntegrationSpec) *site {
	spec.Zones = []v1alpha1.DNSZone{zoneName}
	c := &site{provider: p, records: toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, indexers), in: &v1alpha1.DNSIntegration{
		ObjectMeta: metav1.ObjectMeta{Name: "dns", Generation: 1}, Spec: spec, Status: v1alpha1.DNSIntegrationStatus{OwnerID: owner},
	}}
	c.restart()
	return c
}

func (c *site) options() Options {
	return Options{Provider: c.provider, ListInterval: interval, Probe: c.probe}
}

func (c *site) routes() record.Routes { return record.NewRoutes([]v1alpha1.DNSIntegration{*c.in}) }

func (c *site) restart() {
	c.keeper, c.decided = newKeeper(c.in, c.records, c.options()), nil
	c.keeper.decided = func(name string, _ verdict) { c.decided = append(c.decided, name) }
}

func (c *site) get(name string) *v1alpha1.DNSRecord {
	if obj, ok, _ := c.records.GetByKey(name); ok {
		return obj.(*v1alpha1.DNSRecord).DeepCopy()
	}
	return nil
}

func (c *site) save(rec *v1alpha1.DNSRecord) {
	write := c.records.Update
	if !rec.DeletionTimestamp.IsZero() && len(rec.Finalizers) == 0 {
		write = c.records.Delete
	}
	_ = write(rec) // every DNSRecord has a key
	c.dirty = append(c.dirty, rec.Namespace+"/"+rec.Name)
}

func spec(label, recordType string, targets ...string) v1alpha1.DNSRecordSpec {
	return v1alpha1.DNSRecordSpec{Zone: zoneName, Name: label, RecordType: recordType, Targets: targets}
}

func (c *site) apply(name string, spec v1alpha1.DNSRecordSpec) {
	rec := c.get(name)
	if rec == nil {
		c.made++
		rec = &v1alpha1.DNSRecord{ObjectMeta: metav1.ObjectMeta{UID: types.UID(fmt.Sprint(c.made)), CreationTimestamp: metav1.Unix(int64(c.made), 0)}}
		rec.Namespace, rec.Name, _ = strings.Cut(name, "/")
	}
	rec.Spec = spec
	rec.Generation++
	c.save(rec)
}

func (c *site) delete(name string) {
	if rec := c.get(name); rec != nil {
		rec.DeletionTimestamp = new(metav1.Now())
		rec.Generation++
		c.save(rec)
	}
}

// settle runs passes until no record changes.
func (c *site) settle(ctx context.Context) {
	for more := true; more; more = len(c.dirty) > 0 {
		dirty := c.dirty
		c.dirty = nil
		if c.keeper.settle(ctx, c.in, c.routes(), dirty) != nil {
			return
		}
		changed := slices.Compact(slices.Sorted(slices.Values(c.decided)))
		c.decided = nil
		c.in.Status.Report = c.keeper.report(c.in)
		for _, name := range changed {
			rec, v := c.get(name), c.keeper.verdict(name)
			status.SetHeld(rec, c.in.Name, v.published, v.remoteInfo)
			switch {
			case v.state == unsaved:
				rec.Finalizers = []string{status.Finalizer(c.in.Name)}
				c.save(rec)
			case v.state == released && len(rec.Finalizers) > 0:
				rec.Finalizers = nil
				c.save(rec)
			default:
				_ = c.records.Update(rec)
			}
		}
	}
}

// runFor runs the keeper's loop for a while.
func (c *site) runFor(ctx context.Context, d time.Duration) {
	for end := time.Now().Add(d); ; time.Sleep(min(c.keeper.idle(), time.Until(end))) {
		if c.settle(ctx); !time.Now().Before(end) {
			return
		}
	}
}

// reason returns that of a record's condition, or "Ready", "Pending" or "Gone".
func (c *site) reason(name string) string {
	switch v := c.keeper.verdict(name); {
	case c.get(name) == nil:
		return "Gone"
	case v.why != nil:
		return v.why.Reason
	case v.state == served:
		return "Ready"
	}
	return "Pending"
}

func (c *site) mustBe(t tester, name, reason string) {
	t.Helper()
	if got := c.reason(name); got != reason {
		t.Fatalf("%s is %s, want %s: %+v", name, got, reason, c.keeper.verdict(name).why)
	}
}
