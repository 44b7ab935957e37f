apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  name: shop
  annotations: {serviceoperator.azure.com/reconcile-policy: detach-on-delete, team: web}
spec: {location: westeurope, tags: {cost.centre: "7"}}
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetwork
metadata: {name: shop}
spec:
  owner: {name: shop}
  location: westeurope
  addressSpace: {addressPrefixes: [10.0.0.0/16]}
---
apiVersion: network.azure.com/v20240301
kind: VirtualNetworksSubnet
metadata: {name: apps}
spec:
  owner: {name: shop}
  azureName: Apps
  addressPrefix: 10.0.0.0/24
  delegations: [{name: db, serviceName: Microsoft.DBforPostgreSQL/flexibleServers}]
  natGateway: {reference: {group: network.azure.com, kind: NatGateway, name: out}}
---
apiVersion: network.azure.com/v1api20240301
kind: PublicIPAddress
metadata: {name: out}
spec: {owner: {name: shop}, location: westeurope, sku: {name: Standard}, publicIPAllocationMethod: Static}
---
apiVersion: network.azure.com/v1api20240301
kind: NatGateway
metadata: {name: out}
spec:
  owner: {name: shop}
  location: westeurope
  sku: {name: Standard}
  publicIpAddresses: [{reference: {group: network.azure.com, kind: PublicIPAddress, name: out}}]
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetworkGateway
metadata: {name: vpn}
spec:
  owner: {armId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/hub}
  location: westeurope
  sku: {name: VpnGw2, tier: VpnGw2}
  gatewayType: Vpn
  ipConfigurations:
    - name: first
      publicIPAddress: {reference: {group: network.azure.com, kind: PublicIPAddress, name: vpn-ip}}
      subnet: {reference: {armId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/hub/providers/Microsoft.Network/virtualNetworks/hub/subnets/GatewaySubnet}}
---
apiVersion: network.azure.com/v1api20180501
kind: DnsZone
metadata: {name: example.test}
spec: {owner: {name: shop}, location: global}
---
apiVersion: network.azure.com/v1api20180501
kind: DnsZonesCNAMERecord
metadata: {name: www}
spec: {owner: {name: example.test}, TTL: 3600, CNAMERecord: {cname: shop.example.test}}
---
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata: {name: app}
spec:
  owner: {name: shop}
  location: westeurope
  operatorSpec: {configMaps: {principalId: {name: app, key: principal}}}
status: {id: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.ManagedIdentity/userAssignedIdentities/app}
---
apiVersion: storage.azure.com/v1api20230101
kind: StorageAccount
metadata:
  name: shopfiles
  annotations: {serviceoperator.azure.com/reconcile-policy: skip, serviceoperator.azure.com/credential-from: files}
spec:
  owner: {name: shop}
  location: westeurope
  kind: StorageV2
  sku: {name: Standard_LRS}
  accessTier: Hot
  identity:
    type: UserAssigned
    userAssignedIdentities: [{reference: {group: managedidentity.azure.com, kind: UserAssignedIdentity, name: app}}]
  operatorSpec: {secrets: {key1: {name: files, key: key}, blobEndpoint: {name: files, key: url}}}
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata:
  name: app-reads-files
  labels: {serviceoperator.azure.com/owner-name: shopfiles}
  annotations:
    serviceoperator.azure.com/resource-id: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.Storage/storageAccounts/shopfiles/providers/Microsoft.Authorization/roleAssignments/ed3c9f84-ae20-5aea-8602-58ed2eeffef1
spec:
  owner: {group: storage.azure.com, kind: StorageAccount, name: shopfiles}
  principalIdFromConfig: {name: app, key: principal}
  roleDefinitionReference: {armId: /subscriptions/00000000-0000-0000-0000-000000000000/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c}
---
apiVersion: keyvault.azure.com/v1api20210401preview
kind: Vault
metadata: {name: shop-vault}
spec:
  owner: {name: shop}
  location: westeurope
  properties:
    createMode: createOrRecover
    sku: {family: A, name: standard}
    tenantIdFromConfig: {name: tenant, key: id}
    accessPolicies: [{objectIdFromConfig: {name: app, key: principal}, permissions: {secrets: [get]}}]
---
apiVersion: servicebus.azure.com/v1api20240101
kind: Namespace
metadata: {name: shop-bus}
spec:
  owner: {name: shop}
  location: westeurope
  sku: {name: Basic}
  zoneRedundant: false
  operatorSpec: {secrets: {endpoint: {name: bus, key: url}, primaryKey: {name: bus-root, key: key}}}
---
apiVersion: servicebus.azure.com/v1api20240101
kind: NamespacesAuthorizationRule
metadata: {name: send}
spec:
  owner: {name: shop-bus}
  rights: [Send]
  operatorSpec: {secrets: {primaryConnectionString: {name: bus-send, key: connection}}}
---
apiVersion: dbforpostgresql.azure.com/v1api20240801
kind: FlexibleServer
metadata: {name: shop-db}
spec:
  owner: {name: shop}
  location: westeurope
  sku: {name: Standard_B1ms, tier: Burstable}
  version: "16"
  administratorLogin: shop
  administratorLoginPassword: {name: db, key: password}
  network: {delegatedSubnetResourceReference: {group: network.azure.com, kind: VirtualNetworksSubnet, name: apps}}
  operatorSpec: {configMaps: {fullyQualifiedDomainName: {name: db, key: host}}}
---
apiVersion: cache.azure.com/v1api20230801
kind: Redis
metadata: {name: cache}
spec: {owner: {name: shop}, location: westeurope}
