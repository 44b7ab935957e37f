package wire

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/skein-project/skein/internal/testenv"
)

func apply(view map[string]int, u Update[int]) {
	if u.Full {
		clear(view)
	}
	maps.Copy(view, u.Put)
	for _, key := range u.Delete {
		delete(view, key)
	}
}

func TestAReaderSeesExactlyWhatIsVisible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table Table[int]
		model, view, sent := map[string]int{}, map[string]int{}, map[string]struct{}{}
		key, floor, r := rapid.SampledFrom([]string{"a", "b", "c"}), 0, table.subscribe()
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				put := rapid.MapOf(key, rapid.IntRange(0, 3)).Draw(t, "put")
				table.Change(put)
				maps.Copy(model, put)
			},
			"delete": func(t *rapid.T) {
				k := key.Draw(t, "key")
				table.Change(nil, k)
				delete(model, k)
			},
			"restrict": func(t *rapid.T) {
				floor = rapid.IntRange(0, 3).Draw(t, "floor")
				table.Resend()
			},
			"read": func(t *rapid.T) {
				u := restrict(table.take(r), sent, func(v int) bool { return v >= floor })
				for _, k := range u.Delete {
					if _, known := view[k]; !known {
						t.Fatalf("the reader learned of key %q by its deletion", k)
					}
				}
				apply(view, u)
				want := maps.Clone(model)
				maps.DeleteFunc(want, func(_ string, v int) bool { return v < floor })
				if !maps.Equal(view, want) {
					t.Fatalf("the reader has %v, want %v", view, want)
				}
			},
		})
	})
}

func TestAChangeSendsOnlyItsKey(t *testing.T) {
	var table Table[int]
	first := table.Change(map[string]int{"a": 1, "b": 2})
	r := table.subscribe()
	table.take(r)
	if same := table.Change(map[string]int{"a": 1}, "absent"); same != first {
		t.Errorf("no change moved the revision from %d to %d", first, same)
	}
	table.Change(map[string]int{"a": 1, "b": 3})
	if u := table.take(r); u.Full || !maps.Equal(u.Put, map[string]int{"b": 3}) {
		t.Errorf("got %+v, want only b", u)
	}
}

func TestAFollowerCatchesUpAfterALostStream(t *testing.T) {
	var table Table[int]
	table.Change(map[string]int{"old": 1})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { table.Serve(w, r, nil) }))
	t.Cleanup(server.Close)
	var mu sync.Mutex
	view := map[string]int{}
	go Follower[int]{
		Client:  server.Client(),
		Request: get(server.URL),
		Apply:   func(u Update[int]) error { mu.Lock(); defer mu.Unlock(); apply(view, u); return nil },
		Lost:    func(error) {},
	}.Run(t.Context())
	awaitView := func(want map[string]int) {
		testenv.Await(t, func() error {
			mu.Lock()
			defer mu.Unlock()
			if !maps.Equal(view, want) {
				return fmt.Errorf("the follower has %v, want %v", view, want)
			}
			return nil
		})
	}
	awaitView(map[string]int{"old": 1})

	server.CloseClientConnections()
	table.Change(map[string]int{"new": 2}, "old")

	awaitView(map[string]int{"new": 2})
}

func TestAFollowerGivesUpASilentStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lost atomic.Value
		go Follower[int]{
			Client:  &http.Client{Transport: silentTransport{}},
			Request: get("http://sender.invalid"),
			Apply:   func(Update[int]) error { return errors.New("nothing was sent") },
			Lost:    func(err error) { lost.Store(err.Error()) },
		}.Run(t.Context())
		time.Sleep(silence)
		synctest.Wait()
		if got, _ := lost.Load().(string); !strings.Contains(got, errSilent.Error()) {
			t.Errorf("Lost was told %q, want %q", got, errSilent)
		}
	})
}

func get(url string) func(context.Context) (*http.Request, error) {
	return func(ctx context.Context) (*http.Request, error) {
		return http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	}
}

type silentTransport struct{}

func (silentTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, context.Cause(req.Context())
}
