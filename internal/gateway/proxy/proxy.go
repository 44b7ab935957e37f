// Package proxy is `skeind proxy`, the first process of a Gateway's pod. It
// follows the Gateway's routing table from the operator (operator.go), keeps a
// copy (table.go), and keeps an nginx and a relay running that hold it (supervisor.go).
//
// The copy is what makes a proxy independent: with the operator down it goes on
// serving, and refills an nginx that crashed. Read this file first.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skein-project/skein/internal/gateway/nginx"
	"github.com/skein-project/skein/internal/gateway/relay"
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
	// SettingsFile and AgentConfigFile are those of package routing. Neither has to exist.
	SettingsFile, AgentConfigFile string
	// Health is where to answer probes and scrapes.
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
	settings, err := readSettings(opts.SettingsFile)
	if err != nil {
		return err
	}
	opts.Nginx.MemoryMiB = cmp.Or(settings.MemoryMiB, opts.Nginx.MemoryMiB)
	r, err := relay.Start(relay.Config{Dir: opts.Nginx.Dir, Address: opts.Nginx.Address, AccessLog: os.Stdout, Log: opts.Log})
	if err != nil {
		return err
	}
	defer r.Close()
	s := &supervisor{config: opts.Nginx, grace: opts.Grace, table: newTable(settings), relay: r, reports: make(chan routing.Report, 1), log: opts.Log}
	health := &http.Server{Handler: s.healthHandler(ctx), ReadHeaderTimeout: 10 * time.Second}

	// Routes and endpoints keep coming while the proxy lingers.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opts.Linger, stop) })()

	var wg sync.WaitGroup
	wg.Go(func() { _ = health.Serve(opts.Health) }) // if it fails, so do the probes
	wg.Go(func() { op.follow(serving, s.table) })
	wg.Go(func() { runAgent(serving, opts.AgentConfigFile, opts.Log) })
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

func readSettings(file string) (settings routing.Settings, err error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err := cmp.Or(err, json.Unmarshal(text, &settings)); err != nil {
		return settings, fmt.Errorf("read %s, which the operator writes: %w", file, err)
	}
	return settings, nil
}
