package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/provider"
)

const address = "192.0.2.1"

var (
	conditional = provider.Limits{Conditional: true}
	defaults    v1alpha1.DNSIntegrationSpec
)

func story(t *testing.T, name string, tell func(*testing.T, context.Context)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { tell(t, t.Context()) }) })
}

func (c *site) applyMany(from, to int) {
	for i := from; i < to; i++ {
		c.apply(fmt.Sprint("shop/", i), spec(fmt.Sprint("n", i), "A", address))
	}
}

func shared(values ...string) v1alpha1.DNSRecordSpec {
	s := spec("www", "A", values...)
	s.Shared = true
	return s
}

func TestWriting(t *testing.T) {
	story(t, "a rejected record fails alone, and is tried ever more slowly", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		c := newSite("east", s, defaults)
		c.applyMany(0, 127)
		c.apply("shop/bad", spec("bad", "TXT", "bad"))
		c.settle(ctx)
		c.mustBe(t, "shop/bad", reasonRejected)
		if len(s.sets) != 2*127 || s.applies > 15 {
			t.Errorf("%d calls wrote %d sets", s.applies, len(s.sets))
		}
		s.applies = 0
		if c.runFor(ctx, time.Hour); s.applies < 4 || s.applies > 10 {
			t.Errorf("it was tried %d times in an hour", s.applies)
		}
		c.apply("shop/bad", spec("bad", "TXT", "good"))
		c.settle(ctx)
		c.mustBe(t, "shop/bad", "Ready")
	})

	story(t, "a new value from a ConfigMap ends a rejection, and one not yet read changes nothing", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		c := newSite("east", s, defaults)
		from := spec("www", "TXT")
		from.TargetsFrom = make([]v1alpha1.DNSTargetSource, 1)
		c.apply("shop/www", from)
		find := func(text string) *v1alpha1.DNSRecord {
			rec := c.get("shop/www")
			rec.Status.TargetsFrom = &v1alpha1.DNSFoundTargets{ObservedGeneration: rec.Generation, Targets: []string{text}}
			return rec
		}
		for _, step := range [][2]string{{"bad", reasonRejected}, {"good", "Ready"}} {
			c.save(find(step[0]))
			c.settle(ctx)
			c.mustBe(t, "shop/www", step[1])
		}

		from.Name = "moved"
		c.apply("shop/www", from)
		c.runFor(ctx, time.Hour)
		c.mustBe(t, "shop/www", "Pending")
		s.mustHave(t, "www", "TXT", `"good"`)
		s.mustHave(t, "moved", "TXT")

		reply, err := rehearse(ctx, c.in, c.routes(), overlay(c.records, []v1alpha1.DNSRecord{*find("planned")}, c.in.Name), c.options())
		if err != nil || len(reply.Zones[0].Changes) != 2 || reply.Zones[0].Changes[0].New.Values[0] != `"planned"` {
			t.Errorf("the plan is %+v, %v", reply, err)
		}
	})

	story(t, "a provider that names the bad change spares the search", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		s.before = func(changes []provider.Change) (err error) {
			for _, change := range changes {
				if change.Set().Name == "n7."+zoneName {
					change.StageRejection("not that one")
					err = provider.ErrRejected
				}
			}
			return err
		}
		c := newSite("east", s, defaults)
		c.applyMany(0, 100)
		if c.settle(ctx); s.applies != 2 || !strings.Contains(c.keeper.verdict("shop/7").why.Message, "not that one") {
			t.Errorf("after %d calls, the record says %v", s.applies, c.keeper.verdict("shop/7").why)
		}
	})

	story(t, "a credential that may not write is found out in few calls", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{Conditional: true, MaxChanges: 1000})
		s.before = func(changes []provider.Change) error {
			if len(changes) > 0 {
				return provider.ErrRejected
			}
			return nil
		}
		c := newSite("east", s, defaults)
		c.applyMany(0, 2000)
		c.settle(ctx)
		if c.mustBe(t, "shop/999", reasonRejected); s.applies > 3*maxAlike {
			t.Errorf("it took %d calls", s.applies)
		}
		s.before = nil
		c.runFor(ctx, interval)
		c.mustBe(t, "shop/999", "Ready")
	})

	story(t, "without batches, a set made just before Skein's is left alone", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{MaxChanges: 1, Conditional: true})
		s.after = func([]provider.Change) error {
			s.sets[keyAt("www", "A")], s.after = setAt("www", "A", "192.0.2.99"), nil
			return nil
		}
		c := newSite("east", s, defaults)
		c.apply("shop/www", spec("www", "A", address))
		c.settle(ctx)
		c.mustBe(t, "shop/www", plan.ReasonNotOwned)
		s.mustHave(t, "www", "A", "192.0.2.99")
	})

	story(t, "a shared set that the service alters is repaired no faster than any other", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		s.after = func([]provider.Change) error {
			s.sets[keyAt("www", "A")] = provider.RecordSet{Name: "www." + zoneName, Type: "A", TTL: 600, Values: []string{address}}
			return nil
		}
		c := newSite("east", s, defaults)
		c.apply("shop/www", shared(address))
		if c.runFor(ctx, 10*interval); s.applies > 12 {
			t.Errorf("there were %d writes", s.applies)
		}
	})

	story(t, "a full zone is found out once, not for each record", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{Conditional: true, MaxRecords: 200})
		s.before = func(changes []provider.Change) error {
			if more, _ := growth(changes); len(s.sets)+more > 200 {
				return provider.ErrRejected
			}
			return nil
		}
		c := newSite("east", s, defaults)
		c.applyMany(0, 1000)
		if c.settle(ctx); len(s.sets) != 200 || s.applies > 20 || !strings.Contains(c.keeper.verdict("shop/999").why.Message, "the zone is full") {
			t.Errorf("%d calls wrote %d sets, and the last record says %v", s.applies, len(s.sets), c.keeper.verdict("shop/999").why)
		}
	})

	story(t, "without batches, a rejected CNAME does not cost the name its address", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{MaxChanges: 1})
		c := newSite("east", s, defaults)
		c.apply("shop/www", spec("www", "A", address))
		c.settle(ctx)
		before := maps.Clone(s.sets)
		s.before = func(changes []provider.Change) error {
			if len(changes) == 0 || changes[0].Set().Type != "CNAME" {
				return nil
			}
			s.before = nil
			return &provider.ThrottledError{RetryAfter: time.Minute}
		}
		c.apply("shop/www", spec("www", "CNAME", "bad.test"))
		c.settle(ctx)
		c.mustBe(t, "shop/www", reasonRejected)
		if diff := cmp.Diff(before, s.sets); diff != "" {
			t.Error(diff)
		}
	})

	for _, limits := range []provider.Limits{conditional, {}} {
		story(t, fmt.Sprint("a set made since the listing is left alone, conditional ", limits.Conditional), func(t *testing.T, ctx context.Context) {
			s := newService(limits)
			c := newSite("east", s, defaults)
			c.settle(ctx)
			s.sets[keyAt("www", "A")] = setAt("www", "A", "192.0.2.99")
			c.apply("shop/www", spec("www", "A", address))
			c.settle(ctx)
			c.mustBe(t, "shop/www", plan.ReasonNotOwned)
			s.mustHave(t, "www", "A", "192.0.2.99")
		})

		story(t, fmt.Sprint("a shared value stays until both let go, conditional ", limits.Conditional), func(t *testing.T, ctx context.Context) {
			s := newService(limits)
			east, west := newSite("east", s, defaults), newSite("west", s, defaults)
			east.apply("shop/www", shared(address, "192.0.2.2"))
			east.settle(ctx)
			west.apply("shop/www", shared(address)) // changes no set, so east's view looks right
			west.apply("team/www", shared("192.0.2.9"))
			west.settle(ctx)
			west.mustBe(t, "team/www", plan.ReasonHeld)
			east.delete("shop/www")
			east.settle(ctx)
			east.mustBe(t, "shop/www", "Gone")
			s.mustHave(t, "www", "A", address)
			west.delete("team/www")
			west.delete("shop/www")
			if west.settle(ctx); len(s.sets) > 0 {
				t.Errorf("the zone still has %v", s.sets)
			}
		})
	}

	story(t, "a service that keeps no TTL is not written to again", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{OptionalTTL: true})
		c := newSite("east", s, defaults)
		c.applyMany(0, 1)
		c.settle(ctx)
		s.sets[keyAt("n0", "A")] = provider.RecordSet{Name: "n0." + zoneName, Type: "A", Values: []string{address}}
		if c.runFor(ctx, time.Hour); s.applies != 1 {
			t.Errorf("there were %d writes", s.applies)
		}
	})

	story(t, "a failed listing deletes nothing", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		c := newSite("east", s, defaults)
		c.applyMany(0, 2)
		c.settle(ctx)
		s.applies, s.before = 0, func([]provider.Change) error { return errors.New("page 2 broke off") }
		c.runFor(ctx, interval)
		c.delete("shop/0")
		c.runFor(ctx, time.Hour)
		if c.mustBe(t, "shop/0", reasonUnavailable); s.applies > 0 || c.in.Status.Report.Problem != "page 2 broke off" {
			t.Errorf("after %d writes, the report is %+v", s.applies, c.in.Status.Report)
		}
	})
}

