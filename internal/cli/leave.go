package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/install"
)

type leaveCommand struct {
	cluster    clusterFlags
	departure  install.Departure
	hubContext string
	gone       bool
}

func newLeaveCommand() *cobra.Command {
	l := &leaveCommand{}
	cmd := &cobra.Command{
		Use:   "leave [NAME]",
		Short: "Take a cluster out of its project",
		Long: `Take a cluster out of its project, and wait until its imports and its pods' slice
interfaces are gone. Skein stays installed. NAME and --project default to the
cluster's own.

Without a hub that answers, it does the cluster's side and says what remains.
With --gone it does the hub's side only, for a cluster that is gone for good.`,
		Example: `  skein leave --hub-context east --context west
  skein leave west --project demo --hub-context east --gone`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return argsNamed("NAME")(cmd, args)
		},
		RunE: l.run,
	}
	l.cluster.addTo(cmd, "the context of the cluster that leaves (default: the current one)", systemOnlyUsage, 3*time.Minute)
	flags := cmd.Flags()
	flags.StringVar(&l.departure.Project, "project", "", "the project (default: the cluster's own)")
	flags.StringVar(&l.hubContext, "hub-context", "", "the hub's context")
	flags.BoolVar(&l.departure.Force, "force", false, "take the cluster out of the slices that list it")
	flags.BoolVar(&l.gone, "gone", false, "remove from the hub a cluster that is gone for good")
	return cmd
}

func (l *leaveCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		l.departure.Name = args[0]
	}
	switch {
	case l.gone && (l.departure.Name == "" || l.departure.Project == "" || l.hubContext == ""):
		return usageError(cmd, errors.New("--gone needs NAME, --project and --hub-context"))
	case l.gone && l.cluster.context != "":
		return usageError(cmd, errors.New("--gone asks only the hub, so it takes no --context"))
	}
	if err := errors.Join(l.departure.Validate(), l.cluster.systemOnly()); err != nil {
		return err
	}
	ctx, cancel := l.cluster.withTimeout(cmd)
	defer cancel()
	progress := newProgress(cmd.ErrOrStderr())
	if l.gone {
		hub, err := l.cluster.connect(ctx, l.hubContext)
		if err != nil {
			return err
		}
		return install.Forget(ctx, hub, l.departure, progress)
	}
	hub, worker, err := l.cluster.connectLeaver(ctx, l.hubContext, progress)
	if err != nil {
		return err
	}
	return install.Leave(ctx, hub, worker, l.departure, progress)
}
