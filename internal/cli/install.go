package cli

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/install"
)

// imageVariable names the image for a cluster that has none yet.
const imageVariable = "SKEIN_IMAGE"

func newInstallCommand() *cobra.Command {
	var cluster clusterFlags
	opts := install.Options{DefaultImage: os.Getenv(imageVariable)}
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade Skein in a cluster",
		Long: `Install or upgrade the Helm release "skein" in skein-system, and wait until it runs.

The image and the values of earlier installs are kept. Every module is on by
default; gateway waits for the Gateway API CRDs. With discovery.domain and
discovery.token, the cluster announces itself, and joins the token's project.`,
		Example: `  skein install --context east --image registry.example.com/skein:v1
  skein install --context west --set modules.hub.enabled=false
  skein install --context north --set discovery.domain=clusters.example.com --set discovery.token="$TOKEN"`,
		Args: argsNamed(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(opts.Validate(), cluster.systemOnly()); err != nil {
				return err
			}
			ctx, cancel := cluster.withTimeout(cmd)
			defer cancel()
			c, err := cluster.connect(ctx, cluster.context)
			if err != nil {
				return err
			}
			return install.Install(ctx, c, opts, newProgress(cmd.ErrOrStderr()))
		},
	}
	cluster.addTo(cmd, "the cluster's context (default: the current one)", systemOnlyUsage, 5*time.Minute)
	cmd.Flags().StringVar(&opts.Image, "image", "", "Skein's image (default: the installed one, else $"+imageVariable+")")
	cmd.Flags().StringArrayVar(&opts.Set, "set", nil, "a chart value, as `KEY=VALUE`; the value null restores the default")
	return cmd
}
