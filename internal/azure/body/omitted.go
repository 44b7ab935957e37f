package body

import (
	"fmt"
	"slices"
	"strings"
)

// The bounds of what Omitted returns.
const (
	maxOmitted    = 50
	maxPathLength = 200
)

// readOnlyKeys are set by Azure wherever they are, and readOnlyPaths in every type.
var (
	readOnlyKeys  = []string{"etag", "provisioningState", "resourceGuid"}
	readOnlyPaths = []string{
		"id", "name", "type", "location", "systemData", "identity.principalId", "identity.tenantId",
		"properties.createdAt", "properties.updatedAt", "properties.creationTime", "properties.privateEndpointConnections",
	}
)

// outputs names, for some common types, the paths in properties that only Azure sets.
var outputs = map[string][]string{
	"microsoft.dbforpostgresql/flexibleservers":        {"fullyQualifiedDomainName", "minorVersion", "state", "backup.earliestRestoreDate"},
	"microsoft.keyvault/vaults":                        {"vaultUri"},
	"microsoft.managedidentity/userassignedidentities": {"clientId", "principalId", "tenantId"},
	"microsoft.network/dnszones":                       {"maxNumberOfRecordSets", "nameServers", "numberOfRecordSets"},
	"microsoft.network/natgateways":                    {"subnets"},
	"microsoft.network/networksecuritygroups":          {"defaultSecurityRules", "networkInterfaces", "subnets"},
	"microsoft.network/publicipaddresses":              {"dnsSettings.fqdn", "ipAddress", "ipConfiguration"},
	"microsoft.network/routetables":                    {"subnets"},
	"microsoft.network/virtualnetworks/subnets":        {"ipConfigurations", "privateEndpoints", "purpose", "serviceAssociationLinks"},
	"microsoft.servicebus/namespaces":                  {"metricId", "serviceBusEndpoint", "status"},
	"microsoft.storage/storageaccounts": {
		"keyCreationTime", "primaryEndpoints", "primaryLocation", "secondaryEndpoints", "secondaryLocation", "statusOfPrimary", "statusOfSecondary",
	},
}

// Omitted returns the paths of what have holds and put lacks, but for fields that are empty or known to be read-only.
// Those outside properties come first, as fewer of them are defaults. If there are too many, the last entry counts the rest.
func Omitted(resourceType string, put, have Document) []string {
	o := omissions{readOnly: slices.Clone(readOnlyPaths)}
	for _, path := range outputs[strings.ToLower(strings.TrimSpace(resourceType))] {
		o.readOnly = append(o.readOnly, "properties."+path)
	}
	o.walk("", 0, pair{want: map[string]any(put), have: map[string]any(have)})
	slices.Sort(o.paths)
	inner := func(path string) bool { return strings.HasPrefix(path, "properties") }
	paths := slices.Compact(o.paths)
	paths = append(slices.DeleteFunc(slices.Clone(paths), inner), slices.DeleteFunc(paths, func(path string) bool { return !inner(path) })...)
	if len(paths) > maxOmitted {
		return append(paths[:maxOmitted:maxOmitted], fmt.Sprintf("and %d more", len(paths)-maxOmitted))
	}
	return paths
}

type omissions struct{ readOnly, paths []string }

func (o *omissions) add(path string) {
	o.paths = append(o.paths, fmt.Sprintf("%.*s", maxPathLength, path))
}

func (o *omissions) walk(path string, depth int, p pair) {
	switch have := p.have.(type) {
	case nil:
	case map[string]any:
		if p.want == nil && (p.required || len(have) > 0 && depth >= maxDepth) {
			o.add(path)
			return
		}
		isChild := have["name"] != nil && strings.HasSuffix(path, "]") // Azure gives a list's named item an ID and a type
		for key := range have {
			readOnly := containsFold(readOnlyKeys, key) || containsFold(o.readOnly, join(path, key)) ||
				isChild && (key == "id" || key == "type" && have["id"] != nil) ||
				strings.HasPrefix(path, "identity.") && (key == "principalId" || key == "clientId")
			if p.verbatim || !readOnly {
				o.walk(join(path, key), depth+1, p.member(key))
			}
		}
	case []any:
		o.walkItems(path, depth, p, have)
	default:
		if p.want == nil && (have != "" || p.required) {
			o.add(path)
		}
	}
}

// walkItems names an omitted item by its label, or if it has none, by its list.
func (o *omissions) walkItems(path string, depth int, p pair, have []any) {
	want, _ := p.want.([]any)
	wanted := map[string]any{}
	for _, item := range want {
		for _, label := range labels(item) {
			wanted[label] = item
		}
	}
	serves := p.match(want, have)
	for h, item := range have {
		its := labels(item)
		known := slices.IndexFunc(its, func(label string) bool { return wanted[label] != nil })
		w, served := serves[h]
		switch {
		case known >= 0:
			o.walk(path+its[known], depth+1, p.item(wanted[its[known]], item))
		case served:
			o.walk(fmt.Sprintf("%s[%d]", path, w), depth+1, p.item(want[w], item))
		case len(its) > 0:
			o.add(path + its[0])
		default:
			o.add(path)
		}
	}
}
