package armtest

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

// A style is how a client learns that a write has ended.
type style int

const (
	atOnce      style = iota
	byOperation       // Azure-AsyncOperation
	byLocation        // 202 and Location
	byResource        // no header: read provisioningState
)

// A kind is how one type behaves.
type kind struct {
	put, delete style
	working     string // provisioningState during a PUT; Updating by default
	stateless   bool   // has no provisioningState
	etag        string // the format of its etags, if it has any
	located     bool   // needs a location, and a group unless it is one

	defaults, forced string // JSON, under and over the body; {name} and {guid} are the resource's
	respell          string // a part of ids and types that returns in this case
	keepsOmitted     bool   // a PUT clears tags or a property only by an explicit empty value
	children         string // the child type that is also a list in properties

	names    *regexp.Regexp
	badName  string // error codes, where they are not the usual ones
	notFound string
}

const (
	publicIPType = "Microsoft.Network/publicIPAddresses"
	storageType  = "Microsoft.Storage/storageAccounts"
	vaultType    = "Microsoft.KeyVault/vaults"
	identityType = "Microsoft.ManagedIdentity/userAssignedIdentities"
	postgresType = "Microsoft.DBforPostgreSQL/flexibleServers"
)

var (
	anyName     = regexp.MustCompile(`^[^<>%&\\?#[:cntrl:]]{0,259}[^<>%&\\?#[:cntrl:]. ]$`)
	networkName = regexp.MustCompile(`^[[:alnum:]]([-.\w]{0,78}\w)?$`)
)

func network(k kind) kind {
	k.put, k.delete, k.etag, k.names = byOperation, byOperation, `W/"%s"`, networkName
	return k
}

