package importer

import "github.com/skein-project/skein/api/v1alpha1"

// asoKind is what cannot be told from a manifest of ASO.
type asoKind struct {
	resourceType string
	// owner is the kind that spec.owner names. An extension resource has none, and says it there.
	owner string
	// fields is a table for [parseFields], of all the kind's versions together.
	fields  string
	outputs map[string]asoOutput
}

// asoOutput is where a field of operatorSpec.secrets or operatorSpec.configMaps gets its value.
type asoOutput struct {
	path   v1alpha1.AzurePath
	action string
}

const (
	asoID       = `{reference=id@} `
	asoLocated  = `location tags* `
	asoEdge     = asoLocated + `extendedLocation{name type} `
	asoIdentity = `identity{type userAssignedIdentities#} `
	asoPrefixes = `{addressPrefixes} `
)

// recordSetKind has only the records of its own type, though ASO's schema lets each kind have any.
func recordSetKind(recordType, records string) asoKind {
	return asoKind{resourceType: "Microsoft.Network/dnsZones/" + recordType, owner: "network/DnsZone", fields: `| TTL metadata* targetResource` + asoID + records}
}

// asoKinds is keyed by group, without .azure.com, and kind.
var asoKinds = map[string]asoKind{
	asoGroupKind: {resourceType: typeGroup, fields: asoLocated + `managedBy`},

	"authorization/RoleAssignment": {resourceType: "Microsoft.Authorization/roleAssignments",
		fields: `| condition conditionVersion description principalId principalType roleDefinitionReference=roleDefinitionId@
			delegatedManagedIdentityResourceReference=delegatedManagedIdentityResourceId@`},

	"dbforpostgresql/FlexibleServer": {resourceType: "Microsoft.DBforPostgreSQL/flexibleServers", owner: asoGroupKind,
		fields: asoLocated + asoIdentity + `sku{name tier} | administratorLogin administratorLoginPassword! availabilityZone createMode pointInTimeUTC replicationRole version
			authConfig{activeDirectoryAuth passwordAuth tenantId} backup{backupRetentionDays geoRedundantBackup} highAvailability{mode standbyAvailabilityZone}
			dataEncryption{type primaryKeyURI geoBackupKeyURI primaryUserAssignedIdentityReference=primaryUserAssignedIdentityId@ geoBackupUserAssignedIdentityReference=geoBackupUserAssignedIdentityId@}
			maintenanceWindow{customWindow dayOfWeek startHour startMinute} replica{promoteMode promoteOption role} sourceServerResourceReference=sourceServerResourceId@
			network{publicNetworkAccess delegatedSubnetResourceReference=delegatedSubnetResourceId@ privateDnsZoneArmResourceReference=privateDnsZoneArmResourceId@}
			storage{autoGrow iops storageSizeGB throughput tier type}`,
		outputs: map[string]asoOutput{"fullyQualifiedDomainName": {path: "properties.fullyQualifiedDomainName"}}},
	"dbforpostgresql/FlexibleServersConfiguration": {resourceType: "Microsoft.DBforPostgreSQL/flexibleServers/configurations", owner: "dbforpostgresql/FlexibleServer", fields: `| source value`},
	"dbforpostgresql/FlexibleServersDatabase":      {resourceType: "Microsoft.DBforPostgreSQL/flexibleServers/databases", owner: "dbforpostgresql/FlexibleServer", fields: `| charset collation`},
	"dbforpostgresql/FlexibleServersFirewallRule":  {resourceType: "Microsoft.DBforPostgreSQL/flexibleServers/firewallRules", owner: "dbforpostgresql/FlexibleServer", fields: `| startIpAddress endIpAddress`},

	"keyvault/Vault": {resourceType: "Microsoft.KeyVault/vaults", owner: asoGroupKind,
		fields: asoLocated + `properties{tenantId sku{family name} accessPolicies{applicationId objectId tenantId permissions{certificates keys secrets storage}}
			enabledForDeployment enabledForDiskEncryption enabledForTemplateDeployment enablePurgeProtection enableRbacAuthorization enableSoftDelete
			networkAcls{bypass defaultAction ipRules{value} virtualNetworkRules{reference=id@ ignoreMissingVnetServiceEndpoint}} publicNetworkAccess softDeleteRetentionInDays vaultUri}`},

	"managedidentity/UserAssignedIdentity": {resourceType: "Microsoft.ManagedIdentity/userAssignedIdentities", owner: asoGroupKind, fields: asoLocated,
		outputs: map[string]asoOutput{"clientId": {path: "properties.clientId"}, "principalId": {path: "properties.principalId"}, "tenantId": {path: "properties.tenantId"}}},

	"network/DnsZone": {resourceType: "Microsoft.Network/dnsZones", owner: asoGroupKind,
		fields: asoLocated + `| zoneType registrationVirtualNetworks` + asoID + `resolutionVirtualNetworks` + asoID},
	"network/DnsZonesARecord":     recordSetKind("A", `ARecords{ipv4Address}`),
	"network/DnsZonesAAAARecord":  recordSetKind("AAAA", `AAAARecords{ipv6Address}`),
	"network/DnsZonesCAARecord":   recordSetKind("CAA", `caaRecords{flags tag value}`),
	"network/DnsZonesCNAMERecord": recordSetKind("CNAME", `CNAMERecord{cname}`),
	"network/DnsZonesMXRecord":    recordSetKind("MX", `MXRecords{exchange preference}`),
	"network/DnsZonesNSRecord":    recordSetKind("NS", `NSRecords{nsdname}`),
	"network/DnsZonesPTRRecord":   recordSetKind("PTR", `PTRRecords{ptrdname}`),
	"network/DnsZonesSRVRecord":   recordSetKind("SRV", `SRVRecords{port priority target weight}`),
	"network/DnsZonesTXTRecord":   recordSetKind("TXT", `TXTRecords{value}`),

	"network/NatGateway": {resourceType: "Microsoft.Network/natGateways", owner: asoGroupKind,
		fields: asoLocated + `sku{name} zones | idleTimeoutInMinutes publicIpAddresses` + asoID + `publicIpPrefixes` + asoID +
			`publicIpAddressesV6` + asoID + `publicIpPrefixesV6` + asoID + `sourceVirtualNetwork` + asoID},
	"network/PublicIPAddress": {resourceType: "Microsoft.Network/publicIPAddresses", owner: asoGroupKind,
		fields: asoEdge + `sku{name tier} zones | deleteOption idleTimeoutInMinutes ipAddress ipTags{ipTagType tag} publicIPAddressVersion publicIPAllocationMethod
			dnsSettings{domainNameLabel domainNameLabelScope fqdn reverseFqdn} ddosSettings{protectedIP protectionCoverage protectionMode ddosCustomPolicy` + asoID + `ddosProtectionPlan` + asoID + `}
			linkedPublicIPAddress` + asoID + `natGateway` + asoID + `publicIPPrefix` + asoID + `servicePublicIPAddress` + asoID},
	"network/VirtualNetwork": {resourceType: "Microsoft.Network/virtualNetworks", owner: asoGroupKind,
		fields: asoEdge + `| addressSpace` + asoPrefixes + `bgpCommunities{virtualNetworkCommunity} dhcpOptions{dnsServers} enableDdosProtection enableVmProtection
			encryption{enabled enforcement} flowTimeoutInMinutes privateEndpointVNetPolicies ddosProtectionPlan` + asoID + `ipAllocations` + asoID},
	"network/VirtualNetworksSubnet": {resourceType: "Microsoft.Network/virtualNetworks/subnets", owner: "network/VirtualNetwork",
		fields: `| addressPrefix addressPrefixes defaultOutboundAccess delegations{name | serviceName} privateEndpointNetworkPolicies privateLinkServiceNetworkPolicies sharingScope
			serviceEndpoints{locations service networkIdentifier` + asoID + `} applicationGatewayIPConfigurations` + asoID + `applicationGatewayIpConfigurations` + asoID +
			`ipAllocations` + asoID + `natGateway` + asoID + `networkSecurityGroup` + asoID + `routeTable` + asoID + `serviceEndpointPolicies` + asoID},
	"network/VirtualNetworkGateway": {resourceType: "Microsoft.Network/virtualNetworkGateways", owner: asoGroupKind,
		fields: asoEdge + asoIdentity + `| activeActive adminState allowRemoteVnetTraffic allowVirtualWanTraffic autoScaleConfiguration{bounds{max min}} disableIPSecReplayProtection
			enableBgp enableBgpRouteTranslationForNat enableDnsForwarding enablePrivateIpAddress gatewayType resiliencyModel sku{name tier} vpnGatewayGeneration vpnType
			bgpSettings{asn bgpPeeringAddress peerWeight bgpPeeringAddresses{customBgpIpAddresses ipconfigurationId}} customRoutes` + asoPrefixes + `gatewayDefaultSite` + asoID +
			`ipConfigurations{name | privateIPAllocationMethod publicIPAddress` + asoID + `subnet` + asoID + `} vNetExtendedLocationResourceReference=vNetExtendedLocationResourceId@
			vpnClientConfiguration{aadAudience aadIssuer aadTenant radiusServerAddress radiusServerSecret! vpnAuthenticationTypes vpnClientProtocols vpnClientAddressPool` + asoPrefixes +
			`vpnClientRevokedCertificates{name | thumbprint} vpnClientRootCertificates{name | publicCertData} radiusServers{radiusServerAddress radiusServerScore radiusServerSecret!}
				vpnClientIpsecPolicies{dhGroup ikeEncryption ikeIntegrity ipsecEncryption ipsecIntegrity pfsGroup saDataSizeKilobytes saLifeTimeSeconds}}
			natRules{name | externalMappings{addressSpace portRange} internalMappings{addressSpace portRange} ipConfigurationId mode type}`},

	"servicebus/Namespace": {resourceType: "Microsoft.ServiceBus/namespaces", owner: asoGroupKind,
		fields: asoLocated + asoIdentity + `sku{capacity name tier} | alternateName disableLocalAuth minimumTlsVersion premiumMessagingPartitions publicNetworkAccess zoneRedundant
			encryption{keySource requireInfrastructureEncryption keyVaultProperties{keyName keyVaultUri keyVersion identity{userAssignedIdentityReference=userAssignedIdentity@}}}`,
		outputs: serviceBusKeys(map[string]asoOutput{"endpoint": {path: "properties.serviceBusEndpoint"}})},
	"servicebus/NamespacesAuthorizationRule": {resourceType: "Microsoft.ServiceBus/namespaces/authorizationRules", owner: "servicebus/Namespace",
		fields: `| rights`, outputs: serviceBusKeys(map[string]asoOutput{})},
	"servicebus/NamespacesQueue": {resourceType: "Microsoft.ServiceBus/namespaces/queues", owner: "servicebus/Namespace",
		fields: `| autoDeleteOnIdle deadLetteringOnMessageExpiration defaultMessageTimeToLive duplicateDetectionHistoryTimeWindow enableBatchedOperations enableExpress enablePartitioning
			forwardDeadLetteredMessagesTo forwardTo lockDuration maxDeliveryCount maxMessageSizeInKilobytes maxSizeInMegabytes requiresDuplicateDetection requiresSession`},

	"storage/StorageAccount": {resourceType: "Microsoft.Storage/storageAccounts", owner: asoGroupKind,
		fields: asoEdge + asoIdentity + `kind sku{name tier} zones | enableExtendedGroups accessTier allowBlobPublicAccess allowCrossTenantReplication allowSharedKeyAccess allowedCopyScope defaultToOAuthAuthentication
			dnsEndpointType isHnsEnabled isLocalUserEnabled isNfsV3Enabled isSftpEnabled largeFileSharesState minimumTlsVersion publicNetworkAccess supportsHttpsTrafficOnly
			customDomain{name useSubDomainName} keyPolicy{keyExpirationPeriodInDays} sasPolicy{expirationAction sasExpirationPeriod}
			encryption{keySource requireInfrastructureEncryption keyvaultproperties{keyname keyvaulturi keyversion} identity{federatedIdentityClientId userAssignedIdentityReference=userAssignedIdentity@}
				services{blob{enabled keyType} file{enabled keyType} queue{enabled keyType} table{enabled keyType}}}
			immutableStorageWithVersioning{enabled immutabilityPolicy{allowProtectedAppendWrites immutabilityPeriodSinceCreationInDays state}}
			networkAcls{bypass defaultAction ipRules{action value} ipv6Rules{action value} resourceAccessRules{resourceReference=resourceId@ tenantId} virtualNetworkRules{action reference=id@ state}}
			routingPreference{publishInternetEndpoints publishMicrosoftEndpoints routingChoice}`,
		outputs: map[string]asoOutput{
			"key1": {"keys[0].value", "listKeys"}, "key2": {"keys[1].value", "listKeys"},
			"blobEndpoint": {path: "properties.primaryEndpoints.blob"}, "dfsEndpoint": {path: "properties.primaryEndpoints.dfs"},
			"fileEndpoint": {path: "properties.primaryEndpoints.file"}, "queueEndpoint": {path: "properties.primaryEndpoints.queue"},
			"tableEndpoint": {path: "properties.primaryEndpoints.table"}, "webEndpoint": {path: "properties.primaryEndpoints.web"},
		}},
}

func serviceBusKeys(outputs map[string]asoOutput) map[string]asoOutput {
	for _, name := range []string{"primaryKey", "secondaryKey", "primaryConnectionString", "secondaryConnectionString"} {
		outputs[name] = asoOutput{v1alpha1.AzurePath(name), "listKeys"}
	}
	return outputs
}
