package faketest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein-project/skein/provider"
)

// Zone calls a provider for one zone, in a test.
type Zone struct {
	T        *testing.T
	Provider provider.Provider
	Name     string
}

// List returns the zone's sets, and ends the test if it cannot.
func (z Zone) List() []provider.RecordSet {
	z.T.Helper()
	sets, err := z.Provider.List(z.T.Context(), z.Name)
	if err != nil {
		z.T.Fatalf("List: %v", err)
	}
	return sets
}

// ListError returns the error of a listing, which must come with no sets.
func (z Zone) ListError() error {
	z.T.Helper()
	sets, err := z.Provider.List(z.T.Context(), z.Name)
	if len(sets) > 0 {
		z.T.Errorf("List returned %d sets, want none", len(sets))
	}
	return err
}

// Limits returns the zone's limits, and ends the test if it cannot.
func (z Zone) Limits() provider.Limits {
	z.T.Helper()
	limits, err := z.Provider.Limits(z.T.Context(), z.Name)
	if err != nil {
		z.T.Fatalf("Limits: %v", err)
	}
	return limits
}

// Find lists the zone and returns the set of a type at a label, which must exist.
func (z Zone) Find(label, recordType string) *provider.RecordSet {
	z.T.Helper()
	sets := z.List()
	i := slices.IndexFunc(sets, func(set provider.RecordSet) bool { return set.Name == label+"."+z.Name && set.Type == recordType })
	if i < 0 {
		z.T.Fatalf("%s %s is not listed", recordType, label)
	}
	return &sets[i]
}

// Set returns a set at a label, with a TTL of an hour.
func (z Zone) Set(label, recordType string, values ...string) *provider.RecordSet {
	return &provider.RecordSet{Name: label + "." + z.Name, Type: recordType, TTL: 3600, Values: values}
}

// Burst returns the changes that create so many A sets, each with a TXT set like its marker.
func (z Zone) Burst(records int) (changes []provider.Change) {
	for i := range records {
		changes = append(changes,
			provider.Change{New: z.Set(fmt.Sprintf("%016x-owner._skein", i), "TXT", provider.QuoteText(strings.Repeat("m", 70)))},
			provider.Change{New: z.Set(fmt.Sprint("host-", i), "A", "192.0.2.1")})
	}
	return changes
}

// Apply calls the provider once.
func (z Zone) Apply(changes ...provider.Change) error {
	return z.Provider.Apply(z.T.Context(), z.Name, changes)
}

// MustApply is like Apply, but ends the test on an error.
func (z Zone) MustApply(changes ...provider.Change) {
	z.T.Helper()
	if err := z.Apply(changes...); err != nil {
		z.T.Fatalf("Apply: %v", err)
	}
}

// WantError checks that err holds a text, and wraps kind and no other error that
// the engine knows. If kind is nil, it must be one after which the engine assumes nothing.
func WantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	_, throttled := errors.AsType[*provider.ThrottledError](err)
	if err == nil || throttled || !strings.Contains(err.Error(), text) ||
		errors.Is(err, provider.ErrRejected) != errors.Is(kind, provider.ErrRejected) ||
		errors.Is(err, provider.ErrConflict) != errors.Is(kind, provider.ErrConflict) {
		t.Errorf("got the error %q, want one of the kind %v that says %q", fmt.Sprint(err), kind, text)
	}
}

// WantThrottled checks that err asks for a wait within some bounds.
func WantThrottled(t *testing.T, err error, least, most time.Duration) {
	t.Helper()
	if throttled, ok := errors.AsType[*provider.ThrottledError](err); !ok {
		t.Errorf("got the error %v, want a ThrottledError", err)
	} else if throttled.RetryAfter < least || throttled.RetryAfter > most {
		t.Errorf("RetryAfter = %v, want from %v to %v", throttled.RetryAfter, least, most)
	}
}
