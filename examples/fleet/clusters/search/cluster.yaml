# The version has just been raised from v1.31.4, and the pinned image is not in the new release.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: search
  namespace: prod
  annotations:
    kubernetes.vmware.com/skip-auto-cc-rebase: ""
spec:
  clusterNetwork:
    services:
      cidrBlocks: [10.96.0.0/16]
  topology:
    class: builtin-generic-v3.1.0
    version: v1.32.3+vmware.1-fips-vkr.2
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
              run.tanzu.vmware.com/resolve-os-image: name=vmi-31b0
    variables:
      - name: vmClass
        value: best-effort-large
      - name: storageClass
        value: gold
