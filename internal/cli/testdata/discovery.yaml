apiVersion: skein.dev/v1alpha1
kind: SearchDomain
metadata: {namespace: skein-demo, name: corp}
spec: {domain: clusters.example.test}
status:
  found: 3
  joined: 1
  waiting: 1
  targets:
    - {name: north-nnnnnn.clusters.example.test, address: "192.0.2.31:30443", cluster: north, id: nnnnnnnn, state: AwaitingApproval, message: run `skein approve north`}
    - {name: old.clusters.example.test, state: Unreachable, message: "no answer\nat all"}
    - {name: west-wwwwww.clusters.example.test, address: "192.0.2.21:30443", cluster: west, id: wwwwwwww, state: Joined}
  conditions: [{type: Ready}]
---
apiVersion: skein.dev/v1alpha1
kind: SearchDomain
metadata: {namespace: skein-demo, name: edge}
spec: {domain: edge.example.test}
status:
  conditions: [{type: Ready, message: "server 192.0.2.53:53: answered REFUSED"}]
---
apiVersion: skein.dev/v1alpha1
kind: Announcement
metadata: {namespace: skein-system, name: skein-discovery}
status:
  cluster: east
  id: eeeeeeee
  target: east-eeeeee.clusters.example.test
  addresses: ["192.0.2.11:30443"]
  conditions: [{type: Ready, message: this provider takes 20 values in a set}]
