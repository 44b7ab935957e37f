{{- if .Values.modules.discovery.enabled }}
{{- $discovery := .Values.discovery }}
{{- if .Values.modules.hub.enabled }}
{{ include "skein.crds" (list . "searchdomains" "jointokens") }}
{{ include "skein.rbac" (list . "search" "skein-operator") }}
{{- end }}
{{- if .Values.modules.worker.enabled }}
{{ include "skein.crds" (list . "announcements") }}
{{- end }}
{{- if trim $discovery.domain }}
{{- if not .Values.modules.worker.enabled }}{{ fail "only a worker can announce itself; set modules.worker.enabled=true, or leave discovery.domain empty" }}{{ end }}
{{- if not (trim $discovery.token) }}{{ fail "discovery.domain needs discovery.token; `skein token create` on the hub prints one" }}{{ end }}
{{- if not (trim $discovery.name) }}{{ fail "discovery.domain needs discovery.name, the name that this cluster will have in the project" }}{{ end }}
{{- if and (eq $discovery.service.type "ClusterIP") (not $discovery.addresses) }}{{ fail "a hub cannot reach a ClusterIP; set discovery.addresses to what leads to it, or use another discovery.service.type" }}{{ end }}
{{- if and (eq $discovery.service.type "ClusterIP") $discovery.service.nodePort }}{{ fail "a ClusterIP has no node port; remove discovery.service.nodePort, or use another discovery.service.type" }}{{ end }}
{{ include "skein.rbac" (list . "announce" "skein-operator") }}
---
apiVersion: v1
kind: Secret
metadata:
  name: skein-join-token
  namespace: skein-system
  labels: {{- include "skein.labels" "discovery" | nindent 4 }}
data:
  token: {{ b64enc $discovery.token | quote }}
---
# Hubs call any replica of the operator here. The Announcement and its DNSRecords go when this does.
apiVersion: v1
kind: Service
metadata:
  name: skein-discovery
  namespace: skein-system
  labels: {{- include "skein.labels" "discovery" | nindent 4 }}
spec:
  type: {{ $discovery.service.type }}
  ipFamilyPolicy: PreferDualStack
  selector: {{- include "skein.labels" "operator" | nindent 4 }}
  ports:
    - name: handshake
      port: 7948
      {{- with $discovery.service.nodePort }}
      nodePort: {{ int . }}
      {{- end }}
{{- end }}
{{- end }}
