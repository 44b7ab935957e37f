package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

// shutdownGrace lets a write finish, within the 30 seconds that a pod has to stop.
const shutdownGrace = 20 * time.Second

// Main is the whole main function of a custom image. It opens a provider with
// [Getenv], and serves it on [Socket] until SIGTERM.
//
// If open fails, its error is the answer to every call. The cause then shows in
// the DNSIntegration's status, and not in the log of a crashing container.
func Main(open func(getenv func(string) string) (Provider, error)) {
	if err := run(Socket, open); err != nil {
		log.Fatal(err)
	}
}

func run(socket string, open func(getenv func(string) string) (Provider, error)) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	p, err := open(Getenv)
	if err != nil {
		log.Print(err)
		p = unusable{err}
	}
	return Serve(ctx, socket, p)
}

type unusable struct{ err error }

func (u unusable) Limits(context.Context, string) (Limits, error)    { return Limits{}, u.err }
func (u unusable) List(context.Context, string) ([]RecordSet, error) { return nil, u.err }
func (u unusable) Apply(context.Context, string, []Change) error     { return u.err }

// Serve answers [Dial]'s calls on a unix socket until ctx ends, and then lets those in progress finish.
func Serve(ctx context.Context, socket string, p Provider) error {
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(socket) // a killed container left it; if it stays, Listen says so
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return fmt.Errorf("%w; this program runs as a DNSIntegration's spec.provider.image, whose pod has that directory", err)
	}
	s := &server{provider: p, turns: map[string]chan struct{}{}}
	mux := http.NewServeMux()
	mux.Handle("POST "+pathLimits, s.handle(s.limits))
	mux.Handle("POST "+pathList, s.handle(s.list))
	mux.Handle("POST "+pathNormalize, s.handle(s.normalize))
	mux.Handle("POST "+pathApply, s.handle(s.apply))
	web := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	defer web.Close()

	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	return web.Shutdown(grace)
}

type server struct {
	provider Provider

	mu sync.Mutex
	// turns keeps a zone's calls apart even if the engine gives up on one, or restarts during it.
	turns map[string]chan struct{}
}

type method func(context.Context, request) reply

func (s *server) handle(m method) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in request
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		turn := s.turn(in.Zone)
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-r.Context().Done():
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(survive(r.Context(), m, in)) // the caller notices a reply that is cut off
	}
}

func (s *server) turn(zone string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[zone] == nil {
		s.turns[zone] = make(chan struct{}, 1)
	}
	return s.turns[zone]
}

// survive turns a panic into an error. Its value might hold a secret, so only the log has that.
func survive(ctx context.Context, m method, in request) (out reply) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("panic: %v\n%s", cause, debug.Stack())
			out = reply{Error: &wireError{Message: "the custom provider panicked; its container's log has the stack"}}
		}
	}()
	return m(ctx, in)
}

func (s *server) limits(ctx context.Context, in request) reply {
	limits, err := s.provider.Limits(ctx, in.Zone)
	return reply{Limits: &limits, Error: toWire(err)}
}

func (s *server) list(ctx context.Context, in request) reply {
	sets, err := s.provider.List(ctx, in.Zone)
	if err != nil {
		return reply{Error: toWire(err)}
	}
	if sets == nil {
		sets = []RecordSet{}
	}
	return reply{Sets: sets}
}

func (s *server) normalize(ctx context.Context, in request) reply {
	normalizer, ok := s.provider.(Normalizer)
	if !ok {
		return reply{Set: &in.Set}
	}
	set, err := normalizer.Normalize(ctx, in.Zone, in.Set)
	return reply{Set: &set, Error: toWire(err)}
}

func (s *server) apply(ctx context.Context, in request) reply {
	staged := make([]Staged, len(in.Changes))
	for i := range in.Changes {
		in.Changes[i].Staged = &staged[i]
	}
	err := s.provider.Apply(ctx, in.Zone, in.Changes)
	return reply{Staged: staged, Error: toWire(err)}
}
