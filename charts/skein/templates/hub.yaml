{{- if .Values.modules.hub.enabled }}
{{ include "skein.crds" (list . "projects" "clusters" "sliceconfigs" "sliceqosconfigs" "workerslicegwrecyclers" "workerreports" "serviceexportconfigs") }}
{{ include "skein.rbac" (list . "hub" "skein-operator") }}
---
apiVersion: v1
kind: Service
metadata:
  name: skein-webhook
  namespace: skein-system
  labels: {{- include "skein.labels" "operator" | nindent 4 }}
spec:
  selector: {{- include "skein.labels" "operator" | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: 9443}
---
{{ .Files.Get "files/admission.yaml" }}
{{- end }}
{{- if or .Values.modules.hub.enabled .Values.modules.worker.enabled }}
{{ include "skein.crds" (list . "workerorders" "workersliceconfigs" "workerslicegateways" "workerserviceimports") }}
{{- end }}
