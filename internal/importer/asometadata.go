package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (d *asoDraft) readMetadata(obj *object, j *job) {
	d.Namespace, d.Labels, d.Annotations = d.key.namespace, obj.GetLabels(), obj.GetAnnotations()
	policy, credential := d.Annotations[asoPrefix+"reconcile-policy"], d.Annotations[asoPrefix+"credential-from"]
	d.policyUnseen = policy == "" && obj.GetNamespace() != ""
	for _, key := range sortedKeys(obj.Object) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "status"}, key) {
			d.failf("%s is not a field of the object itself; move it under metadata or spec", key)
		}
	}
	d.warnOfManagers(obj)
	for _, other := range j.objects {
		switch {
		case other.is("", "Namespace") && other.GetName() == d.Namespace:
			policy, d.policyUnseen = cmp.Or(policy, other.GetAnnotations()[asoPrefix+"reconcile-policy"]), false
		case other.is("", "Namespace") && d.Namespace == "" && policy == "" && asoPolicies[other.GetAnnotations()[asoPrefix+"reconcile-policy"]] != "":
			d.failf("it has no namespace, so the reconcile-policy of the Namespace %s may be its own; pass -n", other.GetName())
		case other.is("", "Secret") && other.GetName() == asoCredential && cmp.Or(other.GetNamespace(), j.Namespace) == d.Namespace:
			credential = cmp.Or(credential, asoCredential)
		}
	}
	var ok bool
	if d.Spec.Policy, ok = asoPolicies[policy]; !ok {
		d.failf("the reconcile-policy %q is not manage, skip or detach-on-delete", policy)
	}
	if credential != "" {
		// Accounts have no namespace, and Secrets of one name in two namespaces are two credentials.
		if !strings.Contains(credential, "/") && d.Namespace != "" {
			credential = d.Namespace + "/" + credential
		}
		d.Spec.Account = strings.ReplaceAll(credential, "/", ".")
	}
	for _, key := range sortedKeys(d.Annotations) {
		switch name, ours := strings.CutPrefix(key, asoPrefix); name {
		case "reconcile-policy", "credential-from", "resource-id", "operator-namespace", "latest-reconciled-generation", "poller-resume-token", "poller-resume-id":
		default:
			if ours {
				d.failf("the annotation %s has no counterpart; remove it", key)
			}
		}
	}
	isASOs := func(key, _ string) bool { return strings.HasPrefix(key, asoPrefix) }
	maps.DeleteFunc(d.Labels, isASOs)
	maps.DeleteFunc(d.Annotations, isASOs)
}

// warnOfManagers names what, besides ASO, may act on an object or on its result.
func (d *asoDraft) warnOfManagers(obj *object) {
	const tracking = "app.kubernetes.io/instance"
	if d.Labels[tracking] != "" {
		d.warnf("it keeps the label %s, by which Argo CD may prune it and so delete the resource; commit it to that application, or remove the label", tracking)
	}
	if owner := metav1.GetControllerOf(obj); owner != nil && !strings.Contains(owner.APIVersion, ".azure.com/") {
		d.warnf("it is made by the %s %s, which may make it again or delete the resource; stop that first", owner.Kind, owner.Name)
	}
}

// checkSubscriptions refuses groups of several subscriptions that would share an account, and so all be put in one.
func checkSubscriptions(drafts []*asoDraft) {
	groups, subscriptions := []*asoDraft{}, map[string]map[string]bool{}
	for _, d := range drafts {
		if id, ok := parseARMID(d.ids[d.key]); ok && d.key.kind == asoGroupKind {
			if subscriptions[d.Spec.Account] == nil {
				subscriptions[d.Spec.Account] = map[string]bool{}
			}
			groups, subscriptions[d.Spec.Account][id.subscription] = append(groups, d), true
		}
	}
	for _, d := range groups {
		if shared := sortedKeys(subscriptions[d.Spec.Account]); len(shared) > 1 {
			d.failf("the account %s would serve the subscriptions %s; add each namespace's Secret %s to the input",
				cmp.Or(d.Spec.Account, "default"), strings.Join(shared, " and "), asoCredential)
		}
	}
}

// skipCredentials keeps the Secrets that ASO signs in with from passing through to the output.
func (j *job) skipCredentials(objects []*object) {
	for _, secret := range j.take(func(o *object) bool {
		return o.is("", "Secret") && slices.ContainsFunc(objects, func(user *object) bool {
			from := user.GetAnnotations()[asoPrefix+"credential-from"]
			return slices.Contains([]string{asoCredential, "aso-controller-settings", from[strings.Index(from, "/")+1:]}, o.GetName())
		})
	}) {
		j.notef(Skipped, secret.where, "it is a credential of Azure Service Operator, which an AzureAccount replaces")
	}
}
