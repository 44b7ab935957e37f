---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skein-hub
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  - serviceaccounts
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - discovery.k8s.io
  resourceNames:
  - kubernetes
  resources:
  - endpointslices
  verbs:
  - get
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  - roles
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - skein.dev
  resources:
  - clusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - skein.dev
  resources:
  - clusters/status
  - projects/status
  - serviceexportconfigs/status
  - sliceconfigs/status
  - workerreports/status
  verbs:
  - update
- apiGroups:
  - skein.dev
  resources:
  - projects
  - sliceconfigs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - skein.dev
  resources:
  - serviceexportconfigs
  - workerorders
  - workerreports
  - workerserviceimports
  - workersliceconfigs
  - workerslicegateways
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
