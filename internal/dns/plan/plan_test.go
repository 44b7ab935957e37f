package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein-project/skein/internal/dns/record"
	"github.com/skein-project/skein/provider"
)

const (
	zoneName = "example.test"
	www      = "www.example.test"
)

func set(name, recordType string, values ...string) provider.RecordSet {
	return provider.RecordSet{Name: name, Type: recordType, TTL: 60, Values: values}
}

func mark(owner, rec string, of provider.RecordSet) provider.RecordSet {
	return set(markerName(keyOf(of), owner, zoneName), "TXT", provider.QuoteText(marker{rec, of}.text()))
}

// describe abbreviates a step: + creates, ~ replaces and - deletes.
func describe(step *Step) string {
	if step == nil {
		return ""
	}
	var words []string
	for _, change := range step.Changes {
		sign, s := "~", change.New
		if change.Old == nil {
			sign = "+"
		} else if change.New == nil {
			sign, s = "-", change.Old
		}
		what := s.Type
		if _, _, ok := splitMarkerName(s.Name, zoneName); ok {
			what = "marker"
		}
		words = append(words, sign+what)
	}
	return step.Record + ": " + strings.Join(words, " ")
}

func TestDecide(t *testing.T) {
	a, a2, alias := set(www, "A", "192.0.2.1"), set(www, "A", "192.0.2.2"), set(www, "CNAME", "a.test.")
	type sets = []provider.RecordSet
	older := func(s provider.RecordSet) Claim {
		return Claim{Record: "old", Created: time.Unix(1, 0), Set: s, Saved: true}
	}
	newer := func(s provider.RecordSet) Claim {
		return Claim{Record: "new", Created: time.Unix(2, 0), Set: s, Saved: true}
	}
	unsaved := older(a)
	unsaved.Saved = false
	withText := func(owner, text string) provider.RecordSet {
		return set(markerName(keyOf(a), owner, zoneName), "TXT", text)
	}
	ours := sets{a, mark("m", "old", a)} // the owner under test is "m"

	for _, tc := range []struct {
		name     string
		zone     sets
		claims   []Claim
		standing Standing
		step     string
		refused  string
	}{
		{name: "the marker is written first", claims: []Claim{older(a)}, step: "old: +marker +A"},
		{name: "nothing is written before the finalizer", claims: []Claim{unsaved, newer(a2)}, refused: "new Held"},
		{name: "a second pass writes nothing", zone: ours, claims: []Claim{older(a)}},
		{name: "another spelling writes nothing", zone: sets{set(www, "CNAME", "A.Test."), mark("m", "old", alias)}, claims: []Claim{older(alias)}},
		{name: "a change leaves no gap", zone: ours, claims: []Claim{older(a2)}, step: "old: ~marker ~A"},
		{name: "drift is repaired", zone: sets{a2, ours[1]}, claims: []Claim{older(a)}, step: "old: ~A"},
		{name: "a set deleted by hand returns", zone: ours[1:], claims: []Claim{older(a)}, standing: Leaving, step: "old: +A"},
		{name: "a garbled marker is repaired", zone: sets{a, withText("m", `"x"`)}, claims: []Claim{older(a)}, step: "old: ~marker"},
		{name: "the marker is deleted last", zone: ours, standing: Leaving, step: "old: -A -marker"},
		{name: "a moving record keeps its set", zone: ours, standing: Moving},
		{name: "an absent record deletes nothing", zone: ours, standing: Absent},
		{name: "a marker with no set and no record goes", zone: ours[1:], standing: Absent, step: "old: -marker"},
		{name: "an abandoned set is taken over", zone: ours, claims: []Claim{newer(a)}, standing: Absent, step: "new: ~marker"},
		{name: "a set is handed over with no gap", zone: ours, claims: []Claim{newer(a2)}, standing: Leaving, step: "new: ~marker ~A"},
		{name: "a stuck record keeps its set", zone: ours, claims: []Claim{newer(a2)}, standing: Stuck, refused: "new Held"},
		{name: "with no holder the older wins", claims: []Claim{newer(a2), older(a)}, step: "old: +marker +A", refused: "new Held"},
		{name: "the holder beats the older", zone: sets{a, mark("m", "new", a)}, claims: []Claim{older(a2), newer(a)}, refused: "old Held"},
		{name: "a hand-made set is left alone", zone: sets{a}, claims: []Claim{older(a)}, refused: "old NotOwned"},
		{name: "another owner's set is left alone", zone: sets{a, mark("z", "old", a)}, claims: []Claim{older(a2)}, refused: "old Held"},
		{name: "another's marker holds whatever it says", zone: sets{withText("z", `"v=skein9"`)}, claims: []Claim{older(a)}, refused: "old Held"},
		{name: "a newer version's marker is left alone", zone: sets{a, withText("m", `"v=skein2"`)}, claims: []Claim{older(a2)}, refused: "old Held"},
		{name: "the lower owner wins a tie", zone: sets{a2, ours[1], mark("z", "x", a2)}, claims: []Claim{older(a)}, step: "old: ~A"},
		{name: "the higher owner backs out", zone: sets{a, ours[1], mark("b", "x", a2)}, claims: []Claim{older(a)}, step: "old: -marker", refused: "old Held"},
		{name: "A becomes CNAME in one step", zone: ours, claims: []Claim{older(alias)}, standing: Moving, step: "old: -A -marker +marker +CNAME"},
		{name: "no CNAME beside a hand-made set", zone: sets{a}, claims: []Claim{older(alias)}, refused: "old CNAMEConflict"},
		{name: "no set beside a hand-made CNAME", zone: sets{alias}, claims: []Claim{older(a)}, refused: "old CNAMEConflict"},
		{name: "no CNAME beside another record", zone: ours, claims: []Claim{older(a), newer(alias)}, refused: "new CNAMEConflict"},
		{name: "signatures may stand beside a CNAME", zone: sets{set(www, "RRSIG", "x")}, claims: []Claim{older(alias)}, step: "old: +marker +CNAME"},
		{name: "a delegated name is refused", zone: sets{set(www, "NS", "ns.test.")}, claims: []Claim{older(a)}, refused: "old Delegated"},
		{name: "glue is not", zone: sets{set(www, "NS", www+".")}, claims: []Claim{older(a)}, step: "old: +marker +A"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := Decide(Snapshot{Zone: NewZone(zoneName, "m", tc.zone), Name: www, Claims: tc.claims, Standing: func(string) Standing { return tc.standing }})
			var refused string
			for rec, refusal := range d.Refused {
				refused += rec + " " + refusal.Reason
			}
			if step := describe(d.Step); step != tc.step || refused != tc.refused {
				t.Errorf("got step %q and refusal %q, want %q and %q", step, refused, tc.step, tc.refused)
			}
		})
	}
}

