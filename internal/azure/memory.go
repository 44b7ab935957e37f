package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/internal/azure/arm"
	"github.com/skein-project/skein/internal/kube"
)

const (
	firstWait, longestWait   = 2 * time.Second, 30 * time.Second // between looks at something that is under way
	firstRetry, longestRetry = 5 * time.Second, 5 * time.Minute  // after an error that may pass
	slowRetry                = time.Hour                         // after one that hardly will
)

// memory is what saves calls to Azure between passes. A restart loses nothing that matters.
type memory struct {
	mu    sync.Mutex
	memos map[types.UID]*memo
	// reads holds each resource as it was last read, for the objects that take values from it.
	reads map[types.UID][]byte
	// claims holds the claims that the cache may not show yet, by the key of the ID.
	claims map[string]client.Object
}

// memo is the outcome of an object's last calls. Only its own passes use it.
type memo struct {
	// The outcome stands until a time, for this wish. A failure does not outlast its credential.
	wish, account string
	until         time.Time
	problem       *kube.Waiting
	// waits and failures count the passes in a row that ended so.
	waits, failures int
	// exports are the objects as last written, to put them back with no call.
	exports []client.Object
}

func (m *memory) memo(uid types.UID) (known *memo, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, found = m.memos[uid]; !found {
		known = new(memo)
		m.memos[uid] = known
	}
	return known, found
}

func (m *memory) lastRead(uid types.UID) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reads[uid]
}

// noteRead reports whether a resource differs from the last read of it.
func (m *memory) noteRead(uid types.UID, text []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	changed := string(m.reads[uid]) != string(text)
	m.reads[uid] = slices.Clone(text) // with no spare capacity
	return changed
}

// claim takes an ID for an object, unless another has it, which it then returns.
func (m *memory) claim(key string, obj client.Object) (rival client.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if holder := m.claims[key]; holder != nil && holder.GetUID() != obj.GetUID() {
		return holder
	}
	m.claims[key] = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}}
	return nil
}

func (m *memory) release(key string, uid types.UID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if holder := m.claims[key]; holder != nil && holder.GetUID() == uid {
		delete(m.claims, key)
	}
}

func (m *memory) forget(key string, uid types.UID) {
	m.release(key, uid)
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.memos, uid)
	delete(m.reads, uid)
}

// underWay is the outcome of a pass that waits for Azure to finish something.
type underWay struct {
	reason, message string
	// after is the wait that Azure asked for, if it did.
	after time.Duration
}

func (u *underWay) Error() string { return u.message }

// stands reports whether the last outcome still holds.
func (m *memo) stands(wish string, acc *account) bool {
	return m.wish == wish && time.Now().Before(m.until) && (m.problem == nil || m.account == acc.revision)
}

// outcome returns the last outcome's error, with the time that it has left.
func (m *memo) outcome() (recheck time.Duration, err error) {
	left := max(time.Until(m.until), time.Millisecond)
	if m.problem == nil {
		return left, nil
	}
	return 0, &kube.Waiting{Reason: m.problem.Reason, Message: m.problem.Message, Retry: left}
}

// attempt calls Azure through do, unless the last outcome stands, and chooses how long the new one will.
func (p *pass) attempt(ctx context.Context, wish string, do func(context.Context) error) (recheck time.Duration, err error) {
	m := p.memo
	if m.stands(wish, p.account) {
		return m.outcome()
	}
	if m.wish != wish {
		m.waits, m.failures = 0, 0
	}
	err = do(ctx)
	grow := func(count *int, first, longest time.Duration) time.Duration {
		*count++
		return min(first<<min(*count-1, 16), longest)
	}
	var problem *kube.Waiting
	if busy, ok := errors.AsType[*underWay](err); ok {
		problem = &kube.Waiting{Reason: busy.reason, Message: busy.message, Retry: cmp.Or(busy.after, grow(&m.waits, firstWait, longestWait))}
	} else if refusal, ok := errors.AsType[*arm.Error](err); ok {
		retry := slowRetry
		if refusal.Class == arm.Retry {
			// With jitter, those that were throttled together do not return together.
			retry = wait.Jitter(cmp.Or(refusal.RetryAfter, grow(&m.failures, firstRetry, longestRetry)), 0.5)
		}
		problem, m.waits = explain(refusal, p.secrets, retry), 0
	} else if waiting, ok := errors.AsType[*kube.Waiting](err); ok {
		problem = &kube.Waiting{Reason: waiting.Reason, Message: waiting.Message, Retry: grow(&m.failures, firstRetry, longestRetry)}
	} else if err != nil {
		return 0, err // the cluster's, which the controller retries
	}
	m.wish, m.account, m.problem = wish, p.account.revision, problem
	if problem == nil {
		m.waits, m.failures, m.until = 0, 0, nextRead(p.res.UID, p.Interval, time.Now())
	} else {
		m.until = time.Now().Add(p.paced(problem.Retry))
	}
	return m.outcome()
}

// nextRead gives each object a moment of its own in every interval, which spreads reads out and outlasts a restart.
func nextRead(uid types.UID, interval time.Duration, now time.Time) time.Time {
	hash := fnv.New64a()
	hash.Write([]byte(uid))
	next := now.Truncate(interval).Add(time.Duration(hash.Sum64() % uint64(interval)))
	if !next.After(now) {
		next = next.Add(interval)
	}
	return next
}

// explain makes a condition of Azure's code and message, which may quote the secrets that it was sent.
func explain(e *arm.Error, secrets []string, retry time.Duration) *kube.Waiting {
	message := e.Code + ": " + e.Message
	for _, secret := range secrets {
		// The message has been tidied, so a secret of several words or lines may no longer be in it whole.
		for _, form := range append([]string{strings.Trim(strconv.Quote(strings.TrimSpace(secret)), `"`)}, strings.Fields(secret)...) {
			if form != "" {
				message = strings.ReplaceAll(message, form, "[secret]")
			}
		}
	}
	return &kube.Waiting{Reason: e.Code, Message: fmt.Sprintf("%.2000s", message), Retry: retry}
}
