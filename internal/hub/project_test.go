package hub

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/testenv"
)

func (r *rig) testProjects(t *testing.T) {
	project := r.newProject(t, "shop")

	t.Run("users follow the spec", func(t *testing.T) {
		r.MustEdit(t, project, func() { project.Spec.ServiceAccount = v1alpha1.ProjectUsers{ReadOnly: []string{"deployer"}} })
		r.AwaitObject(t, project, func() bool {
			return cmp.Equal(project.Status.Accounts, map[string]string{"deployer": "skein-ro-deployer"})
		})
		r.AwaitGone(t, &corev1.ServiceAccount{ObjectMeta: named("skein-shop", "skein-ro-viewer")})
		r.AwaitGone(t, &corev1.ServiceAccount{ObjectMeta: named("skein-shop", "skein-rw-deployer")})
		writers := &rbacv1.RoleBinding{ObjectMeta: named("skein-shop", "skein-read-write")}
		r.AwaitObject(t, writers, func() bool { return len(writers.Subjects) == 0 })
		r.awaitEventOn(t, project, "UserRemoved")
	})

	t.Run("a subject added to a binding that should have none is taken out", func(t *testing.T) {
		writers := &rbacv1.RoleBinding{ObjectMeta: named("skein-shop", "skein-read-write")}
		r.MustEdit(t, writers, func() { writers.Subjects = accounts("default", "stranger") })
		r.AwaitObject(t, writers, func() bool { return len(writers.Subjects) == 0 })
	})

	t.Run("the namespace inherits labels, but not tools' marks", func(t *testing.T) {
		namespace := &corev1.Namespace{ObjectMeta: named("", "skein-shop")}
		r.MustEdit(t, project, func() {
			project.Labels = map[string]string{"team": "red", "app.kubernetes.io/instance": "x", v1alpha1.LabelCluster: "x"}
			project.Annotations = map[string]string{"example.com/owner": "ann", "argocd.argoproj.io/tracking-id": "x"}
		})
		r.AwaitObject(t, namespace, func() bool {
			return namespace.Labels["team"] == "red" && namespace.Annotations["example.com/owner"] == "ann"
		})
		if marks := namespace.Labels["app.kubernetes.io/instance"] + namespace.Labels[v1alpha1.LabelCluster] + namespace.Annotations["argocd.argoproj.io/tracking-id"]; marks != "" {
			t.Errorf("the namespace took too much: %+v", namespace.ObjectMeta)
		}
		r.MustEdit(t, project, func() { project.Labels = nil })
		r.AwaitObject(t, namespace, func() bool { return namespace.Labels["team"] == "" })
	})

	t.Run("deleting a project lets its workers leave, and removes all that it made", func(t *testing.T) {
		east := r.join(t, project, "east")
		testenv.Must(t, r.Delete(t.Context(), project))
		r.AwaitReason(t, east.cluster, "Leaving")
		testenv.Must(t, east.Delete(t.Context(), east.report))
		r.AwaitGone(t, project)
		r.awaitTerminating(t, "skein-shop")
		r.awaitTerminating(t, east.namespace)
		r.AwaitGone(t, &rbacv1.ClusterRole{ObjectMeta: named("", "skein-project-shop")})
		r.AwaitGone(t, &rbacv1.ClusterRoleBinding{ObjectMeta: named("", "skein-project-shop")})
	})

	t.Run("a labelled namespace is adopted, with what came before the project", func(t *testing.T) {
		namespace := &corev1.Namespace{ObjectMeta: named("", "skein-late")}
		namespace.Labels = map[string]string{v1alpha1.LabelProject: "late"}
		early := &v1alpha1.Cluster{ObjectMeta: named(namespace.Name, "early")}
		r.MustCreate(t, namespace, early)
		r.AwaitReason(t, early, "NoProject")
		late := r.newProject(t, "late")
		r.AwaitReason(t, early, "NotJoined")
		testenv.Must(t, r.Delete(t.Context(), late))
		r.awaitTerminating(t, namespace.Name)
	})

	t.Run("an unlabelled namespace is used, and left as it was", func(t *testing.T) {
		namespace, foreign := &corev1.Namespace{ObjectMeta: named("", "skein-guest")}, &corev1.ServiceAccount{ObjectMeta: named("skein-guest", "other")}
		r.MustCreate(t, namespace, foreign)
		guest := r.newProject(t, "guest")
		testenv.Must(t, r.Delete(t.Context(), guest))
		r.AwaitGone(t, guest)
		r.AwaitGone(t, &corev1.ServiceAccount{ObjectMeta: named("skein-guest", "skein-rw-deployer")})
		r.AwaitGone(t, &rbacv1.Role{ObjectMeta: named("skein-guest", "skein-read-write")})
		testenv.Must(t, r.Get(t.Context(), client.ObjectKeyFromObject(foreign), foreign))
		testenv.Must(t, r.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace))
		if kube.Made(namespace) || !namespace.DeletionTimestamp.IsZero() {
			t.Errorf("the namespace was touched: %+v", namespace.ObjectMeta)
		}
	})

	t.Run("a worker's namespace, or another project's, is never taken", func(t *testing.T) {
		w := r.join(t, r.newProject(t, "a"), "b")
		foreign := &corev1.Namespace{ObjectMeta: named("", "skein-theirs")}
		foreign.Labels = map[string]string{v1alpha1.LabelProject: "a"}
		r.MustCreate(t, foreign)
		for _, name := range []string{"theirs", w.namespace[len(DefaultPrefix):]} {
			intruder := &v1alpha1.Project{ObjectMeta: named("", name)}
			r.MustCreate(t, intruder)
			r.AwaitReason(t, intruder, "NameTaken")
			testenv.Must(t, r.Delete(t.Context(), intruder))
			r.AwaitGone(t, intruder)
			namespace := &corev1.Namespace{ObjectMeta: named("", DefaultPrefix+name)}
			r.AwaitObject(t, namespace, func() bool { return namespace.DeletionTimestamp.IsZero() })
		}
	})
}
