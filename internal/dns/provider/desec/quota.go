package desec

import (
	"sync"
	"time"

	"github.com/skein-project/skein/provider"
)

const day = 24 * time.Hour

// An account has 2,000 requests a day. Routine listings and a zone's writes each get
// a share, and the last hundred are left for people, whom a spent quota locks out too.
const (
	listingShare = 900
	writingShare = 1000
)

var (
	callRates = []provider.Rate{{Calls: listingShare + writingShare, Per: day}}
	// readRates are a little under deSEC's 10 and 50, since it counts a request later than we do.
	readRates = []provider.Rate{{Calls: 8, Per: time.Second}, {Calls: 45, Per: time.Minute}}
)

// quota shares out the day's requests by the size of the zones.
type quota struct {
	mu    sync.Mutex
	pages map[string]int // by zone, at its last listing
}

func (q *quota) listed(zone string, pages int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pages[zone] = pages
}

// share returns how often a zone may be listed and written.
func (q *quota) share(zone string) (listInterval time.Duration, writes []provider.Rate) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pages[zone] = max(q.pages[zone], 1)
	round := 0 // the requests that list every zone once, with its least TTL
	for _, pages := range q.pages {
		round += pages + 1
	}
	return max(5*time.Minute, day/listingShare*time.Duration(round)), []provider.Rate{
		{Calls: 2, Per: time.Second},
		{Calls: 15, Per: time.Minute},
		{Calls: 100, Per: time.Hour},
		// No bulk write is conditional, so one that creates a set costs a listing too.
		{Calls: min(300, max(1, writingShare/(q.pages[zone]+1))), Per: day},
	}
}
