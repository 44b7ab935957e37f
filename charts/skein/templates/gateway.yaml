{{- if .Values.modules.gateway.enabled }}
{{ include "skein.rbac" (list . "gateway" "skein-operator") }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: skein
  labels: {{- include "skein.labels" "gateway" | nindent 4 }}
spec:
  controllerName: skein.dev/gateway
  description: nginx, provisioned by Skein
---
# Proxies fetch their routes here, from any replica of the operator.
apiVersion: v1
kind: Service
metadata:
  name: skein-gateway
  namespace: skein-system
  labels: {{- include "skein.labels" "gateway" | nindent 4 }}
spec:
  selector: {{- include "skein.labels" "operator" | nindent 4 }}
  ports:
    - {name: stream, port: 7947}
{{- end }}
