---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: skein-coredns
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - coredns
  - rke2-coredns-rke2-coredns
  resources:
  - configmaps
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - coredns-custom
  resources:
  - configmaps
  verbs:
  - create
  - get
  - patch
