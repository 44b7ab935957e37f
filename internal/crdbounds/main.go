// Command crdbounds narrows generated CRDs to the values that Go can decode.
//
// An API server does not enforce the format int32, and takes times that
// time.Parse refuses. One such object would fail every list of its kind, and so
// let any user stop a controller for all.
package main

import (
	"fmt"
	"math"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

const timePattern = `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`

func main() {
	for _, path := range os.Args[1:] {
		if err := rewrite(path); err != nil {
			fmt.Fprintf(os.Stderr, "crdbounds: %s: %v\n", path, err)
			os.Exit(1)
		}
	}
}

func rewrite(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		bound(version.Schema.OpenAPIV3Schema)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(fields, "status")
	if text, err = yaml.Marshal(fields); err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte("---\n"), text...), 0o644)
}

func bound(schema *apiextensionsv1.JSONSchemaProps) {
	if schema.Format == "int32" && schema.Minimum == nil {
		schema.Minimum = new(float64(math.MinInt32))
	}
	if schema.Format == "int32" && schema.Maximum == nil {
		schema.Maximum = new(float64(math.MaxInt32))
	}
	if schema.Format == "date-time" {
		schema.Pattern = timePattern
	}
	for name, property := range schema.Properties {
		bound(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		bound(schema.Items.Schema)
	}
	if more := schema.AdditionalProperties; more != nil && more.Schema != nil {
		bound(more.Schema)
	}
}
