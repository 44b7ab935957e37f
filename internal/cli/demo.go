package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skein-project/skein/internal/demo"
)

// labContexts are the lab's front and back clusters.
var labContexts = []string{"east", "west"}

// inLab reports whether `skein lab exec` started this process.
func inLab() bool { return os.Getenv("SKEIN_LAB_TSIG") != "" }

type demoCommand struct {
	cluster  clusterFlags
	contexts []string
	opts     demo.Options
}

func newDemoCommand() *cobra.Command {
	d := &demoCommand{opts: demo.Options{DefaultImage: os.Getenv(imageVariable)}}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Publish a service from one cluster through another, step by step",
		Long: `Start the lab, apply examples/shop, and make a request that goes through a DNS
record, a gateway in east and a slice, to a pod in west. The lab is left running.

With --contexts it uses two of your own clusters and no lab. It installs Skein
and joins them where that is needed.`,
		Example: `  skein demo
  skein demo --contexts a,b --image registry.example.com/skein:v1 --hostname shop.example.com`,
		Args: argsNamed(),
		RunE: func(cmd *cobra.Command, _ []string) error { return d.run(cmd) },
	}
	backend := demo.PublishedBackend
	if inLab() {
		backend = demo.LabBackend
	}
	d.cluster.addTo(cmd, "with --contexts, the hub's context (default: the first of them)", "the name of the shop's namespace and slice (default: "+demo.DefaultNamespace+")", 10*time.Minute)
	flags := cmd.Flags()
	flags.Lookup("timeout").Usage += ", once the lab is up"
	flags.StringSliceVar(&d.contexts, "contexts", nil, "your own clusters, as `GATEWAY,BACKEND`")
	flags.StringVar(&d.opts.Image, "image", "", "with --contexts, the image of Skein to install (default: the installed one, else $"+imageVariable+")")
	flags.StringVar(&d.opts.BackendImage, "backend-image", backend, "an image of Gateway API's echo-basic; in the lab, "+demo.LabBackend)
	flags.StringVar(&d.opts.Hostname, "hostname", demo.DefaultHostname, "the name to publish")
	return cmd
}

func (d *demoCommand) run(cmd *cobra.Command) error {
	d.opts.Namespace = cmp.Or(d.cluster.namespace, demo.DefaultNamespace)
	if err := d.opts.Validate(); err != nil {
		return err
	}
	if !cmd.Flags().Changed("contexts") {
		for _, flag := range []string{"kubeconfig", "context", "image"} {
			if cmd.Flags().Changed(flag) {
				return fmt.Errorf("--%s is for your own clusters, and the lab has its own; add --contexts, or leave it out", flag)
			}
		}
		if !inLab() {
			return demoInLab(cmd)
		}
		d.contexts = labContexts
	}
	if len(d.contexts) != 2 || d.contexts[0] == "" || d.contexts[1] == "" || d.contexts[0] == d.contexts[1] {
		return errors.New("--contexts takes two different contexts, the gateway's and then the backend's, such as --contexts east,west")
	}

	ctx, cancel := d.cluster.withTimeout(cmd)
	defer cancel()
	var (
		clusters demo.Clusters
		err      error
	)
	if clusters.Front, err = d.cluster.connect(ctx, d.contexts[0]); err != nil {
		return err
	}
	if clusters.Back, err = d.cluster.connect(ctx, d.contexts[1]); err != nil {
		return err
	}
	if clusters.Hub, err = d.cluster.connect(ctx, cmp.Or(d.cluster.context, d.contexts[0])); err != nil {
		return err
	}
	result, err := demo.Run(ctx, clusters, d.opts, newProgress(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	next := nextSteps{
		skein: ownName(), lab: inLab(), kubeconfig: d.cluster.kubeconfig, namespace: d.opts.Namespace,
		hub: clusters.Hub.Context, front: clusters.Front.Context, back: clusters.Back.Context,
	}
	next.print(cmd.OutOrStdout(), result)
	return nil
}

// demoInLab does what a person would: `skein lab up`, and then this command again under `skein lab exec`.
func demoInLab(cmd *cobra.Command) error {
	if runtime.GOOS != "linux" {
		return errors.New("the demo's lab is made of Linux namespaces, so it cannot run here; " +
			"run it as root in a Debian or Ubuntu VM, or pass --contexts with two clusters of your own")
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	again := []string{"lab", "exec", "--", self, cmd.Name()}
	cmd.Flags().Visit(func(flag *pflag.Flag) { again = append(again, "--"+flag.Name+"="+flag.Value.String()) })

	for _, args := range [][]string{{"lab", "up"}, again} {
		root := newRootCommand()
		root.SetArgs(args)
		if err := root.ExecuteContext(cmd.Context()); err != nil {
			return err
		}
	}
	return nil
}
