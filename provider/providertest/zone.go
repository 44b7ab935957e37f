package providertest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/provider"
)

// testZone is a provider's zone, and what should be in it.
type testZone struct {
	provider provider.Provider
	name     string
	limits   provider.Limits

	// sets is the last listing with the changes since, as the engine would keep it.
	sets map[key]*provider.RecordSet
	// original marks the sets that were there before.
	original map[key]bool
}

func open(t *testing.T, p provider.Provider, name string) *testZone {
	t.Helper()
	z := &testZone{provider: p, name: name, original: map[key]bool{}}
	if err := patiently(t.Context(), func() (err error) { z.limits, err = p.Limits(t.Context(), name); return err }); err != nil {
		t.Fatalf("Limits: %v", err)
	}
	if !z.takes("A") || !z.takes("TXT") {
		t.Fatalf("Limits.Types is %v; the contract needs A, and Skein's markers need TXT", z.limits.Types)
	}
	z.sets = z.read(t)
	for k := range z.sets {
		if strings.Contains(k.name, label+".") {
			t.Fatalf("the zone already has %s; delete it, or wait for the run that made it", k)
		}
		z.original[k] = true
	}
	return z
}

func (z *testZone) takes(recordType string) bool {
	return len(z.limits.Types) == 0 || slices.Contains(z.limits.Types, recordType)
}

func (z *testZone) need(t *testing.T, has bool, what string) {
	t.Helper()
	if !has {
		t.Skipf("by its Limits, the provider has no %s", what)
	}
}

func (z *testZone) ttl(ttl uint32) uint32 {
	return max(min(ttl, cmp.Or(z.limits.MaxTTL, ttl)), z.limits.MinTTL)
}

// create writes those of the sets whose types the service takes.
func (z *testZone) create(t *testing.T, sets ...provider.RecordSet) {
	t.Helper()
	var changes []provider.Change
	for _, set := range sets {
		if z.takes(set.Type) {
			changes = append(changes, z.change(t, set))
		}
	}
	z.apply(t, changes...)
}

// replace writes those of the sets that exist.
func (z *testZone) replace(t *testing.T, sets ...provider.RecordSet) {
	t.Helper()
	z.create(t, slices.DeleteFunc(sets, func(set provider.RecordSet) bool { return z.sets[keyOf(set)] == nil })...)
}

// change returns the change that brings a set about, in the provider's normal form.
func (z *testZone) change(t *testing.T, set provider.RecordSet) provider.Change {
	t.Helper()
	normalizer, ok := z.provider.(provider.Normalizer)
	if !ok {
		return provider.Change{Old: z.sets[keyOf(set)], New: &set}
	}
	before := dump(t, set)
	var normal provider.RecordSet
	err := patiently(t.Context(), func() (err error) { normal, err = normalizer.Normalize(t.Context(), z.name, set); return err })
	switch {
	case err != nil:
		t.Fatalf("Normalize(%s): %v", before, err)
	case dump(t, set) != before:
		t.Fatalf("Normalize modified its argument, from %s to %s", before, dump(t, set))
	case keyOf(normal) != keyOf(set):
		t.Fatalf("Normalize turned %s into %s", keyOf(set), keyOf(normal))
	case !sameValues(set, normal):
		t.Fatalf("Normalize changed the values of %s from %q to %q", keyOf(set), set.Values, normal.Values)
	}
	return provider.Change{Old: z.sets[keyOf(set)], New: &normal}
}

func (z *testZone) deletion(name, recordType string) provider.Change {
	return provider.Change{Old: z.sets[keyOf(z.set(name, recordType))]}
}

// deletes returns the changes that remove every set which the contract wrote.
func (z *testZone) deletes() (changes []provider.Change) {
	for _, k := range sortedKeys(z.sets) {
		ours := strings.Contains(k.name, label+".") || k.name == z.name && (k.recordType == "A" || k.recordType == "TXT")
		if ours && !z.original[k] {
			changes = append(changes, provider.Change{Old: z.sets[k]})
		}
	}
	return changes
}

// restore clears up after a failure, when only a listing can say what is left.
func (z *testZone) restore(t *testing.T) {
	if t.Failed() {
		z.sets = z.read(t)
	}
	z.apply(t, z.deletes()...)
}

