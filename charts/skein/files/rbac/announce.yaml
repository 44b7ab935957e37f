---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skein-announce
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - skein.dev
  resources:
  - announcements
  - dnsrecords
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: skein-announce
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
  - skein-hub
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - skein-hub-token
  resources:
  - secrets
  verbs:
  - delete
- apiGroups:
  - ""
  resourceNames:
  - skein-identity
  resources:
  - secrets
  verbs:
  - get
  - patch
- apiGroups:
  - skein.dev
  resources:
  - announcements
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - skein.dev
  resources:
  - announcements/status
  verbs:
  - update
- apiGroups:
  - skein.dev
  resources:
  - dnsrecords
  verbs:
  - create
  - delete
  - get
  - patch