// kinds follow the recordings. PostgreSQL, and the children of types other than virtual networks, are in none of them.
var kinds = map[string]kind{
	key(groupType): {
		delete: byLocation, located: true, notFound: "ResourceGroupNotFound",
		names: regexp.MustCompile(`^[-\pL\d_.()]{0,89}[-\pL\d_()]$`), badName: "InvalidResourceGroup",
	},
	key(publicIPType): network(kind{located: true, defaults: `{"sku":{"name":"Standard","tier":"Regional"},"properties":{"resourceGuid":"{guid}",
		"publicIPAddressVersion":"IPv4","idleTimeoutInMinutes":4,"ipTags":[],"ddosSettings":{"protectionMode":"VirtualNetworkInherited"}}}`}),
	"microsoft.network/virtualnetworks": network(kind{located: true, children: "subnets", defaults: `{"properties":{"resourceGuid":"{guid}",
		"privateEndpointVNetPolicies":"Disabled","virtualNetworkPeerings":[],"enableDdosProtection":false}}`}),
	"microsoft.network/virtualnetworks/subnets": network(kind{defaults: `{"properties":{"delegations":[],
		"privateEndpointNetworkPolicies":"Disabled","privateLinkServiceNetworkPolicies":"Enabled"}}`}),
	"microsoft.network/networksecuritygroups": network(kind{located: true, children: "securityRules"}),
	"microsoft.network/routetables":           network(kind{located: true, children: "routes"}),
	"microsoft.network/loadbalancers":         network(kind{located: true, children: "inboundNatRules"}),
	"microsoft.network/natgateways":           network(kind{located: true, defaults: `{"sku":{"tier":"Regional"},"properties":{"resourceGuid":"{guid}","idleTimeoutInMinutes":4}}`}),
	"microsoft.network/*":                     network(kind{}),
	"microsoft.network/dnszones": {
		delete: byOperation, stateless: true, located: true, etag: "%s", respell: "/dnszones",
		defaults: `{"tags":{},"properties":{"maxNumberOfRecordSets":10000,"numberOfRecordSets":2,"zoneType":"Public",
			"nameServers":["ns1-08.azure-dns.com.","ns2-08.azure-dns.net.","ns3-08.azure-dns.org.","ns4-08.azure-dns.info."]}}`,
	},
	"microsoft.network/dnszones/*": {etag: "%s", respell: "/dnszones", notFound: "NotFound", defaults: `{"properties":{"targetResource":{}}}`},
	key(storageType): {
		put: byLocation, working: "Creating", located: true, keepsOmitted: true,
		names: regexp.MustCompile(`^[a-z0-9]{3,24}$`), badName: "AccountNameInvalid",
		defaults: `{"tags":{},"sku":{"tier":"Standard"},"properties":{"accessTier":"Hot","minimumTlsVersion":"TLS1_2","allowBlobPublicAccess":false,
			"supportsHttpsTrafficOnly":true,"networkAcls":{"bypass":"AzureServices","virtualNetworkRules":[],"ipRules":[],"defaultAction":"Allow"}}}`,
		forced: `{"properties":{"primaryEndpoints":{"blob":"https://{name}.blob.core.windows.net/","queue":"https://{name}.queue.core.windows.net/",
			"table":"https://{name}.table.core.windows.net/","file":"https://{name}.file.core.windows.net/"}}}`,
	},
	"microsoft.storage/*": {stateless: true},
	key(vaultType): {
		put: byResource, working: "RegisteringDns", located: true,
		names: regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9]{1,22}[a-zA-Z0-9]$`), badName: "VaultNameNotValid",
		defaults: `{"tags":{},"properties":{"enableSoftDelete":true,"vaultUri":"https://{name}.vault.azure.net/"}}`,
	},
	"microsoft.keyvault/*": {stateless: true},
	"microsoft.servicebus/namespaces": {
		put: byResource, delete: byLocation, working: "Created", located: true, respell: "/Namespaces", notFound: "NamespaceNotFound",
		defaults: `{"tags":{},"properties":{"minimumTlsVersion":"1.2","publicNetworkAccess":"Enabled","disableLocalAuth":false}}`,
		forced:   `{"properties":{"zoneRedundant":true,"serviceBusEndpoint":"https://{name}.servicebus.windows.net:443/"}}`,
	},
	"microsoft.servicebus/*": {stateless: true},
	key(identityType): {
		stateless: true, located: true, respell: "/resourcegroups",
		defaults: `{"tags":{},"properties":{"tenantId":"` + Tenant + `","principalId":"{guid}","clientId":"{guid}"}}`,
	},
	"microsoft.authorization/roleassignments": {
		stateless: true, notFound: "RoleAssignmentNotFound", defaults: `{"properties":{"principalType":"ServicePrincipal","condition":null}}`,
		names: regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`), badName: "InvalidRoleAssignmentId",
	},
	"microsoft.authorization/*": {stateless: true},
	key(postgresType): {
		put: byOperation, delete: byOperation, stateless: true, located: true,
		names:    regexp.MustCompile(`^[a-z0-9][-a-z0-9]{1,61}[a-z0-9]$`),
		defaults: `{"properties":{"state":"Ready","backup":{"backupRetentionDays":7,"geoRedundantBackup":"Disabled"},"network":{"publicNetworkAccess":"Enabled"}}}`,
		forced:   `{"properties":{"fullyQualifiedDomainName":"{name}.postgres.database.azure.com"}}`,
	},
	"*": {put: byOperation, delete: byLocation},
}

// kindOf returns a type's own entry, or else the nearest that ends in *.
func kindOf(resourceType string) kind {
	name := key(resourceType)
	k, ok := kinds[name]
	for !ok {
		name = strings.TrimSuffix(name, "/*")
		name = name[:strings.LastIndex(name, "/")+1] + "*"
		k, ok = kinds[name]
	}
	return k
}

// spell returns an id or a type as the provider writes it.
func (k kind) spell(id string) string {
	if i := strings.Index(key(id), key(k.respell)); i >= 0 && len(id) == len(key(id)) {
		return id[:i] + k.respell + id[i+len(k.respell):]
	}
	return id
}

// expand parses defaults or forced for a resource.
func (r *resource) expand(template string) object {
	name, _ := json.Marshal(r.name)
	o, _ := decode([]byte(strings.NewReplacer("{name}", string(name[1:len(name)-1]), "{guid}", r.guid).Replace(cmp.Or(template, "{}"))))
	return o
}

func region(location string) string { return strings.ReplaceAll(key(location), " ", "") }

// displayNames are how PostgreSQL spells some regions.
var displayNames = map[string]string{"westeurope": "West Europe", "northeurope": "North Europe", "eastus": "East US", "westus2": "West US 2"}

// enums are values that return in this case, however they were sent.
var enums = map[string]string{"static": "Static", "dynamic": "Dynamic", "ipv4": "IPv4", "enabled": "Enabled", "disabled": "Disabled", "hot": "Hot", "cool": "Cool"}
