apiVersion: skein.dev/v1alpha1
kind: Cluster
metadata: {name: paris, namespace: skein-retail}
spec:
  clusterProperty:
    geoLocation: {cloudProvider: azure, cloudRegion: francecentral}
