package engine

import (
	"slices"
	"time"

	"github.com/skein-project/skein/provider"
)

// Where writes are rationed, changes gather until none has come for gatherQuiet, or for gatherLimit in all.
const (
	gatherQuiet = time.Second
	gatherLimit = 20 * time.Second
)

// pace decides when a zone may be written.
type pace struct {
	// resume is when the zone may next be written, and throttled says that it waits for the service's sake.
	resume    time.Time
	throttled bool

	gatheringSince time.Time
	// calls are the times of the writes that still count against some rate, oldest first.
	calls []time.Time
}

// paused reports whether writes must wait, given when a record last changed.
func (p *pace) paused(limits provider.Limits, lastChange, now time.Time) bool {
	if now.Before(p.resume) {
		return true
	}
	p.throttled = false
	if len(limits.Writes) == 0 || limits.MaxChanges == 1 {
		return false
	}
	if p.gatheringSince.IsZero() {
		p.gatheringSince = now
	}
	p.resume = slices.MinFunc([]time.Time{lastChange.Add(gatherQuiet), p.gatheringSince.Add(gatherLimit)}, time.Time.Compare)
	return now.Before(p.resume)
}

// roomAt returns the first time at which n more calls are within every rate.
func (p *pace) roomAt(rates []provider.Rate, n int) (at time.Time) {
	for _, rate := range rates {
		if i := len(p.calls) - rate.Calls + min(n, rate.Calls) - 1; rate.Calls > 0 && i >= 0 && p.calls[i].Add(rate.Per).After(at) {
			at = p.calls[i].Add(rate.Per)
		}
	}
	return at
}

// spend counts a call.
func (p *pace) spend(rates []provider.Rate, now time.Time) {
	most := 0
	for _, rate := range rates {
		most = max(most, rate.Calls)
	}
	p.calls = append(p.calls, now)
	p.calls = p.calls[max(0, len(p.calls)-most):]
}

// leastTime returns how long some calls take at the rates, from a full budget.
func leastTime(rates []provider.Rate, calls int) time.Duration {
	var p pace
	start := time.Unix(0, 0)
	now := start
	for range calls {
		if at := p.roomAt(rates, 1); at.After(now) {
			now = at
		}
		p.spend(rates, now)
	}
	return now.Sub(start)
}
