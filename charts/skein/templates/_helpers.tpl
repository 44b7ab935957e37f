{{- define "skein.image" -}}
{{ required "set image to Skein's image; `skein image build` and `skein image push REF` make one" .Values.image | quote }}
{{- end }}

{{/* Takes a component's name. */}}
{{- define "skein.labels" -}}
app.kubernetes.io/name: skein
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes (list $ "plural" ...). Removing the release keeps the CRDs, and so users' objects. */}}
{{- define "skein.crds" -}}
{{- $root := first . }}
{{- range rest . }}
{{- $crd := $root.Files.Get (printf "files/crds/skein.dev_%s.yaml" .) | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}

{{/* Takes (list $ "role" "account"): the generated roles, bound to the account. */}}
{{- define "skein.rbac" -}}
{{- $account := index . 2 }}
{{- range (first .).Files.Get (printf "files/rbac/%s.yaml" (index . 1)) | splitList "---\n" }}
{{- with fromYaml . }}
---
{{ toYaml . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{ toJson .metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: skein-system}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes an account's name. */}}
{{- define "skein.account" -}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ . }}, namespace: skein-system}
{{- end }}

{{- define "skein.unprivileged" -}}
runAsNonRoot: true
runAsUser: 65532
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* Leaves a dead node in seconds, and not after Kubernetes' default of five minutes. The operator lifts the last taint, so it cannot wait for that. */}}
{{- define "skein.tolerations" -}}
- {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
- {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
- {key: skein.dev/agent-not-ready, operator: Exists}
{{- end }}

{{/* Quick to turn ready, and then quiet. */}}
{{- define "skein.probes" -}}
startupProbe:
  httpGet: {path: /readyz, port: 8081}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 600
livenessProbe:
  httpGet: {path: /healthz, port: 8081}
  periodSeconds: 20
  timeoutSeconds: 10
{{- end }}

{{/* Takes the values under gateway. A flag is given only if its value is set. */}}
{{- define "skein.gatewayFlags" -}}
{{- $plus := .plus }}
{{- $one := .nginxOne }}
{{- if and (not (trim $plus.secretName)) (or $plus.endpoint $plus.resolver $plus.caSecretName $plus.clientSSLSecretName $plus.skipVerify (not $plus.enforceInitialReport)) }}
{{- fail "usage reports need NGINX Plus's licence; set gateway.plus.secretName" }}
{{- end }}
{{- if and (not (trim $one.dataplaneKeySecretName)) $one.labels }}
{{- fail "the agent's labels need NGINX One's key; set gateway.nginxOne.dataplaneKeySecretName" }}
{{- end }}
{{- range $flag, $value := dict
  "nginx-scc" .scc
  "usage-report-secret" $plus.secretName
  "usage-report-endpoint" $plus.endpoint
  "usage-report-resolver" $plus.resolver
  "usage-report-ca-secret" $plus.caSecretName
  "usage-report-client-ssl-secret" $plus.clientSSLSecretName
  "usage-report-skip-verify" $plus.skipVerify
  "usage-report-grace-period" (not $plus.enforceInitialReport)
  "nginx-one-dataplane-key-secret" $one.dataplaneKeySecretName
  "nginx-one-telemetry-endpoint-host" $one.endpointHost
  "nginx-one-telemetry-endpoint-port" (int $one.endpointPort)
  "nginx-one-tls-skip-verify" $one.skipVerify }}
{{- with $value }}
- {{ printf "--%s=%s" $flag (toString . | trim) | quote }}
{{- end }}
{{- end }}
{{- range .imagePullSecrets }}
- {{ printf "--nginx-docker-secret=%s" (trim .) | quote }}
{{- end }}
{{- range $key, $value := $one.labels }}
- {{ printf "--nginx-one-label=%s=%s" $key $value | quote }}
{{- end }}
{{- end }}
