package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skein-project/skein/internal/image"
)

func newImageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "image",
		Short: "Build and push Skein's container image, without Docker",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newImageBuildCommand(), newImagePushCommand())
	return cmd
}

func newImageBuildCommand() *cobra.Command {
	var opts image.Options
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Build the image, and print the path of its archive",
		Long: `Build the image from Debian 13's nginx and nft, and skeind from this checkout.
The same skeind and package versions give the same digest.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Progress = newProgress(cmd.ErrOrStderr())
			archive, err := image.BuildSkein(cmd.Context(), opts)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), archive)
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&opts.Arch, "arch", "", "the nodes' architecture, amd64 or arm64 (default this machine's)")
	f.StringVar(&opts.Skeind, "skeind", "", "use this Linux `binary` and do not build one")
	f.StringVar(&opts.Archive, "archive", "", "write the image to this `file` (default in the cache directory)")
	f.BoolVar(&opts.Refresh, "refresh", false, "take Debian's newest packages, not those of the last build")
	return cmd
}

func newImagePushCommand() *cobra.Command {
	var (
		archive  string
		insecure bool
	)
	cmd := &cobra.Command{
		Use:     "push REF",
		Short:   "Push the image that was built, and print its reference with its digest",
		Example: `  skein install --image "$(skein image push registry.example.com/team/skein:v1)"`,
		Args:    argsNamed("REF"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if archive == "" {
				if archive, err = image.DefaultArchive(); err != nil {
					return err
				}
			}
			ref, err := image.Push(cmd.Context(), archive, args[0], insecure)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), ref)
			return nil
		},
	}
	cmd.Flags().StringVar(&archive, "archive", "", "push the image in this `file` (default where build writes)")
	cmd.Flags().BoolVar(&insecure, "insecure", false, "allow a registry that speaks plain HTTP")
	return cmd
}

// argsNamed requires one argument for each name, and shows the usage if not.
func argsNamed(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}
