package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/plan"
	"github.com/skein-project/skein/provider"
)

const globalRecord = "shop/www"

// world is several clusters that share one name, and the network and the DNS service between them.
// Each cluster runs its keeper's loop, on the simulated clock, while a test does things to them.
type world struct {
	members []*member
	// lag is the longest that a write takes to land after it is acknowledged, and the oldest that a listing can be.
	lag     time.Duration
	running sync.WaitGroup

	mu      sync.Mutex
	service *service
	history []epoch
	outage  bool
}

// epoch is the zone as it was from some time on.
type epoch struct {
	from time.Time
	sets map[plan.Key]provider.RecordSet
}

// member is a cluster with one gateway.
type member struct {
	*world
	site          *site
	name, address string
	chance        *rand.Rand
	edits         chan func()
	stop          func()

	// These are guarded by the world's mutex.
	up, serving bool
	cutFrom     map[*member]bool
}

func newWorld(ctx context.Context, n int, limits provider.Limits, lag time.Duration, seed uint64) *world {
	w := &world{service: newService(limits), lag: lag, history: []epoch{{}}}
	for i := range n {
		m := &member{
			world: w, name: fmt.Sprint("c", i), address: fmt.Sprint("192.0.2.", i+1), chance: rand.New(rand.NewPCG(seed, uint64(i))),
			edits: make(chan func(), 100), serving: true, cutFrom: map[*member]bool{},
		}
		m.site = newSite(m.name, m, defaults)
		m.site.probe = m.check
		w.members = append(w.members, m)
	}
	for _, m := range w.members {
		m.declare("")
		m.start(ctx)
	}
	return w
}

// end stops every member, and lets the last writes land.
func (w *world) end() {
	for _, m := range w.members {
		m.crash()
	}
	w.running.Wait()
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// answer returns the addresses that the name has now.
func (w *world) answer() (addresses []string) {
	w.locked(func() { addresses = w.service.sets[keyAt("www", "A")].Values })
	return addresses
}

func (w *world) writes() (n int) {
	w.locked(func() { n = w.service.applies })
	return n
}

func (m *member) start(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	m.stop = func() { cancel(); <-done }
	m.locked(func() { m.up = true })
	m.site.restart()
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			m.site.settle(ctx)
			select {
			case <-ctx.Done():
			case edit := <-m.edits:
				edit()
			case <-time.After(m.site.keeper.idle()):
			}
		}
	}()
}

func (m *member) crash() {
	m.locked(func() { m.up = false })
	m.stop()
}

// declare does what the Gateway's source would.
func (m *member) declare(withdrawn v1alpha1.DNSOwnerState) {
	m.locked(func() { m.serving = withdrawn != v1alpha1.DNSNotServing })
	s := shared(m.address)
	s.Failover = &v1alpha1.DNSFailover{Port: 80, Withdrawn: withdrawn}
	m.edits <- func() { m.site.apply(globalRecord, s) }
}

// cut drops or restores another member's probes of this one.
func (m *member) cut(from *member, cut bool) { m.locked(func() { m.cutFrom[from] = cut }) }

func (m *member) check(ctx context.Context, target plan.Target) error {
	other := m.members[slices.IndexFunc(m.members, func(other *member) bool { return other.address == target.Address.Addr().String() })]
	var answers bool
	if m.locked(func() { answers = other.up && other.serving && !other.cutFrom[m] }); !answers {
		<-ctx.Done()
	}
	return ctx.Err()
}

// delay returns a random time, to the nanosecond, so that no two members act at once and a seed gives one history.
func (m *member) delay(longest time.Duration) time.Duration {
	return time.Duration(m.chance.Int64N(int64(longest) + 1))
}

func (m *member) call(ctx context.Context) error {
	err := sleep(ctx, m.delay(100*time.Millisecond))
	m.locked(func() {
		if m.outage {
			err = errors.New("the service is down")
		}
	})
	return err
}

func (m *member) Limits(ctx context.Context, zone string) (provider.Limits, error) {
	return m.service.Limits(ctx, zone)
}

func (m *member) List(ctx context.Context, _ string) (sets []provider.RecordSet, err error) {
	err = m.call(ctx)
	at := time.Now().Add(-m.delay(m.lag))
	m.locked(func() {
		for len(m.history) > 1 && time.Since(m.history[1].from) > m.lag {
			m.history = m.history[1:]
		}
		for _, v := range m.history {
			if !v.from.After(at) {
				sets = slices.Collect(maps.Values(v.sets))
			}
		}
	})
	return sets, err
}

func (m *member) Apply(ctx context.Context, zone string, changes []provider.Change) error {
	land := func() (err error) {
		m.locked(func() {
			err = m.service.Apply(ctx, zone, changes)
			m.history = append(m.history, epoch{time.Now(), m.service.sets})
		})
		return err
	}
	if err := m.call(ctx); err != nil {
		return err
	} else if m.lag == 0 {
		return land()
	}
	wait := m.delay(m.lag)
	m.running.Go(func() {
		time.Sleep(wait)
		_ = land() // a service with no conditions refuses none of these
	})
	return nil
}

// markers describes the zone's markers, for a failure's message.
func (w *world) markers() string {
	var lines []string
	w.locked(func() {
		for key, set := range w.service.sets {
			if isMarker(key) {
				lines = append(lines, fmt.Sprint(key.Name, set.Values))
			}
		}
	})
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
