# The upgrade from v1.30.8 was applied client-side and never started: TKR_DATA lost the running version.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: orders
  namespace: prod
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
      replicas: 3
    workers:
      machineDeployments:
        - name: general
          class: node-pool
          replicas: 4
        - name: batch
          class: node-pool
          replicas: 2
          metadata:
            annotations:
              run.tanzu.vmware.com/resolve-os-image: os-name=ubuntu
    variables:
      - name: vmClass
        value: best-effort-large
      - name: storageClass
        value: gold
