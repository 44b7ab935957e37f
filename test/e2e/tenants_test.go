//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/test/harness"
)

func TestATenantMakesASliceAndNothingElse(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	writer, reader := harness.Unique("writer"), harness.Unique("reader")
	dismiss := lab.EditProject(fmt.Sprintf("serviceAccount: {readWrite: [%s], readOnly: [%s]}", writer, reader))
	kubectlOf := func(user string) func(...string) []string {
		file := lab.File(lab.MustRun("skein", "kubeconfig", user, "--project", harness.Project, "--context", "east"))
		return func(args ...string) []string { return append([]string{"kubectl", "--kubeconfig", file}, args...) }
	}
	asWriter, asReader := kubectlOf(writer), kubectlOf(reader)
	config := harness.SliceConfig(lab.NewNamespace("tenant", lab.West, lab.North), lab.West, lab.North)
	lab.Finally(func() { lab.East.Remove(config) })
	manifest := lab.File(fmt.Sprintf(`
apiVersion: skein.dev/v1alpha1
kind: SliceConfig
metadata: {name: %[1]s}
spec: {clusters: [west, north], namespaceIsolationProfile: {applicationNamespaces: [{namespace: %[1]s}]}}`, config.Name))

	lab.MustRefuse("forbidden", asReader("create", "-f", manifest)...)
	lab.MustRun(asWriter("create", "-f", manifest)...)
	lab.MustRun(asReader("wait", "--for=condition=Ready", "--timeout=90s", "-f", manifest)...)
	lab.North.StartTools(config.Name).AwaitAnswers(lab.West.ExportEcho(harness.Slice{Namespace: config.Name}, "web"))

	lab.MustRefuse("forbidden", asReader("get", "secret", lab.West.Member().Status.SecretName)...)
	lab.MustRefuse("forbidden", asWriter("get", "secrets", "-n", v1alpha1.SystemNamespace)...)
	lab.MustRefuse("forbidden", asWriter("get", "sliceconfigs", "--all-namespaces")...)
	lab.MustRefuse("forbidden", asWriter("create", "rolebinding", "more", "--clusterrole=admin", "--user=me", "--dry-run=server")...)

	dismiss()
	lab.Await("the dismissed user to be refused", func() error {
		if _, err := lab.Run(asWriter("get", "sliceconfigs")...); err == nil {
			return errors.New("it still lists slices")
		}
		return nil
	})
}

func TestAdmissionGuardsAProjectFromStartToEnd(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	hub := lab.East
	refused := func(what string, err error, naming string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "denied the request") || !strings.Contains(err.Error(), naming) {
			t.Errorf("%s gave %v, want the webhook's refusal, naming %s", what, err, naming)
		}
	}
	project := &v1alpha1.Project{ObjectMeta: harness.Named("", harness.Unique("guarded"))}
	hub.MustOwn(project)
	hub.AwaitReady(project)
	namespace := &corev1.Namespace{ObjectMeta: harness.Named("", project.Status.Namespace)}

	// A slice may come before its member.
	config := harness.SliceConfig("early", lab.West)
	config.Namespace = namespace.Name
	hub.MustOwn(config)
	hub.AwaitNotReady(config, "MemberMissing")
	member := &v1alpha1.Cluster{ObjectMeta: harness.Named(namespace.Name, "west")}
	hub.MustCreate(member)
	hub.AwaitNotReady(member, "NotJoined")

	stray := harness.SliceConfig("stray")
	stray.Namespace = metav1.NamespaceDefault
	refused("a slice outside any project", hub.Create(t.Context(), stray, client.DryRunAll), stray.Namespace)
	refused("deleting a slice's member", hub.Delete(t.Context(), member, client.DryRunAll), config.Name)
	refused("deleting a project with a slice", hub.Delete(t.Context(), project, client.DryRunAll), config.Name)

	hub.Remove(config)
	hub.Remove(project)
	hub.AwaitGone(project)
	hub.AwaitGone(namespace)
	hub.AwaitGone(&corev1.Namespace{ObjectMeta: harness.Named("", member.Status.Namespace)})
}

func TestAProjectsDirectoryAppliesAtOnce(t *testing.T) {
	t.Parallel()
	lab := harness.UseLab(t)
	project := &v1alpha1.Project{ObjectMeta: harness.Named("", "retail")}
	slice := &v1alpha1.SliceConfig{ObjectMeta: harness.Named("skein-retail", "apps")}
	lab.Finally(func() {
		lab.East.Remove(slice)
		lab.East.Remove(project)
		lab.East.AwaitGone(&corev1.Namespace{ObjectMeta: harness.Named("", slice.Namespace)})
	})

	lab.MustRun("kubectl", "--context", "east", "apply", "-f", "../../examples/project")

	lab.East.AwaitReady(project)
	lab.East.AwaitNotReady(&v1alpha1.Cluster{ObjectMeta: harness.Named(slice.Namespace, "paris")}, "NotJoined")
	lab.East.AwaitNotReady(slice, "MemberPending")
}
