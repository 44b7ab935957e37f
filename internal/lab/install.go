//go:build linux

package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skein-project/skein/internal/image/cache"
)

// The lab installs Skein by running the commands that a user would, so that a
// lab that works proves them.

const self = "/proc/self/exe"

// A release is one build of Skein.
type release struct {
	image     string // with its digest
	installer string // the hash of this program, which holds the chart
}

// publish builds Skein's image, and pushes it to the lab's registry.
func (u *upRun) publish(ctx context.Context) (release, error) {
	u.progress.Begin("building Skein's image")
	archive := u.lab.path("skein.tar")
	if _, err := run(ctx, "image", "build", "--archive", archive); err != nil {
		return release{}, err
	}
	ref, err := runInside(ctx, "image", "push", "--archive", archive, Registry+"/skein:dev")
	if err != nil {
		return release{}, err
	}
	u.progress.Done("pushed Skein's image to the lab's registry")
	installer, err := cache.HashFile(self)
	return release{image: ref, installer: installer}, err
}

// install gives a cluster the release, a place in the project, and the lab's
// DNS and Azure. The hub closes hubReady when others can join it.
func (u *upRun) install(ctx context.Context, c cluster, k *client, r release, hubReady chan struct{}) error {
	hub := u.bp.Clusters[0].Name
	record, want := u.lab.path("machines", c.controlPlane(), "installed"), fmt.Sprintln(r.image, r.installer)
	if have, _ := os.ReadFile(record); string(have) != want || !k.hasSkein(ctx) {
		u.progress.Begin("installing Skein in %s", c.Name)
		args := []string{"install", "--context", c.Name, "--image", r.image, "--set", "solver.enabled=true", "--set", "modules.gateway.enabled=true",
			"--set", fmt.Sprint("modules.hub.enabled=", c.Name == hub)}
		if err := os.RemoveAll(record); err != nil { // a failed upgrade leaves neither release
			return err
		}
		if _, err := runInside(ctx, args...); err != nil {
			return err
		}
		if err := os.WriteFile(record, []byte(want), 0o644); err != nil {
			return err
		}
	}
	u.progress.Done("%s runs Skein", c.Name)
	if c.Name == hub {
		close(hubReady)
	}

	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return u.integrateDNS(ctx, c, k) })
	g.Go(func() error { return u.addAzureAccount(ctx, c, k) })
	g.Go(func() error {
		select {
		case <-hubReady:
		case <-ctx.Done():
			return ctx.Err()
		}
		if _, err := runInside(ctx, "join", c.Name, "--project", Project, "--hub-context", hub, "--context", c.Name); err != nil {
			return err
		}
		u.progress.Done("%s is in project %s", c.Name, Project)
		return nil
	})
	return g.Wait()
}

// hasSkein is false if Skein has been removed behind the lab's back.
func (k *client) hasSkein(ctx context.Context) bool {
	releases, err := k.CoreV1().Secrets("skein-system").List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,status=deployed", Limit: 1})
	return err == nil && len(releases.Items) > 0
}

func (u *upRun) integrateDNS(ctx context.Context, c cluster, k *client) error {
	manifest, err := u.bp.facts(c, node{}).render("integration.yaml")
	if err != nil {
		return err
	}
	if err := k.create(ctx, manifest); err != nil {
		return err
	}
	if err := await(ctx, k.checkIntegration); err != nil {
		return err
	}
	u.progress.Done("%s can write to %s", c.Name, Zone)
	return nil
}

func (k *client) checkIntegration(ctx context.Context) error {
	integrations := schema.GroupVersionResource{Group: "skein.dev", Version: "v1alpha1", Resource: "dnsintegrations"}
	obj, err := k.dynamic.Resource(integrations).Get(ctx, "lab", metav1.GetOptions{})
	if err != nil {
		return err
	}
	var integration struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &integration); err != nil {
		return err
	}
	switch ready := meta.FindStatusCondition(integration.Status.Conditions, "Ready"); {
	case ready == nil:
		return errors.New("DNSIntegration lab has no status; see the operator's log in skein-system")
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("DNSIntegration lab is not ready: %s", ready.Message)
	}
	return nil
}

// runInside is run, on the lab's network.
func runInside(ctx context.Context, args ...string) (string, error) {
	return run(ctx, slices.Concat([]string{"lab", "exec", "--", "skein"}, args)...)
}

// run runs skein and returns its result. Its progress is shown only if it fails.
func run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = "skein"
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that Helm leaves no release pending
	cmd.WaitDelay = 10 * time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		said := strings.ReplaceAll(strings.TrimSpace(stderr.String()), "\n", "\n  ")
		return "", fmt.Errorf("`%s` failed (%w):\n  %s", strings.Join(cmd.Args, " "), err, said)
	}
	return strings.TrimSpace(string(out)), nil
}
