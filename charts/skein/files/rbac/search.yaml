---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skein-search
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - skein.dev
  resources:
  - clusters
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - skein.dev
  resources:
  - jointokens
  - searchdomains
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - skein.dev
  resources:
  - jointokens/status
  - searchdomains/status
  verbs:
  - update
- apiGroups:
  - skein.dev
  resources:
  - projects
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: skein-search
  namespace: skein-system
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - skein-identity
  resources:
  - secrets
  verbs:
  - get
