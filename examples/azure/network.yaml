apiVersion: skein.dev/v1alpha1
kind: AzureResource
metadata: {name: network}
spec:
  type: Microsoft.Network/virtualNetworks
  apiVersion: "2024-03-01"
  owner: {name: group}
  body:
    location: westeurope
    properties:
      addressSpace: {addressPrefixes: [10.20.0.0/16]}
---
# An update of the network keeps this subnet, though the network's body omits it.
apiVersion: skein.dev/v1alpha1
kind: AzureResource
metadata: {name: apps}
spec:
  type: Microsoft.Network/virtualNetworks/subnets
  apiVersion: "2024-03-01"
  owner: {name: network}
  body:
    properties: {addressPrefix: 10.20.1.0/24}
