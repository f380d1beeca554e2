apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: web
spec:
  clusterNetwork:
    services:
      cidrBlocks: [10.96.0.0/16]
  topology:
    classRef:
      name: builtin-generic-v3.4.0
      namespace: vmware-system-vks-public
    version: v1.32.3+vmware.1-fips-vkr.2
    controlPlane:
      replicas: 1
    workers:
      machineDeployments:
        - name: general
          class: node-pool
          replicas: 2
    variables:
      - name: vmClass
        value: best-effort-small
      - name: storageClass
        value: gold
