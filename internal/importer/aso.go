package importer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

// ASO is Azure Service Operator, version 2.
const (
	asoPrefix     = "serviceoperator.azure.com/"
	asoGroupKind  = "resources/ResourceGroup"
	asoCredential = "aso-credential" //nolint:gosec // the name of a Secret
)

var (
	asoVersionPattern = regexp.MustCompile(`^v(?:1api|1beta|1alpha1api)?(\d{4})(\d\d)(\d\d)(preview)?$`)
	asoPolicies       = map[string]v1alpha1.AzurePolicy{"": "", "manage": "", "skip": v1alpha1.AzureObserve, "detach-on-delete": v1alpha1.AzureDetachOnDelete}
)

// asoKey names an object as ASO does. Its kind is a key of [asoKinds], such as network/DnsZone.
type asoKey struct{ namespace, kind, name string }

func asoKindOf(group, kind string) string {
	return strings.TrimSuffix(group, ".azure.com") + "/" + kind
}

func (k asoKey) String() string { return k.kind[strings.Index(k.kind, "/")+1:] + " " + k.name }

// asoDraft is a draft whose name, and those that it refers to, are settled only once all are read.
type asoDraft struct {
	draft
	key   asoKey
	links []asoLink
	// ids has the live ID of each object of the input that shows one.
	ids map[asoKey]string
	// rootRule reads the keys that ASO gives as a Service Bus namespace's own.
	rootRule *asoDraft
	// policyUnseen says that it takes its policy from a Namespace which it names, and which the input lacks.
	policyUnseen bool
}

// asoLink is a field that is to hold the new name of another object.
type asoLink struct {
	to   asoKey
	name *string
}

func convertASO(j *job) {
	objects := j.take(func(o *object) bool { return strings.HasSuffix(o.GroupVersionKind().Group, ".azure.com") })
	keyOf := func(obj *object) asoKey {
		return asoKey{cmp.Or(obj.GetNamespace(), j.Namespace), asoKindOf(obj.GroupVersionKind().Group, obj.GetKind()), obj.GetName()}
	}
	ids := map[asoKey]string{}
	for _, obj := range objects {
		ids[keyOf(obj)] = cmp.Or(obj.GetAnnotations()[asoPrefix+"resource-id"], textOf(objectOf(obj.Object["status"])["id"]))
	}
	var drafts []*asoDraft
	for _, obj := range objects {
		d := &asoDraft{draft: draft{where: obj.where}, key: keyOf(obj), ids: ids}
		if kind, ok := asoKinds[d.key.kind]; ok {
			d.readMetadata(obj, j)
			d.readSpec(obj, kind)
		} else {
			d.failf("Skein has no table for this kind of %s; import what `az resource show` prints for it", obj.GroupVersionKind().Group)
		}
		if drafts = append(drafts, d); d.rootRule != nil && len(d.faults) == 0 {
			drafts = append(drafts, d.rootRule)
		}
	}
	checkSubscriptions(drafts)
	j.skipCredentials(objects)

	names, converted := asoNames(drafts), map[asoKey]bool{}
	for _, d := range drafts {
		converted[d.key] = converted[d.key] || len(d.faults) == 0
	}
	accounts, unseen, fromARM := map[string]bool{}, map[string]bool{}, maps.Clone(j.emitted)
	for _, d := range drafts {
		if d.Name = names[d.key]; d.Name != d.key.name {
			d.warnf("it is now called %s, because an object of another kind has its name", d.Name)
		}
		for _, link := range d.links {
			if *link.name = names[link.to]; !converted[link.to] {
				d.warnf("%s is not in the output; this waits until there is an AzureResource %s for it", link.to, *link.name)
			} else if other, taken := fromARM[objectID{kindAzureResource, d.Namespace, *link.name}]; taken {
				d.failf("it refers to %s, whose name is taken by %s; rename or remove one", link.to, other.where)
			}
		}
		if j.emitDraft(&d.draft) {
			accounts[cmp.Or(d.Spec.Account, "default")] = true
			if d.policyUnseen {
				unseen[d.Namespace] = true
			}
		}
	}
	if len(unseen) > 0 {
		j.notef(Warning, "", "a reconcile-policy is missed where its Namespace is not in the input; add, in a file of their own: %s", strings.Join(sortedKeys(unseen), ", "))
	}
	if len(accounts) > 0 {
		j.notef(Warning, "", "make an AzureAccount for each credential of Azure Service Operator: %s", strings.Join(sortedKeys(accounts), ", "))
		j.notef(Warning, "", "deleting an object of Azure Service Operator deletes its resource; first annotate them all with %sreconcile-policy=skip", asoPrefix)
	}
}

