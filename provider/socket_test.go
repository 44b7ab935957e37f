package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skein-project/skein/provider"
	"github.com/skein-project/skein/provider/providertest"
)

const zone = "example.test"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSocket does not use the test's name, which may be longer than a socket's path can be.
func newSocket(t *testing.T) string {
	dir, err := os.MkdirTemp("", "skein") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "provider.sock")
}

func awaitSocket(t *testing.T, socket string) {
	t.Helper()
	tick, deadline := time.Tick(time.Millisecond), time.After(time.Minute)
	for {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			conn.Close()
			return
		}
		select {
		case <-tick:
		case <-deadline:
			t.Fatal(err)
		}
	}
}

// serve serves a provider until stop is called or the test ends.
func serve(t *testing.T, socket string, p provider.Provider) (stop func()) {
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- provider.Serve(ctx, socket, p) }()
	t.Cleanup(func() { must(t, <-done) })
	awaitSocket(t, socket)
	return stop
}

func across(t *testing.T, p provider.Provider) provider.Provider {
	socket := newSocket(t)
	serve(t, socket, p)
	return provider.Dial(socket)
}

// scripted lists an empty zone, and applies with a function.
type scripted func(context.Context, []provider.Change) error

func (scripted) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{}, nil
}
func (scripted) List(context.Context, string) ([]provider.RecordSet, error) { return nil, nil }
func (s scripted) Apply(ctx context.Context, _ string, changes []provider.Change) error {
	return s(ctx, changes)
}

func TestTheContractHoldsAcrossTheSocket(t *testing.T) {
	for name, limits := range map[string]provider.Limits{
		"batches":       {Conditional: true, SetIDs: true, Writes: []provider.Rate{{Calls: 2, Per: time.Second}}},
		"one at a time": {MaxChanges: 1, Conditional: true, SetIDs: true},
		"narrow":        {MaxChanges: 2, MaxValues: 1, MinTTL: 3600, MaxTTL: 3600, Types: []string{"A", "TXT"}},
	} {
		t.Run(name, func(t *testing.T) {
			service := &memory{limits: limits}
			p := across(t, service)
			providertest.Run(t, p, zone)
			if got, err := p.Limits(t.Context(), zone); err != nil || !reflect.DeepEqual(got, limits) {
				t.Errorf("got the limits %+v, %v", got, err)
			}
			if most := map[int]int32{0: 20, 1: 90}[limits.MaxChanges]; most > 0 && service.writes.Load() >= most {
				t.Errorf("the contract made %d writes, and promises under %d", service.writes.Load(), most)
			}
		})
	}
}

func TestErrorsAndWhatIsStagedCross(t *testing.T) {
	want := provider.Staged{Condition: &provider.Condition{Reason: "Pending", Message: "soon"}, RemoteInfo: map[string]string{"id": "7"}, Rejection: "no"}
	throttle := func(err error) provider.ThrottledError {
		if throttled, ok := errors.AsType[*provider.ThrottledError](err); ok {
			return *throttled
		}
		return provider.ThrottledError{RetryAfter: -1}
	}
	for _, cause := range []error{
		nil, errors.New("plain"), fmt.Errorf("%w: why", provider.ErrRejected), provider.ErrConflict,
		&provider.ThrottledError{}, fmt.Errorf("slow down: %w", &provider.ThrottledError{RetryAfter: 1500 * time.Millisecond}),
	} {
		p := across(t, scripted(func(_ context.Context, changes []provider.Change) error {
			for _, change := range changes {
				change.StageCondition(*want.Condition)
				change.StageRemoteInfo(want.RemoteInfo)
				change.StageRejection(want.Rejection)
			}
			return cause
		}))
		var got provider.Staged
		err := p.Apply(t.Context(), zone, []provider.Change{{}, {Staged: &got}})
		if fmt.Sprint(err) != fmt.Sprint(cause) || throttle(err) != throttle(cause) || !reflect.DeepEqual(got, want) ||
			errors.Is(err, provider.ErrRejected) != errors.Is(cause, provider.ErrRejected) ||
			errors.Is(err, provider.ErrConflict) != errors.Is(cause, provider.ErrConflict) {
			t.Errorf("%v came across as %#v, with %+v", cause, err, got)
		}
	}
}

