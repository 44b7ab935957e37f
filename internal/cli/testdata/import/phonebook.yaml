apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: se.quencer.io/v1alpha1
  kind: DNSRecord
  metadata:
    name: spf
    namespace: mail
    uid: 0b5c7f0e-5d0c-4c58-9d0b-1f6c3a1a0001
    resourceVersion: "812"
    generation: 1
    creationTimestamp: "2024-11-14T10:00:00Z"
    finalizers: [phonebook.se.quencer.io/finalizer]
    labels: {team: mail}
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: "{}"
  spec:
    zone: other.test
    name: "@"
    recordType: TXT
    targets: ['"v=spf1 -all"']
  status:
    conditions: [{type: provider.desec, status: Created}]
- apiVersion: se.quencer.io/v1alpha1
  kind: DNSRecord
  metadata:
    name: challenge-x7k2p
    namespace: cert-manager
    labels: {phonebook.se.quencer.io/solver: dns-01-challenge}
  spec: {zone: other.test, name: _acme-challenge, recordType: TXT, targets: [token]}
- apiVersion: se.quencer.io/v1alpha1
  kind: DNSIntegration
  metadata: {name: desec}
  spec:
    provider: {name: desec, image: "ghcr.io/pier-oliviert/providers-desec:v0.3.6"}
    zones: [other.test]
    secretRef: {name: desec, keys: [{key: token, name: DESEC_TOKEN}]}
---
apiVersion: se.quencer.io/v1alpha1
kind: DNSIntegration
metadata:
  name: cloudflare
spec:
  provider:
    name: cloudflare
  zones:
    - shop.test
  env:
    - name: CF_ZONE_ID
      value: "0123"
  secretRef:
    name: cloudflare
    keys:
      - key: token
        name: CF_API_TOKEN
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudflare
  namespace: phonebook-system
stringData:
  token: not-a-real-token
---
apiVersion: se.quencer.io/v1alpha1
kind: DNSRecord
metadata:
  name: www
spec:
  zone: shop.test
  name: www
  recordType: A
  ttl: 300
  targets:
    - 192.0.2.1
  properties:
    proxied: "true"
