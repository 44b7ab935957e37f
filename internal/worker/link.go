package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/internal/kube"
)

// hubRetry is the pause after the hub has failed to answer.
const hubRetry = 2 * time.Second

// link keeps a connection to the hub, and the Lease that shows this worker is alive.
//
// Any failure ends the connection, and the next starts with an empty cache. So a
// worker is back seconds after an outage, not after its watches' long back-off,
// and never mixes what a restored hub says with what it said before.
type link struct {
	worker     *worker
	renewEvery time.Duration

	mu   sync.Mutex
	cred credential
	stop context.CancelFunc
	// Exactly one of current and problem is set.
	current *hub
	problem error
}

var errConnecting = kube.Waitf("Connecting", "the worker is connecting to the hub")

func newLink(w *worker) *link {
	return &link{worker: w, renewEvery: 10 * time.Second, stop: func() {}, problem: errConnecting}
}

// hub returns the connection, if the hub is answering and its cache is full.
// Whoever got an error is woken when that changes.
func (l *link) hub() (*hub, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current, l.problem
}

// use makes the link follow a credential until ctx ends, or none if there is a problem with it.
func (l *link) use(ctx context.Context, cred credential, problem error) {
	l.mu.Lock()
	same := l.cred == cred
	if !same {
		l.stop()
		l.cred = cred
		ctx, l.stop = context.WithCancel(ctx)
	}
	l.mu.Unlock()
	if problem != nil {
		l.set(ctx, nil, problem)
	} else if !same {
		l.set(ctx, nil, errConnecting)
		go l.run(ctx, cred)
	}
}

// set records the link's state, unless ctx shows that the caller's credential has been replaced.
func (l *link) set(ctx context.Context, h *hub, problem error) {
	l.mu.Lock()
	changed := ctx.Err() == nil && (l.current != h || fmt.Sprint(l.problem) != fmt.Sprint(problem))
	if changed {
		l.current, l.problem = h, problem
	}
	l.mu.Unlock()
	if changed {
		l.worker.linkChanged(ctx)
	}
}

// run connects again and again until ctx ends. It prefers the saved token, and
// falls back on the credential's, which a restored hub may know instead.
func (l *link) run(ctx context.Context, cred credential) {
	saved := l.worker.savedToken(ctx, cred)
	for ctx.Err() == nil {
		var rotated string
		var err error
		for _, token := range slices.Compact([]string{saved, cred.token}) {
			if token == "" {
				continue
			}
			if rotated, err = l.session(ctx, cred, token, saved); !apierrors.IsUnauthorized(err) {
				break
			}
		}
		if err == nil {
			saved = rotated
			l.set(ctx, nil, errConnecting)
			continue
		}
		l.set(ctx, nil, explain(cred, err))
		select {
		case <-time.After(hubRetry):
		case <-ctx.Done():
		}
	}
}

// session lasts until the hub fails to answer, or has offered a new token and that is saved.
// An offer of the token that is already saved is one that the hub has just refused.
func (l *link) session(ctx context.Context, cred credential, token, saved string) (rotated string, err error) {
	cred.token = token
	h, err := newHub(l.worker.Scheme(), cred)
	if err != nil {
		return "", badCredential("cannot be used: " + err.Error())
	}
	defer h.hangUp()
	watching, stop := context.WithCancel(ctx)
	defer stop()

	for first := true; ; first = false {
		orders, err := l.worker.orders(ctx)
		if err == nil {
			err = h.renew(ctx, orders.Spec)
		}
		if err == nil && first {
			err = h.watch(watching, l.worker.hubChanged)
		}
		if err != nil {
			return "", err
		}
		l.set(ctx, h, nil)

		// The Lease names a token only once it is saved, and the hub revokes the old one only after that.
		if offered := h.offeredToken(ctx); offered != "" && offered != token && offered != saved {
			if err := l.worker.saveToken(ctx, cred, offered); err == nil {
				return offered, nil
			} else if ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Could not save the hub's new token; the old one stays in use")
			}
		}
		select {
		case <-time.After(l.renewEvery):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func explain(cred credential, err error) error {
	if _, ok := errors.AsType[*kube.Waiting](err); ok {
		return err
	}
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return kube.Waitf("HubRefuses", "the hub at %s does not know this worker's token, so the last orders stay in force; run `skein join` again, or `skein leave`", cred.endpoint)
	}
	return kube.Waitf("HubUnreachable", "the hub at %s does not answer (%s), so the last orders stay in force; check the hub, and its chart value hub.endpoint", cred.endpoint, rootCause(err))
}

// rootCause strips the layers that name a port or a time, which would change a condition on every try.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
