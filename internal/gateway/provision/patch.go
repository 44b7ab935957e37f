package provision

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
)

type object[T any] interface {
	*T
	metav1.Object
}

// patched returns obj after the patches in one field of spec.kubernetes.
func patched[T any, P object[T]](obj P, field string, patches []v1alpha1.ProxyPatch) (P, error) {
	for i, patch := range patches {
		next := P(new(T))
		if err := applyPatch(obj, patch, next); err != nil {
			return nil, kube.Waitf("BadPatch", "spec.kubernetes.%s.patches[%d] of the class's NginxProxy does not apply: %v; correct it", field, i, err)
		}
		obj = next
	}
	return obj, nil
}

func applyPatch(from metav1.Object, patch v1alpha1.ProxyPatch, to metav1.Object) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	switch patch.Type {
	case v1alpha1.MergePatch:
		text, err = jsonpatch.MergePatch(text, patch.Value.Raw)
	case v1alpha1.JSONPatch:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch.Value.Raw); err == nil {
			text, err = operations.Apply(text)
		}
	default:
		text, err = strategicpatch.StrategicMergePatch(text, patch.Value.Raw, from)
	}
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(text, to)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return err
	}
	if to.GetName() != from.GetName() || to.GetNamespace() != from.GetNamespace() ||
		to.GetLabels()[LabelName] != from.GetLabels()[LabelName] || !reflect.DeepEqual(to.GetOwnerReferences(), from.GetOwnerReferences()) {
		return fmt.Errorf("it changes the name, the namespace, the owner or the label %s, by which Skein finds the object", LabelName)
	}
	return nil
}
