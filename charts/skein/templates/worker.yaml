{{- if .Values.modules.worker.enabled }}
{{ include "skein.crds" (list . "slicenodes" "slicegrants") }}
{{ include "skein.rbac" (list . "worker" "skein-operator") }}
{{- if ne .Values.coredns.mode "manual" }}
{{ include "skein.rbac" (list . "coredns" "skein-operator") }}
{{- end }}
{{- if .Values.node.startupTaint }}
{{ include "skein.rbac" (list . "taint" "skein-operator") }}
{{- end }}
{{ include "skein.account" "skein-resolver" }}
{{ include "skein.rbac" (list . "resolver" "skein-resolver") }}
---
apiVersion: v1
kind: Service
metadata:
  name: skein-resolver
  namespace: skein-system
  labels: {{- include "skein.labels" "resolver" | nindent 4 }}
spec:
  selector: {{- include "skein.labels" "resolver" | nindent 4 }}
  ports:
    - {name: dns, protocol: UDP, port: 53, targetPort: 5353}
    - {name: dns-tcp, protocol: TCP, port: 53, targetPort: 5353}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skein-resolver
  namespace: skein-system
  labels: {{- include "skein.labels" "resolver" | nindent 4 }}
spec:
  replicas: 2
  selector:
    matchLabels: {{- include "skein.labels" "resolver" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "skein.labels" "resolver" | nindent 8 }}
    spec:
      serviceAccountName: skein-resolver
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: {{- include "skein.tolerations" . | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "skein.labels" "resolver" | nindent 14 }}
      containers:
        - name: resolver
          image: {{ include "skein.image" . }}
          args: [resolver]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          # It answers until kube-proxy has stopped sending it queries.
          lifecycle: {preStop: {sleep: {seconds: 3}}}
          securityContext: {{- include "skein.unprivileged" . | nindent 12 }}
          {{- include "skein.probes" . | nindent 10 }}
{{- end }}