// server is a naive zone that knows who made each set, and fails the test on a write that breaks a rule.
type server struct {
	sets  map[Key]provider.RecordSet
	maker map[Key]string
}

func (s *server) apply(t *rapid.T, who string, changes []provider.Change) {
	for _, change := range changes {
		subject := change.New
		if subject == nil {
			subject = change.Old
		}
		key := keyOf(*subject)
		have, exists := s.sets[key]
		if exists && s.maker[key] != who {
			t.Fatalf("%s changes %s, which %s made", who, key, s.maker[key])
		}
		if exists != (change.Old != nil) || exists && !cmp.Equal(have, *change.Old) {
			t.Fatalf("%s has a wrong view of %s", who, key)
		}
		delete(s.sets, key)
		if change.New != nil {
			if s.clashes(key) {
				t.Fatalf("%s puts %s beside another type", who, key)
			}
			s.sets[key], s.maker[key] = *change.New, who
		}
	}
}

func (s *server) clashes(key Key) bool {
	for other := range s.sets {
		if other.Name == key.Name && (other.Type == "CNAME") != (key.Type == "CNAME") {
			return true
		}
	}
	return false
}

// owner is a cluster. A record in leaving has been deleted, and waits on its finalizer.
type owner struct {
	id      string
	claims  map[string]Claim
	leaving map[string]bool
}

var names = []string{"a.example.test", "b.example.test", "*.example.test"}

