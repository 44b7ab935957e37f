//go:build e2e || stories || bench

package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
)

// EditProject changes some fields of the project's spec, in YAML, until undo is called or the story ends.
func (l *Lab) EditProject(fields string) (undo func()) {
	l.t.Helper()
	project := &v1alpha1.Project{ObjectMeta: Named("", Project)}
	l.Must(l.East.Reload(project))
	before := project.DeepCopy()
	l.East.Edit(project, "spec: {"+fields+"}")
	edited := project.DeepCopy()
	undo = func() {
		reverted := edited.DeepCopy()
		reverted.Spec = before.Spec
		l.Must(l.East.Patch(l.ctx, reverted, client.MergeFrom(edited)))
	}
	l.Finally(undo)
	l.East.AwaitReady(project)
	return undo
}

// HubVersions lists the hub's objects, each with its resourceVersion.
func (l *Lab) HubVersions() []string {
	l.t.Helper()
	const kinds = "projects,clusters,sliceconfigs,sliceqosconfigs,workerslicegwrecyclers,workerorders,workersliceconfigs,workerslicegateways,workerserviceimports,workerreports,serviceexportconfigs"
	out := l.MustRun("kubectl", "--context", l.East.Context, "get", kinds, "--all-namespaces", "-o",
		`jsonpath={range .items[*]}{.metadata.namespace}/{.kind}/{.metadata.name}@{.metadata.resourceVersion} {end}`)
	// Those in skein-system are east's as a worker.
	return slices.DeleteFunc(strings.Fields(out), func(object string) bool { return strings.HasPrefix(object, v1alpha1.SystemNamespace+"/") })
}

// BackUpHub copies the hub's etcd, and returns what puts the copy back.
func (l *Lab) BackUpHub() (restore func()) {
	l.t.Helper()
	machine := l.East.Context + "-cp"
	data := filepath.Join(filepath.Dir(os.Getenv(tsigVariable)), "machines", machine, "var/lib/etcd")
	backup := filepath.Join(l.t.TempDir(), "etcd")
	l.Stop(machine)
	l.MustRun("cp", "-a", data, backup)
	l.Start(machine)
	l.AwaitHealthy()
	return func() {
		l.t.Helper()
		l.Stop(l.East.Context) // the nodes too: no cache may be newer than etcd
		l.Must(os.RemoveAll(data))
		l.MustRun("cp", "-a", backup, data)
		l.Start(l.East.Context)
	}
}

// EmptyHub removes the project and all that the hub made for it, with no word
// to any worker, as if the hub were new. It returns the Project, its QoS profiles and its slices.
func (l *Lab) EmptyHub() (manifests []client.Object) {
	l.t.Helper()
	hub := l.East
	var (
		project  = &v1alpha1.Project{ObjectMeta: Named("", Project)}
		configs  v1alpha1.SliceConfigList
		profiles v1alpha1.SliceQoSConfigList
		webhooks admissionv1.ValidatingWebhookConfigurationList
	)
	l.Must(errors.Join(hub.Reload(project), hub.List(l.ctx, &configs, client.InNamespace(ProjectNamespace)), hub.List(l.ctx, &webhooks)))
	l.Must(hub.List(l.ctx, &profiles, client.InNamespace(ProjectNamespace)))
	manifests = append(manifests, project)
	for _, profile := range profiles.Items {
		if profile.Name != v1alpha1.DefaultQoSName { // the hub makes that one again
			manifests = append(manifests, &profile)
		}
	}
	for _, config := range configs.Items {
		manifests = append(manifests, &config)
	}
	objects, namespaces := slices.Clone(manifests), []string{ProjectNamespace}
	for _, c := range l.Clusters() {
		member := c.Member()
		objects, namespaces = append(objects, member), append(namespaces, member.Status.Namespace)
	}

	deployment := operator()
	l.Must(hub.Reload(deployment))
	defer hub.Edit(deployment, fmt.Sprintf("spec: {replicas: %d}", *deployment.Spec.Replicas))
	hub.Edit(deployment, "spec: {replicas: 0}")
	for _, pod := range hub.SystemPods("operator") {
		hub.AwaitGone(&pod)
	}
	for _, config := range webhooks.Items { // the lab has none but Skein's
		hub.Remove(&config)
		defer hub.Reapply(&config)
	}
	for _, obj := range objects {
		hub.Remove(obj)
		l.Await("the finalizers of "+obj.GetName()+" to go", func() error {
			return client.IgnoreNotFound(hub.Patch(l.ctx, obj.DeepCopyObject().(client.Object), noFinalizers))
		})
	}
	for _, name := range namespaces {
		hub.Remove(&corev1.Namespace{ObjectMeta: Named("", name)})
	}
	for _, name := range namespaces {
		hub.AwaitGone(&corev1.Namespace{ObjectMeta: Named("", name)})
	}
	return manifests
}

var noFinalizers = client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
