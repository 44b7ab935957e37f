package dns

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/skein-project/skein/internal/dns/engine"
	"github.com/skein-project/skein/internal/dns/provider/rfc2136"
	"github.com/skein-project/skein/provider"
)

// listInterval is how often a provider lists each zone, to repair drift.
const listInterval = 30 * time.Second

// ProviderCommand returns `skeind provider NAME`, which a DNSIntegration's pod runs.
func ProviderCommand() *cobra.Command {
	opts := engine.Options{ListInterval: listInterval, HealthAddress: fmt.Sprintf(":%d", healthPort)}
	cmd := &cobra.Command{
		Use:   "provider NAME",
		Short: "Keep the zones of one DNSIntegration in step with its DNSRecords",
		Long:  "The operator runs this in a Deployment for each DNSIntegration. The provider reads its settings from the environment.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.Integration == "" || opts.Revision == "" {
				return errors.New("--integration and --revision are required")
			}
			cfg, err := ctrl.GetConfig()
			if err != nil {
				return fmt.Errorf("find the API server: %w", err)
			}
			opts.Provider = openProvider(args[0], os.Getenv)
			return engine.Run(cmd.Context(), cfg, opts)
		},
	}
	cmd.Flags().StringVar(&opts.Integration, "integration", "", "the DNSIntegration to serve")
	cmd.Flags().StringVar(&opts.Revision, "revision", "", "the integration's status.revision that this environment belongs to")
	return cmd
}

// openProvider returns the named provider. If its settings are wrong, it
// returns one that says so, which puts the cause in the integration's status
// and not in the log of a crashing pod.
func openProvider(name string, getenv func(string) string) provider.Provider {
	if name != "rfc2136" {
		return unusable{fmt.Errorf("this image has no provider %q; correct spec.provider.name", name)}
	}
	p, err := rfc2136.New(getenv)
	if err != nil {
		return unusable{err}
	}
	return p
}

// unusable is a provider whose every call fails with the same error.
type unusable struct{ err error }

func (u unusable) List(context.Context, string) ([]provider.RecordSet, error) { return nil, u.err }
func (u unusable) Apply(context.Context, string, []provider.Change) error     { return u.err }
func (u unusable) Limits(context.Context, string) (provider.Limits, error) {
	return provider.Limits{}, u.err
}
