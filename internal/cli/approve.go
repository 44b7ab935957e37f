package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/install"
	"github.com/skein-project/skein/internal/remote"
)

func newApproveCommand() *cobra.Command {
	var (
		flags projectFlags
		id    string
	)
	cmd := &cobra.Command{
		Use:   "approve NAME --project PROJECT",
		Short: "Let in a cluster that a SearchDomain has found",
		Long: `Add a cluster that awaits approval to spec.approved of the SearchDomain that found
it, with the ID that it proved, and wait until it has joined. "skein status" shows
who is waiting and, on the cluster itself, its ID.`,
		Example: "  skein approve north --project demo --context east",
		Args:    argsNamed("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			approval := install.Approval{Member: install.Member{Project: flags.project, Name: args[0]}, ID: id}
			return flags.run(cmd, approval.Validate(), func(ctx context.Context, hub *remote.Cluster) error {
				return install.Approve(ctx, hub, approval, newProgress(cmd.ErrOrStderr()))
			})
		},
	}
	flags.addTo(cmd, time.Minute)
	cmd.Flags().StringVar(&id, "id", "", "the ID that the cluster must have; needed if several ask for NAME")
	return cmd
}
