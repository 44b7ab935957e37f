package faketest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestFaultsStrikeTheirOwnRequest(t *testing.T) {
	served := 0
	s := Start(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		served++
		WriteJSON(w, http.StatusOK, served)
	}))
	s.Fail(2, http.StatusBadGateway, "down")
	s.LoseReply(3)
	s.Before(4, func() {
		s.Lock()
		defer s.Unlock()
		served += 10
	})
	var got []string
	for range 4 {
		reply, err := http.Get(s.URL)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		if err != nil {
			body = []byte("lost")
		}
		got = append(got, string(body))
	}
	if want := []string{"1\n", "down", "lost", "13\n"}; !slices.Equal(got, want) || s.Calls() != 4 {
		t.Errorf("got %q in %d calls, want %q in 4", got, s.Calls(), want)
	}
}

func TestWindowsSlideAtTheClocksSpeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := NewClock()
		minute, hour := &Window{Calls: 1, Per: time.Minute}, &Window{Calls: 2, Per: time.Hour}
		admit := func(want time.Duration) {
			t.Helper()
			if got := clock.Admit(minute, hour); got != want {
				t.Fatalf("Admit = %v, want %v", got, want)
			}
		}
		admit(0)
		admit(time.Minute)
		clock.SetSpeed(60)
		time.Sleep(time.Second)
		admit(0)
		admit(59 * time.Minute)
		clock.Advance(59 * time.Minute)
		admit(0)

		w := httptest.NewRecorder()
		clock.SetRetryAfter(w, 90*time.Second)
		if got := w.Header().Get("Retry-After"); got != "2" {
			t.Errorf("Retry-After = %q, want 2", got)
		}
	})
}
