apiVersion: skein.dev/v1alpha1
kind: AzureResource
metadata: {name: group}
spec:
  type: Microsoft.Resources/resourceGroups
  apiVersion: "2021-04-01"
  azureName: shop-example
  body: {location: westeurope}
