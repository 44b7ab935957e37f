apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/kube-proxy.conf}
mode: nftables
nftables: {minSyncPeriod: 100ms}
clusterCIDR: {{.PodRange}}
oomScoreAdj: 0
# Zero leaves each alone. The table's size is host-wide.
conntrack: {maxPerCore: 0, min: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
