apiVersion: v1
kind: Namespace
metadata: {name: skein-demo}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [skein.dev], resources: [projects, searchdomains, jointokens], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {kind: ClusterRole, name: reader}
subjects: [{kind: User, name: reader}, {kind: User, name: writer}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: skein-demo, name: writer}
rules: [{apiGroups: [skein.dev], resources: [searchdomains, jointokens], verbs: [create, patch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: skein-demo, name: writer}
roleRef: {kind: Role, name: writer}
subjects: [{kind: User, name: writer}]
---
apiVersion: skein.dev/v1alpha1
kind: Project
metadata: {name: demo}
status: {namespace: skein-demo}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: skein-system, name: skein-operator}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec: {containers: [{name: operator, image: skein, args: [--modules=hub]}]}
