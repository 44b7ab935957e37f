# In west: an ordinary Deployment and Service. The ServiceExport shares the
# Service with the slice, as web.shop.svc.clusterset.local.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {skein.dev/example: shop}
spec:
  selector:
    matchLabels: {app: web, skein.dev/example: shop}
  template:
    metadata:
      labels: {app: web, skein.dev/example: shop}
    spec:
      containers:
        - name: web
          # The lab's build of Gateway API's echo-basic, which answers with its pod's name.
          # Elsewhere, use registry.k8s.io/gateway-api/echo-basic:v1.5.1.
          image: lab/echo
          imagePullPolicy: IfNotPresent
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: http, containerPort: 3000, protocol: TCP}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  labels: {skein.dev/example: shop}
spec:
  selector: {app: web, skein.dev/example: shop}
  ports:
    - {name: http, port: 80, targetPort: 3000, protocol: TCP}
---
apiVersion: multicluster.x-k8s.io/v1beta1
kind: ServiceExport
metadata:
  name: web
  namespace: shop
  labels: {skein.dev/example: shop}
