package rest

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/skein-project/skein/provider"
)

// Clock is the time by which a provider paces itself. A fake of the service supplies its own.
type Clock interface {
	Now() time.Time
	// Sleep returns after d, or with the context's error.
	Sleep(ctx context.Context, d time.Duration) error
}

// RealTime is the [Clock] outside tests.
type RealTime struct{}

// Now returns the time.
func (RealTime) Now() time.Time { return time.Now() }

// Sleep waits for d, or until the context ends.
func (RealTime) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// budget counts a client's requests, over all its zones.
type budget struct {
	clock Clock

	mu           sync.Mutex
	calls, reads window
	resume       time.Time
}

// take counts a request and returns zero, or returns how long it is until there is room.
func (b *budget) take(read bool) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.clock.Now()
	wait := max(b.resume.Sub(now), b.calls.wait(now))
	if read {
		wait = max(wait, b.reads.wait(now))
	}
	if wait > 0 {
		return wait
	}
	b.calls.add(now)
	if read {
		b.reads.add(now)
	}
	return 0
}

func (b *budget) pause(d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if until := b.clock.Now().Add(d); until.After(b.resume) {
		b.resume = until
	}
}

// window holds the times of the requests that still count against some rate, oldest first.
type window struct {
	rates []provider.Rate
	times []time.Time
}

func (w *window) wait(now time.Time) (wait time.Duration) {
	for _, rate := range w.rates {
		if i := len(w.times) - rate.Calls; i >= 0 {
			wait = max(wait, w.times[i].Add(rate.Per).Sub(now))
		}
	}
	return wait
}

func (w *window) add(now time.Time) {
	most := 0
	for _, rate := range w.rates {
		most = max(most, rate.Calls)
	}
	w.times = append(w.times, now)
	w.times = w.times[max(0, len(w.times)-most):]
}

// RetryAfter reads that header, as seconds or a date (RFC 9110, section 10.2.3).
// It returns zero if there is none, and at most a day, the longest quota of any service.
func RetryAfter(header http.Header) time.Duration {
	var wait time.Duration
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(text); err == nil {
		wait = time.Until(at)
	}
	return min(max(wait, 0), 24*time.Hour)
}
