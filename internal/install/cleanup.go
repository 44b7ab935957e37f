package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// cleanupComponent labels the DaemonSet of the chart's cleanup.yaml.
const cleanupComponent = "cleanup"

// cleanNodes runs `skeind cleanup` on the nodes. No agent or tunnel may be running.
// The SliceNodes go last: while any exists, there is work left for another run.
func cleanNodes(ctx context.Context, c *remote.Cluster, h *helm, image string, progress Progress) error {
	reports, err := sliceNodes(ctx, c)
	if err != nil || len(reports) == 0 {
		return err
	}
	daemonSet, err := h.cleanupDaemonSet(ctx, image)
	if err != nil {
		return err
	}
	if err := ensureNamespace(ctx, c); err != nil {
		return err
	}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(daemonSet), fieldOwner, client.ForceOwnership); err != nil {
		return fmt.Errorf("apply DaemonSet %s in %s: %w", daemonSet.GetName(), c.Context, err)
	}

	progress.Begin("Skein has stopped in %s; cleaning its nodes", c.Context)
	var cleaned []string
	err = remote.Await(ctx, "the nodes of "+c.Context+" to be cleaned", func() (err error) {
		cleaned, err = cleanedNodes(ctx, c)
		return err
	})
	if err != nil {
		return err
	}
	var missed []string
	for _, report := range reports {
		if !slices.Contains(cleaned, report.Name) {
			missed = append(missed, report.Name)
		}
	}
	if len(missed) > 0 {
		progress.Warn("these nodes are down or gone, and were not cleaned: %s; if one returns, restart it and delete /var/lib/skein there", strings.Join(missed, ", "))
	}
	if err := stopCleanup(ctx, c); err != nil {
		return err
	}
	return sweep(ctx, c, "the nodes' reports", all(v1alpha1.GroupVersion, "SliceNode"))
}

// cleanedNodes returns the nodes that are clean, and an error while one that is up is not.
func cleanedNodes(ctx context.Context, c *remote.Cluster) ([]string, error) {
	selector := &metav1.LabelSelector{MatchLabels: component(cleanupComponent)}
	pods, err := c.Pods(ctx, v1alpha1.SystemNamespace, selector)
	if err != nil {
		return nil, err
	}
	live, err := c.LiveNodes(ctx)
	if err != nil {
		return nil, err
	}
	var cleaned []string
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !remote.PodReady(&pod) })
	for _, pod := range pods {
		cleaned = append(cleaned, pod.Spec.NodeName)
	}
	if pending := slices.DeleteFunc(live, func(node string) bool { return slices.Contains(cleaned, node) }); len(pending) > 0 {
		why := "not clean yet: " + strings.Join(pending, ", ")
		if trouble := c.PodTrouble(ctx, v1alpha1.SystemNamespace, selector); trouble != "" {
			why += "; " + trouble
		}
		return nil, errors.New(why)
	}
	return cleaned, nil
}

// stopCleanup also precedes an install, whose agents' work an interrupted uninstall's pods would undo.
func stopCleanup(ctx context.Context, c *remote.Cluster) error {
	labels := component(cleanupComponent)
	if err := sweep(ctx, c, "the clean-up", all(appsv1.SchemeGroupVersion, "DaemonSet", inSystem, labels)); err != nil {
		return err
	}
	return awaitPodsGone(ctx, c, "the clean-up", inSystem, labels)
}
