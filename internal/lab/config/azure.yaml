apiVersion: v1
kind: Secret
metadata: {name: azure, namespace: skein-system}
stringData:
  AZURE_TENANT_ID: "{{.Azure.Tenant}}"
  AZURE_CLIENT_ID: "{{.Azure.ClientID}}"
  AZURE_CLIENT_SECRET: "{{.Azure.ClientSecret}}"
---
apiVersion: skein.dev/v1alpha1
kind: AzureAccount
metadata: {name: default}
spec:
  subscriptionID: "{{.Azure.Subscription}}"
  secretRef: {name: azure}
  cloud:
    endpoint: "{{.Azure.URL}}"
    authorityHost: "{{.Azure.URL}}"
    caBundle: {{printf "%q" .Azure.CA}}
  allow: [{namespaces: ["*"], types: ["*"]}]