func TestPace(t *testing.T) {
	story(t, "a burst gathers into one batch", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{Writes: []provider.Rate{{Calls: 300, Per: 24 * time.Hour}}, ListInterval: time.Hour})
		c := newSite("east", s, defaults)
		for i := range 50 {
			c.applyMany(i, i+1)
			c.runFor(ctx, 100*time.Millisecond)
		}
		if c.runFor(ctx, gatherQuiet); s.applies != 1 || s.lists != 2 || len(s.sets) != 100 {
			t.Errorf("%d writes and %d listings made %d sets", s.applies, s.lists, len(s.sets))
		}
	})

	story(t, "writes keep to their budget, and records say that they wait", func(t *testing.T, ctx context.Context) {
		s := newService(provider.Limits{MaxChanges: 1, Conditional: true, Writes: []provider.Rate{{Calls: 5, Per: time.Minute}}})
		c := newSite("east", s, defaults)
		c.applyMany(0, 5)
		c.runFor(ctx, 59*time.Second)
		if c.mustBe(t, "shop/4", reasonThrottled); s.applies != 4 {
			t.Errorf("the first minute had %d writes; a record takes two", s.applies)
		}
		c.runFor(ctx, 62*time.Second)
		c.mustBe(t, "shop/4", "Ready")
	})

	story(t, "Retry-After is honoured", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		c := newSite("east", s, defaults)
		c.settle(ctx)
		s.before = func([]provider.Change) error {
			s.before = nil
			return &provider.ThrottledError{RetryAfter: 5 * time.Minute}
		}
		c.applyMany(0, 1)
		if c.runFor(ctx, 5*time.Minute-time.Second); s.applies != 1 || s.lists != 1 {
			t.Errorf("it made %d writes and %d listings", s.applies, s.lists)
		}
		c.runFor(ctx, time.Second)
		c.mustBe(t, "shop/0", "Ready")
	})
}

