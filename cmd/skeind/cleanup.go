//go:build linux

package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/internal/node"
	"github.com/skein-project/skein/internal/node/router"
	"github.com/skein-project/skein/internal/node/tunnel"
)

func cleanupCommand() *cobra.Command {
	var stateDir string
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove Skein's interfaces and files from this node, then report ready until stopped",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := node.Cleanup(router.Path, tunnel.SocketDir, stateDir); err != nil {
				return err
			}
			log.FromContext(cmd.Context()).Info("The node is clean")
			return serveReady(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&stateDir, "state-dir", "/var/lib/skein", "where the agent kept keys and addresses")
	return cmd
}

// serveReady answers the kubelet's probes until ctx ends. A DaemonSet's pod cannot say that it is done by exiting.
func serveReady(ctx context.Context) error {
	mux := http.NewServeMux()
	for _, path := range []string{"/readyz", "/healthz"} {
		mux.HandleFunc(path, func(http.ResponseWriter, *http.Request) {})
	}
	server := &http.Server{Addr: ":8081", Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
