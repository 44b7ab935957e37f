package provider_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/skein-project/skein/provider"
)

// memory is a service with one zone. It has etags, rounds TTLs up to hours, and throttles every fifth write.
type memory struct {
	limits provider.Limits
	sets   map[[3]string]provider.RecordSet
	calls  int
	writes atomic.Int32
}

func (m *memory) Limits(context.Context, string) (provider.Limits, error) { return m.limits, nil }

func (m *memory) List(_ context.Context, name string) ([]provider.RecordSet, error) {
	if name != zone {
		return nil, errors.New("no such zone")
	}
	return slices.Collect(maps.Values(m.sets)), nil
}

func (*memory) Normalize(_ context.Context, _ string, set provider.RecordSet) (provider.RecordSet, error) {
	set.TTL = (set.TTL + 3599) / 3600 * 3600
	return set, nil
}

func (m *memory) Apply(ctx context.Context, _ string, changes []provider.Change) error {
	if m.calls++; m.calls%5 == 0 {
		return &provider.ThrottledError{RetryAfter: time.Millisecond}
	}
	m.writes.Add(1)
	if most := m.limits.MaxChanges; most > 0 && len(changes) > most {
		return errors.New("too many changes")
	}
	next := map[[3]string]provider.RecordSet{}
	maps.Copy(next, m.sets)
	for _, change := range changes {
		set, _ := m.Normalize(ctx, zone, *change.Set())
		key := [3]string{set.Name, set.Type, set.SetID}
		have, exists := next[key]
		if exists != (change.Old != nil) || exists && !maps.Equal(have.RemoteInfo, change.Old.RemoteInfo) {
			return provider.ErrConflict
		}
		if _, err := netip.ParseAddr(set.Values[0]); err != nil && set.Type == "A" {
			change.StageRejection(err.Error())
			return provider.ErrRejected
		}
		if delete(next, key); change.New != nil {
			set.RemoteInfo = map[string]string{"etag": fmt.Sprint(m.calls)}
			change.StageRemoteInfo(set.RemoteInfo)
			next[key] = set
		}
	}
	m.sets = next
	return nil
}
