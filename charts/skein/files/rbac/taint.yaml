---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skein-taint
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - patch
