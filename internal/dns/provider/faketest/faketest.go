// Package faketest is what the fakes of DNS services' HTTP APIs share: a
// loopback server that counts requests and can fail any one of them, and a
// clock that a test may hurry, with rate windows on it (clock.go).
//
// A fake embeds a [*Server], which gives it Calls and SetSpeed. zone.go shortens the providers' tests.
package faketest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// Server serves a fake's handler. [Start] makes one.
type Server struct {
	*Clock
	// URL is the server's address, without a trailing slash.
	URL string

	handler http.Handler
	// state is held while the handler runs.
	state sync.Mutex

	mu     sync.Mutex
	calls  int
	faults map[int]http.HandlerFunc // by the number of the call
}

// Start serves handler on loopback until the test ends. It is given one
// request at a time, so the fake's state needs no lock but [Server.Lock].
func Start(t testing.TB, handler http.Handler) *Server {
	s := &Server{Clock: NewClock(), handler: handler, faults: map[int]http.HandlerFunc{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.receive))
	s.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// Lock keeps requests out while a test reads or changes the fake's state.
func (s *Server) Lock() { s.state.Lock() }

// Unlock undoes [Server.Lock].
func (s *Server) Unlock() { s.state.Unlock() }

// Calls returns how many requests have come so far, refused and failed ones too.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Intercept has answer, not the fake, take the nth request from now. The next request is 1.
func (s *Server) Intercept(n int, answer http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[s.calls+n] = answer
}

// Fail answers the nth request from now with a status and a body. The fake does not see it.
func (s *Server) Fail(n, status int, body string) {
	s.Intercept(n, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // the client's test notices
	})
}

// Before calls do just before the fake sees the nth request from now. The lock is not held.
func (s *Server) Before(n int, do func()) {
	s.Intercept(n, func(w http.ResponseWriter, r *http.Request) {
		do()
		s.serve(w, r)
	})
}

// LoseReply lets the fake act on the nth request from now, and then cuts the reply short.
func (s *Server) LoseReply(n int) {
	s.Intercept(n, func(w http.ResponseWriter, r *http.Request) {
		s.serve(httptest.NewRecorder(), r)
		// With no header at all, net/http's client would quietly send a GET again.
		w.Header().Set("Content-Length", "1")
		w.WriteHeader(http.StatusOK)
	})
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.calls++
	answer, ok := s.faults[s.calls]
	s.mu.Unlock()
	if !ok {
		answer = s.serve
	}
	answer(w, r)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	s.handler.ServeHTTP(w, r)
}

// WriteJSON sends a reply.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client's test notices
}

// ReadJSON decodes a request's body, and refuses a field that into does not have.
func ReadJSON(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Env returns a getenv that knows only the given variables.
func Env(variables map[string]string) func(string) string {
	return func(name string) string { return variables[name] }
}
