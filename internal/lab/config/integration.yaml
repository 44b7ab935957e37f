apiVersion: v1
kind: Secret
metadata: {name: lab-tsig, namespace: skein-system}
stringData:
  RFC2136_TSIG_NAME: {{.TSIG.Name}}
  RFC2136_TSIG_SECRET: "{{.TSIG.Secret}}"
  RFC2136_TSIG_ALGORITHM: {{.TSIG.Algorithm}}
---
apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: lab}
spec:
  provider: {name: rfc2136}
  zones: [{{.Zone}}]
  sources: [gateway, service, ingress]
  env: [{name: RFC2136_SERVER, value: "{{.Resolver}}"}]
  secretRef: {name: lab-tsig}
