package importer

import "strings"

// childLists are the properties in which a parent lists its child resources, and which its write always carries along.
var childLists = []string{"subnets", "virtualNetworkPeerings", "securityRules", "routes", "inboundNatRules"}

// readOnlyEverywhere is what Azure or its CLI adds to a resource of any type, and what a template says outside the body.
const readOnlyEverywhere = `id name type apiVersion etag systemData resourceGroup createdTime changedTime provisioningState dependsOn comments
	identity.principalId identity.tenantId identity.userAssignedIdentities.*.principalId identity.userAssignedIdentities.*.clientId
	properties.provisioningState properties.resourceGuid`

// readOnlyProperties has, by type in lower case, the paths below `properties` that only Azure writes. A * is any key.
var readOnlyProperties = map[string]string{
	"microsoft.resources/resourcegroups":                        "",
	"microsoft.authorization/roleassignments":                   "scope createdOn createdBy updatedOn updatedBy",
	"microsoft.dbforpostgresql/flexibleservers":                 "fullyQualifiedDomainName state minorVersion replicaCapacity privateEndpointConnections backup.earliestRestoreDate highAvailability.state replica.capacity replica.replicationState",
	"microsoft.dbforpostgresql/flexibleservers/databases":       "",
	"microsoft.dbforpostgresql/flexibleservers/firewallrules":   "",
	"microsoft.dbforpostgresql/flexibleservers/configurations":  "description defaultValue dataType allowedValues isDynamicConfig isReadOnly isConfigPendingRestart unit documentationLink",
	"microsoft.keyvault/vaults":                                 "vaultUri hsmPoolResourceId privateEndpointConnections",
	"microsoft.keyvault/vaults/keys":                            "keyUri keyUriWithVersion attributes.created attributes.updated attributes.recoveryLevel",
	"microsoft.managedidentity/userassignedidentities":          "tenantId principalId clientId",
	"microsoft.network/dnszones":                                "maxNumberOfRecordSets maxNumberOfRecordsPerRecordSet numberOfRecordSets nameServers",
	"microsoft.network/dnszones/*":                              "fqdn",
	"microsoft.network/natgateways":                             "subnets",
	"microsoft.network/networksecuritygroups":                   "defaultSecurityRules networkInterfaces subnets flowLogs",
	"microsoft.network/networksecuritygroups/securityrules":     "",
	"microsoft.network/publicipaddresses":                       "ipAddress ipConfiguration natGateway dnsSettings.fqdn",
	"microsoft.network/routetables":                             "subnets",
	"microsoft.network/routetables/routes":                      "hasBgpOverride",
	"microsoft.network/virtualnetworkgateways":                  "inboundDnsForwardingEndpoint packetCaptureDiagnosticState isMigrateToCSES sku.capacity bgpSettings.bgpPeeringAddresses.defaultBgpIpAddresses bgpSettings.bgpPeeringAddresses.tunnelIpAddresses",
	"microsoft.network/virtualnetworkgateways/ipconfigurations": "privateIPAddress",
	"microsoft.network/virtualnetworks":                         "flowLogs",
	"microsoft.network/virtualnetworks/subnets":                 "ipConfigurations ipConfigurationProfiles privateEndpoints purpose resourceNavigationLinks serviceAssociationLinks serviceEndpoints.provisioningState delegations.properties.actions",
	"microsoft.servicebus/namespaces":                           "metricId serviceBusEndpoint status createdAt updatedAt geoDataReplication.locations.replicaState",
	"microsoft.servicebus/namespaces/authorizationrules":        "",
	"microsoft.servicebus/namespaces/queues":                    "sizeInBytes messageCount countDetails createdAt updatedAt accessedAt",
	"microsoft.storage/storageaccounts": `primaryEndpoints secondaryEndpoints primaryLocation secondaryLocation statusOfPrimary statusOfSecondary creationTime keyCreationTime
		lastGeoFailoverTime geoReplicationStats failoverInProgress blobRestoreStatus privateEndpointConnections encryption.services.*.lastEnabledTime networkAcls.virtualNetworkRules.state`,
}

func (d *armDraft) dropReadOnly() {
	d.body = objectOf(withoutNulls(d.body))
	resourceType := strings.ToLower(d.id.resourceType)
	if strings.HasPrefix(resourceType, "microsoft.network/dnszones/") {
		resourceType = "microsoft.network/dnszones/*"
	}
	if _, known := readOnlyProperties[resourceType]; !known {
		d.warnf("Skein does not know which of this type's properties are read-only; remove those from the body, or a change in one counts as drift")
	}
	dropReadOnly(d.body, resourceType, strings.ToLower(d.id.text))
	if resourceType == "microsoft.storage/storageaccounts" {
		dropPath(d.body, []string{"sku", "tier"})
	}
	if owner := textOf(anyCase(objectOf(d.body["tags"]), "skein-owner")); owner != "" {
		dropPath(d.body, []string{"tags", "skein-owner"})
		d.warnf("another AzureResource owns it; to take it over, set spec.adoptFrom to %q", owner)
	}
	if manager := textOf(d.body["managedBy"]); manager != "" {
		d.warnf("it is managed by %s, which may undo what Skein writes; consider policy Observe", manager)
	}
	for _, key := range []string{"properties", "tags"} {
		if len(objectOf(d.body[key])) == 0 {
			delete(d.body, key)
		}
	}
}

// dropReadOnly cleans a resource, and the children that it lists.
func dropReadOnly(resource map[string]any, resourceType, id string) {
	for path := range strings.FieldsSeq(readOnlyEverywhere) {
		dropPath(resource, strings.Split(path, "."))
	}
	for path := range strings.FieldsSeq(readOnlyProperties[resourceType]) {
		dropPath(resource["properties"], strings.Split(path, "."))
	}
	for key, value := range objectOf(resource["properties"]) {
		items, _ := value.([]any)
		for _, item := range items {
			child := objectOf(item)
			// An item with an ID elsewhere, or with no name, is a reference.
			if name := textOf(child["name"]); name != "" && strings.HasPrefix(strings.ToLower(textOf(child["id"])), id+"/") {
				dropReadOnly(child, resourceType+"/"+strings.ToLower(key), strings.ToLower(textOf(child["id"])))
				child["name"] = name
			}
		}
	}
	dropGroupHints(resource["properties"])
}

// dropGroupHints removes the resourceGroup that Azure's CLI puts beside every id.
func dropGroupHints(tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		if _, ok := parseARMID(textOf(tree["id"])); ok {
			delete(tree, "resourceGroup")
		}
		for _, value := range tree {
			dropGroupHints(value)
		}
	case []any:
		for _, item := range tree {
			dropGroupHints(item)
		}
	}
}

// dropPath removes a field, from every item of each list on the way.
func dropPath(tree any, path []string) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			switch {
			case path[0] != "*" && !strings.EqualFold(key, path[0]):
			case len(path) == 1:
				delete(tree, key)
			default:
				dropPath(value, path[1:])
			}
		}
	case []any:
		for _, item := range tree {
			dropPath(item, path)
		}
	}
}
