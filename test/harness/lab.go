//go:build e2e || stories || bench

package harness

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// What the default lab provides.
const (
	Project          = "demo"
	ProjectNamespace = "skein-demo"
	Zone             = "example.test"
	nameServer       = "198.18.0.53"
	bridge           = "lab0"
	tsigVariable     = "SKEIN_LAB_TSIG"
)

// patience is generous because only a failing story waits it out.
const patience = 90 * time.Second

// Main is the TestMain of a package of stories.
func Main(m *testing.M) {
	// Outside the lab, a context named east could be somebody's real cluster.
	if os.Getenv(tsigVariable) == "" {
		fmt.Fprintln(os.Stderr, "these tests need the lab; run `make e2e` or `make stories`, or put `skein lab exec --` before `go test`")
		os.Exit(1)
	}
	ctrllog.SetLogger(logr.Discard())
	m.Run()
}

// Lab is one story's handle on the lab.
type Lab struct {
	t *testing.T
	// ctx outlasts the story, so that its words also serve to clean up.
	ctx context.Context
	// East is the hub too. North's container runtime has NRI off.
	East, West, North *Cluster
	diagnosed         bool
}

// Cluster is one of the lab's clusters.
type Cluster struct {
	*remote.Cluster
	lab *Lab
}

// UseLab begins a story.
func UseLab(t *testing.T) *Lab {
	t.Helper()
	lab := &Lab{t: t, ctx: context.WithoutCancel(t.Context())}
	connect := func(name string) *Cluster {
		c, err := remote.Connect(t.Context(), "", name)
		lab.Must(err)
		return &Cluster{Cluster: c, lab: lab}
	}
	lab.East, lab.West, lab.North = connect("east"), connect("west"), connect("north")
	lab.Finally(func() {}) // so that every failure is diagnosed
	return lab
}

// Clusters returns all three.
func (l *Lab) Clusters() []*Cluster { return []*Cluster{l.East, l.West, l.North} }

// Peers returns the other two.
func (c *Cluster) Peers() []*Cluster {
	return slices.DeleteFunc(c.lab.Clusters(), func(other *Cluster) bool { return other == c })
}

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

// Throughout polls for a while, and fails the story as soon as check does.
func (l *Lab) Throughout(period time.Duration, check func() error) {
	l.t.Helper()
	for end, tick := time.Now().Add(period), time.Tick(250*time.Millisecond); time.Now().Before(end); <-tick {
		l.Must(check())
	}
}

// Within fails the story if some steps take longer than a limit.
func (l *Lab) Within(limit time.Duration, steps func()) {
	l.t.Helper()
	start := time.Now()
	steps()
	if took := time.Since(start); took > limit {
		l.t.Errorf("that took %v, want at most %v", took.Round(time.Second), limit)
	}
}

// Finally undoes something when the story ends. A failure is diagnosed first, while its evidence exists.
func (l *Lab) Finally(undo func()) {
	l.t.Cleanup(func() {
		if l.t.Failed() && !l.diagnosed {
			l.diagnosed = true
			l.diagnose()
		}
		undo()
	})
}

// Cleanup is Finally for a single call.
func (l *Lab) Cleanup(undo func(context.Context) error) {
	l.Finally(func() {
		ctx, cancel := context.WithTimeout(l.ctx, patience)
		defer cancel()
		if err := undo(ctx); err != nil {
			l.t.Errorf("clean up: %v", err)
		}
	})
}

func (l *Lab) diagnose() {
	for _, c := range l.Clusters() {
		ctx, cancel := context.WithTimeout(l.ctx, 10*time.Second) // the cluster may be off
		for _, command := range [][]string{
			{"skein", "status"},
			{"kubectl", "get", "workerslicegateways", "-n", v1alpha1.SystemNamespace},
			{"kubectl", "get", "pods", "--all-namespaces", "-o", "wide", "--field-selector", "status.phase!=Succeeded"},
			{"kubectl", "logs", "-n", v1alpha1.SystemNamespace, "-l", "app.kubernetes.io/name=skein", "--prefix", "--tail", "10", "--ignore-errors"},
		} {
			command = append(command, "--context", c.Context)
			out, _ := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
			l.t.Logf("$ %s\n%s", strings.Join(command, " "), out)
		}
		cancel()
	}
}

// MustRun runs a program on the lab's network, and returns its standard output.
func (l *Lab) MustRun(command ...string) string {
	l.t.Helper()
	out, err := run(l.ctx, "", command...)
	l.Must(err)
	return out
}

// Run is MustRun for a program that may fail. The error has its standard error.
func (l *Lab) Run(command ...string) (string, error) { return run(l.ctx, "", command...) }

// MustRefuse runs a program, which must fail and say something.
func (l *Lab) MustRefuse(says string, command ...string) {
	l.t.Helper()
	_, err := l.Run(command...)
	if _, said, _ := strings.Cut(fmt.Sprint(err), "\n"); !strings.Contains(said, says) {
		l.t.Errorf("%q gave %v, want a refusal that says %q", command, err, says)
	}
}

// File writes a file that lasts as long as the story, and returns its path.
func (l *Lab) File(content string) string {
	l.t.Helper()
	path := filepath.Join(l.t.TempDir(), "file")
	l.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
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

// Unique returns a DNS label that no other story or run has.
func Unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:6]) }

