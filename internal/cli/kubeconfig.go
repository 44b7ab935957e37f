package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/skein-project/skein/internal/install"
)

func newKubeconfigCommand() *cobra.Command {
	var (
		cluster clusterFlags
		login   install.Login
	)
	cmd := &cobra.Command{
		Use:   "kubeconfig USER --project PROJECT",
		Short: "Print a kubeconfig for one of a project's users",
		Long: `Print a kubeconfig for a user in the Project's spec.serviceAccount. It has a new
token, the project's namespace, and one context, USER@PROJECT. Taking the user
out of the Project ends all of that user's tokens.`,
		Example: "  skein kubeconfig deployer --project demo --context east > deployer.yaml",
		Args:    argsNamed("USER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if login.Project == "" {
				return usageError(cmd, errors.New("--project is needed"))
			}
			login.User = args[0]
			if err := errors.Join(login.Validate(), cluster.systemOnly()); err != nil {
				return err
			}
			ctx, cancel := cluster.withTimeout(cmd)
			defer cancel()
			hub, err := cluster.connect(ctx, cluster.context)
			if err != nil {
				return err
			}
			config, expires, err := install.Kubeconfig(ctx, hub, login)
			if err != nil {
				return err
			}
			text, err := clientcmd.Write(*config)
			if err != nil {
				return fmt.Errorf("encode the kubeconfig: %w", err)
			}
			if _, err := cmd.OutOrStdout().Write(text); err != nil {
				return err
			}
			newProgress(cmd.ErrOrStderr()).Done("the token of context %s expires at %s", config.CurrentContext, expires.UTC().Format(time.RFC3339))
			return nil
		},
	}
	cluster.addTo(cmd, "the hub's context (default: the current one)", systemOnlyUsage, 30*time.Second)
	cmd.Flags().StringVar(&login.Project, "project", "", "the user's project")
	cmd.Flags().DurationVar(&login.Duration, "duration", 24*time.Hour, "how long the token lasts, unless the API server allows less")
	cmd.Flags().StringVar(&login.Server, "server", "", "the hub's `URL` as the user reaches it (default: the context's)")
	return cmd
}
