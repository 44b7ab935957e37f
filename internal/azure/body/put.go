package body

import (
	"slices"
	"strings"
)

// ForPut returns the body that turns have, which is nil on a create, into want.
//
// What the baseline has and want no longer does is sent as an empty value. Children
// that want does not list are sent back as Azure has them, unless the baseline shows
// that the user took them off the list. Those named in apart, which have objects of
// their own, are always sent back, whatever the type.
func ForPut(resourceType string, want, have Document, baseline map[string]string, apart []string) (put Document) {
	put = want.Clone()
	listed := map[string]bool{}
	for path := range baseline {
		listed[strings.ToLower(path)] = true
		steps, _ := parsePath(path) // it stops at an item's label, and so leads to the list
		clearRemoved(put, have, steps, true)
	}

	known := childListsOf(resourceType)
	properties, _ := member(map[string]any(have), "properties").(map[string]any)
	for key, value := range properties {
		path := join("properties", key)
		children, _ := value.([]any)
		own, _, _ := put.Get(path)
		list, ok := own.([]any)
		if len(children) == 0 || !ok && own != nil {
			continue // Azure says best what is wrong with a list that is none
		}
		wanted := map[string]bool{}
		for _, item := range list {
			if its := labels(item); len(its) > 0 {
				wanted[its[0]] = true
			}
		}
		length := len(list)
		for _, child := range children {
			its := labels(child)
			name := memberText(child, "name")
			name = name[strings.LastIndex(name, "/")+1:]
			isKnown := containsFold(known, key)
			isApart := containsFold(apart, name) && (isKnown || foldID(memberText(child, "id")) == foldID(have.Text("id")+"/"+key+"/"+name))
			isWanted := slices.ContainsFunc(its, func(label string) bool { return wanted[label] })
			wasListed := slices.ContainsFunc(its, func(label string) bool { return listed[strings.ToLower(path+label)] })
			if !isWanted && (isApart || isKnown && !wasListed) {
				list = append(list, child)
			}
		}
		if len(list) > length {
			_ = put.Set(path, list) // it fails only if properties is no object, which Azure refuses
		}
	}
	return put
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), text) })
}

// clearRemoved puts an empty value at the first of steps that put lacks and have
// holds, because some services take an omitted field to mean "as it is".
func clearRemoved(put, have map[string]any, steps []step, top bool) {
	// An entry of a map goes by omission. A null there would be an entry.
	if len(steps) == 0 || isID(steps[0].key) {
		return
	}
	key := spelling(put, steps[0].key)
	held := member(have, key)
	if put[key] == nil && held != nil {
		_, isList := held.([]any)
		_, isText := held.(string)
		switch name := strings.ToLower(key); {
		case isList:
			put[key] = []any{}
		case isUserMap(name), name == "properties":
			put[key] = map[string]any{}
		case top && name == "identity":
			put[key] = map[string]any{"type": "None"}
		case top, name == "userassignedidentities": // a location or SKU cannot be unset; identity.type says the rest
		case isText && name == "description":
			put[key] = ""
		default:
			put[key] = nil // "", false and {} would be values: a bad enum, a guard turned off, a reference with no ID
		}
	}
	inner, ok := put[key].(map[string]any)
	if ok && !isUserMap(key) {
		innerHave, _ := held.(map[string]any)
		clearRemoved(inner, innerHave, steps[1:], false)
	}
}
