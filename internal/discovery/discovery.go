// Package discovery is the module through which clusters find each other in DNS.
//
//	worker: announce ─▶ DNSRecords ─▶ DNS ─▶ browse ─▶ search :hub
//	           ▲                                         │
//	           └─────────────── handshake ───────────────┘
//
// DNS only says where to look. It admits no cluster and removes none: a worker joins by
// proving a token to the one hub whose key that token pins. Read package handshake first.
package discovery

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/internal/discovery/announce"
	"github.com/skein-project/skein/internal/discovery/search"
	"github.com/skein-project/skein/internal/wire"
)

// Options are the module's settings.
type Options struct {
	// Hub turns on the half that searches.
	Hub bool
	// Worker turns on the half that announces, if it has a domain.
	Worker announce.Options
}

// Setup adds the halves that are on to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	if opts.Hub {
		if err := search.Setup(ctx, mgr, wire.StrangerDialer()); err != nil {
			return err
		}
	}
	if opts.Worker.Domain == "" {
		return nil
	}
	return announce.Setup(mgr, opts.Worker)
}
