# On the hub: one encrypted network for the namespace shop, in east and west.
# With no sliceSubnet, the hub chooses a free one.
apiVersion: skein.dev/v1alpha1
kind: SliceConfig
metadata:
  name: shop
  namespace: skein-demo # the namespace of the project demo
  labels: {skein.dev/example: shop}
spec:
  clusters: [east, west]
  namespaceIsolationProfile:
    applicationNamespaces:
      - namespace: shop
