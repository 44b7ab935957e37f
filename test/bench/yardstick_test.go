//go:build bench && linux

package bench

import (
	"encoding/json"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// yardstick measures the machine's own speed while a phase runs. On a shared
// machine the same work can take half as much CPU time again from one minute to
// the next, so two phases' CPU times compare only in units of a fixed job done beside each.
//
// It repeats that job now and then until stop, which returns the mean CPU time of one.
func yardstick(t *testing.T) (stop func() time.Duration) {
	t.Helper()
	text, err := json.Marshal(slices.Repeat([]map[string]string{{"name": "service-1.namespace-1", "protocol": "TCP"}}, 500))
	if err != nil {
		t.Fatal(err)
	}
	done, mean := make(chan struct{}), make(chan time.Duration)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		tick := time.NewTicker(20 * time.Millisecond)
		defer tick.Stop()
		var total time.Duration
		for jobs := time.Duration(1); ; jobs++ {
			start := threadCPU(t)
			json.Valid(text) // it allocates nothing, so this process's own heap plays no part
			total += threadCPU(t) - start
			select {
			case <-tick.C:
			case <-done:
				mean <- total / jobs
				return
			}
		}
	}()
	return func() time.Duration {
		close(done)
		return <-mean
	}
}

func threadCPU(t *testing.T) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		t.Error(err)
	}
	return time.Duration(now.Nano())
}