func TestAProviderNeedNotNormalize(t *testing.T) {
	set := provider.RecordSet{Name: zone, Type: "A", TTL: 1, Values: []string{"192.0.2.1"}}
	if got, err := across(t, scripted(nil)).(provider.Normalizer).Normalize(t.Context(), zone, set); err != nil || !reflect.DeepEqual(got, set) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAPanicFailsOneCall(t *testing.T) {
	p := across(t, scripted(func(context.Context, []provider.Change) error { panic("a secret") }))
	if err := fmt.Sprint(p.Apply(t.Context(), zone, nil)); !strings.Contains(err, "panicked") || strings.Contains(err, "secret") {
		t.Errorf("got %s", err)
	}
	_, err := p.List(t.Context(), zone)
	must(t, err)
}

func TestAServerMayStartLateOverAStaleSocket(t *testing.T) {
	socket := newSocket(t)
	p := provider.Dial(socket)
	mustBeAway := func() {
		if _, err := p.List(t.Context(), zone); !strings.Contains(fmt.Sprint(err), "is not serving on "+socket) {
			t.Errorf("got %v", err)
		}
	}
	mustBeAway()
	killed, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	must(t, err)
	killed.SetUnlinkOnClose(false)
	must(t, killed.Close())
	mustBeAway()

	serve(t, socket, scripted(nil))
	_, err = p.List(t.Context(), zone)
	must(t, err)
}

func TestABrokenReplyIsNoListing(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{200, `{"sets": [{"name": "a.example.test"}, `, "before it had answered in full"},
		{200, ``, "before it had answered in full"},
		{200, `{}`, "version 1"},
		{200, `{"sets": 1}`, "version 1"},
		{200, `<html>`, "version 1"},
		{404, `{"sets": []}`, "version 1"},
		{200, `{"sets": [{}], "error": {"message": "page 2 failed"}}`, "page 2 failed"},
	} {
		socket := newSocket(t)
		listener, err := net.Listen("unix", socket)
		must(t, err)
		server := httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tc.status)
			_, _ = io.WriteString(w, tc.body)
		})}}
		server.Start()
		if sets, err := provider.Dial(socket).List(t.Context(), zone); sets != nil || !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s gave %v, %v; want %q", tc.body, sets, err, tc.want)
		}
		server.Close()
	}
}

func TestACallThatIsGivenUpOnKeepsItsZoneUntilItEnds(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	cancelled, release := make(chan struct{}), make(chan struct{})
	p := across(t, scripted(func(ctx context.Context, _ []provider.Change) error {
		giveUp()
		<-ctx.Done()
		close(cancelled)
		<-release
		return nil
	}))
	if err := p.Apply(ctx, zone, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-cancelled

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := p.List(brief, zone); !strings.Contains(fmt.Sprint(err), "did not answer in time") {
		t.Errorf("listing the busy zone gave %v", err)
	}
	_, other := p.List(t.Context(), "other.test")
	close(release)
	_, same := p.List(t.Context(), zone)
	must(t, errors.Join(other, same))
}

func TestAWriteFinishesDuringShutdown(t *testing.T) {
	socket, stops := newSocket(t), make(chan func(), 1)
	stops <- serve(t, socket, scripted(func(ctx context.Context, _ []provider.Change) error {
		(<-stops)()
		for range time.Tick(time.Millisecond) {
			if _, err := os.Stat(socket); err != nil {
				break
			}
		}
		return ctx.Err()
	}))
	must(t, provider.Dial(socket).Apply(t.Context(), zone, nil))
}

func TestMainServesASettingsErrorUntilSIGTERM(t *testing.T) {
	socket, done := newSocket(t), make(chan error)
	go func() {
		done <- provider.Run(socket, func(func(string) string) (provider.Provider, error) { return nil, errors.New("set TOKEN") })
	}()
	awaitSocket(t, socket)
	p := provider.Dial(socket)
	_, limits := p.Limits(t.Context(), zone)
	_, list := p.List(t.Context(), zone)
	for _, err := range []error{limits, list, p.Apply(t.Context(), zone, nil)} {
		if fmt.Sprint(err) != "set TOKEN" {
			t.Errorf("got %v", err)
		}
	}
	self, err := os.FindProcess(os.Getpid())
	must(t, err)
	must(t, self.Signal(syscall.SIGTERM))
	must(t, <-done)
}