// asoNames gives each object, and each that is only referred to, a name that is unique among all kinds.
// A resource group keeps its own, since it is the one most often imported apart from what refers to it.
func asoNames(drafts []*asoDraft) map[asoKey]string {
	names := map[asoKey]string{}
	for _, d := range drafts {
		names[d.key] = d.key.name
		for _, link := range d.links {
			names[link.to] = link.to.name
		}
	}
	for _, suffix := range []func(asoKey) string{
		func(k asoKey) string { return strings.ToLower(k.kind[strings.Index(k.kind, "/")+1:]) },
		func(k asoKey) string { return kube.Digest(k.kind, k.name) },
	} {
		holders := map[[2]string]int{}
		for key, name := range names {
			holders[[2]string{key.namespace, name}]++
		}
		for key, name := range names {
			if holders[[2]string{key.namespace, name}] > 1 && key.kind != asoGroupKind {
				names[key] = name + "-" + suffix(key)
			}
		}
	}
	return names
}

func (d *asoDraft) readSpec(obj *object, kind asoKind) {
	d.Spec.Type = kind.resourceType
	if v := asoVersionPattern.FindStringSubmatch(obj.GroupVersionKind().Version); v != nil {
		d.Spec.APIVersion = strings.TrimSuffix(strings.Join(v[1:], "-"), "-")
	} else {
		d.failf("%s names no API version of Azure; get the object in a version such as v1api20240301", obj.GetAPIVersion())
	}
	spec := objectOf(withoutNulls(obj.Object["spec"]))
	if spec == nil {
		d.failf("it has no spec")
		return
	}
	if err := decodeStrictly(spec["azureName"], &d.Spec.AzureName); err != nil {
		d.failf("spec.azureName: %v", err)
	}
	if d.Spec.AzureName == "" && d.key.kind == "authorization/RoleAssignment" {
		id := d.ids[d.key]
		if d.Spec.AzureName = id[strings.LastIndex(id, "/")+1:]; id == "" {
			d.failf("its name in Azure is a UUID that the operator derived; import it from `kubectl get -o yaml`, or set spec.azureName")
		}
	}
	d.Spec.AzureName = cmp.Or(d.Spec.AzureName, d.key.name)
	if d.key.kind != asoGroupKind {
		d.Spec.Owner = &v1alpha1.AzureOwner{}
		if to, id := d.readReference("spec.owner", spec["owner"], kind.owner); id != "" {
			d.Spec.Owner.ARMID = id
		} else {
			d.link(to, &d.Spec.Owner.Name)
		}
		delete(spec, "owner")
	}
	if d.key.kind == "keyvault/Vault" {
		d.readCreateMode(spec)
	}
	d.readOperatorSpec(spec["operatorSpec"], kind)
	delete(spec, "operatorSpec")
	delete(spec, "azureName")
	d.body = d.unflatten("spec", "", spec, parseFields(kind.fields))
}

func (d *asoDraft) link(to asoKey, name *string) {
	if to.name != "" {
		d.links = append(d.links, asoLink{to, name})
	}
}

// readReference returns an object or an ID. An owner does not name its kind, unless it can be of any.
func (d *asoDraft) readReference(at string, tree any, kind string) (to asoKey, id string) {
	var ref struct {
		Group         string `json:"group"`
		Kind          string `json:"kind"`
		Name          string `json:"name"`
		ARMID         string `json:"armId"`
		WellKnownName string `json:"wellKnownName"`
	}
	err := decodeStrictly(tree, &ref)
	if ref.Group != "" && ref.Kind != "" {
		kind = asoKindOf(ref.Group, ref.Kind)
	}
	switch {
	case err != nil:
		d.failf("%s: %v", at, err)
	case ref.WellKnownName != "":
		d.failf("%s: only Azure knows the ID of %q; give armId in place of wellKnownName", at, ref.WellKnownName)
	case (ref.Name == "") == (ref.ARMID == ""):
		d.failf("%s: set exactly one of name and armId", at)
	case ref.ARMID != "":
		return to, ref.ARMID
	case kind == "":
		d.failf("%s: a name needs its group and kind", at)
	default:
		to = asoKey{d.key.namespace, kind, ref.Name}
	}
	return to, ""
}

