package cli

import (
	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/lab/toolbox"
)

func newLabCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lab", Short: "Run real Kubernetes clusters on this machine"}
	cmd.AddCommand(&cobra.Command{
		Use:   "setup [lint|test|lab]...",
		Short: "Fetch and build the tools into the cache directory",
		RunE: func(cmd *cobra.Command, args []string) error {
			var groups []toolbox.Group
			for _, arg := range args {
				groups = append(groups, toolbox.Group(arg))
			}
			_, err := toolbox.Setup(cmd.Context(), newProgress(cmd.ErrOrStderr()), groups...)
			return err
		},
	})
	return cmd
}
