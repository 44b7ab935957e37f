package rest

import (
	"context"
	"sync"
	"time"
)

// Cache keeps what a service says of each zone for an hour. [NewCache] makes one.
type Cache[T any] struct {
	clock Clock
	fetch func(ctx context.Context, zone string) (T, error)

	mu      sync.Mutex
	entries map[string]cached[T]
}

type cached[T any] struct {
	value   T
	expires time.Time
}

// NewCache returns a cache of what fetch returns. An error is not kept.
func NewCache[T any](clock Clock, fetch func(ctx context.Context, zone string) (T, error)) *Cache[T] {
	return &Cache[T]{clock: clock, fetch: fetch, entries: map[string]cached[T]{}}
}

// Get returns a zone's value. One zone's fetch does not hold up another's.
func (c *Cache[T]) Get(ctx context.Context, zone string) (T, error) {
	c.mu.Lock()
	entry := c.entries[zone]
	c.mu.Unlock()
	if c.clock.Now().Before(entry.expires) {
		return entry.value, nil
	}
	value, err := c.fetch(ctx, zone)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.entries[zone] = cached[T]{value, c.clock.Now().Add(time.Hour)}
	}
	return value, err
}

// Forget makes the next Get of a zone fetch.
func (c *Cache[T]) Forget(zone string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, zone)
}
