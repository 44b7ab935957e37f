apiVersion: skein.dev/v1alpha1
kind: Project
metadata: {name: retail}
spec:
  serviceAccount: {readOnly: [viewer], readWrite: [deployer]}
