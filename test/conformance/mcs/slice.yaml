# Each spec makes a namespace of its own, and starts pods in it at once.
apiVersion: skein.dev/v1alpha1
kind: SliceConfig
metadata: {name: mcs-conformance, namespace: skein-demo}
spec:
  clusters: [east, west]
  namespaceIsolationProfile:
    applicationNamespaces: [{namespace: "mcs-conformance-*"}]
