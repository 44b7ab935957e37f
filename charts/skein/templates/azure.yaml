{{- if .Values.modules.azure.enabled }}
{{ include "skein.crds" (list . "azureaccounts" "azureresources") }}
{{ include "skein.rbac" (list . "azure" "skein-operator") }}
{{- end }}
