package hub

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/hub/plan"
	"github.com/skein-project/skein/internal/kube"
)

// onlookerRole names the role and binding, in each worker's namespace, of the project's users.
const onlookerRole = "project-users"

func skeinRule(verbs []string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{v1alpha1.GroupVersion.Group}, Resources: resources, Verbs: verbs}
}

func onlookerRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{skeinRule([]string{"get", "list", "watch"},
		"workerorders", "workersliceconfigs", "workerslicegateways", "workerserviceimports", "workerreports", "serviceexportconfigs")}
}

// userKinds are what a project's users work with. With discovery off, the hub has no rights on its kinds to pass on.
func (h *hub) userKinds() []string {
	if h.opts.Discovery {
		return []string{"clusters", "sliceconfigs", "sliceqosconfigs", "searchdomains", "jointokens"}
	}
	return []string{"clusters", "sliceconfigs", "sliceqosconfigs"}
}

func (h *hub) readerRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		skeinRule([]string{"get", "list", "watch"}, append(h.userKinds(), "workerslicegwrecyclers")...),
		{APIGroups: []string{corev1.GroupName}, Resources: []string{"events"}, Verbs: []string{"get", "list", "watch"}},
	}
}

// writerRules name each credential, because the namespace may hold other Secrets.
func (h *hub) writerRules(project plan.Project) []rbacv1.PolicyRule {
	rules := append(h.readerRules(), skeinRule([]string{"create", "update", "patch", "delete"}, h.userKinds()...))
	var credentials []string
	for _, c := range project.Clusters {
		if c.Status.SecretName != "" {
			credentials = append(credentials, c.Status.SecretName)
		}
	}
	if len(credentials) == 0 { // a rule with no names covers every Secret
		return rules
	}
	slices.Sort(credentials)
	return append(rules, rbacv1.PolicyRule{APIGroups: []string{corev1.GroupName}, Resources: []string{"secrets"}, ResourceNames: credentials, Verbs: []string{"get"}})
}

// wantedAccounts maps each of a project's users to the name of its account. The name
// shows the user's rights, so a token issued under other rights stops working.
func wantedAccounts(prefix string, users v1alpha1.ProjectUsers) map[string]string {
	wanted := map[string]string{}
	for _, user := range users.ReadOnly {
		wanted[user] = prefix + "ro-" + user
	}
	for _, user := range users.ReadWrite {
		wanted[user] = prefix + "rw-" + user
	}
	return wanted
}

// syncUsers gives each user an account and its rights. A user that cannot have them holds up no other.
func (h *hub) syncUsers(ctx context.Context, project plan.Project) error {
	namespace, prefix := project.Status.Namespace, project.Status.RBACPrefix
	named := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{v1alpha1.LabelProject: project.Name}}
	}
	wanted := wantedAccounts(prefix, project.Spec.ServiceAccount)
	names := slices.Collect(maps.Values(wanted))
	unwanted := func(obj client.Object) bool { return !slices.Contains(names, obj.GetName()) }
	errs := []error{h.deleteMade(ctx, h, &corev1.ServiceAccountList{}, project.Name, unwanted, client.InNamespace(namespace))}

	project.Status.Accounts = map[string]string{}
	var readers, writers []string
	for _, user := range slices.Sorted(maps.Keys(wanted)) {
		if err := kube.Apply(ctx, h, &corev1.ServiceAccount{ObjectMeta: named(namespace, wanted[user])}); err != nil {
			errs = append(errs, err)
			continue
		}
		project.Status.Accounts[user] = wanted[user]
		if slices.Contains(project.Spec.ServiceAccount.ReadWrite, user) {
			writers = append(writers, wanted[user])
		} else {
			readers = append(readers, wanted[user])
		}
	}
	errs = append(errs,
		h.grant(ctx, named(namespace, prefix+"read-only"), h.readerRules(), accounts(namespace, readers...)),
		h.grant(ctx, named(namespace, prefix+"read-write"), h.writerRules(project), accounts(namespace, writers...)))

	// With a name, list and watch cover only requests that select it, as `kubectl wait` makes.
	own, name := skeinRule([]string{"get", "list", "watch"}, "projects"), prefix+"project-"+project.Name
	own.ResourceNames = []string{project.Name}
	err := kube.Apply(ctx, h.managed.GetClient(), &rbacv1.ClusterRole{ObjectMeta: named("", name), Rules: []rbacv1.PolicyRule{own}})
	if err == nil {
		binding := &rbacv1.ClusterRoleBinding{
			ObjectMeta: named("", name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
			Subjects:   allUsers(project.Project),
		}
		err = bind(ctx, h.managed.GetClient(), binding, &binding.Subjects)
	}
	return errors.Join(append(errs, err)...)
}

// grant applies a Role, and binds it only if it is the hub's own.
func (h *hub) grant(ctx context.Context, name metav1.ObjectMeta, rules []rbacv1.PolicyRule, subjects []rbacv1.Subject) error {
	if err := kube.Apply(ctx, h, &rbacv1.Role{ObjectMeta: *name.DeepCopy(), Rules: rules}); err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name.Name},
		Subjects:   subjects,
	}
	return bind(ctx, h, binding, &binding.Subjects)
}

// bind applies a binding, given with its Subjects field. An apply with no subjects would leave in those that someone else added.
func bind(ctx context.Context, c client.Client, binding client.Object, subjects *[]rbacv1.Subject) error {
	wanted := len(*subjects)
	if err := kube.Apply(ctx, c, binding); err != nil || wanted > 0 || len(*subjects) == 0 {
		return err
	}
	return c.Patch(ctx, binding, client.RawPatch(types.MergePatchType, []byte(`{"subjects":null}`)))
}

func allUsers(project *v1alpha1.Project) []rbacv1.Subject {
	return accounts(project.Status.Namespace, slices.Sorted(maps.Values(project.Status.Accounts))...)
}

func accounts(namespace string, names ...string) (subjects []rbacv1.Subject) {
	for _, name := range names {
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name})
	}
	return subjects
}
