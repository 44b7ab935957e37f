apiVersion: skein.dev/v1alpha1
kind: AzureResource
metadata: {name: dns-zone}
spec:
  type: Microsoft.Network/dnsZones
  apiVersion: "2018-05-01"
  azureName: shop.example.test # a domain of yours
  owner: {name: group}
  body: {location: global}
  exports:
    - {configMap: dns-zone, key: nameServers, path: properties.nameServers}