// settle runs an owner's steps until there is none, or it crashes after so many changes.
func (o *owner) settle(t *rapid.T, s *server, crashAfter int) (steps int) {
	zone := NewZone(zoneName, o.id, slices.SortedFunc(maps.Values(s.sets), func(a, b provider.RecordSet) int {
		return strings.Compare(keyOf(a).String(), keyOf(b).String())
	}))
	standing := func(rec string) Standing {
		if c, ok := o.claims[rec]; ok && !zone.Serves(c) {
			return Moving
		}
		return Leaving
	}
	refused := map[string]*Refusal{}
	for before := -1; steps != before; {
		before = steps
		clear(refused)
		for _, name := range names {
			claims := slices.DeleteFunc(slices.Collect(maps.Values(o.claims)), func(c Claim) bool { return c.Set.Name != name })
			d := Decide(Snapshot{Zone: zone, Name: name, Claims: claims, Standing: standing})
			maps.Copy(refused, d.Refused)
			if d.Step == nil {
				continue
			}
			if steps++; steps > 100 {
				t.Fatalf("%s does not settle", o.id)
			}
			if crashAfter < len(d.Step.Changes) {
				s.apply(t, o.id, d.Step.Changes[:crashAfter])
				return steps
			}
			crashAfter -= len(d.Step.Changes)
			s.apply(t, o.id, d.Step.Changes)
			zone.Apply(d.Step.Changes)
		}
	}
	for rec, c := range o.claims {
		served := cmp.Equal(s.sets[keyOf(c.Set)], c.Set) && s.maker[keyOf(c.Set)] == o.id
		if refused[rec] == nil && (!served || len(zone.Held(rec)) != 1) {
			t.Fatalf("%s of %s is not refused, but served is %v and it holds %v", rec, o.id, served, zone.Held(rec))
		}
	}
	for rec := range o.leaving {
		if held := zone.Held(rec); len(held) > 0 {
			t.Fatalf("%s of %s cannot be deleted: it holds %v", rec, o.id, held)
		}
		delete(o.leaving, rec)
	}
	return steps
}

// Two owners and a person edit one zone, on a provider whose batches can stop halfway.
func TestRandomEdits(t *testing.T) {
	const never = 1000
	anySet := rapid.Custom(func(t *rapid.T) provider.RecordSet {
		recordType := rapid.SampledFrom([]string{"A", "TXT", "CNAME"}).Draw(t, "type")
		format := map[string]string{"A": "192.0.2.%d", "TXT": `"text %d"`, "CNAME": "host%d.test."}[recordType]
		return set(rapid.SampledFrom(names).Draw(t, "name"), recordType, fmt.Sprintf(format, rapid.IntRange(1, 2).Draw(t, "value")))
	})
	anyRecord := rapid.SampledFrom([]string{"ns/1", "ns/2", "ns/3"})
	rapid.Check(t, func(t *rapid.T) {
		s := &server{map[Key]provider.RecordSet{}, map[Key]string{}}
		for _, handMade := range rapid.SliceOfN(anySet, 0, 2).Draw(t, "hand-made") {
			if key := keyOf(handMade); !s.clashes(key) {
				s.sets[key], s.maker[key] = handMade, "a person"
			}
		}
		original := maps.Clone(s.sets)
		owners := []*owner{{"east", map[string]Claim{}, map[string]bool{}}, {"west", map[string]Claim{}, map[string]bool{}}}
		anyOwner := func(t *rapid.T) *owner { return owners[rapid.IntRange(0, 1).Draw(t, "owner")] }
		remove := func(o *owner, rec string) {
			delete(o.claims, rec)
			o.leaving[rec] = true
		}
		t.Repeat(map[string]func(*rapid.T){
			"apply": func(t *rapid.T) {
				if o, rec := anyOwner(t), anyRecord.Draw(t, "record"); !o.leaving[rec] {
					o.claims[rec] = Claim{Record: rec, Set: anySet.Draw(t, "set"), Saved: true}
				}
			},
			"delete": func(t *rapid.T) { remove(anyOwner(t), anyRecord.Draw(t, "record")) },
			"drift": func(t *rapid.T) {
				edit := anySet.Draw(t, "set")
				if _, exists := s.sets[keyOf(edit)]; exists && s.maker[keyOf(edit)] != "a person" {
					if s.sets[keyOf(edit)] = edit; rapid.Bool().Draw(t, "delete") {
						delete(s.sets, keyOf(edit))
					}
				}
			},
			"crash": func(t *rapid.T) { anyOwner(t).settle(t, s, rapid.IntRange(0, 4).Draw(t, "after")) },
			"settle": func(t *rapid.T) {
				o := anyOwner(t)
				if o.settle(t, s, never); o.settle(t, s, never) != 0 {
					t.Fatal("a second pass wrote")
				}
			},
		})
		for _, o := range owners {
			for rec := range o.claims {
				remove(o, rec)
			}
			o.settle(t, s, never)
		}
		if diff := cmp.Diff(original, s.sets); diff != "" {
			t.Fatalf("with every record deleted, the zone is not as it began: %s", diff)
		}
	})
}
