{{- $modules := list }}
{{- range $name, $module := .Values.modules }}
{{- if $module.enabled }}{{ $modules = append $modules $name }}{{ end }}
{{- end }}
{{- if not (without $modules "discovery") }}{{ fail "every module is off; set modules.<name>.enabled=true for at least one" }}{{ end }}
{{ include "skein.account" "skein-operator" }}
{{ include "skein.rbac" (list . "operator" "skein-operator") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skein-operator
  namespace: skein-system
  labels: {{- include "skein.labels" "operator" | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "skein.labels" "operator" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "skein.labels" "operator" | nindent 8 }}
    spec:
      serviceAccountName: skein-operator
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: {{- include "skein.tolerations" . | nindent 8 }}
      containers:
        - name: operator
          image: {{ include "skein.image" . }}
          args:
            - operator
            - --modules={{ join "," $modules }}
            - {{ printf "--image=%s" .Values.image | quote }}
            - {{ printf "--hub-endpoint=%s" .Values.hub.endpoint | quote }}
            - --hub-namespace-prefix={{ .Values.hub.namespacePrefix }}
            - --hub-rbac-prefix={{ .Values.hub.rbacPrefix }}
            - --coredns-mode={{ .Values.coredns.mode }}
            {{- if .Values.node.startupTaint }}
            - --startup-taint
            {{- end }}
            - --azure-interval={{ .Values.azure.interval }}
            {{- if .Values.modules.gateway.enabled }}
            {{- include "skein.gatewayFlags" .Values.gateway | nindent 12 }}
            {{- end }}
            {{- if and .Values.modules.discovery.enabled (trim .Values.discovery.domain) }}
            - {{ printf "--discovery-domain=%s" (trim .Values.discovery.domain) | quote }}
            - {{ printf "--discovery-name=%s" (trim .Values.discovery.name) | quote }}
            {{- range .Values.discovery.addresses }}
            - {{ printf "--discovery-address=%s" (trim .) | quote }}
            {{- end }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext: {{- include "skein.unprivileged" . | nindent 12 }}
          {{- include "skein.probes" . | nindent 10 }}
      {{- if .Values.modules.azure.enabled }}
          volumeMounts:
            - {name: azure-token, mountPath: /var/run/secrets/skein/azure, readOnly: true}
      volumes:
        - name: azure-token
          projected:
            sources: [{serviceAccountToken: {path: token, audience: "api://AzureADTokenExchange", expirationSeconds: 3600}}]
      {{- end }}
