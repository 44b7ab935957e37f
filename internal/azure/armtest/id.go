package armtest

import (
	"path"
	"slices"
	"strings"
)

// A ref is a parsed id. This parser is not the client's, so that they do not share mistakes.
type ref struct {
	id, name, resourceType string
	parent                 string // the id of what holds it; "" for the tenant
	group                  string // the id of its group, or ""
}

const groupType = "Microsoft.Resources/resourceGroups"

func key(id string) string { return strings.ToLower(id) }

// within says whether a key is outer, or below it.
func within(outer, key string) bool {
	rest, ok := strings.CutPrefix(key, outer)
	return ok && (rest == "" || rest[0] == '/')
}

func parseID(id string) (r ref, ok bool) {
	parts := strings.Split(id, "/")
	if parts[0] != "" || slices.Contains(parts[1:], "") {
		return ref{}, false
	}
	for parts = parts[1:]; len(parts) >= 2; {
		n := 2
		r.parent = r.id
		switch word := key(parts[0]); {
		case word == "subscriptions" && r.id == "":
		case word == "resourcegroups" && r.resourceType == "" && r.id != "":
			r.resourceType, r.group = groupType, r.id+"/resourceGroups/"+parts[1]
		case word == "providers" && len(parts) >= 4:
			r.resourceType, n = parts[1]+"/"+parts[2], 4
		case word != "providers" && r.resourceType != "" && r.resourceType != groupType:
			r.resourceType += "/" + parts[0]
		default:
			return ref{}, false
		}
		r.id += "/" + strings.Join(parts[:n], "/")
		r.name, parts = parts[n-1], parts[n:]
	}
	return r, len(parts) == 0 && r.resourceType != ""
}

func (r ref) namespace() string {
	namespace, _, _ := strings.Cut(r.resourceType, "/")
	return namespace
}

func (r ref) is(resourceType string) bool { return strings.EqualFold(r.resourceType, resourceType) }

// topLevel says whether it is directly in a group.
func (r ref) topLevel() bool { return r.group != "" && key(r.parent) == key(r.group) }

// inline says whether it is also a part of its parent's body.
func (r ref) inline() bool {
	return strings.EqualFold(kindOf(path.Dir(r.resourceType)).children, path.Base(r.resourceType))
}
