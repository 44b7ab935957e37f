package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/demo"
)

// labContexts are the lab's front and back clusters.
var labContexts = []string{"east", "west"}

// inLab reports whether `skein lab exec` started this process.
func inLab() bool { return os.Getenv("SKEIN_LAB_TSIG") != "" }

type demoCommand struct {
	cluster  clusterFlags
	contexts []string
	failover bool
	opts     demo.Options
}

func newDemoCommand() *cobra.Command {
	d := &demoCommand{opts: demo.Options{DefaultImage: os.Getenv(imageVariable)}}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Publish a service from one cluster through another, step by step",
		Long: `Start the lab, apply examples/shop, and make a request that goes through a DNS
record, a gateway in east and a slice, to a pod in west. The lab is left running.

With --failover, both east and west serve the shop under one name. A client keeps
asking for it while east is switched off and on. A plain demo undoes that.

With --contexts it uses two of your own clusters and no lab. It installs Skein
and joins them where that is needed.`,
		Example: `  skein demo
  skein demo --failover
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
	flags.BoolVar(&d.failover, "failover", false, "serve the shop from two of the lab's clusters, and switch one off")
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
	if d.failover && cmd.Flags().Changed("contexts") {
		return errors.New("--failover switches a cluster off, so it runs only in the lab; leave out --contexts")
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
	if d.failover {
		return d.runFailover(ctx, cmd, clusters)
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
	if inLab() {
		fmt.Fprintf(cmd.OutOrStdout(), "\nOr go on, and see the shop's name outlive a cluster:\n\n  %s\n", d.failoverLine(next.skein))
	}
	return nil
}

// failoverLine returns the command that runs the failover demo on the same shop.
func (d *demoCommand) failoverLine(skein string) string {
	line := skein + " demo --failover"
	if d.opts.Namespace != demo.DefaultNamespace {
		line += " -n " + d.opts.Namespace
	}
	if d.opts.Hostname != demo.DefaultHostname {
		line += " --hostname " + d.opts.Hostname
	}
	return line
}

func (d *demoCommand) runFailover(ctx context.Context, cmd *cobra.Command, clusters demo.Clusters) error {
	front := clusters.Front.Context
	lab := func(action string) func(context.Context) error {
		return func(ctx context.Context) error {
			root := newRootCommand()
			root.SetArgs([]string{"lab", action, front})
			root.SetErr(io.Discard) // the demo reports the step
			return root.ExecuteContext(ctx)
		}
	}
	outage, err := demo.Failover(ctx, clusters, d.opts, demo.Power{Off: lab("stop"), On: lab("start")}, newProgress(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	w := cmd.OutOrStdout()
	fmt.Fprintf(w, "\n%s outlived %s, which is also the hub.\n\n", d.opts.Hostname, front)
	fmt.Fprintf(w, "  address withdrawn  %.0f s after the power was cut\n", outage.Withdrawn.Seconds())
	fmt.Fprintf(w, "  address back       %.0f s after it was switched on\n", outage.Returned.Seconds())
	fmt.Fprintf(w, "  requests           %d, of which the slowest answer took %.1f s\n", outage.Requests, outage.Slowest.Seconds())
	fmt.Fprintf(w, "  failed             %d, with an error or no answer in %v\n", outage.Failed, demo.VisitTimeout)
	if outage.FirstFailure != nil {
		fmt.Fprintf(w, "                     the first: %v\n", outage.FirstFailure)
	}
	fmt.Fprintf(w, "  rerouted           %d, which a client that tries only one address would have lost too\n", outage.Rerouted)
	fmt.Fprintf(w, "\nBoth clusters still serve the shop. Try next:\n\n  # Take %s out of the name on purpose.\n", front)
	fmt.Fprintf(w, "  %s lab exec -- kubectl --context %s -n %s annotate --overwrite gateway shop %s=true\n", ownName(), front, d.opts.Namespace, v1alpha1.AnnotationDrain)
	fmt.Fprintf(w, "  %s lab exec -- dig +short %s\n", ownName(), d.opts.Hostname)
	fmt.Fprintf(w, "\n  # The lab is still running. This removes it.\n  %s lab down\n", ownName())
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
