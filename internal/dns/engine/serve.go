package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/preview"
	"github.com/skein-project/skein/internal/dns/record"
)

const maxRequestBytes = 64 << 20

// commands answers `skein dns`.
func (s *syncer) commands() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+preview.Path, command(s, s.plan))
	mux.Handle("POST "+preview.ForgetPath, command(s, s.forget))
	return mux
}

func command[Request, Reply any](s *syncer, run func(context.Context, *v1alpha1.DNSIntegration, record.Routes, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&request); err != nil {
			http.Error(w, "read the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		var reply Reply
		integration, routes, err := s.current(r.Context())
		if integration == nil {
			err = cmp.Or(err, errors.New("the provider's pod is about to be replaced; try again"))
		} else {
			reply, err = run(r.Context(), integration, routes, request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(reply) // the caller has gone
	}
}

func (s *syncer) plan(ctx context.Context, in *v1alpha1.DNSIntegration, routes record.Routes, request preview.Request) (preview.Reply, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	return rehearse(ctx, in, routes, overlay(s.records, request.Records, in.Name), s.Options)
}

func (s *syncer) forget(ctx context.Context, in *v1alpha1.DNSIntegration, _ record.Routes, request preview.ForgetRequest) (preview.Forgotten, error) {
	reply, err := forget(ctx, in, request, s.Options, &s.turn)
	s.turn.Lock()
	defer s.turn.Unlock()
	if k := s.keeper.Load(); k != nil && !request.DryRun && len(reply.Records) > 0 {
		for _, z := range k.zones {
			z.due = time.Time{} // its view still has the markers, and would put their values back
		}
		s.signal()
	}
	return reply, err
}
