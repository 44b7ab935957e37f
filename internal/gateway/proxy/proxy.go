// Package proxy is `skeind proxy`, the first process of a Gateway's pod. It
// follows the Gateway's routing table from the operator (operator.go), keeps a
// copy (table.go), and keeps an nginx running that holds it (supervisor.go).
//
// The copy is what makes a proxy independent: with the operator down it goes on
// serving, and refills an nginx that crashed. Read this file first.
package proxy

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/routing"
)

// Options configures a proxy.
type Options struct {
	Gateway types.NamespacedName
	// Operator is the stream's host and port, and Certificate the PEM that it must present.
	Operator    string
	Certificate []byte
	// TokenFile is read for each connection, since the kubelet renews it.
	TokenFile string
	// Health is where to answer probes.
	Health net.Listener
	Nginx  nginx.Config
	// Linger is how long a stopping proxy still takes new connections, while
	// load balancers learn that it is going. Open ones then get Grace to finish.
	Linger, Grace time.Duration
	Log           logr.Logger
}

// Run serves until ctx ends, and then drains.
func Run(ctx context.Context, opts Options) error {
	defer opts.Health.Close()
	op, err := newOperator(opts)
	if err != nil {
		return err
	}
	s := &supervisor{config: opts.Nginx, grace: opts.Grace, table: newTable(), reports: make(chan routing.Report, 1), log: opts.Log}

	mux := http.NewServeMux()
	mux.HandleFunc("GET "+routing.ReadyPath, func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case ctx.Err() != nil:
			http.Error(w, "stopping", http.StatusServiceUnavailable)
		case !s.ready.Load():
			http.Error(w, "nginx does not hold the routes", http.StatusServiceUnavailable)
		}
	})
	health := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}

	// Routes and endpoints keep coming while the proxy lingers.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opts.Linger, stop) })()

	var wg sync.WaitGroup
	wg.Go(func() { _ = health.Serve(opts.Health) }) // if it fails, so do the probes
	wg.Go(func() { op.follow(serving, s.table) })
	// A stopping pod does not count as ready, so its report must not stand in for another's.
	reporting, withdraw := context.WithCancel(ctx)
	wg.Go(func() { op.report(reporting, s.reports) })
	err = s.run(serving)
	stop()
	withdraw()
	_ = health.Close()
	wg.Wait()
	return err
}
