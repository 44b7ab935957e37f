apiVersion: v1
kind: Secret
metadata: {name: powerdns, namespace: skein-system}
stringData:
  PDNS_API_KEY: change-me
---
apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: powerdns}
spec:
  provider: {name: powerdns, image: registry.example.com/skein-powerdns:v1}
  zones: [example.com]
  env: [{name: PDNS_URL, value: "http://pdns.example.com:8081"}]
  secretRef: {name: powerdns}
