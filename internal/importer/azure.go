package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	kindAzureResource = "AzureResource"
	typeGroup         = "Microsoft.Resources/resourceGroups"
	typeDeployment    = "Microsoft.Resources/deployments"
)

// These three stand in for the CRD's CEL rules.
var (
	azureTypePattern    = regexp.MustCompile(`^\w+(\.\w+)+(/[\w-]+)+$`)
	azureVersionPattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d([-.]\w+)*$`)
	exportKeyPattern    = regexp.MustCompile(`^[-._A-Za-z0-9]+$`)
)

// CheckAPIVersion says why a type and a version cannot be those of an AzureResource.
func CheckAPIVersion(resourceType, version string) error {
	switch {
	case !azureTypePattern.MatchString(resourceType):
		return fmt.Errorf("%q is not a resource type, such as Microsoft.Network/publicIPAddresses", resourceType)
	case !azureVersionPattern.MatchString(version):
		return fmt.Errorf("%q is not an API version, such as 2024-03-01", version)
	}
	return nil
}

func convertAzure(j *job) {
	if !j.NoAzure {
		convertARM(j)
		convertASO(j)
	}
}

// draft is an AzureResource in the making. One fault keeps all of it out of
// the output, because a PUT of part of a resource resets the rest.
type draft struct {
	v1alpha1.AzureResource
	where            string
	body             map[string]any
	faults, warnings []string
}

func (d *draft) failf(format string, args ...any) {
	if fault := fmt.Sprintf(format, args...); !slices.Contains(d.faults, fault) {
		d.faults = append(d.faults, fault)
	}
}

func (d *draft) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(d.warnings, warning) {
		d.warnings = append(d.warnings, warning)
	}
}

// emitDraft adds a draft to the result with its warnings, or names its faults.
func (j *job) emitDraft(d *draft) bool {
	if len(d.body) > 0 {
		raw, err := json.Marshal(d.body)
		if err != nil {
			d.failf("%v", err)
		}
		d.Spec.Body = &runtime.RawExtension{Raw: raw}
	}
	for _, fault := range d.faults {
		j.notef(Lost, d.where, "%s", fault)
	}
	d.APIVersion, d.Kind, d.Spec.Adopt = v1alpha1.GroupVersion.String(), kindAzureResource, true
	if d.Spec.AzureName == d.Name {
		d.Spec.AzureName = ""
	}
	if len(d.faults) > 0 || !j.emitTyped(d.where, &d.AzureResource) {
		return false
	}
	d.findSecrets("", "", d.body)
	if strings.EqualFold(d.Spec.Type, "Microsoft.KeyVault/vaults/secrets") {
		d.findSecrets("properties.value", "secret", objectOf(d.body["properties"])["value"])
	}
	for _, warning := range d.warnings {
		j.notef(Warning, d.where, "%s", warning)
	}
	return true
}

var (
	secretName = regexp.MustCompile(`(?i)(password|passwd|pwd|passphrase|secret|token|credentials?|connection_?string|customdata|protectedsettings|` +
		`(access|account|admin|api|auth|authorization|encryption|instrumentation|license|master|primary|private|sas|secondary|shared|storage|subscription|workspace)[-_]?key)\d?$`)
	secretText = regexp.MustCompile(`(?i)\b(accountkey|sharedaccesskey|accesskey|password|pwd|secret|sig)=|PRIVATE KEY-----|://[^/\s:@]*:[^/\s@]+@`)
)

// findSecrets warns of each value that looks like a secret, by its text or by the name that it goes under.
func (d *draft) findSecrets(path, name string, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range sortedKeys(tree) {
			under := key
			switch {
			case strings.EqualFold(name, "protectedSettings"): // at any depth
				under = name
			case key == "secureValue", key == "value" && name == "secrets":
				under = "secret"
			case key == "value": // as in lists of settings: {name: DB_PASSWORD, value: …}
				under = name + textOf(tree["name"])
			}
			d.findSecrets(joinPath(path, key), under, tree[key])
		}
	case []any:
		for i, item := range tree {
			d.findSecrets(fmt.Sprintf("%s[%d]", path, i), name, item)
		}
	case string:
		if tree != "" && secretName.MatchString(name) || secretText.MatchString(tree) {
			d.warnSecret(path)
		}
	}
}

func (d *draft) warnSecret(path string) {
	d.warnf("%s looks like a secret, and is in the output; move it to a Secret, and name that in valuesFrom", path)
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

// joinPath extends a [v1alpha1.AzurePath].
func joinPath(path, key string) string {
	if !plainKey.MatchString(key) {
		return fmt.Sprintf("%s[%q]", path, key)
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// anyCase looks up a key as ARM does, whatever its case.
func anyCase(object map[string]any, name string) any {
	for _, key := range sortedKeys(object) {
		if strings.EqualFold(key, name) {
			return object[key]
		}
	}
	return nil
}

// textOf and objectOf give the zero value for a tree of another type.
func textOf(tree any) string {
	text, _ := tree.(string)
	return text
}

func objectOf(tree any) map[string]any {
	object, _ := tree.(map[string]any)
	return object
}
