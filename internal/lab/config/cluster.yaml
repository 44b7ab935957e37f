{{- range .Cluster.Nodes}}
# Made before its kubelet starts, so that its pod range is the one that is routed.
apiVersion: v1
kind: Node
metadata:
  name: {{.Name}}
  labels: {kubernetes.io/hostname: {{.Name}}, kubernetes.io/os: linux}
  annotations: {volumes.kubernetes.io/controller-managed-attach-detach: "true"}
spec:
  podCIDR: {{.Pods}}
  podCIDRs: [{{.Pods}}]
---
{{- end}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: coredns, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:coredns"}
rules:
  - {apiGroups: [""], resources: [endpoints, services, pods, namespaces], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "system:coredns"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:coredns"}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
            fallthrough in-addr.arpa ip6.arpa
            ttl 5
        }
        prometheus :9153
        forward . /etc/resolv.conf
        cache 5
        loop
        reload 2s
        loadbalance
    }
---
apiVersion: v1
kind: Service
metadata:
  name: kube-dns
  namespace: kube-system
  labels: {k8s-app: kube-dns, kubernetes.io/name: CoreDNS}
spec:
  clusterIP: {{.ClusterDNS}}
  selector: {k8s-app: kube-dns}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
  namespace: kube-system
  labels: {k8s-app: kube-dns}
spec:
  replicas: {{if gt (len .Cluster.Nodes) 1}}2{{else}}1{{end}}
  selector:
    matchLabels: {k8s-app: kube-dns}
  template:
    metadata:
      labels: {k8s-app: kube-dns}
    spec:
      serviceAccountName: coredns
      priorityClassName: system-cluster-critical
      dnsPolicy: Default
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {k8s-app: kube-dns}
      containers:
        - name: coredns
          image: lab/coredns
          imagePullPolicy: IfNotPresent
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: config-volume, mountPath: /etc/coredns, readOnly: true}]
          readinessProbe:
            httpGet: {path: /ready, port: 8181}
            periodSeconds: 2
            timeoutSeconds: 5
      volumes:
        - name: config-volume
          configMap: {name: coredns}
