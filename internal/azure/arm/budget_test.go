package arm

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestABudgetStaysInsideTheLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget()
		for method, limit := range map[string]struct{ size, refill float64 }{
			http.MethodGet: {250, 25}, http.MethodPut: {200, 10}, http.MethodDelete: {200, 10},
		} {
			start := time.Now()
			for sent := 1.0; sent <= 2000; sent++ {
				if err := b.wait(t.Context(), method); err != nil || sent > limit.size+limit.refill*time.Since(start).Seconds() {
					t.Fatalf("%s %v went after %v: %v", method, sent, time.Since(start), err)
				}
			}
			if took := time.Since(start).Seconds(); took > 2000/limit.refill {
				t.Errorf("%s took %v s, and so wastes the budget", method, took)
			}
		}
	})
}

func TestABudgetHeedsReplies(t *testing.T) {
	const count = "x-ms-ratelimit-remaining-subscription-"
	for _, tc := range []struct {
		name           string
		reply          reply
		sleeps, refers time.Duration
	}{
		{"plenty is left", answer(200, "", count+"global-writes", "11999"), 0, 0},
		{"nothing is left", answer(200, "", count+"writes", "0"), time.Second, 0},
		{"no reads are left", answer(200, "", count+"reads", "0"), 0, 0},
		{"a short pause is slept", refusal(429, "SubscriptionRequestsThrottled", "Retry-After", "2"), 2 * time.Second, 0},
		{"a long pause is not", refusal(429, "SubscriptionRequestsThrottled", "Retry-After", "30"), 0, 30 * time.Second},
		{"a pause until a date", refusal(429, "Slow", "Retry-After", "Sat, 01 Jan 2000 00:01:00 GMT"), 0, time.Minute},
		{"an absurd pause", refusal(429, "Slow", "Retry-After", "99999999999999"), 0, maxRetryAfter},
		{"a pause of no stated length", refusal(429, "Slow"), defaultPause, 0},
		{"a busy resource pauses nothing", refusal(429, "RetryableError", "Retry-After", "30"), 0, 0},
		{"Network's own limit does", answer(429, `{"error":{"code":"RetryableError","details":[{"code":"RetryableErrorDueToTooManyCalls"}]}}`), defaultPause, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, start := newBudget(), time.Now()
			for range 2 {
				b.observe(http.MethodPut, tc.reply.response()) //nolint:bodyclose // it is a string
			}
			var refers time.Duration
			if err := b.wait(t.Context(), http.MethodPut); err != nil {
				refers = mustFail(t, err).RetryAfter
			}
			if slept := time.Since(start).Round(time.Second); slept != tc.sleeps || refers != tc.refers {
				t.Errorf("%s: slept %v and said to come back in %v", tc.name, slept, refers)
			}
		})
	}
}

func TestALongQueueIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start, results := newBudget(), time.Now(), make(chan error)
		for range 1000 {
			go func() { results <- b.wait(t.Context(), http.MethodPut) }()
		}
		sent := 0
		for range 1000 {
			if <-results == nil {
				sent++
			}
		}
		if sent < 200 || sent > 250 || time.Since(start) > maxWait {
			t.Errorf("%d went in %v", sent, time.Since(start))
		}
	})
}

func TestAPauseCoversOneSubscription(t *testing.T) {
	s := serve(t, answer(202, "", "Location", opURL), refusal(429, "SubscriptionRequestsThrottled", "Retry-After", "60"), answer(200, `{}`))
	first := s.client(t)
	second := mustClient(t, s.account(), secretWith(keySecret, "right"), "", first.budgets)
	running, _ := first.Delete(t.Context(), thing, version)
	if _, err := first.Get(t.Context(), thing, version); mustFail(t, err).RetryAfter != time.Minute {
		t.Errorf("got %#v, want a minute's wait", err)
	}
	if _, err := second.Delete(t.Context(), strings.ToUpper(thing), version); outcome(err) != "final Throttled" {
		t.Errorf("another client's write: got %v", err)
	}
	if _, err := second.Poll(t.Context(), running.Token); outcome(err) != "open Throttled" || s.count("") != 2 {
		t.Errorf("a poll: got %s after %d requests", outcome(err), s.count(""))
	}
	if _, err := second.Get(t.Context(), strings.ReplaceAll(thing, subscription, tenant), version); err != nil {
		t.Errorf("another subscription: got %v", err)
	}
}
