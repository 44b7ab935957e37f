{{- if .Values.modules.hub.enabled }}
{{ include "skein.crds" (list . "projects" "clusters" "sliceconfigs" "workerreports" "serviceexportconfigs") }}
{{ include "skein.rbac" (list . "hub" "skein-operator") }}
{{- end }}
{{- if or .Values.modules.hub.enabled .Values.modules.worker.enabled }}
{{ include "skein.crds" (list . "workerorders" "workersliceconfigs" "workerslicegateways" "workerserviceimports") }}
{{- end }}
