package relay

import (
	"context"
	"errors"
	"io"
	"time"
)

var errTimeout = errors.New("timed out")

// watchdog ends a context with errTimeout if it runs for too long at a stretch. With no limit, it does nothing.
type watchdog struct {
	timer *time.Timer
	limit time.Duration
}

// newWatchdog returns one that is stopped.
func newWatchdog(limit time.Duration, cancel context.CancelCauseFunc) watchdog {
	if limit <= 0 {
		return watchdog{}
	}
	timer := time.AfterFunc(time.Hour, func() { cancel(errTimeout) })
	timer.Stop()
	return watchdog{timer, limit}
}

func (w watchdog) start() {
	if w.timer != nil {
		w.timer.Reset(w.limit)
	}
}

func (w watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

// watched is a response's body. A watchdog runs during each read, and Close ends its attempt.
type watched struct {
	io.ReadCloser
	reading watchdog
	end     func()
}

func (w watched) Read(p []byte) (int, error) {
	w.reading.start()
	defer w.reading.stop()
	return w.ReadCloser.Read(p)
}

func (w watched) Close() error {
	defer w.end()
	return w.ReadCloser.Close()
}
