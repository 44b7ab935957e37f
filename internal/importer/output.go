package importer

import (
	"fmt"
	"io"
	"maps"
	"reflect"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skein-project/skein/api/v1alpha1"
)

const (
	kindRecord      = "DNSRecord"
	kindIntegration = "DNSIntegration"
)

type objectID struct{ kind, namespace, name string }

type emission struct {
	where string
	obj   *unstructured.Unstructured
}

// emit adds an object to the result, without what a server wrote in it. If the API would refuse it, it says why and reports false.
func (j *job) emit(where string, obj *unstructured.Unstructured) bool {
	stripServerFields(obj)
	id := objectID{obj.GetKind(), obj.GetNamespace(), obj.GetName()}
	if first, ok := j.emitted[id]; ok {
		same := reflect.DeepEqual(first.obj, obj)
		if !same {
			j.notef(Lost, where, "another %s of this name comes from %s; rename or remove one", id.kind, first.where)
		}
		return same
	}
	if err := j.admit(obj); err != nil {
		j.notef(Lost, where, "%v", err)
		return false
	}
	j.emitted[id] = emission{where, obj}
	j.Objects = append(j.Objects, obj)
	return true
}

// admit checks an object, and lists it by its type if it is a record or an integration.
func (j *job) admit(obj *unstructured.Unstructured) error {
	if err := checkSchema(obj); err != nil || obj.GetAPIVersion() != v1alpha1.GroupVersion.String() {
		return err
	}
	switch obj.GetKind() {
	case kindRecord:
		var rec v1alpha1.DNSRecord
		if err := decodeStrictly(obj.Object, &rec); err != nil {
			return err
		}
		if err := checkRecord(&rec.Spec); err != nil {
			return err
		}
		j.Records = append(j.Records, rec)
	case kindIntegration:
		var in v1alpha1.DNSIntegration
		if err := decodeStrictly(obj.Object, &in); err != nil {
			return err
		}
		if err := checkIntegration(&in); err != nil {
			return err
		}
		j.Integrations = append(j.Integrations, in)
	}
	return nil
}

func stripServerFields(obj *unstructured.Unstructured) {
	delete(obj.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink", "finalizers", "ownerReferences"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	annotations := obj.GetAnnotations()
	if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) == 0 {
		annotations = nil
	}
	obj.SetAnnotations(annotations)
}

// WriteYAML writes the objects as documents that kubectl can apply.
func (r *Result) WriteYAML(w io.Writer) error {
	for _, obj := range r.Objects {
		if _, err := io.WriteString(w, "---\n"); err != nil {
			return err
		}
		encoder := yaml.NewEncoder(w)
		encoder.SetIndent(2)
		if err := encoder.Encode(quoteOddText(obj.Object)); err != nil {
			return fmt.Errorf("write %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

// quoteOddText returns a tree in which text that is not plainly printable is double-quoted. That
// style alone carries any text exactly, and through an editor that trims or converts line ends.
func quoteOddText(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		tree = maps.Clone(tree)
		for key, value := range tree {
			tree[key] = quoteOddText(value)
		}
		return tree
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = quoteOddText(item)
		}
		return items
	case string:
		if strings.ContainsFunc(tree, func(r rune) bool { return !unicode.IsPrint(r) }) || tree == "<<" {
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: tree}
		}
	}
	return tree
}
