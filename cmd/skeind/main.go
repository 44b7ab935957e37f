//go:build linux

// Command skeind is every program that Skein runs in a cluster.
package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/internal/dns"
	"github.com/skein-project/skein/internal/gateway/proxy"
)

func main() {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	root := &cobra.Command{
		Use:           "skeind",
		Short:         "The programs that Skein runs in a cluster",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(operatorCommand(), nodeCommand(), tunnelCommand(), cleanupCommand(), resolverCommand(), solverCommand(), proxy.Command(), dns.ProviderCommand())
	if err := root.ExecuteContext(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "skeind:", err)
		os.Exit(1)
	}
}
