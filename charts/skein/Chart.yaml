apiVersion: v2
name: skein
description: Connects applications across Kubernetes clusters, and publishes them
type: application
version: 0.1.0
appVersion: 0.1.0
# The CRDs validate addresses with CEL's CIDR library.
kubeVersion: ">=1.31.0-0"
