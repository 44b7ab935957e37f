//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// bringUp takes a cluster from any state to one in which pods run and resolve names.
func (u *upRun) bringUp(ctx context.Context, c cluster) (*client, error) {
	if err := errors.Join(u.lab.Do(ctx, Heal, c.Name), u.lab.Do(ctx, Start, c.controlPlane())); err != nil {
		return nil, err
	}
	k, err := u.lab.connect(c)
	if err != nil {
		return nil, err
	}
	furnished := u.lab.path("machines", c.controlPlane(), "furnished")
	if _, err := os.Stat(furnished); err != nil {
		u.progress.Done("%s has an API server at %s", c.Name, c.apiURL())
		if err := u.furnish(ctx, c, k); err != nil {
			return nil, err
		}
		if err := os.WriteFile(furnished, nil, 0o644); err != nil {
			return nil, err
		}
	}
	if err := u.lab.Do(ctx, Start, c.Name); err != nil {
		return nil, err
	}
	if err := await(ctx, func(ctx context.Context) error { return k.checkReady(ctx, c) }); err != nil {
		return nil, fmt.Errorf("%w; the logs are in %s", err, u.lab.path("machines", c.Name+"-*", "var", "log"))
	}
	u.progress.Done("%s is ready: %s", c.Name, strings.Join(c.machines()[1:], ", "))
	return k, nil
}

// furnish gives a new cluster its nodes, CoreDNS, images and CRDs. It may be
// interrupted and run again.
func (u *upRun) furnish(ctx context.Context, c cluster, k *client) error {
	manifest, err := u.bp.facts(c, node{}).render("cluster.yaml")
	if err != nil {
		return err
	}
	// The API server can be ready a moment before it accepts every kind.
	if err := await(ctx, func(ctx context.Context) error { return k.create(ctx, manifest) }); err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return k.createCRDs(ctx, u.box.GatewayCRDs.Path()) })
	for _, n := range c.Nodes {
		g.Go(func() error {
			if err := u.lab.Do(ctx, Start, n.Name); err != nil {
				return err
			}
			return u.lab.preload(ctx, n)
		})
	}
	return g.Wait()
}

func (k *client) createCRDs(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var wanted []string
	for _, e := range entries {
		// The rest is a kustomization, and a policy that would stop a test from changing channel.
		if !strings.HasPrefix(e.Name(), "gateway.") || strings.Contains(e.Name(), "_vap_") {
			continue
		}
		manifest, err := os.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			return err
		}
		if err := k.create(ctx, manifest); err != nil {
			return err
		}
		_, plural, _ := strings.Cut(strings.TrimSuffix(e.Name(), ".yaml"), "_")
		wanted = append(wanted, plural)
	}
	// An install that came before they are served would leave the gateway module off.
	return await(ctx, func(context.Context) error {
		_, lists, err := k.Discovery().ServerGroupsAndResources()
		for _, list := range lists {
			if strings.HasPrefix(list.GroupVersion, "gateway.") {
				for _, resource := range list.APIResources {
					wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == resource.Name })
				}
			}
		}
		if len(wanted) > 0 {
			return errors.Join(fmt.Errorf("the API server does not serve %s yet", strings.Join(wanted, ", ")), err)
		}
		return nil
	})
}

// preload has a node's containerd pull the lab's images.
func (l *Lab) preload(ctx context.Context, n node) error {
	root, err := l.machineRoot(ctx, n.Name)
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient("unix://"+root+containerdSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, name := range preloaded {
		if _, err := cri.NewImageServiceClient(conn).PullImage(ctx, &cri.PullImageRequest{Image: &cri.ImageSpec{Image: name}}); err != nil {
			return fmt.Errorf("load %s on %s: %w", name, n.Name, err)
		}
	}
	return nil
}

func (k *client) checkReady(ctx context.Context, c cluster) error {
	for _, n := range c.Nodes {
		node, err := k.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			return fmt.Errorf("node %s is not ready", n.Name)
		}
	}
	if _, err := k.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	return k.checkDNS(ctx)
}

// checkDNS also asks the pods themselves, since their status stays as it was
// for a while after a reboot.
func (k *client) checkDNS(ctx context.Context) error {
	pods := k.CoreV1().Pods(metav1.NamespaceSystem)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns", FieldSelector: "status.phase!=Failed,status.phase!=Succeeded"})
	if err != nil {
		return err
	}
	current := slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	if len(current) == 0 {
		return errors.New("CoreDNS has no pod")
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, pod := range current {
		if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			return fmt.Errorf("pod kube-system/%s is not ready", pod.Name)
		}
		if _, err := pods.ProxyGet("http", pod.Name, "8181", "ready", nil).DoRaw(ctx); err != nil {
			return fmt.Errorf("pod kube-system/%s does not answer: %w", pod.Name, err)
		}
	}
	return nil
}
