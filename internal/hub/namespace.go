package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// claimNamespace makes a project's namespace, or adopts one that is labelled as
// the project's. One that is nobody's is used as it is, and never deleted.
func (h *hub) claimNamespace(ctx context.Context, project *v1alpha1.Project, name string) error {
	var existing corev1.Namespace
	err := h.Get(ctx, client.ObjectKey{Name: name}, &existing)
	if apierrors.IsNotFound(err) {
		err = h.live.Get(ctx, client.ObjectKey{Name: name}, &existing)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if holder := h.otherHolder(ctx, project.Name, name, existing.Labels); holder != "" {
		return &kube.Waiting{Reason: "NameTaken", Retry: 30 * time.Second, Message: fmt.Sprintf("namespace %s belongs to %s; give the project another name", name, holder)}
	}
	switch {
	case err != nil:
	case existing.Labels[v1alpha1.LabelProject] == "":
		return terminating(&existing)
	case !kube.Made(&existing):
		patch := client.MergeFromWithOptions(existing.DeepCopy(), client.MergeFromWithOptimisticLock{})
		existing.Labels[v1alpha1.LabelManagedBy] = v1alpha1.ManagedBy
		if err := h.Patch(ctx, &existing, patch); err != nil {
			return fmt.Errorf("adopt namespace %s: %w", name, err)
		}
		return kube.Waitf("Adopting", "namespace %s is labelled as the project's, and will be deleted with it", name)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: inherited(project.Labels), Annotations: inherited(project.Annotations)}}
	namespace.Labels[v1alpha1.LabelProject] = project.Name
	return h.applyNamespace(ctx, namespace)
}

// otherHolder says whose a namespace is, if a project may not have it.
func (h *hub) otherHolder(ctx context.Context, project, namespace string, labels map[string]string) string {
	switch owner := labels[v1alpha1.LabelProject]; {
	case namespace == v1alpha1.SystemNamespace, namespace == metav1.NamespaceDefault, strings.HasPrefix(namespace, "kube-"):
		return "the system"
	case labels[v1alpha1.LabelCluster] != "":
		return "a worker"
	case owner != "" && owner != project:
		return "project " + owner
	}
	for _, user := range h.projectOf(ctx, namespace) {
		if user.Name != project {
			return "project " + user.Name
		}
	}
	return ""
}

// uninherited are the domains of the keys by which tools mark an object as theirs.
// On the namespace, such a key would invite the tool to prune it.
var uninherited = []string{"kubernetes.io", "k8s.io", "skein.dev", "helm.sh", "argoproj.io", "fluxcd.io"}

// inherited returns those of a Project's labels or annotations that its namespace takes.
func inherited(all map[string]string) map[string]string {
	taken := map[string]string{}
	for key, value := range all {
		domain, _, _ := strings.Cut(key, "/")
		marks := slices.ContainsFunc(uninherited, func(suffix string) bool { return strings.HasSuffix("."+domain, "."+suffix) })
		if !marks || domain == "pod-security.kubernetes.io" {
			taken[key] = value
		}
	}
	return taken
}

func (h *hub) applyNamespace(ctx context.Context, namespace *corev1.Namespace) error {
	if err := kube.Apply(ctx, h, namespace); err != nil {
		return err
	}
	return terminating(namespace)
}

func terminating(namespace *corev1.Namespace) error {
	if namespace.DeletionTimestamp.IsZero() {
		return nil
	}
	return kube.Waitf("NamespaceTerminating", "namespace %s is being deleted; it will be made again once it is gone", namespace.Name)
}

// deleteMade deletes the unwanted objects of one kind among those that the hub made for a project.
func (h *hub) deleteMade(ctx context.Context, from client.Reader, list client.ObjectList, project string, unwanted func(client.Object) bool, opts ...client.ListOption) error {
	made := client.MatchingLabels{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy, v1alpha1.LabelProject: project}
	if err := from.List(ctx, list, append(opts, made)...); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		if obj := item.(client.Object); unwanted(obj) {
			return kube.Delete(ctx, h, obj)
		}
		return nil
	})
}
