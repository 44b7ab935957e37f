# In east: a Gateway, for which Skein runs an nginx, and a route to the Service
# that west exports. The annotation puts the route's hostname in DNS.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: shop
  namespace: shop
  labels: {skein.dev/example: shop}
  annotations: {skein.dev/dns: "true"}
spec:
  gatewayClassName: skein
  listeners:
    - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
  namespace: shop
  labels: {skein.dev/example: shop}
spec:
  parentRefs:
    - name: shop
  hostnames: [shop.example.test]
  rules:
    - backendRefs:
        - {group: multicluster.x-k8s.io, kind: ServiceImport, name: web, port: 80}
