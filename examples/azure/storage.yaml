apiVersion: skein.dev/v1alpha1
kind: AzureResource
metadata: {name: storage}
spec:
  type: Microsoft.Storage/storageAccounts
  apiVersion: "2024-01-01"
  azureName: shopexample # unique in all of Azure: 3 to 24 lower-case letters and digits
  owner: {name: group}
  body:
    location: westeurope
    kind: StorageV2
    sku: {name: Standard_LRS}
    properties: {minimumTlsVersion: TLS1_2, allowBlobPublicAccess: false}
  exports:
    - {secret: storage, key: blobEndpoint, path: properties.primaryEndpoints.blob}
    - {secret: storage, key: key1, action: listKeys, path: "keys[0].value"}
    - {secret: storage, key: key2, action: listKeys, path: "keys[1].value"}
