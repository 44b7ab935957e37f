//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/remote"
)

// What the default lab provides.
const (
	projectNamespace = "skein-demo"
	zone             = "example.test"
	nameServer       = "198.18.0.53"
	bridge           = "lab0"
	tsigVariable     = "SKEIN_LAB_TSIG"
)

// patience is generous because only a failing story waits it out.
const patience = 90 * time.Second

func TestMain(m *testing.M) {
	// Outside the lab, a context named east could be somebody's real cluster.
	if os.Getenv(tsigVariable) == "" {
		fmt.Fprintln(os.Stderr, "these tests need the lab; run `make e2e`, or put `skein lab exec --` before `go test`")
		os.Exit(1)
	}
	ctrllog.SetLogger(logr.Discard())
	m.Run()
}

// Lab is one story's handle on the lab.
type Lab struct {
	t *testing.T
	// East is the hub too. North's container runtime has NRI off.
	East, West, North *Cluster
	diagnosed         bool
}

// Cluster is one of the lab's clusters.
type Cluster struct {
	*remote.Cluster
	lab *Lab
}

func useLab(t *testing.T) *Lab {
	t.Helper()
	lab := &Lab{t: t}
	connect := func(name string) *Cluster {
		c, err := remote.Connect(t.Context(), "", name)
		lab.Must(err)
		return &Cluster{Cluster: c, lab: lab}
	}
	lab.East, lab.West, lab.North = connect("east"), connect("west"), connect("north")
	lab.Cleanup(func(context.Context) error { return nil }) // so that every failure is diagnosed
	return lab
}

// Clusters returns all three.
func (l *Lab) Clusters() []*Cluster { return []*Cluster{l.East, l.West, l.North} }

// Must fails the story on an error.
func (l *Lab) Must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// Await polls until check returns nil.
func (l *Lab) Await(what string, check func() error) {
	l.t.Helper()
	start := time.Now()
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for err := check(); err != nil; err = check() {
		if time.Since(start) > patience {
			l.t.Fatalf("waited %v for %s; last saw: %v", patience, what, err)
		}
		<-tick.C
	}
	l.t.Logf("%4.1fs for %s", time.Since(start).Seconds(), what)
}

// Cleanup undoes something when the story ends. A failure is diagnosed first, while its evidence exists.
func (l *Lab) Cleanup(undo func(context.Context) error) {
	l.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if l.t.Failed() && !l.diagnosed {
			l.diagnosed = true
			l.diagnose(ctx)
		}
		if err := undo(ctx); err != nil {
			l.t.Errorf("clean up: %v", err)
		}
	})
}

func (l *Lab) diagnose(ctx context.Context) {
	for _, c := range l.Clusters() {
		for _, command := range [][]string{
			{"skein", "status"},
			{"kubectl", "get", "pods", "--all-namespaces", "-o", "wide"},
			{"kubectl", "logs", "-n", v1alpha1.SystemNamespace, "-l", "app.kubernetes.io/name=skein", "--prefix", "--tail", "10"},
		} {
			command = append(command, "--context", c.Context)
			out, _ := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
			l.t.Logf("$ %s\n%s", strings.Join(command, " "), out)
		}
	}
}

// MustRun runs a program on the lab's network, and returns its standard output.
func (l *Lab) MustRun(command ...string) string {
	l.t.Helper()
	out, err := run(l.t.Context(), "", command...)
	l.Must(err)
	return out
}

func run(ctx context.Context, stdin string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// unique returns a DNS label that no other story or run has.
func unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:6]) }

// MustCreate creates objects that go when their namespace does.
func (c *Cluster) MustCreate(objects ...client.Object) {
	c.lab.t.Helper()
	for _, obj := range objects {
		c.lab.Must(c.Create(c.lab.t.Context(), obj))
	}
}

// MustOwn creates an object, and deletes it when the story ends.
func (c *Cluster) MustOwn(obj client.Object) {
	c.lab.t.Helper()
	c.MustCreate(obj)
	c.lab.Cleanup(func(ctx context.Context) error { return client.IgnoreNotFound(c.Delete(ctx, obj)) })
}

// Reload reads obj again.
func (c *Cluster) Reload(obj client.Object) error {
	return c.Get(c.lab.t.Context(), client.ObjectKeyFromObject(obj), obj)
}

// Nodes returns the nodes, in order of name.
func (c *Cluster) Nodes() []corev1.Node {
	c.lab.t.Helper()
	var nodes corev1.NodeList
	c.lab.Must(c.List(c.lab.t.Context(), &nodes))
	return nodes.Items
}

// SystemPods returns the pods of some of Skein's components.
func (c *Cluster) SystemPods(components ...string) []corev1.Pod {
	c.lab.t.Helper()
	pods, err := c.Pods(c.lab.t.Context(), v1alpha1.SystemNamespace, &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app.kubernetes.io/component", Operator: metav1.LabelSelectorOpIn, Values: components}},
	})
	c.lab.Must(err)
	return pods
}

// Restart replaces the pods of some of Skein's components, in all clusters at once.
func (l *Lab) Restart(components ...string) {
	l.t.Helper()
	old := map[*Cluster][]types.UID{}
	for _, c := range l.Clusters() {
		for _, pod := range c.SystemPods(components...) {
			old[c] = append(old[c], pod.UID)
			l.Must(c.Delete(l.t.Context(), &pod))
		}
		if len(old[c]) < len(components) {
			l.t.Fatalf("%s has only %d pods of %v", c.Context, len(old[c]), components)
		}
	}
	for _, c := range l.Clusters() {
		l.Await(fmt.Sprintf("new pods of %v in %s", components, c.Context), func() error {
			pods := c.SystemPods(components...)
			for _, pod := range pods {
				if slices.Contains(old[c], pod.UID) {
					return fmt.Errorf("the old pod %s is still there", pod.Name)
				}
				if !remote.PodReady(&pod) {
					return fmt.Errorf("the new pod %s is not ready", pod.Name)
				}
			}
			if len(pods) < len(old[c]) {
				return fmt.Errorf("%d of %d pods exist", len(pods), len(old[c]))
			}
			return nil
		})
	}
}