func TestStaging(t *testing.T) {
	story(t, "what a provider stages reaches the verdict, and comes back to it", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		var deleted map[string]string
		s.before = func(changes []provider.Change) error {
			for _, change := range changes {
				change.StageCondition(provider.Condition{Ready: true, Reason: "Overwritten"})
				change.StageCondition(provider.Condition{Reason: "Propagating"})
				change.StageRemoteInfo(map[string]string{"id": change.Set().Type})
				if change.New == nil && change.Old.Type == "A" {
					deleted = change.Old.RemoteInfo
				}
			}
			return nil
		}
		c := newSite("east", s, defaults)
		c.applyMany(0, 1)
		c.apply("shop/bad", spec("bad", "TXT", "bad"))
		c.settle(ctx)
		c.mustBe(t, "shop/0", "Propagating")
		if c.mustBe(t, "shop/bad", reasonRejected); c.keeper.verdict("shop/bad").remoteInfo != nil {
			t.Error("the error did not win over the remote info")
		}
		c.runFor(ctx, interval)
		c.mustBe(t, "shop/0", "Ready")

		c.restart()
		c.delete("shop/0")
		if c.settle(ctx); deleted["id"] != "A" {
			t.Errorf("the delete had the remote info %v", deleted)
		}
	})
}

func TestPolicies(t *testing.T) {
	story(t, "UpsertOnly deletes no set", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		c := newSite("east", s, v1alpha1.DNSIntegrationSpec{Policy: v1alpha1.DNSPolicyUpsertOnly})
		c.applyMany(0, 3)
		c.settle(ctx)
		c.delete("shop/0")
		c.apply("shop/1", spec("moved", "A", address))
		c.apply("shop/2", spec("n2", "CNAME", "a.test"))
		c.settle(ctx)
		c.mustBe(t, "shop/0", "Gone")
		c.mustBe(t, "shop/2", plan.ReasonCNAMEConflict)
		for _, label := range []string{"n0", "n1", "n2", "moved"} {
			s.mustHave(t, label, "A", address)
		}
	})

	story(t, "Observe compares, and writes nothing", func(t *testing.T, ctx context.Context) {
		s := newService(conditional, setAt("n0", "A", address), setAt("n1", "A", "192.0.2.9"))
		c := newSite("east", s, v1alpha1.DNSIntegrationSpec{Policy: v1alpha1.DNSPolicyObserve})
		c.applyMany(0, 3)
		c.settle(ctx)
		for name, want := range map[string]state{"shop/0": served, "shop/1": blocked, "shop/2": blocked} {
			if c.mustBe(t, name, reasonObserved); c.keeper.verdict(name).state != want || s.applies > 0 {
				t.Errorf("after %d writes, %s is %+v", s.applies, name, c.keeper.verdict(name))
			}
		}
	})

	story(t, "maxDeletes stops a slow mass deletion until a person agrees", func(t *testing.T, ctx context.Context) {
		s := newService(conditional)
		c := newSite("east", s, v1alpha1.DNSIntegrationSpec{MaxDeletes: new(int32(3))})
		c.applyMany(0, 6)
		c.settle(ctx)
		for i := range 5 {
			c.delete(fmt.Sprint("shop/", i))
			c.runFor(ctx, time.Second)
		}
		c.restart()
		c.runFor(ctx, time.Hour)
		c.mustBe(t, "shop/2", "Gone")
		c.mustBe(t, "shop/3", "DeletesHeld")

		c.in.Annotations = map[string]string{v1alpha1.AnnotationApproveDeletes: c.in.Status.Report.Approval}
		c.delete("shop/5") // which the person has not seen
		c.applyMany(6, 7)
		c.settle(ctx)
		if c.mustBe(t, "shop/6", "Ready"); c.in.Status.Report.HeldDeletes != 3 {
			t.Fatalf("the report is %+v", c.in.Status.Report)
		}
		c.in.Annotations[v1alpha1.AnnotationApproveDeletes] = c.in.Status.Report.Approval
		if c.settle(ctx); len(s.sets) != 2 || c.in.Status.Report.HeldDeletes > 0 {
			t.Errorf("the zone has %v, and the report is %+v", s.sets, c.in.Status.Report)
		}
	})

	story(t, "allow grants names and adoption, and taking a grant back deletes nothing", func(t *testing.T, ctx context.Context) {
		s := newService(conditional, setAt("old", "A", "192.0.2.9"))
		c := newSite("east", s, v1alpha1.DNSIntegrationSpec{Allow: []v1alpha1.DNSGrant{
			{Namespaces: []string{"sh*"}, Names: []string{"*.Example.test."}},
			{Namespaces: []string{"team"}, Names: []string{"team.example.test"}},
		}})
		adopter := spec("old", "A", address)
		adopter.Adopt = true
		c.apply("shop/old", adopter)
		c.apply("shop/apex", spec("@", "A", address))
		c.apply("team/ns", spec("team", "NS", "ns.test"))
		c.apply("shop/www", spec("www", "A", address))
		c.apply("team/api", spec("api", "A", address))
		c.settle(ctx)
		c.mustBe(t, "shop/old", plan.ReasonNotOwned)
		c.mustBe(t, "shop/apex", reasonNotAllowed)
		c.mustBe(t, "team/api", reasonNotAllowed)
		c.mustBe(t, "team/ns", reasonNotAllowed)

		c.in.Generation, c.in.Spec.Allow = 2, []v1alpha1.DNSGrant{{Names: []string{"old.example.test"}, Adopt: true}}
		c.settle(ctx)
		c.mustBe(t, "shop/www", reasonNotAllowed)
		s.mustHave(t, "www", "A", address)
		s.mustHave(t, "old", "A", address)
	})

	story(t, "an integration deleted with its records leaves only what is not its own", func(t *testing.T, ctx context.Context) {
		s := newService(conditional, setAt("hand", "A", address))
		c := newSite("east", s, v1alpha1.DNSIntegrationSpec{DeletionPolicy: v1alpha1.DNSDeletionDelete, MaxDeletes: new(int32(0))})
		c.applyMany(0, 3)
		c.settle(ctx)
		_ = c.records.Delete(c.get("shop/0")) // its finalizer was removed by hand
		c.in.Generation, c.in.DeletionTimestamp = 2, new(metav1.Now())
		if c.settle(ctx); len(s.sets) != 1 || !c.in.Status.Report.Emptied {
			t.Errorf("the zone has %v, and the report is %+v", s.sets, c.in.Status.Report)
		}
	})
}

