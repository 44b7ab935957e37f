package arm

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxWait is the longest that a call sleeps for its turn.
	maxWait = 5 * time.Second
	// defaultPause follows a 429 that names no time.
	defaultPause = 5 * time.Second
	// spare is how much of ARM's count is left for the requests that are on their way.
	spare = 10
)

// Budgets keeps all clients of a subscription inside ARM's limits. The zero value is ready.
type Budgets struct {
	mu  sync.Mutex
	all map[budgetKey]*budget
}

type budgetKey struct{ endpoint, subscription string }

func (b *Budgets) of(endpoint *url.URL, subscription string) *budget {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.all == nil {
		b.all = map[budgetKey]*budget{}
	}
	key := budgetKey{endpoint.String(), subscription}
	if b.all[key] == nil {
		b.all[key] = newBudget()
	}
	return b.all[key]
}

// budget is one subscription's.
type budget struct {
	buckets map[string]*rate.Limiter // by the word that ARM's headers use

	mu          sync.Mutex
	pausedUntil time.Time
}

// newBudget stays a little inside ARM's buckets: 250 reads refilled at 25 a second, and 200 writes and 200 deletes at 10.
func newBudget() *budget {
	return &budget{buckets: map[string]*rate.Limiter{
		"reads":   rate.NewLimiter(24, 200),
		"writes":  rate.NewLimiter(9.5, 160),
		"deletes": rate.NewLimiter(9.5, 160),
	}}
}

func bucketName(method string) string {
	switch method {
	case http.MethodGet:
		return "reads"
	case http.MethodDelete:
		return "deletes"
	}
	return "writes"
}

// wait sleeps until a request may go, or says when to come back if that is too long.
func (b *budget) wait(ctx context.Context, method string) error {
	pause := b.pause()
	if pause > maxWait {
		return throttled(pause)
	}
	turn := b.buckets[bucketName(method)].Reserve()
	delay := max(pause, turn.Delay())
	if delay > maxWait {
		turn.Cancel()
		return throttled(delay)
	}
	if delay <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		turn.Cancel()
		return throttled(delay)
	case <-time.After(delay):
	}
	if pause := b.pause(); pause > 0 { // it began during the sleep
		return throttled(pause)
	}
	return nil
}

func (b *budget) pause() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Until(b.pausedUntil)
}

// observe slows down when ARM counts less than the bucket does, as when others share the identity, and stops when it says so.
func (b *budget) observe(method string, resp *http.Response) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, name := time.Now(), bucketName(method)
	bucket := b.buckets[name]
	for _, count := range []string{name, "global-" + name, "resource-requests"} {
		if left, err := strconv.Atoi(resp.Header.Get("X-Ms-Ratelimit-Remaining-Subscription-" + count)); err == nil && left >= 0 {
			if excess := int(bucket.TokensAt(now)) - (left - spare); excess > 0 {
				bucket.ReserveN(now, min(excess, bucket.Burst()))
			}
		}
	}
	if isThrottling(resp) {
		if until := now.Add(cmp.Or(retryAfter(resp), defaultPause)); until.After(b.pausedUntil) {
			b.pausedUntil = until
		}
	}
}

// isThrottling tells a 429 for too many calls from Network's for one busy resource.
func isThrottling(resp *http.Response) bool {
	if resp.StatusCode != http.StatusTooManyRequests {
		return false
	}
	f := readFault(resp)
	return !strings.HasPrefix(f.firstCode(), "RetryableError") ||
		slices.ContainsFunc(f.all(), func(f fault) bool { return f.code == "RetryableErrorDueToTooManyCalls" })
}

func throttled(wait time.Duration) *Error {
	return &Error{Code: "Throttled", Message: "waiting to stay inside Azure's limits on requests to the subscription", RetryAfter: wait, Final: true}
}
