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
status:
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
kind: SliceConfig
metadata: {namespace: skein-demo, name: shop}
spec: {clusters: [east, west], namespaceIsolationProfile: {applicationNamespaces: [{namespace: shop}]}}
status: {subnet: 10.200.32.0/19, conditions: [{type: Ready}]}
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
