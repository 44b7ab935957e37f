package route53

import (
	"sync"
	"time"
)

// An account's changes draw on a bucket that holds 1,500 and gains 100 a second.
const (
	perChange  = time.Second / 100
	fullBucket = 1500 * perChange
)

// budget follows that bucket. Route 53 never says how long to wait, so without
// it a long run of batches would spend a refused call, or several, on each.
type budget struct {
	mu sync.Mutex
	// full is when the bucket will be full again, if nobody else draws on it.
	full time.Time
}

// wait returns how long it is until the bucket holds so many changes.
func (b *budget) wait(changes int, now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.full.After(now) {
		return 0 // even for a batch larger than the bucket, which Route 53 is to reject
	}
	return max(0, b.full.Sub(now)+time.Duration(changes)*perChange-fullBucket)
}

func (b *budget) spend(changes int, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.full.Before(now) {
		b.full = now
	}
	b.full = b.full.Add(time.Duration(changes) * perChange)
}

// exhaust takes the bucket to be empty: a throttled call shows that others draw on it too.
func (b *budget) exhaust(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.full = now.Add(fullBucket)
}
