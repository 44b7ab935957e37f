apiVersion: v1
kind: Secret
metadata: {name: postgres-admin}
stringData:
  password: Only-for-the-lab-1 # anywhere else, use your own
---
# The server has no firewall rule, so nobody can connect to it yet.
apiVersion: skein.dev/v1alpha1
kind: AzureResource
metadata: {name: postgres}
spec:
  type: Microsoft.DBforPostgreSQL/flexibleServers
  apiVersion: "2024-08-01"
  azureName: shop-example # unique in all of Azure
  owner: {name: group}
  body:
    location: westeurope
    sku: {name: Standard_B1ms, tier: Burstable}
    properties:
      version: "16"
      administratorLogin: shop
      storage: {storageSizeGB: 32}
  valuesFrom:
    - {path: properties.administratorLoginPassword, secretKeyRef: {name: postgres-admin, key: password}}
  exports:
    - {configMap: postgres, key: host, path: properties.fullyQualifiedDomainName}
