apiVersion: skein.dev/v1alpha1
kind: WorkerSliceGwRecycler
metadata: {namespace: skein-demo, name: west}
spec: {}
status: {conditions: [{type: Ready, message: lane 0 to east is down}]}
---
apiVersion: skein.dev/v1alpha1
kind: WorkerSliceGwRecycler
metadata: {namespace: skein-demo, name: north}
spec: {}
status: {conditions: [{type: Ready, message: the worker has stopped renewing its Lease}]}
