apiVersion: skein.dev/v1alpha1
kind: SliceConfig
metadata: {name: apps, namespace: skein-retail}
spec:
  clusters: ["*"]
  namespaceIsolationProfile:
    applicationNamespaces: [{namespace: "retail-*"}]
