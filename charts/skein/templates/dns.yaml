{{- if .Values.modules.dns.enabled }}
{{ include "skein.crds" (list . "dnsintegrations" "dnsrecords") }}
{{ include "skein.rbac" (list . "dns" "skein-operator") }}
{{ include "skein.account" "skein-dns-provider" }}
{{ include "skein.rbac" (list . "provider" "skein-dns-provider") }}
{{- end }}