// apply makes the changes in as few calls as MaxChanges allows.
func (z *testZone) apply(t *testing.T, changes ...provider.Change) {
	t.Helper()
	for batch := range slices.Chunk(changes, cmp.Or(z.limits.MaxChanges, len(changes), 1)) {
		if err := z.call(t, batch); err != nil {
			t.Fatalf("Apply: %v\nchanges: %s", err, dump(t, batch))
		}
		for _, change := range batch {
			if change.New == nil {
				delete(z.sets, keyOf(*change.Old))
				continue
			}
			set := *change.New
			if set.RemoteInfo = change.Staged.RemoteInfo; set.RemoteInfo == nil && change.Old != nil {
				set.RemoteInfo = change.Old.RemoteInfo
			}
			z.sets[keyOf(set)] = &set
		}
	}
}

// call calls Apply once, not counting calls that are throttled.
func (z *testZone) call(t *testing.T, changes []provider.Change) error {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // restore runs after the test's context ends
	before := dump(t, changes)
	err := patiently(ctx, func() error {
		for i := range changes {
			changes[i].Staged = new(provider.Staged)
		}
		return z.provider.Apply(ctx, z.name, changes)
	})
	if after := dump(t, changes); after != before {
		t.Fatalf("Apply modified its changes\nbefore: %s\nafter:  %s", before, after)
	}
	for _, change := range changes {
		if c := change.Staged.Condition; c != nil && !reasonPattern.MatchString(c.Reason) {
			t.Errorf("the staged reason %q is not one word in CamelCase", c.Reason)
		}
	}
	return err
}

func (z *testZone) list(ctx context.Context, zone string) (sets []provider.RecordSet, err error) {
	err = patiently(ctx, func() error { sets, err = z.provider.List(ctx, zone); return err })
	return sets, err
}

// read lists the zone, without the sets that a server rewrites by itself.
func (z *testZone) read(t *testing.T) map[key]*provider.RecordSet {
	t.Helper()
	listing, err := z.list(context.WithoutCancel(t.Context()), z.name)
	if err != nil {
		t.Fatalf("List: %v", err)
	}
	sets := map[key]*provider.RecordSet{}
	for _, set := range listing {
		switch k := keyOf(set); {
		case sets[k] != nil:
			t.Errorf("List returned %s twice; put its values in one set", k)
		case set.Name != strings.ToLower(set.Name) || !strings.HasSuffix("."+set.Name, "."+z.name):
			t.Errorf("List returned the name %q; want a full name in %s, in lower case and with no trailing dot", set.Name, z.name)
		case !slices.Contains([]string{"SOA", "RRSIG", "NSEC", "NSEC3"}, set.Type):
			sets[k] = &set
		}
	}
	return sets
}

// verify compares a new listing with what should be there, and goes on from that listing.
func (z *testZone) verify(t *testing.T) {
	t.Helper()
	listed := z.read(t)
	for _, k := range sortedKeys(listed) {
		if z.sets[k] == nil {
			t.Errorf("%s is listed, and should not exist", k)
		}
	}
	for _, k := range sortedKeys(z.sets) {
		switch want, got := z.sets[k], listed[k]; {
		case got == nil:
			t.Errorf("%s is not listed", k)
		case got.TTL != want.TTL || !sameValues(*got, *want) || !maps.Equal(got.Properties, want.Properties):
			t.Errorf("%s is listed wrongly\ngot:  %s\nwant: %s", k, dump(t, got), dump(t, want))
		case got.RemoteInfo == nil:
			got.RemoteInfo = want.RemoteInfo // the engine recalls what is staged and never listed
		case !z.original[k] && !maps.Equal(got.RemoteInfo, want.RemoteInfo):
			t.Errorf("%s is listed with the remote info %v, but its last write staged %v", k, got.RemoteInfo, want.RemoteInfo)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
	z.sets = listed
}

// patiently repeats a call for as long as it is throttled.
func patiently(ctx context.Context, call func() error) error {
	for {
		err := call()
		throttled, ok := errors.AsType[*provider.ThrottledError](err)
		if !ok {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(cmp.Or(throttled.RetryAfter, 200*time.Millisecond)):
		}
	}
}

// dump returns a value as JSON, to show it or to see later whether it was modified.
func dump[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
