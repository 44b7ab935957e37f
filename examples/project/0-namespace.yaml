apiVersion: v1
kind: Namespace
metadata:
  name: skein-retail
  labels:
    skein.dev/project: retail # lets the project adopt it
