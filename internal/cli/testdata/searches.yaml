apiVersion: skein.dev/v1alpha1
kind: SearchDomain
metadata: {namespace: skein-demo, name: corp}
spec:
  domain: Clusters.Example.Test.
  approved: [{name: north, id: earlier}, {name: later}]
status:
  targets:
    - {name: broken.example.test, cluster: broken, state: NameTaken, message: another cluster has the name}
    - {name: north.example.test, cluster: north, id: n1, state: AwaitingApproval}
    - {name: north-again.example.test, cluster: north, id: n1, state: AwaitingApproval}
    - {name: slow.example.test, cluster: slow, id: s1, state: Joining, message: its credential could not be delivered}
    - {name: twin.example.test, cluster: twin, id: t1, state: AwaitingApproval}
    - {name: west.example.test, cluster: west, id: w1, state: Joined}
---
apiVersion: skein.dev/v1alpha1
kind: SearchDomain
metadata: {namespace: skein-demo, name: edge}
spec: {domain: edge.example.test}
status:
  targets: [{name: twin.edge.example.test, cluster: twin, id: t2, state: AwaitingApproval}]