// proxying is a service that, like Cloudflare, gives a proxied set the TTL 1.
type proxying struct{ *service }

func (proxying) Normalize(_ context.Context, _ string, set provider.RecordSet) (provider.RecordSet, error) {
	if set.Properties["proxied"] == "true" {
		set.TTL = 1
	} else {
		set.Properties = nil
	}
	return set, nil
}

func TestMovingIn(t *testing.T) {
	const heritage = `"heritage=external-dns,external-dns/owner=%s,external-dns/resource=service/shop/web"`
	proxied := setAt("www", "A", address)
	proxied.TTL, proxied.Properties = 1, map[string]string{"proxied": "true"}
	arrive := func() (*service, *site) {
		s := newService(provider.Limits{MaxChanges: 1, MaxSets: 100, MinTTL: 120, Properties: []string{"proxied"}, Writes: []provider.Rate{{Calls: 2, Per: time.Minute}}},
			proxied, setAt("a-www", "TXT", fmt.Sprintf(heritage, "prod")),
			setAt("left", "A", address), setAt("a-left", "TXT", fmt.Sprintf(heritage, "prod")),
			setAt("theirs", "A", address), setAt("a-theirs", "TXT", fmt.Sprintf(heritage, "staging")))
		return s, newSite("east", proxying{s}, v1alpha1.DNSIntegrationSpec{AdoptFrom: &v1alpha1.DNSAdoptFrom{ExternalDNSOwner: "prod"}})
	}

	story(t, "adoption leaves the set untouched, and its properties stay until the record sets them", func(t *testing.T, ctx context.Context) {
		s, c := arrive()
		s.before = func(changes []provider.Change) error {
			if len(changes) > 0 && changes[0].Set().Type == "A" {
				t.Errorf("adoption wrote %v", changes[0].Set())
			}
			return nil
		}
		c.apply("shop/www", spec("www", "A", address))
		c.runFor(ctx, time.Hour)
		s.mustHave(t, "a-www", "TXT")

		s.before = nil
		c.restart()
		www := spec("renamed", "CNAME", "lb.test")
		www.Properties = map[string]string{"weight": "1"}
		c.apply("shop/www", www)
		c.runFor(ctx, time.Hour)
		if c.mustBe(t, "shop/www", "PropertiesUnused"); s.sets[keyAt("renamed", "CNAME")].Properties["proxied"] != "true" {
			t.Errorf("the set is %v", s.sets[keyAt("renamed", "CNAME")])
		}
		www.Properties = map[string]string{"Proxied": "false"}
		c.apply("shop/www", www)
		if c.runFor(ctx, time.Hour); s.sets[keyAt("renamed", "CNAME")].TTL != 120 {
			t.Errorf("the set is %v", s.sets[keyAt("renamed", "CNAME")])
		}
	})

	story(t, "a plan shows changes, refusals and quota, and writes nothing", func(t *testing.T, ctx context.Context) {
		s, c := arrive()
		c.in.Spec.Policy = v1alpha1.DNSPolicyObserve
		c.apply("shop/www", spec("www", "A", address))
		file := []v1alpha1.DNSRecord{
			{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "new"}, Spec: spec("new", "A", address)},
			{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "theirs"}, Spec: spec("theirs", "A", address)},
		}
		reply, err := rehearse(ctx, c.in, c.routes(), overlay(c.records, file, c.in.Name), c.options())
		created := setAt("new", "A", address)
		created.TTL = 120
		want := preview.Reply{Integration: "dns", Observing: true, Zones: []preview.Zone{{
			Name:    zoneName,
			Changes: []preview.Change{{Action: preview.Create, Record: "shop/new", New: &created}, {Action: preview.Adopt, Record: "shop/www", Old: &proxied, New: &proxied}},
			Refused: []preview.Refusal{{Record: "shop/theirs", Reason: plan.ReasonHeld,
				Message: `A theirs.example.test is held by the external-dns owner "staging"; to take it over, name that in the DNSIntegration's spec.adoptFrom`}},
			Unclaimed: []provider.RecordSet{setAt("left", "A", address)},
			Quota: preview.Quota{
				Sets: preview.Usage{Before: 6, Peak: 9, After: 8, Limit: 100}, Records: preview.Usage{Before: 6, Peak: 9, After: 8},
				Writes: 4, Rates: s.limits.Writes, Duration: time.Minute,
			},
		}}}
		if diff := cmp.Diff(want, reply); err != nil || diff != "" || s.applies > 0 {
			t.Errorf("after %d writes: %v %s", s.applies, err, diff)
		}
	})
}
