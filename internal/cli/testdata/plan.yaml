apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: bind}
spec:
  provider: {name: rfc2136}
  zones: [example.test]
  policy: Observe
  allow: [{adopt: true}]
  adoptFrom: {externalDNSOwner: default}
status: {ownerID: east, revision: "1", conditions: [{type: Ready}]}
---
apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: deaf}
spec: {provider: {name: rfc2136}, zones: [deaf.test]}
---
apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: starting}
spec: {provider: {name: rfc2136}, zones: [starting.test]}
---
apiVersion: skein.dev/v1alpha1
kind: DNSIntegration
metadata: {name: podless}
spec: {provider: {name: rfc2136}, zones: [podless.test]}
status: {conditions: [{type: Ready, message: the Secret skein-system/key does not exist}]}
---
apiVersion: skein.dev/v1alpha1
kind: DNSRecord
metadata: {name: api, namespace: default, finalizers: [dns.skein.dev/podless]}
spec: {name: api.example.test, recordType: A, targets: [192.0.2.80]}