func (d *asoDraft) readCreateMode(spec map[string]any) {
	switch mode := objectOf(spec["properties"])["createMode"]; mode {
	case nil, "default":
	case "recover", "createOrRecover":
		d.Spec.OnSoftDeleted = string(v1alpha1.AzureRecover)
	case "purgeThenCreate":
		d.Spec.OnSoftDeleted = string(v1alpha1.AzurePurge)
	default:
		d.failf("spec.properties.createMode: %v is not default, recover, createOrRecover or purgeThenCreate", mode)
	}
	unstructured.RemoveNestedField(spec, "properties", "createMode")
}

func (d *asoDraft) readOperatorSpec(tree any, kind asoKind) {
	var operator struct {
		ConfigMaps           map[string]v1alpha1.KeyRef `json:"configMaps"`
		Secrets              map[string]v1alpha1.KeyRef `json:"secrets"`
		ConfigMapExpressions []map[string]string        `json:"configMapExpressions"`
		SecretExpressions    []map[string]string        `json:"secretExpressions"`
		// NamingConvention only chose a role assignment's name.
		NamingConvention string `json:"namingConvention"`
	}
	if err := decodeStrictly(tree, &operator); err != nil {
		d.failf("spec.operatorSpec: %v", err)
	}
	for _, expression := range append(operator.ConfigMapExpressions, operator.SecretExpressions...) {
		d.failf("spec.operatorSpec: the CEL expression for %s is not converted; remove it, and add an entry to the result's spec.exports",
			strings.TrimSuffix(expression["name"]+"/"+expression["key"], "/"))
	}
	for _, name := range sortedKeys(operator.ConfigMaps) {
		to := operator.ConfigMaps[name]
		d.export("configMaps", name, kind, v1alpha1.AzureExport{ConfigMap: to.Name, Key: to.Key})
	}
	for _, name := range sortedKeys(operator.Secrets) {
		to := operator.Secrets[name]
		d.export("secrets", name, kind, v1alpha1.AzureExport{Secret: to.Name, Key: to.Key})
	}
	if d.rootRule == nil {
		return
	}
	for _, key := range d.rootRule.Spec.Exports {
		if key.Secret == operator.Secrets["endpoint"].Name {
			d.failf("spec.operatorSpec.secrets: the endpoint and the keys come from two resources, which cannot share the Secret %s; give the endpoint another", key.Secret)
		}
	}
}

func (d *asoDraft) export(list, name string, kind asoKind, export v1alpha1.AzureExport) {
	at, output := fmt.Sprintf("spec.operatorSpec.%s.%s", list, name), kind.outputs[name]
	export.Path, export.Action = output.path, output.action
	switch {
	case output.path == "", output.action != "" && list != "secrets":
		d.failf("%s: Skein does not know this output; remove it, and add an entry to the result's spec.exports", at)
	case export.ConfigMap+export.Secret == "" || !exportKeyPattern.MatchString(export.Key):
		d.failf("%s: give a name, and a key of letters, digits, '-', '.' and '_'", at)
	case output.action != "" && d.key.kind == "servicebus/Namespace":
		d.exportRootKey(export)
	default:
		d.Spec.Exports = append(d.Spec.Exports, export)
	}
}

// exportRootKey exports from the rule that Azure makes in every Service Bus namespace, which has no keys of its own.
func (d *asoDraft) exportRootKey(export v1alpha1.AzureExport) {
	if d.rootRule == nil {
		const kind = "servicebus/NamespacesAuthorizationRule"
		rule := &asoDraft{draft: draft{where: d.where}, key: asoKey{d.Namespace, kind, d.key.name + "-root-keys"}}
		rule.Namespace = d.Namespace
		rule.Spec = v1alpha1.AzureResourceSpec{
			Type: asoKinds[kind].resourceType, APIVersion: d.Spec.APIVersion, AzureName: "RootManageSharedAccessKey",
			Owner: &v1alpha1.AzureOwner{}, Account: d.Spec.Account, Policy: v1alpha1.AzureObserve,
		}
		rule.link(d.key, &rule.Spec.Owner.Name)
		d.rootRule = rule
	}
	d.rootRule.Spec.Exports = append(d.rootRule.Spec.Exports, export)
}