// MustCreate creates objects that go when their namespace does.
func (c *Cluster) MustCreate(objects ...client.Object) {
	c.lab.t.Helper()
	for _, obj := range objects {
		c.lab.Must(c.Create(c.lab.ctx, obj))
	}
}

// MustOwn creates an object, and deletes it when the story ends.
func (c *Cluster) MustOwn(obj client.Object) {
	c.lab.t.Helper()
	c.MustCreate(obj)
	c.lab.Finally(func() { c.Remove(obj) })
}

// ApplyUntilEnd applies the manifests in a file or directory, and deletes them when the story ends.
func (c *Cluster) ApplyUntilEnd(path string) {
	c.lab.t.Helper()
	c.lab.MustRun("kubectl", "--context", c.Context, "apply", "--server-side", "-f", path)
	c.lab.Finally(func() { c.lab.MustRun("kubectl", "--context", c.Context, "delete", "--ignore-not-found", "-f", path) })
}

// Remove deletes an object if it exists. It tries again, because admission is away while the hub restarts.
func (c *Cluster) Remove(obj client.Object) {
	c.lab.t.Helper()
	c.lab.Await("the deletion of "+obj.GetName(), func() error { return client.IgnoreNotFound(c.Delete(c.lab.ctx, obj)) })
}

// Edit applies a merge patch, written in YAML.
func (c *Cluster) Edit(obj client.Object, patch string) {
	c.lab.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	c.lab.Must(err)
	c.lab.Must(c.Patch(c.lab.ctx, obj, client.RawPatch(types.MergePatchType, data)))
}

// AwaitObject waits until obj exists and check, which sees it reloaded, passes.
func (c *Cluster) AwaitObject(obj client.Object, what string, check func() bool) {
	c.lab.t.Helper()
	c.lab.Await(fmt.Sprintf("%s in %s %s", obj.GetName(), c.Context, what), func() error {
		if err := c.Reload(obj); err != nil || check() {
			return err
		}
		obj.SetManagedFields(nil)
		text, _ := yaml.Marshal(obj)
		return fmt.Errorf("\n%s", text)
	})
}

// AwaitReady waits until one of Skein's objects is ready.
func (c *Cluster) AwaitReady(obj kube.Conditioned) {
	c.lab.t.Helper()
	c.lab.Await(obj.GetName()+" to be ready in "+c.Context, func() error { return c.Ready(c.lab.ctx, obj) })
}

// AwaitNotReady waits until one of Skein's objects is not ready: for a reason, unless that is empty.
func (c *Cluster) AwaitNotReady(obj kube.Conditioned, reason string) {
	c.lab.t.Helper()
	c.AwaitObject(obj, "not to be ready "+reason, func() bool {
		ready := meta.FindStatusCondition(*obj.Conditions(), v1alpha1.ConditionReady)
		return ready != nil && ready.Status == metav1.ConditionFalse && (reason == "" || ready.Reason == reason)
	})
}

// AwaitGone waits until obj does not exist.
func (c *Cluster) AwaitGone(obj client.Object) {
	c.lab.t.Helper()
	c.lab.Await(fmt.Sprintf("%T %s to go from %s", obj, obj.GetName(), c.Context), func() error {
		err := c.Reload(obj)
		if err == nil {
			return fmt.Errorf("it exists, with the finalizers %q", obj.GetFinalizers())
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}

// Named is the metadata of an object to look up.
func Named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// Reload reads obj again.
func (c *Cluster) Reload(obj client.Object) error {
	return c.Get(c.lab.ctx, client.ObjectKeyFromObject(obj), obj)
}

// Nodes returns the nodes, in order of name.
func (c *Cluster) Nodes() []corev1.Node {
	c.lab.t.Helper()
	var nodes corev1.NodeList
	c.lab.Must(c.List(c.lab.ctx, &nodes))
	return nodes.Items
}

// SystemPods returns the pods of some of Skein's components.
func (c *Cluster) SystemPods(components ...string) []corev1.Pod {
	c.lab.t.Helper()
	pods, err := c.Pods(c.lab.ctx, v1alpha1.SystemNamespace, &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app.kubernetes.io/component", Operator: metav1.LabelSelectorOpIn, Values: components}},
	})
	c.lab.Must(err)
	return pods
}

// Restart replaces the pods of some of Skein's components, in all clusters at once.
func (l *Lab) Restart(components ...string) {
	l.t.Helper()
	l.restart(l.Clusters(), components)
}

// Restart replaces the pods of some of Skein's components.
func (c *Cluster) Restart(components ...string) {
	c.lab.t.Helper()
	c.lab.restart([]*Cluster{c}, components)
}

func (l *Lab) restart(clusters []*Cluster, components []string) {
	l.t.Helper()
	old := map[*Cluster][]types.UID{}
	for _, c := range clusters {
		for _, pod := range c.SystemPods(components...) {
			old[c] = append(old[c], pod.UID)
			l.Must(c.Delete(l.ctx, &pod))
		}
		if len(old[c]) < len(components) {
			l.t.Fatalf("%s has only %d pods of %v", c.Context, len(old[c]), components)
		}
	}
	for _, c := range clusters {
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
