package body

import (
	"slices"
	"strings"
)

// childLists names, by type, the lists in properties whose items can also be
// made apart from their parent, and which a PUT of the parent may delete by omission.
var childLists = map[string][]string{
	"microsoft.keyvault/vaults":               {"accessPolicies"},
	"microsoft.network/loadbalancers":         {"backendAddressPools", "inboundNatRules"},
	"microsoft.network/networksecuritygroups": {"securityRules"},
	"microsoft.network/routetables":           {"routes"},
	"microsoft.network/virtualnetworks":       {"subnets", "virtualNetworkPeerings"},
}

func childListsOf(resourceType string) []string {
	return childLists[strings.ToLower(strings.TrimSpace(resourceType))]
}

// ListsChildren reports whether a read of a type shows children that can be made apart from it.
func ListsChildren(resourceType string) bool { return childListsOf(resourceType) != nil }

// Undeclared returns the IDs of the children that have lists, and that neither want nor the last write declares.
// Only childLists count, since Azure fills other lists by itself, such as defaultSecurityRules.
func Undeclared(want, have Document, baseline map[string]string) (ids []string) {
	declared := map[string]bool{}
	for path := range baseline {
		declared[strings.ToLower(path)] = true
	}
	for _, f := range fields(want, have) {
		declared[strings.ToLower(f.path)] = true
	}
	for _, key := range childListsOf(have.Text("type")) {
		children, _ := member(member(map[string]any(have), "properties"), key).([]any)
		for _, child := range children {
			isDeclared := slices.ContainsFunc(labels(child), func(label string) bool { return declared[strings.ToLower(join("properties", key)+label)] })
			if id := memberText(child, "id"); id != "" && !isDeclared { // an access policy has none, and is a setting
				ids = append(ids, id)
			}
		}
	}
	return ids
}
