package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/install"
)

func newJoinCommand() *cobra.Command {
	var (
		cluster    clusterFlags
		project    string
		hubContext string
	)
	cmd := &cobra.Command{
		Use:   "join NAME --project PROJECT --hub-context HUB",
		Short: "Join a cluster to a project on a hub",
		Long: `Join a cluster, under the name NAME, to a project on a hub, and wait until it
follows the hub. The project is made if it is missing. Both clusters must have
Skein installed; they may be the same cluster.

On the hub, a read-write user of the project has rights enough. If the contexts
are in different files, list both in KUBECONFIG. After a hub is wiped or
restored from a backup, run the same command again for each cluster.`,
		Example: "  skein join west --project demo --hub-context east --context west",
		Args:    argsNamed("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if project == "" || hubContext == "" {
				return usageError(cmd, errors.New("--project and --hub-context are both needed"))
			}
			member := install.Member{Project: project, Name: args[0]}
			if err := errors.Join(member.Validate(), cluster.systemOnly()); err != nil {
				return err
			}
			ctx, cancel := cluster.withTimeout(cmd)
			defer cancel()
			hub, err := cluster.connect(ctx, hubContext)
			if err != nil {
				return err
			}
			worker, err := cluster.connect(ctx, cluster.context)
			if err != nil {
				return err
			}
			return install.Join(ctx, hub, worker, member, newProgress(cmd.ErrOrStderr()))
		},
	}
	cluster.addTo(cmd, "the context of the cluster that joins (default: the current one)", systemOnlyUsage, 3*time.Minute)
	cmd.Flags().StringVar(&project, "project", "", "the project to join")
	cmd.Flags().StringVar(&hubContext, "hub-context", "", "the hub's context")
	return cmd
}
