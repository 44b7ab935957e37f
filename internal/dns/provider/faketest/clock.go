package faketest

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Clock is a fake's time. It runs with real time until a test hurries it.
type Clock struct {
	mu    sync.Mutex
	speed float64
	// read is what the clock showed at the real time at.
	read, at time.Time
}

// NewClock returns a clock that shows the real time.
func NewClock() *Clock {
	now := time.Now()
	return &Clock{speed: 1, read: now, at: now}
}

// Now returns the fake's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tick()
}

func (c *Clock) tick() time.Time {
	now := time.Now()
	c.read, c.at = c.read.Add(time.Duration(float64(now.Sub(c.at))*c.speed)), now
	return c.read
}

// SetSpeed makes the clock run so many times as fast as real time. The factor is above zero.
func (c *Clock) SetSpeed(factor float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	c.speed = factor
}

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read = c.read.Add(d)
}

// Sleep advances the clock and returns at once. A provider that is given it waits in no real time.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.Advance(d)
	return ctx.Err()
}

// SetRetryAfter sets that header to the real time in which the clock passes wait, rounded up to whole seconds.
func (c *Clock) SetRetryAfter(w http.ResponseWriter, wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()/c.speed))))
}

// Window is a sliding rate limit: so many calls in any period. The server's lock guards it.
type Window struct {
	Calls int
	Per   time.Duration

	admitted []time.Time
}

// Admit counts a call in every window and returns zero. If any is full, it
// counts the call in none, and returns how long it is until all have room.
func (c *Clock) Admit(windows ...*Window) (wait time.Duration) {
	now := c.Now()
	for _, w := range windows {
		for len(w.admitted) > 0 && now.Sub(w.admitted[0]) >= w.Per {
			w.admitted = w.admitted[1:]
		}
		if len(w.admitted) >= w.Calls {
			wait = max(wait, w.admitted[0].Add(w.Per).Sub(now))
		}
	}
	if wait == 0 {
		for _, w := range windows {
			w.admitted = append(w.admitted, now)
		}
	}
	return wait
}
