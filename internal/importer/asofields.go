package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skein-project/skein/api/v1alpha1"
)

// asoField says where a field of ASO goes in ARM's body.
type asoField struct {
	armName string
	// lifted says that ASO took it out of `properties`.
	lifted bool
	// mark is its suffix in the table, if any.
	mark   string
	fields asoFields
}

type asoFields map[string]asoField

var fieldToken = regexp.MustCompile(`(\w+)(?:=(\w+))?([{*@!#]?)|[|}]`)

// parseFields reads a table. Its words are the names of fields:
//
//	a      a plain value or a list of them; aFromConfig takes it from a ConfigMap
//	a=b    one that ARM calls b
//	a{…}   an object, or a list of them
//	a*     a map of plain values
//	a@     a reference, which is an ID in ARM
//	a!     a key of a Secret
//	a#     a list of references, which is a map by ID in ARM
//	|      the rest of this object's fields are under `properties` in ARM
func parseFields(table string) asoFields {
	type level struct {
		fields asoFields
		lifted bool
	}
	stack := []level{{fields: asoFields{}}}
	for _, token := range fieldToken.FindAllStringSubmatch(table, -1) {
		switch top := &stack[len(stack)-1]; token[0] {
		case "|":
			top.lifted = true
		case "}":
			stack = stack[:len(stack)-1]
		default:
			field := asoField{armName: cmp.Or(token[2], token[1]), lifted: top.lifted, mark: token[3], fields: asoFields{}}
			if top.fields[token[1]] = field; field.mark == "{" {
				stack = append(stack, level{fields: field.fields})
			}
		}
	}
	return stack[0].fields
}

// unflatten converts the object that is at one path in ASO's manifest, and at another in the body.
func (d *asoDraft) unflatten(from, to string, object map[string]any, fields asoFields) map[string]any {
	body := map[string]any{}
	for _, key := range sortedKeys(object) {
		name, fromConfig := strings.CutSuffix(key, "FromConfig")
		field, known := fields[name]
		if !known || fromConfig && field.mark != "" {
			d.failf("%s is not in Skein's table for this kind; remove it, and add it to the result's body", joinPath(from, key))
			continue
		}
		if fromConfig && object[name] != nil {
			d.failf("%s: set only one of %s and %s", from, name, key)
		}
		into, path := body, to
		if field.lifted {
			if body["properties"] == nil {
				body["properties"] = map[string]any{}
			}
			into, path = objectOf(body["properties"]), joinPath(to, "properties")
		}
		at, path := joinPath(from, key), joinPath(path, field.armName)
		if fromConfig {
			d.Spec.ValuesFrom = append(d.Spec.ValuesFrom, v1alpha1.AzureValue{Path: v1alpha1.AzurePath(path), ConfigMapKeyRef: d.readKeyRef(at, object[key])})
		} else if value := d.convertField(at, path, object[key], field); value != nil {
			into[field.armName] = value
		}
	}
	return body
}

// convertField returns nil for a value that valuesFrom supplies.
func (d *asoDraft) convertField(from, to string, tree any, field asoField) any {
	object, isObject := tree.(map[string]any)
	items, isList := tree.([]any)
	switch {
	case field.mark == "!":
		d.Spec.ValuesFrom = append(d.Spec.ValuesFrom, v1alpha1.AzureValue{Path: v1alpha1.AzurePath(to), SecretKeyRef: d.readKeyRef(from, tree)})
	case field.mark == "@":
		target, id := d.readReference(from, tree, "")
		if id != "" {
			return id
		}
		ref := &v1alpha1.AzureResourceRef{}
		d.link(target, &ref.Name)
		d.Spec.ValuesFrom = append(d.Spec.ValuesFrom, v1alpha1.AzureValue{Path: v1alpha1.AzurePath(to), ResourceRef: ref})
	case field.mark == "#" && isList:
		return d.mapByID(from, items)
	case field.mark == "{" && isObject:
		return d.unflatten(from, to, object, field.fields)
	case field.mark == "{" && isList:
		for i, item := range items {
			items[i] = d.convertField(fmt.Sprintf("%s[%d]", from, i), fmt.Sprintf("%s[%d]", to, i), item, field)
		}
		return items
	case field.mark == "*" && isObject,
		field.mark == "" && !isObject && !slices.ContainsFunc(items, func(item any) bool { return objectOf(item) != nil }):
		return tree
	default:
		d.failf("%s is not of the type that the operator takes there", from)
	}
	return nil
}

func (d *asoDraft) readKeyRef(at string, tree any) *v1alpha1.KeyRef {
	ref := &v1alpha1.KeyRef{}
	if err := decodeStrictly(tree, ref); err != nil || ref.Name == "" || ref.Key == "" {
		d.failf("%s must have a name and a key, and nothing else", at)
	}
	return ref
}

// mapByID needs each ID now, because valuesFrom supplies values and not keys.
func (d *asoDraft) mapByID(from string, items []any) map[string]any {
	byID := map[string]any{}
	for i, item := range items {
		for _, key := range sortedKeys(objectOf(item)) {
			if key != "reference" {
				d.failf("%s[%d].%s is not in Skein's table for this kind; remove it", from, i, key)
			}
		}
		at := fmt.Sprintf("%s[%d].reference", from, i)
		target, id := d.readReference(at, objectOf(item)["reference"], "")
		if id = cmp.Or(id, d.ids[target]); id == "" && target.name != "" {
			d.failf("%s: the ID of %s is needed; give armId, or add that object to the input from `kubectl get -o yaml`", at, target)
		}
		byID[id] = map[string]any{}
	}
	return byID
}
