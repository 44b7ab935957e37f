{apiVersion: v1, kind: Namespace, metadata: {name: skein-demo}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: skein-demo-east}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: skein-demo-west}}
---
apiVersion: skein.dev/v1alpha1
kind: Project
metadata: {name: demo}
status: {namespace: skein-demo}
---
apiVersion: skein.dev/v1alpha1
kind: Cluster
metadata: {namespace: skein-demo, name: east}
spec: {clusterProperty: {geoLocation: {cloudRegion: us-east-1}}}
status:
  nodeIPs: [192.0.2.11, 192.0.2.12]
  namespace: skein-demo-east
  gateways: [{lane: 0, publicKey: key, endpoint: "192.0.2.11:51900"}]
  conditions: [{type: Ready}]
---
apiVersion: skein.dev/v1alpha1
kind: Cluster
metadata: {namespace: skein-demo, name: west}
status: {namespace: skein-demo-west, conditions: [{type: Ready, message: it has stopped renewing its Lease}]}
---
apiVersion: skein.dev/v1alpha1
kind: Cluster
metadata: {namespace: skein-demo, name: north}
status: {conditions: [{type: Ready}]}
---
apiVersion: skein.dev/v1alpha1
kind: WorkerSliceGwRecycler
metadata: {namespace: skein-demo, name: east}
spec: {rotations: [{lane: 0, id: a}]}
status: {conditions: [{type: Ready, message: lane 0 is draining}]}
---
apiVersion: skein.dev/v1alpha1
kind: SliceConfig
metadata: {namespace: skein-demo, name: shop}
spec: {clusters: [east, west], namespaceIsolationProfile: {applicationNamespaces: [{namespace: shop}]}}
status: {subnet: 10.200.32.0/19, conditions: [{type: Ready}, {type: Guaranteed, message: cluster west has no uplinkKbps}]}
---
apiVersion: skein.dev/v1alpha1
kind: ServiceExportConfig
metadata: {namespace: skein-demo-east, name: web.shop}
spec: {sliceName: shop, serviceNamespace: shop, serviceName: web, type: ClusterSetIP, ports: [{port: 80}], exportedAt: "2026-01-01T00:00:00Z"}
status: {conditions: [{type: Ready}]}
---
apiVersion: skein.dev/v1alpha1
kind: ServiceExportConfig
metadata: {namespace: skein-demo-west, name: web.shop}
spec: {sliceName: shop, serviceNamespace: shop, serviceName: web, type: ClusterSetIP, ports: [{port: 80}], exportedAt: "2026-01-01T00:00:00Z"}
status: {conditions: [{type: Ready}]}
---
apiVersion: skein.dev/v1alpha1
kind: SliceConfig
metadata: {namespace: skein-demo, name: teams}
spec: {clusters: ["*"], namespaceIsolationProfile: {applicationNamespaces: [{namespace: "team-*"}]}}
status: {subnet: 10.200.64.0/19, blocks: {held: {east: [10.200.64.0/23], west: [10.200.66.0/23]}}, conditions: [{type: Ready}]}
---
apiVersion: skein.dev/v1alpha1
kind: ServiceExportConfig
metadata: {namespace: skein-demo-west, name: db.team-a}
spec: {sliceName: teams, serviceNamespace: team-a, serviceName: db, type: ClusterSetIP, ports: [{port: 5432}], exportedAt: "2026-01-01T00:00:00Z"}
status: {conditions: [{type: Ready}, {type: Conflict}, {type: Aliases, message: db.example.test is outside the slice's aliasDomains}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenant}
rules: [{apiGroups: [skein.dev], resources: [projects], resourceNames: [demo], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tenant}
roleRef: {kind: ClusterRole, name: tenant}
subjects: [{kind: User, name: tenant}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: skein-demo, name: tenant}
rules: [{apiGroups: [skein.dev], resources: [clusters, sliceconfigs, searchdomains], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: skein-demo, name: tenant}
roleRef: {kind: Role, name: tenant}
subjects: [{kind: User, name: tenant}]
