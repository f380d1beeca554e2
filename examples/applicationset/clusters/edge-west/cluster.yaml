apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: edge-west
  annotations:
    kubernetes.vmware.com/skip-auto-cc-rebase: ""
spec:
  clusterNetwork:
    services:
      cidrBlocks: [10.96.0.0/16]
  topology:
    class: builtin-generic-v3.1.0
    version: v1.31.4+vmware.1-fips
    controlPlane:
      replicas: 1
    variables:
      - name: vmClass
        value: best-effort-small
      - name: storageClass
        value: gold
      # Declared here and not in edge-east, so only edge-east gets a rule for it.
      - name: ntp
        value: time.example.com
