package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Follower is the receiving end.
type Follower[V any] struct {
	// Client must have no timeout of its own.
	Client *http.Client
	// Request makes the request for each connection, so that it can carry a fresh credential.
	Request func(context.Context) (*http.Request, error)
	// Apply takes each update in turn. The first of every connection is full.
	// An error ends the connection, so that the next starts from the whole table.
	Apply func(Update[V]) error
	// Lost is told why each connection ended.
	Lost func(error)
}

var errSilent = errors.New("the sender fell silent")

// Run follows the table until ctx ends, and reconnects as often as it must.
func (f Follower[V]) Run(ctx context.Context) {
	const firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
	pause := firstPause
	for {
		applied, err := f.stream(ctx)
		if ctx.Err() != nil {
			return
		}
		f.Lost(err)
		if applied {
			pause = firstPause
		}
		select {
		case <-time.After(wait.Jitter(pause, 0.2)):
			pause = min(2*pause, longestPause)
		case <-ctx.Done():
			return
		}
	}
}

// stream reads one connection to its end, and reports whether it delivered anything.
func (f Follower[V]) stream(ctx context.Context) (applied bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silence, func() { cancel(errSilent) })
	defer watchdog.Stop()

	req, err := f.Request(ctx)
	if err != nil {
		return false, err
	}
	resp, err := f.Client.Do(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 512))
		return false, fmt.Errorf("%s: %s", resp.Status, strings.TrimSpace(string(text)))
	}
	decoder := json.NewDecoder(resp.Body)
	for {
		var update Update[V]
		if err := decoder.Decode(&update); err != nil {
			return applied, fmt.Errorf("read stream: %w", err)
		}
		watchdog.Stop()
		if !update.empty() {
			if err := f.Apply(update); err != nil {
				return false, err
			}
			applied = true
		}
		watchdog.Reset(silence)
	}
}
