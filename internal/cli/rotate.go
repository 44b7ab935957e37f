package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/install"
	"github.com/skein-project/skein/internal/remote"
)

func newRotateCommand() *cobra.Command {
	var (
		flags projectFlags
		wait  bool
	)
	cmd := &cobra.Command{
		Use:   "rotate --project PROJECT",
		Short: "Give a project's tunnels new keys",
		Long: `Ask the hub to replace the WireGuard keys of every cluster in a project, one lane
at a time, while traffic keeps to the other. If a rotation is running, this one
follows it. A cluster that is silent is skipped, and rotates when it is back.`,
		Example: "  skein rotate --project demo --context east --wait",
		Args:    argsNamed(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.run(cmd, install.ValidateProject(flags.project), func(ctx context.Context, hub *remote.Cluster) error {
				return install.Rotate(ctx, hub, install.Rotation{Project: flags.project, Wait: wait}, newProgress(cmd.ErrOrStderr()))
			})
		},
	}
	flags.addTo(cmd, 5*time.Minute)
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the rotation is complete")
	return cmd
}
