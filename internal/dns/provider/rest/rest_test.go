package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein-project/skein/internal/dns/provider/faketest"
	"github.com/skein-project/skein/provider"
)

const token = "s3cret"

var acme = Service{Name: "Acme", TokenVariable: "TOKEN", Scheme: "Bearer", Explain: func(body []byte) string { return string(body) }}

// start returns a client of a server that answers with each request's URI.
func start(t *testing.T, service Service) (*faketest.Server, *Client) {
	s := faketest.Start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		faketest.WriteJSON(w, http.StatusOK, r.RequestURI)
	}))
	return s, open(t, service, s.URL+"/v1/\n", s)
}

func open(t *testing.T, service Service, endpoint string, clock Clock) *Client {
	c, err := New(service, faketest.Env(map[string]string{"TOKEN": token + "\r\n", provider.EnvEndpoint: endpoint}), clock)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func get(ctx context.Context, c *Client) error {
	_, err := c.Get(ctx, Path{"x"}, nil, new(string))
	return err
}

func post(ctx context.Context, c *Client) error {
	return c.Write(ctx, http.MethodPost, Path{"x"}, "body", nil)
}

func throttle(retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func TestBadSettings(t *testing.T) {
	for _, tc := range []struct{ token, endpoint, want string }{
		{" ", "http://127.0.0.1", "set TOKEN"},
		{"Bearer " + token, "http://127.0.0.1", "the token alone"},
		{token, "127.0.0.1:80", provider.EnvEndpoint},
		{token, "http://me:" + token + "@127.0.0.1", provider.EnvEndpoint},
		{token, "http://127.0.0.1/?a=b", provider.EnvEndpoint},
	} {
		_, err := New(acme, faketest.Env(map[string]string{"TOKEN": tc.token, provider.EnvEndpoint: tc.endpoint}), RealTime{})
		if faketest.WantError(t, err, nil, tc.want); strings.Contains(fmt.Sprint(err), token) {
			t.Errorf("%q holds the token", err)
		}
	}
}

func TestAPathIsText(t *testing.T) {
	_, c := start(t, acme)
	var got string
	if _, err := c.Get(t.Context(), Path{"0/25.z?#", "*", ""}, map[string][]string{"q": {"a&b"}}, &got); err != nil || got != "/v1/0%2F25.z%3F%23/%2A/?q=a%26b" {
		t.Errorf("asked for %s, %v", got, err)
	}
	faketest.WantError(t, c.Write(t.Context(), http.MethodDelete, Path{"z", ".."}, nil, nil), nil, "only dots")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	s, c := start(t, acme)
	other, _ := start(t, acme)
	for _, call := range []func(context.Context, *Client) error{get, post} {
		s.Intercept(1, http.RedirectHandler(other.URL, http.StatusFound).ServeHTTP)
		faketest.WantError(t, call(t.Context(), c), nil, "redirect")
	}
	if other.Calls() != 0 {
		t.Error("the other server was called")
	}
}

func TestErrorTextIsStableAndHoldsNoToken(t *testing.T) {
	s, c := start(t, acme)
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{401, "no such\ntoken " + token + ".", "Acme answered HTTP 401: no such token (token); put a valid token in TOKEN"},
		{400, strings.Repeat("x", 9000), "Acme answered HTTP 400: " + strings.Repeat("x", 400)},
		{502, "ray 8f3a", "Acme answered HTTP 502; the fault is the service's, and Skein will try again"},
		{200, "<html>", c.Garbled().Error()},
	} {
		s.Fail(1, tc.status, tc.body)
		if err := get(t.Context(), c); err == nil || err.Error() != tc.want {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
	s.LoseReply(1)
	faketest.WantError(t, post(t.Context(), c), nil, ": the connection broke;")
}

func TestAnUntrustedCertificate(t *testing.T) {
	s := httptest.NewTLSServer(http.NotFoundHandler())
	defer s.Close()
	faketest.WantError(t, get(t.Context(), open(t, acme, s.URL, RealTime{})), nil, "certificate is not trusted")
}

func TestAReplyIsBounded(t *testing.T) {
	s, c := start(t, acme)
	s.Intercept(1, func(w http.ResponseWriter, _ *http.Request) {
		for block := make([]byte, 1<<20); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
	faketest.WantError(t, get(t.Context(), c), nil, "not one of Acme's API")

	c.http.Timeout = 10 * time.Millisecond
	s.Intercept(1, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	faketest.WantError(t, get(t.Context(), c), nil, "no answer came in time")
}

func TestOnlyAReadWaitsOutAThrottle(t *testing.T) {
	s, c := start(t, acme)
	began := s.Now()
	s.Intercept(1, throttle("20"))
	if err := get(t.Context(), c); err != nil || s.Now().Sub(began) < 20*time.Second {
		t.Errorf("got %v after %v", err, s.Now().Sub(began))
	}
	s.Intercept(1, throttle("20"))
	faketest.WantThrottled(t, post(t.Context(), c), 20*time.Second, 20*time.Second)
	s.Intercept(1, throttle(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)))
	faketest.WantThrottled(t, get(t.Context(), c), 59*time.Minute, time.Hour)
	for n := range readTries {
		s.Intercept(n+1, throttle("soon"))
	}
	faketest.WantThrottled(t, get(t.Context(), c), 0, 0)
	if want := 4 + readTries; s.Calls() != want {
		t.Errorf("%d calls, want %d", s.Calls(), want)
	}
}

func TestRatesAreKept(t *testing.T) {
	service := acme
	service.Reads, service.Calls = []provider.Rate{{Calls: 2, Per: time.Minute}}, []provider.Rate{{Calls: 6, Per: time.Hour}}
	s, c := start(t, service)
	began := s.Now()
	if err := errors.Join(get(t.Context(), c), get(t.Context(), c), get(t.Context(), c), get(t.Context(), c), get(t.Context(), c), post(t.Context(), c)); err != nil {
		t.Fatal(err)
	}
	if took := s.Now().Sub(began); took < 2*time.Minute || took > 3*time.Minute {
		t.Errorf("five reads took %v", took)
	}
	faketest.WantThrottled(t, post(t.Context(), c), 57*time.Minute, 58*time.Minute)
	if s.Calls() != 6 {
		t.Errorf("%d calls, want 6", s.Calls())
	}
}

// However a list changes between pages, a listing that succeeds has every item that was there throughout.
func TestReadPagesMissesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list []int
		next := rapid.IntRange(0, 12).Draw(t, "length")
		for i := range next {
			list = append(list, i)
		}
		lasting, changed := slices.Clone(list), false
		got, err := ReadPages(strconv.Itoa, func(have int) (Page[int], error) {
			for _, at := range rapid.SliceOfN(rapid.IntRange(-12, 12), 0, 2).Draw(t, "edits") {
				if changed = true; at >= 0 {
					list, next = slices.Insert(list, min(at, len(list)), next), next+1
				} else if -at <= len(list) {
					gone := list[-at-1]
					list, lasting = slices.Delete(list, -at-1, -at), slices.DeleteFunc(lasting, func(n int) bool { return n == gone })
				}
			}
			offset := max(have-1, 0)
			return Page[int]{Items: list[min(offset, len(list)):min(offset+4, len(list))], Offset: offset, Total: len(list)}, nil
		})
		if err != nil && !changed || err == nil && slices.ContainsFunc(lasting, func(n int) bool { return !slices.Contains(got, n) }) {
			t.Fatalf("got %v, %v; want all of %v", got, err, lasting)
		}
	})
}
