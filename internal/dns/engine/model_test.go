package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

var (
	anyRecord = rapid.SampledFrom([]string{"shop/1", "shop/2", "team/1"})
	anySpec   = rapid.Custom(func(t *rapid.T) v1alpha1.DNSRecordSpec {
		recordType := rapid.SampledFrom([]string{"A", "A", "TXT", "CNAME"}).Draw(t, "type")
		values := map[string][]string{"A": {"192.0.2.1", "192.0.2.2", "192.0.2.3"}, "TXT": {"one", "two"}, "CNAME": {"a.test.", "b.test.", "bad.test."}}
		s := spec(rapid.SampledFrom([]string{"a", "*"}).Draw(t, "name"), recordType, rapid.SampledFrom(values[recordType]).Draw(t, "value"))
		s.Shared = recordType != "CNAME" && rapid.Bool().Draw(t, "shared")
		return s
	})
	anySet = rapid.Map(anySpec, func(s v1alpha1.DNSRecordSpec) provider.RecordSet {
		set, _ := record.Set(&s, zoneName) // every such spec is valid
		return set
	})
)

// Two clusters and a person edit one zone, on each kind of service, while calls fail, pods die and writes cross.
func TestRandomEditsAndFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, checkRandomHistory) })
}

func checkRandomHistory(t *rapid.T) {
	ctx := context.Background()
	limits := provider.Limits{MaxChanges: rapid.SampledFrom([]int{0, 1}).Draw(t, "batch"), Conditional: rapid.Bool().Draw(t, "conditional")}
	s := newService(limits, rapid.SliceOfN(anySet, 0, 1).Draw(t, "hand-made")...)
	handMade := maps.Clone(s.sets)
	sites := []*site{newSite("east", s, v1alpha1.DNSIntegrationSpec{}), newSite("west", s, v1alpha1.DNSIntegrationSpec{})}
	pick := func(t *rapid.T) (c, other *site) {
		i := rapid.IntRange(0, 1).Draw(t, "site")
		return sites[i], sites[1-i]
	}
	// atCall runs a site's passes, and has something happen before or after one of their calls.
	atCall := func(t *rapid.T, ctx context.Context, c *site, happen func() error) {
		n, hook := rapid.IntRange(0, 4).Draw(t, "call"), &s.before
		if rapid.Bool().Draw(t, "after") {
			hook = &s.after
		}
		*hook = func([]provider.Change) error {
			if n--; n == -1 {
				return happen()
			}
			return ctx.Err()
		}
		c.settle(ctx)
		s.before, s.after = nil, nil
	}
	rest := func() {
		for range 4 {
			time.Sleep(maxRejectionWait)
			for _, c := range sites {
				c.settle(ctx)
			}
		}
	}

	t.Repeat(map[string]func(*rapid.T){
		"apply": func(t *rapid.T) {
			c, _ := pick(t)
			c.apply(anyRecord.Draw(t, "record"), anySpec.Draw(t, "spec"))
		},
		"delete": func(t *rapid.T) {
			c, _ := pick(t)
			c.delete(anyRecord.Draw(t, "record"))
		},
		"settle": func(t *rapid.T) {
			c, _ := pick(t)
			c.settle(ctx)
		},
		"fail": func(t *rapid.T) {
			c, _ := pick(t)
			atCall(t, ctx, c, func() error { return errors.New("the connection broke") })
		},
		"kill": func(t *rapid.T) {
			c, _ := pick(t)
			ctx, kill := context.WithCancel(ctx)
			defer kill()
			atCall(t, ctx, c, func() error { kill(); return ctx.Err() })
			c.restart()
		},
		"cross": func(t *rapid.T) {
			c, other := pick(t)
			atCall(t, ctx, c, func() error { other.settle(ctx); return nil })
		},
		"drift": func(t *rapid.T) {
			edit := anySet.Draw(t, "set")
			key := plan.KeyOf(edit)
			if _, exists := s.sets[key]; exists && handMade[key].Name == "" {
				if s.sets[key] = edit; rapid.Bool().Draw(t, "delete") {
					delete(s.sets, key)
				}
			}
		},
		"stranger": func(t *rapid.T) {
			set := anySet.Draw(t, "set")
			for _, other := range s.sets {
				if strings.Contains(fmt.Sprint(other), set.Name) { // a set or a marker
					t.Skip("the name is in use")
				}
			}
			s.sets[plan.KeyOf(set)], handMade[plan.KeyOf(set)] = set, set
		},
		"rest": func(t *rapid.T) {
			rest()
			checkAtRest(t, s, sites, handMade)
			s.after = func(changes []provider.Change) error {
				if key := plan.KeyOf(*changes[0].Set()); limits.MaxChanges == 0 { // without batches, trying a rejected record again takes writes
					t.Fatalf("a second pass wrote %s", key)
				}
				return nil
			}
			rest()
			s.after = nil
		},
		"": func(t *rapid.T) {
			for key, set := range handMade {
				if !cmp.Equal(s.sets[key], set) {
					t.Fatalf("the hand-made %s has become %v", key, s.sets[key])
				}
			}
		},
	})

	for _, c := range sites {
		for _, name := range c.records.ListKeys() {
			c.delete(name)
		}
	}
	rest()
	if diff := cmp.Diff(handMade, s.sets); diff != "" || len(sites[0].records.List())+len(sites[1].records.List()) > 0 {
		t.Fatalf("with every record deleted, %v and %v remain, and the zone differs: %s", sites[0].records.ListKeys(), sites[1].records.ListKeys(), diff)
	}
}

// checkAtRest is the naive model. A set is the values of the records that are ready, and a record
// is ready unless it is bad or something else wants its name. A record that is not may keep an old set.
func checkAtRest(t *rapid.T, s *service, sites []*site, handMade map[plan.Key]provider.RecordSet) {
	want, kept, interest := map[plan.Key][]string{}, map[plan.Key]bool{}, map[string]int{}
	for key := range handMade {
		kept[key] = true
		interest[key.Name]++
	}
	var waiting []provider.RecordSet
	for _, c := range sites {
		for _, name := range c.records.ListKeys() {
			rec := c.get(name)
			if !rec.DeletionTimestamp.IsZero() {
				t.Fatalf("%s of %s cannot be deleted: %s", name, c.in.Status.OwnerID, c.reason(name))
			}
			set, _ := record.Set(&rec.Spec, zoneName)
			if interest[set.Name]++; c.reason(name) == "Ready" {
				want[plan.KeyOf(set)] = append(want[plan.KeyOf(set)], set.Values...)
				continue
			}
			waiting = append(waiting, set)
			for _, held := range rec.Status.Published {
				if kept[plan.Key{Name: held.Name, Type: held.RecordType}] = true; held.Name != set.Name {
					interest[held.Name]++
				}
			}
		}
	}
	for _, set := range waiting {
		if interest[set.Name] == 1 && set.Values[0] != "bad.test." {
			t.Fatalf("nothing is in the way of %v, yet it is not ready", set)
		}
	}
	for key, values := range want {
		have, values := s.sets[key].Values, slices.Compact(slices.Sorted(slices.Values(values)))
		if lacks := func(value string) bool { return !slices.Contains(have, value) }; slices.ContainsFunc(values, lacks) || !kept[key] && len(have) != len(values) {
			t.Fatalf("%s is %q, and the ready records ask for %q", key, have, values)
		}
	}
	for key := range s.sets {
		if !isMarker(key) && want[key] == nil && !kept[key] {
			t.Fatalf("%s is an orphan in %s", key, fmt.Sprint(s.sets))
		}
	}
}
