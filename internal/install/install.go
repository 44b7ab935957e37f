// Package install puts Skein on a cluster (install.go), and joins a cluster to
// a hub's project (join.go).
//
// Both check what they can before the first write, and both can be run again:
// after a success that changes nothing, and after an interruption it finishes
// the job. Every manifest comes from the embedded chart, so `helm` sees an
// ordinary release.
package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// The operator's modules, as the chart names them.
const (
	Hub     = "hub"
	Worker  = "worker"
	Gateway = "gateway"
	DNS     = "dns"
)

// fieldOwner differs from the operator's, so that neither's apply drops the other's fields.
const fieldOwner = client.FieldOwner("skein-install")

// Progress is told of each step.
type Progress interface {
	Begin(format string, args ...any)
	Done(format string, args ...any)
	Warn(format string, args ...any)
}

// Options are the changes to an installation. What they leave out stays as it is.
type Options struct {
	// Image holds skeind.
	Image string
	// DefaultImage is used when neither these options nor the cluster name an image.
	DefaultImage string
	// Set holds chart values as Helm's --set takes them. The value null restores a default.
	Set []string
}

// Validate says what is wrong with the options, as far as that can be told without a cluster.
func (o Options) Validate() error {
	_, err := parseChanges(o)
	return err
}

// Install installs or upgrades Skein, and waits until it runs.
func Install(ctx context.Context, c *remote.Cluster, opts Options, progress Progress) error {
	changes, err := parseChanges(opts)
	if err != nil {
		return err
	}
	helm, err := newHelm(c)
	if err != nil {
		return err
	}
	last, err := helm.settled(ctx, progress)
	if err != nil {
		return err
	}
	missing, err := missingGatewayAPI(c)
	if err != nil {
		return err
	}
	next, err := plan(helm.chart, snapshot{
		earlier:      settingsOf(last),
		changes:      changes,
		defaultImage: opts.DefaultImage,
		gatewayAPI:   len(missing) == 0,
	})
	if errors.Is(err, errNoGatewayAPI) {
		return fmt.Errorf("%w, or pass --set modules.gateway.enabled=false", noGatewayAPI(c, missing))
	}
	if err != nil {
		return err
	}

	if next.gatewayWaits {
		progress.Warn("%s lacks the Gateway API CRDs, so the gateway module is off; to turn it on, %s, and install again", c.Context, gatewayAPIFix(c))
	}
	if slices.Contains(next.modules, Worker) {
		if err := ensureMCS(ctx, c); err != nil {
			return err
		}
	}
	if err := ensureNamespace(ctx, c); err != nil {
		return err
	}
	if err := helm.apply(ctx, last, next.settings); err != nil {
		return err
	}
	progress.Begin("%s has Skein's manifests; waiting for its pods", c.Context)
	if err := remote.Await(ctx, "Skein's pods in "+c.Context, func() error { return rolledOut(ctx, c) }); err != nil {
		return err
	}
	progress.Done("%s runs Skein, with modules %s", c.Context, strings.Join(next.modules, ", "))
	return nil
}

// ensureNamespace makes Skein's namespace, and lets the node agent's privileged pods into it.
func ensureNamespace(ctx context.Context, c *remote.Cluster) error {
	namespace := corev1ac.Namespace(v1alpha1.SystemNamespace).WithLabels(map[string]string{
		"pod-security.kubernetes.io/enforce": "privileged",
		"pod-security.kubernetes.io/audit":   "privileged",
		"pod-security.kubernetes.io/warn":    "privileged",
	})
	if err := c.Apply(ctx, namespace, fieldOwner, client.ForceOwnership); err != nil {
		return fmt.Errorf("apply namespace %s: %w", v1alpha1.SystemNamespace, err)
	}
	return nil
}
